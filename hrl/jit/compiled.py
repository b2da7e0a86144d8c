"""Calls into compiled code, and the switch that runs the same source in the interpreter."""

import contextlib
import os
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from hrl.jit.entries import Entry, entry_for
from hrl.jit.errors import CompileError
from hrl.jit.interrupts import poll
from hrl.jit.layout import Layout

_interpreting = ContextVar("interpreting", default=os.environ.get("HRL_UNCOMPILED") == "1")


@contextlib.contextmanager
def uncompiled() -> Iterator[None]:
    """Run everything in the interpreter, to the same numbers, so that a debugger can follow."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


class Compiled:
    """`function(*arguments)`, ready to be called many times without the GIL.

    Between calls Python may assign numbers, and arrays of the same kind, to the fields of objects
    that are not frozen. A user's code may assign anything, which is then laid out anew.

    With `specialise` the fields marked `SHAPE` are compiled in. The results are the same, and come
    faster, but each new shape must be compiled.
    """

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, specialise: bool = False
    ) -> None:
        self.function, self.arguments = function, arguments
        self.interpreted = _interpreting.get()
        self.specialise, self._frees_closures = specialise, True
        self._lay_out()

    def _lay_out(self, earlier: Layout | None = None) -> None:
        self.layout = Layout(self.arguments, self.specialise, self._frees_closures, earlier=earlier)
        self._address = self.layout.words.ctypes.data
        self._entry: Entry | None = None

    def follow(self, specialise: bool) -> None:
        """Lay out again, after any change to the arguments."""
        self.specialise = specialise
        self._lay_out(self.layout)

    def as_identity(self) -> Any:
        return self.function, self.arguments

    @property
    def has_user_code(self) -> bool:
        return self.layout.has_user_code

    def compile(self) -> None:
        """Compile now, or fetch from the cache, in place of at the first call."""
        if self._entry is not None or self.interpreted:
            return
        try:
            self._entry = entry_for(self.function, self.layout)
        except CompileError:
            if not self.layout.has_freed:
                raise
            # Some code needs a constant, as in an index into a tuple of mixed types.
            self._frees_closures = False
            self._lay_out()
            self.compile()

    def __call__(self) -> Any:
        poll()
        if self.interpreted:
            return self.function(*self.arguments)
        self.store()
        result = self.run()
        self.layout.load()
        return result

    def store(self) -> None:
        """Bring the layout and its code up to date with the arguments."""
        if self.layout.has_user_code and not self.layout.is_current():
            self._lay_out()
        self.compile()
        self.layout.store()

    def run(self) -> Any:
        """Call the machine code, on the words as they stand."""
        assert self._entry is not None
        try:
            return self._entry.call(self._address)
        except Exception as error:
            self._entry.relocate(error)
            if isinstance(error, IndexError | ZeroDivisionError) and not _is_from_a_callback(error):
                error.add_note(
                    "This was raised in compiled code. To see the line, use hrl.uncompiled()."
                )
            raise


def _is_from_a_callback(error: Exception) -> bool:
    """The frames that numba adds have no globals."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(not f.f_globals.get("__name__", "hrl.jit").startswith("hrl.jit") for f in frames)


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run `function(*arguments)` compiled, once."""
    return Compiled(function, *arguments)()

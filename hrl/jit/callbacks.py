"""Calls from compiled code back into the interpreter."""

import ctypes
from collections.abc import Callable
from typing import ClassVar

import attrs

from hrl.jit.natives import native
from hrl.jit.state import SCRATCH


@attrs.frozen(eq=False)
class Callback:
    """A Python function from an int to a float, which `call` runs with the GIL.

    Whatever it raises, Ctrl-C included, passes up through the compiled code. Copies of an object
    that holds a callback share the one function.
    """

    function: Callable[[int], float] = attrs.field(metadata={"compiles": False})
    address: int = attrs.field(
        default=attrs.Factory(lambda self: id(self.function), True), metadata=SCRATCH
    )
    is_stored: ClassVar[bool] = False

    def call(self, argument: int) -> float:
        return call_at(self.address, argument)


@native
def call_at(address: int, argument: int) -> float:
    return ctypes.cast(address, ctypes.py_object).value(int(argument))

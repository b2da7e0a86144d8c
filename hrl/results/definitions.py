"""Names classes and functions, and finds them again among those that this process has defined.

Nothing but hrl itself is imported, and nothing is called.
"""

import enum
import functools
import gc
import importlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

import attrs

from hrl import jit
from hrl.core.code import read

_OPEN_LIBRARIES = ("networkx", "scipy")


def name_of(cls: type) -> list[str]:
    """Its module, its name and its bases'. hrl's own go by their names alone, and so can move."""
    if jit.is_builtin(cls):
        return ["hrl", cls.__qualname__]
    return [jit.module_of(cls), cls.__qualname__, *(base.__name__ for base in cls.__bases__)]


def is_rebuildable(cls: type) -> bool:
    """Whether an instance is all in its fields, and making or dropping one runs no code."""
    if issubclass(cls, enum.Enum) or jit.is_named_tuple(cls):
        return True
    if cls.__new__ is not object.__new__ or any("__del__" in vars(base) for base in cls.__mro__):
        return False
    if attrs.has(cls):
        return True
    is_open = jit.is_users(cls) or cls.__module__.partition(".")[0] in _OPEN_LIBRARIES
    return is_open and not any(vars(base).get("__slots__") for base in cls.__mro__)


@functools.cache
def _import_hrl() -> None:
    """Its packages import their parts only as these are used."""
    for package in map(importlib.import_module, ("hrl", "hrl.envs", "hrl.discovery")):
        jit.named_in(package, package.__all__)


def named(module: str, path: str) -> Any:
    """What a module that has been imported holds under a dotted name, or None."""
    _import_hrl()
    found = sys.modules.get(module)
    for name in path.split("."):
        found = vars(found).get(name) if isinstance(found, type | type(sys)) else None
    return found


class Definitions:
    """Looks through the process once, when a name alone does not settle the matter."""

    def find_class(self, module: str, path: str, *bases: str) -> type | None:
        """Of several with one name, the latest that has these bases, if any has."""
        cls = named(module, path) if module != "hrl" else None
        found = [cls] if isinstance(cls, type) else self._classes.get((module, path), [])
        found = [cls for cls in found if name_of(cls)[2:] == list(bases)] or found
        return found[-1] if found and is_rebuildable(found[-1]) else None

    def find_code(
        self, module: str, path: str, digest: str
    ) -> tuple[CodeType, dict[str, Any]] | None:
        """A function's code, and its globals."""
        found = reversed(self._codes.get((module, path), []))
        matches = (x for x in found if read(x[0]).digest == digest)
        return next(matches, None)

    @functools.cached_property
    def _classes(self) -> dict[tuple[str, ...], list[type]]:
        classes: dict[tuple[str, ...], list[type]] = {}
        _import_hrl()
        for cls in jit.parts_of(object, type.__subclasses__):
            if not jit.is_builtin(cls) or is_rebuildable(cls):
                classes.setdefault(tuple(name_of(cls)[:2]), []).append(cls)
        return classes

    @functools.cached_property
    def _codes(self) -> dict[tuple[str, str], list[tuple[CodeType, dict[str, Any]]]]:
        codes: dict[tuple[str, str], list[Any]] = {}
        _import_hrl()
        gc.unfreeze()  # Or those that the command had imported would not be listed.
        functions = (x for x in gc.get_objects() if type(x) is FunctionType)
        for function in (f for f in functions if not jit.is_library(f) and not jit.is_twin(f)):
            for code in _with_nested(function.__code__):
                key = jit.module_of(function), code.co_qualname
                codes.setdefault(key, []).append((code, function.__globals__))
        return codes


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)

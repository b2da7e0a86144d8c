"""Turns a plain function, and every helper that it reaches, into numba dispatchers."""

import functools
import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np

from hrl.jit.fingerprint import (
    annotated,
    digest,
    fingerprint,
    has_methods,
    is_builtin,
    is_source,
    names_in,
    namespace_of,
)
from hrl.jit.natives import F
from hrl.jit.pipeline import Pipeline

_dispatchers: dict[str, Any] = {}


def large(function: F) -> F:
    """Marks a function that is not worth copying into each of its callers."""
    function.is_large = True  # type: ignore[attr-defined]
    return function


def dispatcher(function: FunctionType) -> Any:
    """The compiled form of a function, as its helpers and constants stand now."""
    key = fingerprint(function)
    if key in _dispatchers:
        return _dispatchers[key]
    namespace = {"__name__": function.__module__, "__builtins__": __builtins__}
    cells = tuple(CellType() for _ in function.__closure__ or ())
    twin = FunctionType(function.__code__, namespace, None, function.__defaults__, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    # Symbols are named after this, and two of one name in a process would be taken for one.
    is_large = hasattr(function, "is_large")
    twin.__qualname__ = f"{function.__qualname__}{'_large' * is_large}_{key}"
    trusted = is_builtin(function)
    _dispatchers[key] = numba.njit(
        twin,
        pipeline_class=Pipeline,
        forceinline=not is_large,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        boundscheck=None if trusted else True,
        error_model="numpy" if trusted else "python",
    )
    names = names_in(function.__code__)
    namespace.update(_translate_all(function.__globals__, names, {}))
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = _translate(original.cell_contents, names, {})
    return _dispatchers[key]


def _translate_all(namespace: dict[str, Any], names: list[str], modules: dict) -> dict[str, Any]:
    return {n: _translate(namespace[n], names, modules) for n in names if n in namespace}


def _translate(value: Any, names: list[str], modules: dict) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
        return _constructor(value)
    if not is_source(value) and not has_methods(value):
        return value
    if isinstance(value, FunctionType):
        return dispatcher(value)
    if value not in modules:
        modules[value] = ModuleType(value.__name__)
        vars(modules[value]).update(_translate_all(namespace_of(value), names, modules))
    return modules[value]


@functools.cache
def _constructor(cls: Any) -> Any:
    """Builds a named tuple with its annotated types, so that `Pair(0, 1)` is a `Pair(0.5, 1)`."""
    hints = {name: annotated(hint) for name, hint in getattr(cls, "__annotations__", {}).items()}
    # Multiplying widens a small integer but, unlike int(), would not hide a float.
    casts = {"float": "float({})", "int": "{} * 1"}
    parts = [casts.get(hints.get(name, ""), "{}").format(name) for name in cls._fields]
    namespace = {"_cls": cls, "__name__": __name__}
    exec(f"def make({', '.join(cls._fields)}): return _cls({', '.join(parts)})", namespace)
    make = namespace["make"]
    make.__defaults__ = tuple(cls._field_defaults.values()) or None
    make.__qualname__ = f"make_{digest(cls.__module__, cls.__qualname__, parts)}"
    return numba.njit(
        make,
        pipeline_class=Pipeline,
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )


@functools.cache
def with_keywords(function: FunctionType, keywords: tuple[tuple[str, Any], ...]) -> FunctionType:
    """`functools.partial`, as a function that can be compiled."""
    given = dict(keywords)
    parameters = inspect.signature(function).parameters.values()
    free = ", ".join(p.name for p in parameters if p.name not in given and p.default is p.empty)
    namespace = {"__name__": "partial", "_function": function, **given}
    bound = ", ".join(f"{name}={name}" for name in given)
    exec(f"def partial({free}): return _function({free}, {bound})", namespace)
    return namespace["partial"]

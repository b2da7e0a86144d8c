"""An agent's or a world's settings as plain data, in the form of a config."""

import dataclasses
import enum
import functools
import itertools
from collections.abc import Iterator
from pathlib import PurePath
from types import FunctionType, MappingProxyType, MethodType, SimpleNamespace
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import code
from hrl.core.digests import array_digest
from hrl.core.fields import fields
from hrl.core.identity import Identity
from hrl.core.view import View
from hrl.options.option import Option

_MOST_ITEMS = 100
_MOST_OBJECTS = 1000
_MOST_DEPTH = 8


def describe(thing: Any) -> Any:
    """Settings that differ get different descriptions: what is too large to show, by a digest."""
    return _described(thing, 0, itertools.count())


class _TooLarge(Exception):
    pass


def _described(thing: Any, depth: int, count: Iterator[int]) -> Any:
    """`count` counts the objects within one setting, which may be a whole graph of them."""
    if depth == 1:
        try:
            return _in_full(thing, depth, itertools.count())
        except _TooLarge:
            return _summary(thing, depth)
    return _in_full(thing, depth, count)


def _in_full(thing: Any, depth: int, count: Iterator[int]) -> Any:
    if isinstance(thing, enum.Enum):
        return f"{type(thing).__name__}.{thing.name}"
    if isinstance(thing, np.generic) and thing.dtype.kind in "biufU":
        return thing.item()
    if isinstance(thing, int | float | str | None):
        return thing
    if isinstance(thing, PurePath | range | complex):
        return str(thing)
    if isinstance(thing, np.ndarray):
        return f"array {array_digest([thing])}"
    if isinstance(thing, type):
        return _qualified(thing)
    if not isinstance(thing, Option) and (depth > _MOST_DEPTH or next(count) > _MOST_OBJECTS):
        raise _TooLarge
    if isinstance(thing, list | tuple):
        return [_described(item, depth + 1, count) for item in thing]
    parts = _parts(thing)
    if parts is None or len(parts) > _MOST_ITEMS:
        return _summary(thing, depth)
    described = {key: _described(value, depth + 1, count) for key, value in parts.items()}
    return described["_target_"] if list(described) == ["_target_"] else described


def _parts(thing: Any) -> dict[str, Any] | None:
    cls = type(thing)
    if isinstance(thing, dict | frozendict | MappingProxyType):
        named = {key if isinstance(key, str) else repr(key): x for key, x in thing.items()}
        return named if len(named) == len(thing) and " at 0x" not in "".join(named) else None
    if isinstance(thing, functools.partial):
        arguments = {"_args_": thing.args} if thing.args else {}
        return {"_target_": thing.func, **arguments, **thing.keywords}
    if isinstance(thing, MethodType):
        return {"_target_": _qualified(thing.__func__), "self": thing.__self__}
    if isinstance(thing, FunctionType) or jit.is_jitted(thing):
        return _function_parts(getattr(thing, "py_func", thing))
    if isinstance(thing, View):
        return {"_target_": cls, "function": thing.function, "size": thing.size}
    if not getattr(thing, "compiles", True):
        return None
    if attrs.has(cls):
        own = {f.alias: getattr(thing, f.name) for f in attrs.fields(cls) if f.init}
        declared = attrs.fields_dict(cls)
        others = fields(thing).items() if jit.is_users(cls) else ()
        own |= {name: x for name, x in others if name not in declared}
        return {"_target_": _qualified(cls), **own}
    is_plain = jit.is_users(cls) and cls.__new__ is object.__new__
    if is_plain or dataclasses.is_dataclass(cls) or cls is SimpleNamespace:
        return {"_target_": _qualified(cls), **fields(thing)}
    return None


def _function_parts(function: FunctionType) -> dict[str, Any]:
    """Its closure, its defaults, and the global numbers and texts that it reads."""
    compiled, name = function.__code__, _qualified(function)
    reading, namespace = code.read(compiled), function.__globals__
    held = dict(zip(compiled.co_freevars, jit.closure_of(function), strict=True))
    if not jit.is_users(function):
        return {"_target_": name, **held}
    arguments = compiled.co_varnames[: compiled.co_argcount]
    held |= zip(reversed(arguments), reversed(function.__defaults__ or ()), strict=False)
    held |= function.__kwdefaults__ or {}
    read = jit.named_in(namespace, (path[0] for path in reading.names))
    held |= {key: x for key, x in read.items() if isinstance(x, int | float | str | np.generic)}
    return {"_target_": name + f" {reading.digest[:6]}" * name.endswith("<lambda>"), **held}


def _summary(thing: Any, depth: int) -> str:
    if isinstance(thing, np.ufunc):
        return f"numpy.{thing.__name__}"
    is_own = jit.is_builtin(type(thing)) and not getattr(thing, "compiles", True)
    # A config has the digests of its world and of its options' tables beside these.
    if is_own and (depth == 0 or isinstance(thing, Option)):
        view = None if isinstance(thing, Option) else fields(thing).get("view")
        return repr(thing) + f" through {describe(view)}" * (view is not None)
    return f"{_qualified(type(thing))} {Identity(is_lenient=True).of(thing)}"


def _qualified(thing: Any) -> str:
    """hrl's own classes go by their names alone, wherever they live."""
    is_own = isinstance(thing, type) and jit.is_builtin(thing)
    return f"{'hrl' if is_own else thing.__module__}.{thing.__qualname__}"

"""What an object holds, as against what it only caches or borrows."""

import functools
from typing import Any

import attrs

from hrl import jit

HELD_ELSEWHERE = {"held elsewhere": True}
"""Metadata for a field that is no part of its holder's identity."""

_WRITTEN_IN_PYTHON = 1 << 9
"""CPython's flag for a heap type."""


def fields(thing: Any) -> dict[str, Any]:
    """All that an object holds, in slots or not, but for what hrl or a library only caches."""
    cls, state = type(thing), object.__getstate__(thing)
    declared = attrs.fields(cls) if attrs.has(cls) else ()
    skipped = jit.scratch_of(thing) | {f.name for f in declared if "held elsewhere" in f.metadata}
    is_fixed = not jit.is_users(cls)
    parts = state if isinstance(state, tuple) else (state,)
    return {
        name: value
        for part in parts
        for name, value in (part or {}).items()
        if name not in skipped and not (is_fixed and is_cached(cls, name))
    }


def is_cached(cls: type, name: str) -> bool:
    return isinstance(getattr(cls, name, None), functools.cached_property)


def is_open(cls: type) -> bool:
    """Whether an instance is all in its `fields`."""
    is_plain = cls.__new__ is object.__new__ and (jit.is_users(cls) or not _has_own_state(cls))
    return attrs.has(cls) or (is_plain and bool(cls.__flags__ & _WRITTEN_IN_PYTHON))


def _has_own_state(cls: Any) -> bool:
    methods = ("__reduce_ex__", "__reduce__", "__getstate__")
    return any(getattr(cls, name) is not getattr(object, name) for name in methods)

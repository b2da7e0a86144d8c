"""Carries what training changed in one object into a freshly prepared one.

Three objects take part: `fresh`, and `before` and `after` from the earlier run. Whatever training
left alone stays as it is in `fresh`, so new settings and a new world take effect.
"""

import functools
from collections import deque
from collections.abc import Container
from types import FunctionType, MethodType
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.core.digests import contents_digest
from hrl.core.missing import Missing
from hrl.options.option import Option
from hrl.values.table import Table

BY_PAIRS = {"by pairs": True}
"""Metadata for an array that `renumber` lays out again when the world changes."""

_ABSENT = object()
_HOLDERS = tuple | MethodType | functools.partial
_NUMBERS = int | float | np.number | np.bool_


class Merge:
    """Call it once, with the three. `twins` gives, by id, what stands for some parts of `after`.

    Attributes:
        lost: the paths of what training changed, but results did not keep, and why.
    """

    def __init__(self, twins: dict[int, Any]) -> None:
        self.lost: dict[str, str] = {}
        self._twins = dict(twins)
        self._paired: set[int] = set()
        self._filled: set[int] = set()
        self._copies: dict[int, Any] = {}

    def __call__(self, fresh: Any, before: Any, after: Any) -> None:
        self._pair(fresh, after)
        self._copy_views(after)
        self._merged(fresh, before, after, "")

    def _pair(self, fresh: Any, after: Any) -> None:
        """Find the part of `fresh` that stands for each part of `after`."""
        if id(after) in self._twins:
            return
        if _is_given(fresh) and _is_given(after):
            self._twins[id(after)] = fresh
        elif id(fresh) not in self._paired and _can_hold(fresh, after):
            if not isinstance(after, _HOLDERS):
                self._twins[id(after)] = fresh
                self._paired.add(id(fresh))
            theirs = _parts(after)
            for name, part in _parts(fresh).items():
                self._pair(part, theirs.get(name))

    def _copy_views(self, after: Any) -> None:
        """Arrays that share memory are copied together, unless each has its place in `fresh`."""
        parts = jit.parts_of(after, lambda part: () if _is_given(part) else _parts(part).values())
        for group in jit.overlapping([part for part in parts if _is_writeable(part)]):
            twins = [self._twins[id(array)] for array in group if id(array) in self._twins]
            if len(group) > 1 and (
                len(twins) < len(group) or len(list(jit.overlapping(twins))) > 1
            ):
                self._copies |= zip(map(id, group), jit.clone(group), strict=True)
        for key in self._copies:
            self._twins.pop(key, None)

    def _merged(self, fresh: Any, before: Any, after: Any, path: str) -> Any:
        """What a field that now holds `fresh` should hold."""
        if id(after) in self._twins:
            twin = self._twins[id(after)]
            is_open = not _is_given(fresh) and not isinstance(fresh, Option)
            if twin is fresh and is_open and id(fresh) not in self._filled:
                self._filled.add(id(fresh))
                self._fill(fresh, before, after, path)
            return twin
        if isinstance(after, _HOLDERS) and _can_hold(fresh, after):
            return self._merged_holder(fresh, before, after, path)
        is_reset = _is_alike(before, after) and not _is_alike(fresh, after)
        if is_reset:  # Training left it the kind that it was, so a setting has made it another.
            if isinstance(after, Table) and isinstance(fresh, Table):
                raise ValueError(f"The table {path} cannot be carried over: its view has changed")
            return fresh
        is_reshared = _can_change(after) and (
            id(after) in self._copies or id(fresh) in self._paired
        )
        if not is_reshared and is_same(before, after, self._twins):
            return fresh
        if id(after) not in self._copies:
            for part in jit.all_parts(after, self._twins):
                for item in part if isinstance(part, list) else [part]:
                    if isinstance(item, Missing):
                        self.lost[path] = item.why
            self._copies[id(after)] = jit.clone(after, self._twins | self._copies)
        return self._copies[id(after)]

    def _merged_holder(self, fresh: Any, before: Any, after: Any, path: str) -> Any:
        own, old, new = _parts(fresh), _parts(before), _parts(after)
        items = [self._merged(own[i], old.get(i, _ABSENT), new[i], f"{path}[{i}]") for i in own]
        if all(item is own[i] for i, item in enumerate(items)):
            return fresh
        if isinstance(fresh, tuple):
            return getattr(type(fresh), "_make", tuple)(items)
        return jit.clone(after, self._twins | self._copies)

    def _fill(self, fresh: Any, before: Any, after: Any, path: str) -> None:
        if isinstance(fresh, np.ndarray):
            if not is_same(before, after):
                fresh[...] = after
        elif isinstance(fresh, Table):
            try:
                fresh.take(after)
            except ValueError as error:
                raise ValueError(f"The table {path} cannot be carried over: {error}") from None
        else:
            self._fill_fields(fresh, before, after, path)

    def _fill_fields(self, fresh: Any, before: Any, after: Any, path: str) -> None:
        own, old, declared = _parts(fresh), _parts(before), attrs.fields_dict(type(fresh))
        for name, part in _parts(after).items():
            is_setting = isinstance(fresh, Agent) and name in declared and declared[name].init
            if is_setting and isinstance(part, _NUMBERS) and not is_same(own[name], old.get(name)):
                continue  # It was given anew, which counts for more than what training made of it.
            inner = f"{path}.{name}".removeprefix(".").removeprefix("agent.")
            if name not in declared or "by pairs" not in declared[name].metadata:
                _check_shape(own.get(name), old.get(name), part, inner)
            value = self._merged(own.get(name), old.get(name, _ABSENT), part, inner)
            if name in own or name not in old:
                object.__setattr__(fresh, name, value)


def _check_shape(fresh: Any, before: Any, after: Any, path: str) -> None:
    are_arrays = all(isinstance(x, np.ndarray) for x in (fresh, before, after))
    if are_arrays and before.shape == after.shape != fresh.shape and not is_same(before, after):
        raise ValueError(
            f"What was learned in {path} has the shape {after.shape}, but with these settings and"
            f" this world it needs {fresh.shape}"
        )


def _is_given(part: Any) -> bool:
    """Whether this comes with the world or the options, and not from learning."""
    return getattr(type(part), "is_stored", True) is False


def _is_writeable(part: Any) -> bool:
    return isinstance(part, np.ndarray) and part.flags.writeable and not part.dtype.hasobject


def _can_change(part: Any) -> bool:
    return _is_writeable(part) or (jit.is_object(part) and not jit.is_frozen(type(part)))


def _is_alike(a: Any, b: Any) -> bool:
    """By the names of their classes, since a notebook may have defined one again."""
    are_numbers = isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS)
    is_unknown = isinstance(b, Missing) and a is not None and a is not _ABSENT
    return are_numbers or is_unknown or type(a).__qualname__ == type(b).__qualname__


def _can_hold(fresh: Any, after: Any) -> bool:
    if _is_writeable(fresh) and _is_writeable(after):
        return (fresh.shape, fresh.dtype) == (after.shape, after.dtype)
    if isinstance(after, _HOLDERS) and _is_alike(fresh, after):
        return len(_parts(fresh)) == len(_parts(after)) and _code(fresh) == _code(after)
    return jit.is_object(after) and _is_alike(fresh, after)


def _code(holder: Any) -> str:
    return holder.__func__.__qualname__ if isinstance(holder, MethodType) else ""


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, _HOLDERS):
        return dict(enumerate(jit.children(value)))
    if not jit.is_object(value):
        return {}
    skipped = jit.scratch_of(value) | ({"options"} if isinstance(value, Agent) else set())
    return {name: field for name, field in jit.own_fields(value).items() if name not in skipped}


def is_same(a: Any, b: Any, shared: Container[int] = ()) -> bool:
    """Whether two values are sure to be equal, but for the parts of `b` whose ids are `shared`."""
    pending, seen = [(a, b)], set()
    for a, b in pending:
        if a is not b and id(b) not in shared and (id(a), id(b)) not in seen:
            seen.add((id(a), id(b)))
            if (pairs := _to_compare(a, b)) is None:
                return False
            pending += pairs
    return True


def _to_compare(a: Any, b: Any) -> list[tuple[Any, Any]] | None:
    """The parts on which it depends whether two values are equal, or None if they differ."""
    if isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        return [] if a == b or (a != a and b != b) else None
    if type(a) is not type(b) or isinstance(a, FunctionType) or _code(a) != _code(b):
        return None
    if isinstance(a, Missing):
        return [] if a.digest and a.digest == b.digest else None
    if isinstance(a, np.ndarray) and not a.dtype.hasobject:
        return (
            [] if (a.shape, a.dtype) == (b.shape, b.dtype) and a.tobytes() == b.tobytes() else None
        )
    if isinstance(a, str | bytes | range | set | frozenset):
        return [] if a == b else None
    if _is_given(a):
        return []
    ours, theirs = _contents(a), _contents(b)
    if ours is None or theirs is None:
        return [] if (digest := contents_digest(a)) and digest == contents_digest(b) else None
    return [(ours[key], theirs[key]) for key in ours] if _have_same_keys(a, ours, theirs) else None


def _have_same_keys(holder: Any, ours: dict[Any, Any], theirs: dict[Any, Any]) -> bool:
    """A dict's order can be what it remembers."""
    return list(ours) == list(theirs) if isinstance(holder, dict) else ours.keys() == theirs.keys()


def _contents(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, list | deque | dict):
        return value if isinstance(value, dict) else dict(enumerate(value))
    if isinstance(value, _HOLDERS) or jit.is_object(value):
        return _parts(value)
    is_plain = jit.is_users(type(value)) and type(value).__new__ is object.__new__
    return getattr(value, "__dict__", None) if is_plain else None

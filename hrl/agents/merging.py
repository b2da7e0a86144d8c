"""Carries what training changed in one object into a freshly prepared one.

Three objects take part: `fresh`, and `before` and `after` from the earlier run. Whatever training
left alone stays as it is in `fresh`, so new settings and a new world take effect.
"""

import functools
from collections import deque
from types import MethodType
from typing import Any

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.core.missing import Missing
from hrl.values.table import Table

_ABSENT = object()
_HOLDERS = tuple | MethodType | functools.partial


class Merge:
    """Call it once, with the three.

    Attributes:
        is_same_task: whether the world and the options are as they were.
        lost: the paths of what training changed, but results did not keep, and why.
    """

    def __init__(self, is_same_task: bool) -> None:
        self.is_same_task = is_same_task
        self.lost: dict[str, str] = {}
        self._twins: dict[int, Any] = {}
        self._paired: set[int] = set()
        self._filled: set[int] = set()

    def __call__(self, fresh: Any, before: Any, after: Any) -> None:
        self._pair(fresh, after)
        self._merged(fresh, before, after, "", fresh)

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

    def _merged(self, fresh: Any, before: Any, after: Any, path: str, owner: Any) -> Any:
        """What a field that now holds `fresh` should hold."""
        if id(after) in self._twins:
            twin = self._twins[id(after)]
            if twin is fresh and id(fresh) not in self._filled and not _is_given(fresh):
                self._filled.add(id(fresh))
                self._fill(fresh, before, after, path)
            return twin
        if isinstance(after, _HOLDERS) and _can_hold(fresh, after):
            return self._merged_holder(fresh, before, after, path)
        if is_same(before, after) or is_same(fresh, after):
            return fresh
        self._check_shape(fresh, before, after, path, owner)
        for part in jit.all_parts(after, self._twins):
            if isinstance(part, Missing) and id(part) not in self._twins:
                self.lost[path] = part.why
        return jit.clone(after, self._twins)

    def _merged_holder(self, fresh: Any, before: Any, after: Any, path: str) -> Any:
        own, old, new = _parts(fresh), _parts(before), _parts(after)
        items = [
            self._merged(own[i], old.get(i, _ABSENT), new[i], f"{path}[{i}]", fresh) for i in own
        ]
        if all(item is own[i] for i, item in enumerate(items)):
            return fresh
        if isinstance(fresh, tuple):
            return getattr(type(fresh), "_make", tuple)(items)
        return jit.clone(after, self._twins)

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
            own, old = _parts(fresh), _parts(before)
            for name, part in _parts(after).items():
                inner = f"{path}.{name}".removeprefix(".").removeprefix("agent.")
                value = self._merged(own.get(name), old.get(name, _ABSENT), part, inner, fresh)
                if name in own or name not in old:
                    object.__setattr__(fresh, name, value)

    def _check_shape(self, fresh: Any, before: Any, after: Any, path: str, owner: Any) -> None:
        """hrl's own arrays follow a change of task by themselves."""
        if not all(isinstance(x, np.ndarray) for x in (fresh, before, after)):
            return
        is_followed = not self.is_same_task and jit.is_builtin(type(owner))
        if before.shape == after.shape != fresh.shape and not is_followed:
            raise ValueError(
                f"What was learned in {path} has the shape {after.shape}, but with these settings"
                f" and this world it needs {fresh.shape}"
            )


def _is_given(part: Any) -> bool:
    """Whether this comes with the world or the options, and not from learning."""
    return getattr(type(part), "is_stored", True) is False


def _can_hold(fresh: Any, after: Any) -> bool:
    """By the names of their classes, since a notebook may have defined one again."""
    if isinstance(after, np.ndarray):
        is_alike = isinstance(fresh, np.ndarray) and (fresh.shape, fresh.dtype) == (
            after.shape,
            after.dtype,
        )
        return (
            is_alike
            and fresh.flags.writeable
            and after.flags.writeable
            and not after.dtype.hasobject
        )
    if type(fresh).__qualname__ != type(after).__qualname__:
        return False
    if isinstance(after, _HOLDERS):
        return len(_parts(fresh)) == len(_parts(after)) and _code(fresh) == _code(after)
    return jit.is_object(after)


def _code(holder: Any) -> str:
    return holder.__func__.__qualname__ if isinstance(holder, MethodType) else ""


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, _HOLDERS):
        return dict(enumerate(jit.children(value)))
    if not jit.is_object(value):
        return {}
    skipped = jit.scratch_of(value) | ({"options"} if isinstance(value, Agent) else set())
    return {name: field for name, field in jit.own_fields(value).items() if name not in skipped}


def is_same(a: Any, b: Any) -> bool:
    """Whether two values are sure to be equal. Most libraries' objects cannot be compared."""
    if a is b:
        return True
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return (a.shape, a.dtype) == (b.shape, b.dtype) and a.tobytes() == b.tobytes()
    if isinstance(a, int | float | str | np.generic) and isinstance(
        b, int | float | str | np.generic
    ):
        return bool(a == b or (a != a and b != b))
    if type(a) is not type(b):
        return False
    if isinstance(a, list | deque):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, set | frozenset | range | bytes):
        return a == b
    if not isinstance(a, dict | _HOLDERS) and not jit.is_object(a):
        return False
    if _is_given(a):
        return True
    ours, theirs = (x if isinstance(x, dict) else _parts(x) for x in (a, b))
    is_alike = ours.keys() == theirs.keys() and _code(a) == _code(b)
    return is_alike and all(is_same(part, theirs[name]) for name, part in ours.items())

"""Finding and rewinding whatever compiled code can change.

That is the fields of attrs objects that are not frozen, and the contents of writeable arrays.
Read-only arrays are constants, which all copies share.
"""

import collections
import copy
import functools
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from hrl.jit.objects import is_frozen
from hrl.jit.origins import is_builtin

SCRATCH = {"scratch": True}
"""Metadata for a field whose contents have no bearing on what follows. It is not kept."""

_LARGE = 2**14
_MOVING = int | float | np.generic | tuple | np.ndarray


def constant(values: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """A read-only, contiguous array. It may share memory with `values`, which stays writeable."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def is_object(value: Any) -> bool:
    """Whether this is an attrs object that compiled code can use."""
    return hasattr(type(value), "__attrs_attrs__") and getattr(value, "compiles", True)


def fields_of(value: Any) -> dict[str, Any]:
    """What compiled code may use of an attrs object: its fields, and any other attributes."""
    if not is_object(value):
        return {}
    cls: Any = type(value)
    declared, names = _declared(cls)
    others = getattr(value, "__dict__", ())
    names += tuple(
        n for n in others if n not in declared and not hasattr(getattr(cls, n, 0), "__get__")
    )
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


@functools.lru_cache(maxsize=1024)
def _declared(cls: Any) -> tuple[frozenset[str], tuple[str, ...]]:
    """All the fields of a class, and those that compile."""
    fields = attrs.fields_dict(cls)
    return frozenset(fields), tuple(
        n for n, f in fields.items() if f.metadata.get("compiles", True)
    )


def children(value: Any) -> Iterable[Any]:
    """What compiled code can reach directly from a value."""
    if isinstance(value, tuple):
        return value
    if isinstance(value, MethodType):
        return (value.__self__,)
    if isinstance(value, functools.partial):
        return value.func, *value.args, *value.keywords.values()
    return fields_of(value).values()


def parts_of(root: Any, below: Callable[[Any], Iterable[Any]] = children) -> list[Any]:
    """The root and all that it holds, at any depth, each once."""
    parts, seen = [root], {id(root)}
    for part in parts:
        for child in below(part):
            if not isinstance(child, int | float | str | None) and id(child) not in seen:
                seen.add(id(child))
                parts.append(child)
    return parts


def assign_all(owners: list[Any], names: list[str], values: Iterable[Any]) -> None:
    """Set these fields without their converters, and without a loop in Python."""
    collections.deque(map(object.__setattr__, owners, names, values), maxlen=0)


def lasting_children(value: Any) -> Iterable[Any]:
    """`children`, without the fields marked `SCRATCH`."""
    if not is_object(value):
        return children(value)
    scratch = scratch_of(value)
    return [field for name, field in fields_of(value).items() if name not in scratch]


def scratch_of(value: Any) -> frozenset[str]:
    cls: Any = type(value)
    return _scratch(cls)


@functools.lru_cache(maxsize=1024)
def _scratch(cls: Any) -> frozenset[str]:
    fields = attrs.fields(cls) if attrs.has(cls) else ()
    return frozenset(field.name for field in fields if "scratch" in field.metadata)


class Changes(NamedTuple):
    """Where a large array differs from what it was, and what it holds there."""

    places: np.ndarray
    values: np.ndarray


class Moment(NamedTuple):
    """A value for each of a snapshot's fields, arrays and dicts of attributes."""

    fields: list[Any]
    arrays: list[np.ndarray | Changes]
    dicts: list[dict[str, Any]]


class Snapshot:
    """The changeable state of an object, as it is now. Of users' objects, that is every field.

    Attributes:
        owners, names: each field that it covers.
    """

    def __init__(self, root: Any) -> None:
        self.owners: list[Any] = []
        self.names: list[str] = []
        self.arrays: list[np.ndarray] = []
        self.dicts: list[dict[str, Any]] = []
        for part in parts_of(root, lasting_children):
            if isinstance(part, np.ndarray) and part.flags.writeable:
                self.arrays.append(part)
            elif is_object(part) and not is_frozen(type(part)):
                names = [name for name, x in fields_of(part).items() if isinstance(x, _MOVING)]
                if not is_builtin(type(part)):
                    names = [name for name in attrs.fields_dict(type(part)) if hasattr(part, name)]
                    self.dicts += [vars(part)] if hasattr(part, "__dict__") else []
                self.owners += [part] * len(names)
                self.names += names
        self._has_large = False
        self._start = self.moment()
        self._has_large = any(array.size > _LARGE for array in self.arrays)

    def moment(self) -> Moment:
        """How the same state stands now."""
        if self._has_large:
            arrays = list(map(_contents, self.arrays, self._start.arrays))
        else:
            arrays = [array.copy() for array in self.arrays]
        fields = list(map(getattr, self.owners, self.names))
        return Moment(fields, arrays, list(map(dict, self.dicts)))

    def contents(self, moment: Moment, i: int) -> np.ndarray:
        """What array i held."""
        held: Any = moment.arrays[i]
        if not isinstance(held, Changes):
            return held
        array: Any = copy.copy(self._start.arrays[i])
        array.flat[held.places] = held.values
        return array

    def restore(self, moment: Moment | None = None) -> None:
        """Go back to a moment; by default, to when the snapshot was made."""
        assign_all(self.owners, self.names, (moment or self._start).fields)
        for attributes, saved in zip(self.dicts, (moment or self._start).dicts, strict=True):
            attributes.clear()
            attributes.update(saved)
        for i, array in enumerate(self.arrays):
            array[...] = self.contents(moment, i) if moment else self._start.arrays[i]


def _contents(array: np.ndarray, before: Any) -> np.ndarray | Changes:
    if array.size > _LARGE and 4 * np.count_nonzero(differs := array != before) < array.size:
        return Changes(np.flatnonzero(differs), array[differs])
    return array.copy()

"""Finding and rewinding whatever compiled code can change.

That is the fields of attrs objects that are not frozen, and the contents of writeable arrays.
Read-only arrays are constants, which all copies share.
"""

import collections
import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from hrl.jit.origins import is_builtin, is_frozen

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


def assigning(owners: list[Any], names: list[str]) -> Callable[[Iterable[Any]], Any]:
    """A function that sets these fields, without their converters and without a loop in Python."""
    plain = object.__setattr__
    setters = [setattr if type(owner).__setattr__ is plain else plain for owner in owners]
    return lambda values: collections.deque(
        map(operator.call, setters, owners, names, values, strict=True), 0
    )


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
    """A snapshot's fields, its small arrays end to end, its other arrays, and its `dicts`."""

    fields: tuple[Any, ...]
    small: bytes
    others: tuple[np.ndarray | Changes, ...]
    dicts: tuple[dict[str, Any], ...]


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
        self.arrays.sort(key=lambda array: not _is_small(array))
        self._places = {id(array): i for i, array in enumerate(self.arrays)}
        self._start = [array.copy() for array in self.arrays]
        self._small = list(filter(_is_small, self.arrays))
        self._offsets = [0, *itertools.accumulate(array.nbytes for array in self._small)]
        self._others = self.arrays[len(self._small) :], self._start[len(self._small) :]
        self._assign = assigning(self.owners, self.names)
        self._fields = tuple(map(getattr, self.owners, self.names, strict=True))
        self._dicts = tuple(map(dict, self.dicts))

    def moment(self, fields: tuple[Any, ...] | None = None) -> Moment:
        """How the same state stands now, but with these values of its fields if they are given."""
        fields = (
            tuple(map(getattr, self.owners, self.names, strict=True)) if fields is None else fields
        )
        small, others = b"".join(self._small), tuple(map(_contents, *self._others, strict=True))
        return Moment(fields, small, others, tuple(map(dict, self.dicts)))

    def contents(self, moment: Moment, i: int) -> np.ndarray:
        """What array i held."""
        start: Any = self._start[i]
        if i < len(self._small):
            return np.ndarray(start.shape, start.dtype, moment.small, self._offsets[i])
        if not isinstance(held := moment.others[i - len(self._small)], Changes):
            return held
        array = start.copy()
        array.flat[held.places] = held.values
        return array

    def raw_contents(self, moments: list[Moment], i: int) -> bytes:
        """The bytes that array i held at each moment, in C order and end to end."""
        if i >= len(self._small):
            return b"".join(self.contents(moment, i).tobytes() for moment in moments)
        own = slice(*self._offsets[i : i + 2])
        return b"".join([moment.small[own] for moment in moments])

    def held(self, moment: Moment, array: np.ndarray) -> np.ndarray:
        """What any array held, which is itself if it is none of those that are rewound."""
        return (
            self.contents(moment, self._places[id(array)]) if id(array) in self._places else array
        )

    def restore(self, moment: Moment | None = None) -> None:
        """Go back to a moment; by default, to when the snapshot was made."""
        self._assign(moment.fields if moment else self._fields)
        for attributes, saved in zip(
            self.dicts, moment.dicts if moment else self._dicts, strict=True
        ):
            attributes.clear()
            attributes.update(saved)
        self.restore_arrays(moment)

    def restore_arrays(self, moment: Moment | None = None) -> None:
        for i, array in enumerate(self.arrays):
            array[...] = self.contents(moment, i) if moment else self._start[i]


def _is_small(array: np.ndarray) -> bool:
    return array.size <= _LARGE and array.flags.c_contiguous and array.dtype.kind in "biuf"


def _contents(array: np.ndarray, before: Any) -> np.ndarray | Changes:
    if array.size > _LARGE and 4 * np.count_nonzero(differs := array != before) < array.size:
        return Changes(np.flatnonzero(differs), array[differs])
    return array.copy()

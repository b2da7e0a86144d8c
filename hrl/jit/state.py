"""Finding and rewinding whatever compiled code can change.

That is the fields of attrs objects that are not frozen, and the contents of writeable arrays.
Read-only arrays are constants, which all copies share.
"""

import collections
import functools
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from hrl.jit.objects import is_frozen
from hrl.jit.origins import is_builtin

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


class Snapshot:
    """The changeable state of an object, as it is now. Of users' objects, that is every field."""

    def __init__(self, root: Any) -> None:
        self._owners: list[Any] = []
        self._names: list[str] = []
        self._dicts: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        for part in parts_of(root):
            if isinstance(part, np.ndarray) and part.flags.writeable:
                self._arrays.append((part, part.copy()))
            elif is_object(part) and not is_frozen(type(part)):
                names = [name for name, x in fields_of(part).items() if isinstance(x, _MOVING)]
                if not is_builtin(type(part)):
                    names = [name for name in attrs.fields_dict(type(part)) if hasattr(part, name)]
                    self._dicts += (
                        [(vars(part), dict(vars(part)))] if hasattr(part, "__dict__") else []
                    )
                self._owners += [part] * len(names)
                self._names += names
        self._values = list(map(getattr, self._owners, self._names))

    def restore(self) -> None:
        assign_all(self._owners, self._names, self._values)
        for attributes, saved in self._dicts:
            attributes.clear()
            attributes.update(saved)
        for array, contents in self._arrays:
            array[...] = contents

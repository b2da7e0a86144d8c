"""Copying and rewinding whatever compiled code can change.

That is the fields of attrs objects that are not frozen, and the contents of writeable arrays.
Read-only arrays are constants, which all copies share.
"""

import copy
from types import MethodType
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from hrl.jit.objects import is_frozen


def constant(values: ArrayLike, dtype: DTypeLike | None = None) -> np.ndarray:
    """A read-only, contiguous array. It may share memory with `values`, which stays writeable."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def fields_of(value: Any) -> dict[str, Any]:
    """What compiled code may use of an attrs object: its fields, and any other attributes."""
    cls = type(value)
    if not attrs.has(cls) or not getattr(value, "compiles", True):
        return {}
    declared = attrs.fields_dict(cls)
    names = [name for name, field in declared.items() if field.metadata.get("compiles", True)]
    others = getattr(value, "__dict__", {})
    names += [n for n in others if n not in declared and not hasattr(getattr(cls, n, 0), "__get__")]
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def clone(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """A copy that compiled code can change without changing `value`."""
    copies = {} if copies is None else copies
    if id(value) in copies:
        return copies[id(value)]
    twin = value
    if isinstance(value, np.ndarray):
        if value.flags.writeable or not value.flags.c_contiguous:
            twin = value.copy()
    elif isinstance(value, tuple):
        twin = getattr(type(value), "_make", tuple)(clone(item, copies) for item in value)
    elif isinstance(value, MethodType):
        twin = MethodType(value.__func__, clone(value.__self__, copies))
    elif fields := fields_of(value):
        twin = copy.copy(value)
        for name, field in fields.items():
            object.__setattr__(twin, name, clone(field, copies))
    copies[id(value)] = twin
    return twin


class Snapshot:
    """The changeable state of an object, as it is now."""

    def __init__(self, root: Any) -> None:
        self._fields: list[tuple[Any, str, Any]] = []
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        pending, seen = [root], set()
        while pending:
            value = pending.pop()
            value = value.__self__ if isinstance(value, MethodType) else value
            if id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, np.ndarray) and value.flags.writeable:
                self._arrays.append((value, value.copy()))
            fields = fields_of(value)
            pending += value if isinstance(value, tuple) else fields.values()
            if not is_frozen(type(value)):
                self._fields += [
                    (value, *item) for item in fields.items() if not fields_of(item[1])
                ]

    def restore(self) -> None:
        assign = object.__setattr__
        for owner, name, value in self._fields:
            assign(owner, name, value)
        for array, contents in self._arrays:
            array[...] = contents

"""Deep copies that share what is constant, and keep overlapping arrays overlapping."""

import copy
import functools
from collections import deque
from collections.abc import Container, Iterable, Iterator
from enum import Enum
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import attrs
import numpy as np
from numpy.lib.array_utils import byte_bounds

from hrl.jit import origins
from hrl.jit.origins import is_frozen
from hrl.jit.state import children, fields_of, is_object, parts_of


def clone(value: Any, known: dict[int, Any] | None = None) -> Any:
    """A copy that any code can change without changing `value`.

    It shares read-only arrays, functions, whatever has `compiles = False`, and things that cannot
    be copied, such as open files. `known` gives, by id, what to put in place of some parts.
    """
    known = known or {}
    parts = all_parts(value, known)
    copies = known | _copied_arrays([part for part in parts if isinstance(part, np.ndarray)])
    copies |= {id(part): part for part in parts if _is_shared(part)}
    copies |= {id(part): list(part) for part in parts if _lists_constants(part)}
    objects = [part for part in parts if is_object(part)]
    copies |= {id(part): copy.copy(part) for part in objects}
    for part in objects:
        for name, field in own_fields(part).items():
            object.__setattr__(copies[id(part)], name, _deep_copy(field, copies))
    return _deep_copy(value, copies)


def all_parts(value: Any, known: Container[int] = ()) -> list[Any]:
    """`parts_of`, with those that only Python uses, and without those whose ids are `known`."""
    parts = parts_of(value, lambda part: () if id(part) in known else _below(part))
    return [part for part in parts if id(part) not in known]


def _deep_copy(value: Any, copies: dict[int, Any]) -> Any:
    """What cannot be copied is shared: not the whole value, but just the parts at fault."""
    if isinstance(value, int | float | str | None) or id(value) in copies:
        return copies.get(id(value), value)
    if not _try_to_copy(value, copies):
        for part in reversed(parts_of(value, lambda x: () if id(x) in copies else _below(x))):
            if not _try_to_copy(part, copies):
                copies[id(part)] = part
    return copies[id(value)]


def _try_to_copy(value: Any, copies: dict[int, Any]) -> bool:
    before = len(copies)
    try:
        copies[id(value)] = copy.deepcopy(value, copies)
    except Exception:
        while len(copies) > before:  # Those are half made.
            copies.popitem()
        return False
    return True


def is_plain(value: Any) -> bool:
    """Whether a `Snapshot` holds all that can change in the fields that users have declared."""
    plain = np.ndarray | np.generic | tuple | FunctionType | MethodType | functools.partial | Enum
    for part in parts_of(value):
        fields = own_fields(part) if is_object(part) else {}
        for name in (n for n in fields if not origins.is_builtin(origins.declares(type(part), n))):
            for x in parts_of(fields[name], lambda x: () if is_object(x) else children(x)):
                if not (
                    isinstance(x, plain | int | float | str | None) or is_object(x) or _is_shared(x)
                ):
                    return False
    return True


def _lists_constants(value: Any) -> bool:
    """A graph's primitives can be a million, and need not be looked at one by one."""
    kinds = set(map(type, value)) if type(value) is list else set()
    return bool(kinds) and all(getattr(kind, "compiles", True) is False for kind in kinds)


def _is_shared(value: Any) -> bool:
    is_constant = getattr(type(value), "compiles", True) is False
    return is_constant or isinstance(value, ModuleType) or origins.is_jitted(value)


def own_fields(value: Any) -> dict[str, Any]:
    """An attrs object's, with those that only Python uses unless it is frozen and hrl's own."""
    cls = type(value)
    if origins.is_builtin(cls) and is_frozen(cls):
        return fields_of(value)
    declared = {n: getattr(value, n) for n in attrs.fields_dict(cls) if hasattr(value, n)}
    return declared | getattr(value, "__dict__", {})


def _below(value: Any) -> Iterable[Any]:
    if isinstance(value, np.ndarray) or _lists_constants(value):
        return ()
    if is_object(value):
        return own_fields(value).values()
    if isinstance(value, list | set | deque):
        return value
    if isinstance(value, dict | frozendict):
        return [*value, *value.values()]
    is_users = origins.is_users(type(value))
    has_parts = hasattr(value, "__dict__") and not isinstance(value, type | tuple)
    if isinstance(value, SimpleNamespace) or (is_users and has_parts and not _is_shared(value)):
        return vars(value).values()
    return children(value)


def _copied_arrays(arrays: list[np.ndarray]) -> dict[int, Any]:
    copies: dict[int, Any] = {}
    for group in overlapping([array for array in arrays if not array.dtype.hasobject]):
        if not any(array.flags.writeable for array in group):
            copies |= {id(array): array for array in group}
        elif len(group) == 1:
            copies[id(group[0])] = group[0].copy()
        else:
            copies |= zip(map(id, group), _views_of_one_copy(group), strict=True)
    return copies


def overlapping(arrays: list[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """The arrays, in groups that lie in the same stretch of memory."""
    group: list[np.ndarray] = []
    end = 0
    for (low, high), array in sorted(((byte_bounds(a), a) for a in arrays), key=lambda x: x[0]):
        if not array.size:
            yield [array]
            continue
        if group and low >= end:
            yield group
            group = []
        group.append(array)
        end = max(end, high)
    yield group


def _views_of_one_copy(group: list[np.ndarray]) -> Iterator[np.ndarray]:
    bounds = list(map(byte_bounds, group))
    low = min(low for low, _ in bounds) // 16 * 16  # So that each stays aligned.
    memory = np.zeros(max(high for _, high in bounds) - low, np.uint8)
    for array in group:
        view = np.ndarray(array.shape, array.dtype, memory, array.ctypes.data - low, array.strides)
        view[...] = array
        view.flags.writeable = array.flags.writeable
        yield view.view(type(array))


def overwrite(target: Any, source: Any) -> None:
    """Give an attrs object another's fields, so that all that hold it see them. Lay it out anew."""
    for name in attrs.fields_dict(type(target)):
        object.__setattr__(target, name, getattr(source, name))


def detached(function: Any) -> Any:
    """A callable that no later change to its closure, defaults or arguments can reach."""
    if not isinstance(function, FunctionType):
        return clone(function)
    values, defaults = clone((tuple(origins.closure_of(function)), function.__defaults__))
    cells = tuple(map(CellType, values))
    twin = FunctionType(function.__code__, function.__globals__, None, defaults, cells)
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin

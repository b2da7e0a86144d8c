"""What a user's agent learns outside its tables, which results do not keep."""

import functools
import inspect
from collections.abc import Iterator
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent


class Leaf(NamedTuple):
    """A writeable array or, with the `owner` and `field` that hold them, some numbers."""

    value: Any
    owner: Any = None
    field: str = ""


def leaves(agent: Agent) -> dict[str, Leaf]:
    """All that can change in the fields that a user has added, by dotted name."""
    return dict(_of_object(agent, "", set()))


def _of_object(owner: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Leaf]]:
    for name, value in jit.fields_of(owner).items():
        if not jit.is_builtin(jit.declares(type(owner), name)):
            if all(isinstance(x, int | float | np.generic) for x in jit.flattened(value)):
                yield path + name, Leaf(value, owner, name)
            else:
                yield from _of_value(value, path + name, seen)


def _of_value(value: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Leaf]]:
    if id(value) in seen:
        return
    seen.add(id(value))
    if isinstance(value, np.ndarray) and value.flags.writeable:
        yield path, Leaf(value)
    elif isinstance(value, tuple | MethodType | functools.partial):
        for i, child in enumerate(jit.children(value)):
            yield from _of_value(child, f"{path}.{i}", seen)
    else:
        yield from _of_object(value, f"{path}.", seen)


def changed(before: Agent, after: Agent) -> list[str]:
    def contents(leaf: Leaf) -> bytes:
        is_array = isinstance(leaf.value, np.ndarray)
        return (leaf.value if is_array else np.array(jit.floats(leaf.value))).tobytes()

    old = {name: contents(leaf) for name, leaf in leaves(before).items()}
    return [name for name, leaf in leaves(after).items() if old.get(name) != contents(leaf)]


def check_closures(agent: Agent, names: list[str]) -> None:
    """A closure keeps the array that `prepare` made, while each seed changes a copy of it."""
    own = leaves(agent)
    arrays = {name: own[name].value for name in names if name in own and own[name].owner is None}
    functions = filter(inspect.isfunction, jit.parts_of(agent)) if arrays else ()
    for held in (x for f in functions for x in jit.closure_of(f) if isinstance(x, np.ndarray)):
        for name in (name for name, array in arrays.items() if np.may_share_memory(array, held)):
            raise TypeError(
                f"A function of {type(agent).__name__} closes over the array {name}, and would not"
                " see it change. Make it a method, or a functools.partial"
            )


def scramble(leaf: Leaf, size: int, rng: np.random.Generator) -> None:
    """Give it other values, of about this size, as training might have."""
    if leaf.owner is not None:
        object.__setattr__(leaf.owner, leaf.field, _other_numbers(leaf.value, size, rng))
    else:
        for column in map(leaf.value.__getitem__, leaf.value.dtype.names or [...]):
            column[...] = _draw(column.dtype.kind, column.shape, size, rng)


def _other_numbers(value: Any, size: int, rng: np.random.Generator) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(_other_numbers(x, size, rng) for x in value)
    return _draw(np.asarray(value).dtype.kind, (), size, rng).item()


def _draw(kind: str, shape: tuple[int, ...], size: int, rng: np.random.Generator) -> np.ndarray:
    if kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    return np.asarray(rng.normal(0, size, shape) if kind == "f" else rng.integers(size, size=shape))

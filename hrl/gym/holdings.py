"""What a Gymnasium environment holds: to tell it from another, and to bring it back."""

import contextlib
import copy
import random
import warnings
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from gymnasium.wrappers import PassiveEnvChecker

from hrl import jit
from hrl.core.fields import fields, is_open
from hrl.core.identity import Identity
from hrl.core.random import global_generators, set_global_generators
from hrl.gym.environments import layers

_PROBE_STEPS = 32
_PROBE_DEPTH = 8
_NO_BEARING = ("env", "spec", "_cached_spec", "_saved_kwargs", "_np_random_seed")


def _layers_that_bear(env: Any) -> list[Any]:
    return [layer for layer in layers(env) if not isinstance(layer, PassiveEnvChecker)]


def state_of(env: Any) -> dict[tuple[int, str], Any]:
    """The class and the attributes of each layer that bears on what the environment does."""
    return {
        (depth, name): value
        for depth, layer in enumerate(_layers_that_bear(env))
        for name, value in [("class", type(layer)), *sorted(fields(layer).items())]
        if name not in _NO_BEARING
    }


def is_data(value: Any) -> bool:
    if isinstance(value, tuple | list | set | deque | dict):
        return all(map(is_data, value.items() if isinstance(value, dict) else value))
    return isinstance(
        value, int | float | str | None | np.ndarray | np.generic | np.random.Generator
    )


def put_back(env: Any, attributes: dict[tuple[int, str], Any]) -> None:
    """Give the layers these parts of a `state_of`, where they now hold anything else."""
    own, now, identity = _layers_that_bear(env), state_of(env), Identity()
    for (depth, name), value in attributes.items():
        held: Any = now.get((depth, name))
        if (depth, name) in now and identity.of(held) == identity.of(value):
            continue
        are_arrays = isinstance(held, np.ndarray) and isinstance(value, np.ndarray)
        if (
            are_arrays
            and held.flags.writeable
            and (held.shape, held.dtype) == (value.shape, value.dtype)
        ):
            held[...] = value  # Which its views see too.
        else:
            setattr(own[depth], name, copy.deepcopy(value))


def sharing(state: Any) -> list[list[int]]:
    """For the arrays that share memory, where each begins."""
    (identity := Identity(is_lenient=True)).of(state)
    arrays = {id(x): x for x in identity.met if isinstance(x, np.ndarray) and x.flags.writeable}
    groups = (group for group in jit.overlapping(list(arrays.values())) if len(group) > 1)
    return sorted([x.ctypes.data - group[0].ctypes.data for x in group] for group in groups)


def probe(make: Callable[[], Any], actions: range) -> Any:
    """What a new environment holds and shows in its first steps, where two agree on that."""
    before = global_generators()
    first, second = (_tried(make(), actions) for _ in range(2))
    set_global_generators(before)
    return _agreed(first, second, set())


def _agreed(first: Any, second: Any, seen: set[int], depth: int = 0) -> Any:
    """The first, without just those parts in which the second differs."""
    if first is second or (depth and Identity().of(first) == Identity().of(second)):
        return first
    if type(first) is not type(second) or id(first) in seen or depth > _PROBE_DEPTH:
        return None
    ours, theirs = _members(first), _members(second)
    seen.update([id(first)] if ours else [])
    return type(first), {k: _agreed(x, theirs.get(k), seen, depth + 1) for k, x in ours.items()}


def _members(value: Any) -> dict[Any, Any]:
    if isinstance(value, list | tuple | dict):
        return value if isinstance(value, dict) else dict(enumerate(value))
    return fields(value) if is_open(type(value)) else {}


def _tried(env: Any, actions: range) -> dict[Any, Any]:
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    shown, is_over = [], True
    # The agent may never take these actions, and any error that it does meet is raised then.
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        for step in range(_PROBE_STEPS):
            if is_over:
                shown.append(copy.deepcopy(env.reset(seed=step)[0]))
            *outcome, _ = env.step(random.choice(actions))
            shown.append(copy.deepcopy(outcome))
            is_over = any(outcome[2:])
    env.close()
    return {"shown": shown, **state_of(env)}

"""Gymnasium environments of our own to step, and what their wrappers and spaces say."""

import copy
from collections.abc import Iterator
from typing import Any

lazy import gymnasium
lazy from gymnasium import spaces
lazy from gymnasium.utils import EzPickle


def open_env(env: Any, settings: dict[str, Any]) -> Any:
    """Made from an id or by a function, or else copied from the caller's."""
    if isinstance(env, str):
        try:
            return gymnasium.make(env, **settings)
        except gymnasium.error.Error as error:
            raise ValueError(f"Gymnasium cannot make {env!r}: {error}") from None
    if isinstance(env, gymnasium.Env):
        if settings:
            raise TypeError(
                f"Settings such as {next(iter(settings))} go with an id, not an instance"
            )
        return _copied(env)
    if callable(env) and isinstance(made := env(**settings), gymnasium.Env):
        return made
    raise TypeError(
        f"Expected a Gymnasium environment, its id, or a function that makes it: {env!r}"
    )


def _copied(env: Any) -> Any:
    """`deepcopy` would make an `EzPickle` anew from its arguments, and lose any later change."""
    pickled = [layer for layer in layers(env) if isinstance(layer, EzPickle)]
    copies: dict[int, Any] = {id(layer): object.__new__(type(layer)) for layer in pickled}
    try:
        for layer in pickled:
            vars(copies[id(layer)]).update(copy.deepcopy(vars(layer), copies))
        return copy.deepcopy(env, copies)
    except Exception as error:
        raise TypeError(
            f"{type(env.unwrapped).__name__} cannot be copied as it is now ({error}). Give its"
            " id and settings, or a function that makes it"
        ) from error


def layers(env: Any) -> Iterator[Any]:
    """Its wrappers from the outside in, and then the environment itself."""
    yield env
    while env is not env.unwrapped:
        env = env.env
        yield env


def time_limit(env: Any) -> int | None:
    """The tightest limit among an environment's `TimeLimit` wrappers."""
    limits = (vars(layer).get("_max_episode_steps") for layer in list(layers(env))[:-1])
    return min(filter(None, limits), default=None)


def values_of(space: Any) -> range | None:
    """Those of a `Discrete` space, which need not begin at 0."""
    is_discrete = isinstance(space, spaces.Discrete)
    return range(int(space.start), int(space.start + space.n)) if is_discrete else None

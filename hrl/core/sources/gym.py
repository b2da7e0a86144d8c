"""An MDP from the `P` table of a Gymnasium environment, once `step` is seen to follow it."""

import copy
from collections import Counter
from typing import Any

import numpy as np

from hrl.core.labels import Labels
from hrl.core.outcomes import Listing

_TRIAL_STEPS = 8_000
_TRIAL_EPISODE = 300
_ADVICE = "Use hrl.envs.live(...) to learn from its steps in place of a table"


def open_env(env: Any, settings: dict[str, Any]) -> Any:
    """An environment of our own to step: made from an id, or copied from the caller's."""
    import gymnasium

    if isinstance(env, str):
        try:
            return gymnasium.make(env, **settings)
        except gymnasium.error.Error as error:
            raise ValueError(f"Gymnasium cannot make {env!r}: {error}") from None
    if not isinstance(env, gymnasium.Env):
        raise TypeError(f"Expected a Gymnasium environment or its id, not {env!r}")
    if settings:
        raise TypeError(f"Settings such as {next(iter(settings))} go with an id, not an instance")
    return copy.deepcopy(env)


def time_limit(env: Any) -> int | None:
    """The tightest limit among an environment's `TimeLimit` wrappers."""
    limits = []
    while env is not env.unwrapped:
        limits += [vars(env)["_max_episode_steps"]] if "_max_episode_steps" in vars(env) else []
        env = env.env
    return min(limits, default=None)


def gymnasium_table(env: Any, settings: dict[str, Any]) -> Listing:
    env = open_env(env, settings)
    name, table = type(env.unwrapped).__name__, getattr(env.unwrapped, "P", None)
    start = getattr(env.unwrapped, "initial_state_distrib", None)
    if table is None or start is None:
        missing = "P table" if table is None else "initial_state_distrib"
        raise ValueError(f"{name} has no {missing}. {_ADVICE}")
    if objection := _disagreement(env, table, start):
        raise ValueError(f"The P table of {name} does not describe it: {objection}. {_ADVICE}")
    rows = [(s, a) for s in range(len(table)) for a in range(len(table[s]))]
    listed = np.array([outcome for s, a in rows for outcome in table[s][a]], np.float64)
    state, action = np.array(rows).T
    return Listing(
        labels=Labels(range(len(table))),
        actions=Labels(range(action.max() + 1)),
        state=state,
        action=action,
        count=np.array([len(table[s][a]) for s, a in rows]),
        probability=listed[:, 0].copy(),
        next_state=listed[:, 1].astype(np.int32),
        reward=listed[:, 2].copy(),
        ending=listed[:, 3].astype(np.int8),
        start=np.array(start),
        max_episode_steps=time_limit(env),
    )


def _disagreement(env: Any, table: Any, start: Any) -> str | None:
    """Take random steps, and describe the first thing seen that the table cannot explain."""
    if getattr(env.unwrapped, "fickle_passenger", False):
        return "a fickle passenger changes destination outside the table"
    rng, seen, taken = np.random.default_rng(0), Counter[tuple[Any, ...]](), 0
    while taken < _TRIAL_STEPS:
        state, _ = env.reset(seed=None if taken else 0)
        if (
            not isinstance(state, int | np.integer)
            or not 0 <= state < len(start)
            or not start[state]
        ):
            return f"reset gave {state!r}"
        for draw in rng.random(_TRIAL_EPISODE):
            action = int(draw * len(table[state]))
            after, reward, terminated, truncated, _ = env.step(action)
            taken += 1
            if not _probability(table[state][action], after, reward, terminated):
                return f"action {action} in state {state} gave state {after} and reward {reward}"
            seen[state, action, after, reward, terminated] += 1
            state = after
            if terminated or truncated:
                break
    return _wrong_frequency(table, seen)


def _probability(listed: Any, *outcome: Any) -> float:
    return sum(p for p, *other in listed if tuple(other) == outcome)


def _wrong_frequency(table: Any, seen: Counter[tuple[Any, ...]]) -> str | None:
    tries = Counter[tuple[Any, ...]]()
    for key, count in seen.items():
        tries[key[:2]] += count
    for (state, action, *outcome), count in seen.items():
        n, p = tries[state, action], _probability(table[state][action], *outcome)
        # By Hoeffding's inequality, a true table fails this with probability below 1e-10.
        if 2 * n * (count / n - p) ** 2 > 24:
            return f"action {action} in state {state} led to {outcome[0]} {count} times in {n}"
    return None

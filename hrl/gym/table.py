"""An MDP from the `P` table of a Gymnasium environment, once `step` is seen to follow it."""

import itertools
from collections import Counter
from typing import Any

import numpy as np
lazy import gymnasium

from hrl.core.frequencies import is_unlikely, with_tries
from hrl.core.labels import Labels
from hrl.gym.environments import layers, open_env, time_limit, values_of
from hrl.worlds.outcomes import Listing

_TRIAL_STEPS = 8_000
_TRIAL_EPISODE = 300
_TRIAL_RESETS = 1000
_TRIES_FOR_EACH_OUTCOME = 3
_MOST_PLACED_STEPS = 100_000
_ADVICE = "Use hrl.envs.live(...) to learn from its steps in place of a table"
_HARMLESS = {
    *("HumanRendering", "OrderEnforcing", "PassiveEnvChecker"),
    *("RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "TimeLimit"),
}


def gymnasium_table(env: Any, settings: dict[str, Any]) -> Listing:
    env = open_env(env, settings)
    name, table, start = type(env.unwrapped).__name__, *_published(env)
    first_state, first_action = (
        (values_of(space) or range(1)).start for space in (env.observation_space, env.action_space)
    )
    states = range(first_state, first_state + len(table))
    rows = [(s, first_action + a) for s in states for a in range(len(table[s]))]
    if objection := _Trial(env, table, states, first_action).objection(start, rows):
        raise ValueError(f"The P table of {name} does not describe it: {objection}. {_ADVICE}")
    listed = np.array([outcome for s, a in rows for outcome in table[s][a]], np.float64)
    state, action = np.array(rows).T
    return Listing(
        labels=Labels(states),
        actions=Labels(range(first_action, action.max() + 1)),
        state=state - first_state,
        action=action - first_action,
        count=np.array([len(table[s][a]) for s, a in rows]),
        probability=listed[:, 0].copy(),
        next_state=listed[:, 1].astype(np.int32) - first_state,
        reward=listed[:, 2].copy(),
        ending=listed[:, 3].astype(np.int8),
        start=np.array(start),
        max_episode_steps=time_limit(env),
    )


def _published(env: Any) -> list[Any]:
    """The outermost P and start distribution, if nothing outside that P may change the steps."""
    name, found = type(env.unwrapped).__name__, []
    for attribute, what in [("P", "P table"), ("initial_state_distrib", "initial_state_distrib")]:
        if not env.has_wrapper_attr(attribute):
            raise ValueError(f"{name} has no {what}. {_ADVICE}")
        found.append(env.get_wrapper_attr(attribute))
    for wrapper in itertools.takewhile(lambda layer: not hasattr(layer, "P"), layers(env)):
        if not _is_harmless(type(wrapper)):
            raise ValueError(
                f"The P table of {name} perhaps does not describe it: the wrapper"
                f" {type(wrapper).__name__} can change its steps. Give that a P of its own, or pass"
                f" what it wraps. {_ADVICE}"
            )
    return found


def _is_harmless(kind: type) -> bool:
    if kind.__module__.startswith("gymnasium.") and kind.__name__ in _HARMLESS:
        return True
    return all(getattr(kind, m) is getattr(gymnasium.Wrapper, m) for m in ("step", "reset"))


class _Trial:
    """Steps an environment, and describes the first thing seen that the table cannot explain."""

    def __init__(self, env: Any, table: Any, states: range, first_action: int) -> None:
        self.env, self.table, self.states, self.first_action = env, table, states, first_action
        self.seen = Counter[tuple[Any, ...]]()
        self.holders: set[str] | None = None
        """The environment's attributes that have always held its state."""

    def objection(self, start: Any, rows: list[tuple[int, int]]) -> str | None:
        if getattr(self.env.unwrapped, "fickle_passenger", False):
            return "a fickle passenger changes destination outside the table"
        try:
            self.walk(start)
            self.count_starts(start)
            if self.holders:
                self.try_each(rows)
        except _Unexplained as objection:
            return str(objection)
        return _wrong_frequency(self.table, self.seen)

    def step(self, state: int, action: int) -> tuple[int, bool, bool]:
        after, reward, terminated, truncated, _ = self.env.step(action)
        if not _probability(self.table[state][action], after, reward, terminated):
            raise _Unexplained(
                f"action {action} in state {state} gave state {after} and reward {reward}"
            )
        self.seen[state, action, after, reward, terminated] += 1
        return after, terminated, truncated

    def walk(self, start: Any) -> None:
        rng, taken = np.random.default_rng(0), 0
        while taken < _TRIAL_STEPS:
            state, _ = self.env.reset(seed=None if taken else 0)
            is_state = isinstance(state, int | np.integer) and int(state) in self.states
            if not is_state or not start[state - self.states.start]:
                raise _Unexplained(f"reset gave {state!r}")
            for length, draw in enumerate(rng.random(_TRIAL_EPISODE), 1):
                action = self.first_action + int(draw * len(self.table[state]))
                state, terminated, truncated = self.step(state, action)
                if truncated and length != time_limit(self.env):
                    raise _Unexplained(
                        f"it cut an episode after {length} steps, without a TimeLimit"
                    )
                self.find_holders(state)
                taken += 1
                if terminated or truncated:
                    break

    def find_holders(self, state: int) -> None:
        own = vars(self.env.unwrapped)
        names = own if self.holders is None else self.holders
        self.holders = {
            n for n in names if isinstance(own[n], int | np.integer) and own[n] == state
        }

    def count_starts(self, start: Any) -> None:
        seen = Counter(int(self.env.reset()[0]) for _ in range(_TRIAL_RESETS))
        for state, p in zip(self.states, start, strict=False):
            if is_unlikely(seen[state], _TRIAL_RESETS, p):
                raise _Unexplained(f"{seen[state]} of {_TRIAL_RESETS} resets gave state {state}")

    def try_each(self, rows: list[tuple[int, int]]) -> None:
        """Random steps may never find the goal. So the environment is put in each state in turn."""
        left = _MOST_PLACED_STEPS
        for state, action in rows:
            count = len(self.table[state][action])
            for _ in range(min(1 if count == 1 else _TRIES_FOR_EACH_OUTCOME * count, left)):
                self.env.reset()
                vars(self.env.unwrapped).update(dict.fromkeys(self.holders or (), state))
                left -= 1
                self.step(state, action)


class _Unexplained(Exception):
    pass


def _probability(listed: Any, *outcome: Any) -> float:
    return sum(p for p, *other in listed if tuple(other) == outcome)


def _wrong_frequency(table: Any, seen: Counter[tuple[Any, ...]]) -> str | None:
    for (state, action, *outcome), count, n in with_tries(seen):
        p = _probability(table[state][action], *outcome)
        if is_unlikely(count, n, p):
            return f"action {action} in state {state} led to {outcome[0]} {count} times in {n}"
    return None

"""Steps one seed's Gymnasium environment, and numbers the states that it shows."""

import copy
from typing import Any, NamedTuple

import numpy as np

from hrl.core.labels import as_label
from hrl.core.random import global_generators, set_global_generators
from hrl.gym.holdings import (
    is_data,
    put_back,
    state_of,
)

MOST_STATES = 20_000_000
STATE, ENDING, COUNT = range(3)
GOES_ON, TERMINATED, TRUNCATED = range(3)


class Recollection(NamedTuple):
    """What a seed saw, and the way back to where it stood.

    Attributes:
        beginning: the seed of the latest reset, or the state of the generator before it.
        actions: those taken since.
        attributes, generators: if the seed is to go on from an interruption, the environment's
            plain data, and the states of the global generators.
    """

    observations: list[Any]
    beginning: Any
    actions: np.ndarray
    state: int
    attributes: Any = None
    generators: Any = None


class _States:
    """State n has the observation `observations[n - 1]`, which is `labels[n - 1]` if hashable.

    One that only evaluation has met gets a number below 0, and only the last few are kept.
    """

    def __init__(self) -> None:
        self.start_from([])
        self.n_unmet, self.unmet = 0, dict[int, Any]()

    def start_from(self, observations: list[Any]) -> None:
        self.observations, self.labels = list(observations), list(map(as_label, observations))
        self.numbers = {label: n for n, label in enumerate(self.labels, 1)}


class Session:
    """`latest` holds the state, how the step ended, and how many states have been met."""

    def __init__(self, live: Any, states: _States | None = None) -> None:
        self.live, self.states, self.learns = live, states or _States(), states is None
        self.view, self.first_action = live.view, live.actions.start
        self.latest = np.zeros(3, np.int64)
        self._write = self.latest.data
        self.env: Any = None
        self.beginning: Any = None
        self.actions: list[int] = []

    def for_evaluation(self) -> Session:
        return Session(self.live, self.states)

    def observation(self, state: int) -> Any:
        return self.states.observations[state - 1] if state > 0 else self.states.unmet[state]

    def advance(self, action: int) -> float:
        """Step, and give the reward. Below 0, reset; the first time, with the seed −1 − action."""
        if action >= 0:
            self.actions.append(action)
            seen, reward, terminated, truncated, _ = self.env.step(action + self.first_action)
            self._write[ENDING] = TERMINATED if terminated else TRUNCATED if truncated else GOES_ON
        else:
            seen, reward = self._reset(-1 - action), 0
        if self.view is not None:
            seen = self.view(seen)
        try:
            self._write[STATE] = self.states.numbers[seen]
        except KeyError, TypeError:
            self._write[STATE] = self._number(seen)
        return float(reward)

    def _reset(self, seed: int) -> Any:
        """Gymnasium's rule is to seed the first reset and no other."""
        self.actions = []
        if self.env is None:
            self.env, self.beginning = self.live.make(), seed
            self._unwrapped = self.env.unwrapped
            return self.env.reset(seed=seed)[0]
        self.beginning = self._unwrapped.np_random.bit_generator.state
        return self.env.reset()[0]

    def _number(self, seen: Any) -> int:
        states, label = self.states, as_label(seen)
        if label in states.numbers:
            return states.numbers[label]
        if not self.learns:
            states.n_unmet += 1
            states.unmet[-states.n_unmet] = copy.deepcopy(seen)
            states.unmet.pop(3 - states.n_unmet, None)
            return -states.n_unmet
        if len(states.labels) >= MOST_STATES:
            raise ValueError(
                f"{self.live.name} has shown over {MOST_STATES:,} states: use a coarser view"
            )
        states.observations.append(copy.deepcopy(seen))
        states.labels.append(label)
        states.numbers[label] = self._write[COUNT] = len(states.labels)
        return states.numbers[label]

    def memory(self, is_whole: bool) -> Recollection:
        held = state_of(self.env).items() if is_whole else ()
        return Recollection(
            self.states.observations,
            self.beginning,
            np.array(self.actions, np.int32),
            self._write[STATE],
            {key: value for key, value in held if is_data(value)},
            global_generators() if is_whole else None,
        )

    def recall(self, memory: Recollection | None, goes_on: bool) -> bool:
        if self.env is not None:
            self.env.close()
        self.env = None
        if self.learns:
            self.states.start_from(memory.observations if memory else [])
            self._write[COUNT] = len(self.states.labels)
        if not goes_on or memory is None:
            return False
        is_there = self._replay(memory)
        self.beginning, self.actions = memory.beginning, memory.actions.tolist()
        self._write[STATE] = memory.state
        if memory.attributes:
            put_back(self.env, memory.attributes)
            set_global_generators(memory.generators)
        return is_there or bool(memory.attributes)

    def _replay(self, memory: Recollection) -> bool:
        """Take the latest episode's steps again, and say whether they lead to the same state."""
        is_first = isinstance(memory.beginning, int)
        seen = self._reset(memory.beginning if is_first else 0)
        if not is_first:
            self._unwrapped.np_random.bit_generator.state = memory.beginning
            seen = self._reset(0)
        for action in memory.actions.tolist():
            seen, _, terminated, truncated, _ = self.env.step(action + self.first_action)
            if terminated or truncated:
                return False
        seen = seen if self.view is None else self.view(seen)
        return self.states.numbers.get(as_label(seen)) == memory.state

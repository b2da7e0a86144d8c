"""A `Simulator` as a `World`. A state is its own label."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import hooks
from hrl.core.digests import object_digest
from hrl.core.labels import Labels
from hrl.core.protocols import Traits, World
from hrl.core.random import Random, own_randomness
from hrl.core.steps import Outcome, State
from hrl.core.view import Indexer, View, ViewIndexer
from hrl.worlds.simulator import Module, Simulator


class NoSuchAction(ValueError):
    """Raised with an action and a state."""

    def __str__(self) -> str:
        return f"An option picked action {self.args[0]}, which the state {self.args[1]} lacks"


class BadReward(FloatingPointError):
    """Raised with a reward, an action and a state."""

    def __str__(self) -> str:
        reward, action, state = self.args
        return f"The reward of action {action} in the state {state} is {reward}: infinite or NaN"


@attrs.frozen(eq=False)
class SimulatedWorld(World):
    traits: Traits
    simulator: Simulator
    gamma: float
    n_actions: int

    @classmethod
    def of(cls, simulator: Simulator) -> SimulatedWorld:
        kind, actions = type(simulator), Labels(simulator.actions)
        hooks.check_spelling(kind)
        with own_randomness():
            state, reward = _first_step(simulator)
        traits = Traits(
            given=simulator,
            actions=actions,
            numbering=f"{len(jit.flattened(state))} numbers-{actions.digest}",
            some_state=state,
            reward_parts=getattr(reward, "_fields", ()),
            max_episode_steps=simulator.max_episode_steps,
            can_end=not simulator.continuing,
            changes=kind.next_episode is not Simulator.next_episode and not simulator.continuing,
            actions_vary=kind.allows is not Simulator.allows,
            patience=10**8,
        )
        return cls(traits, simulator, simulator.gamma, len(actions))

    def reset(self, rng: Random) -> State:
        return self.simulator.reset(rng)

    def next_episode(self, last: State, finished: int, rng: Random) -> State:
        return self.simulator.next_episode(last, finished, rng)

    def allows(self, state: State, action: int) -> bool:
        return 0 <= action < self.n_actions and self.simulator.allows(state, action)

    def step(self, state: State, action: int, rng: Random) -> Outcome:
        if not self.allows(state, action):
            raise NoSuchAction(action, state)
        after, reward, terminated = self.simulator.step(state, action, rng)
        parts = jit.floats(reward)
        score = self.simulator.score(parts)
        if not abs(score) < math.inf:
            raise BadReward(score, action, state)
        return Outcome(after, score, bool(terminated), False, parts)

    def state_of(self, label: Any) -> State:
        like = self.traits.some_state
        if type(label) is not type(like) and isinstance(like, tuple):
            raise TypeError(f"The state must be like {like!r}, not {label!r}")
        self.simulator.check_state(label)
        return label

    def usual_view(self, view: View | None) -> View | None:
        return view or self.simulator.view()

    def indexer(self, view: View | None) -> Indexer:
        view = self.usual_view(view)
        if view is None:
            raise TypeError(
                "A table cannot hold a simulator's states as they are. Give the agent view="
                f"hrl.View(function, size), or {type(self.simulator).__name__} a view() method"
            )
        if view.size is None or not callable(view.function):
            raise TypeError("In a simulator a view needs a function and its size: View(f, size)")
        return ViewIndexer(view.function, view.size)

    def modules(self) -> list[Module]:
        return self.simulator.modules()

    def digest(self) -> str:
        return object_digest((self, np.array(list(type(self.simulator).__qualname__.encode()))))

    def for_evaluation(self) -> World:
        if not self.traits.changes:
            return self
        beginning = _Beginning(self.traits.some_state)
        return _Repeating(self.traits, self.simulator, self.gamma, self.n_actions, beginning)


def _first_step(simulator: Simulator) -> tuple[State, Any]:
    """A first state and a reward, checked for their forms."""
    name, rng = type(simulator).__name__, Random.from_seed(0)
    if not len(simulator.actions):
        raise TypeError(f"{name} must name its actions, as in: actions = ('left', 'right')")
    state = simulator.reset(rng)
    if not all(isinstance(x, int | float | np.number | np.bool_) for x in jit.flattened(state)):
        raise TypeError(f"A state must be a number or tuples of numbers: {state!r}")
    allowed = [a for a in range(len(simulator.actions)) if simulator.allows(state, a)]
    if not allowed:
        raise ValueError(f"{name} allows no action in its first state, {state}")
    outcome = simulator.step(state, allowed[0], rng)
    if not isinstance(outcome, tuple) or len(outcome) != 3:
        raise TypeError(f"{name}.step must give (next_state, reward, terminated): {outcome!r}")
    return state, outcome[1]


@attrs.frozen(eq=False)
class _Repeating(SimulatedWorld):
    """For evaluation, which must not run ahead of training in a world that changes."""

    beginning: _Beginning

    def repeat(self, last: State, finished: int) -> None:
        self.beginning.last, self.beginning.finished = last, finished

    def reset(self, rng: Random) -> State:
        if self.beginning.finished == 0:
            return self.simulator.reset(rng)
        return self.simulator.next_episode(self.beginning.last, self.beginning.finished, rng)

    def next_episode(self, last: State, finished: int, rng: Random) -> State:
        return self.reset(rng)


@attrs.define
class _Beginning:
    """The arguments of `next_episode`."""

    last: State
    finished: int = 0

"""The planner of the landmark task (Sutton, Precup and Singh 1999, section 4)."""

from typing import Any, Protocol, runtime_checkable

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import argmax
from hrl.core.steps import State
from hrl.planning.solvers import solve
from hrl.worlds.mdp import MDP


@runtime_checkable
class HasLandmarks(Protocol):
    places: Any

    def allows(self, state: State, landmark: int) -> bool: ...

    def strides(self, state: State, landmark: int) -> int: ...


@attrs.define(kw_only=True)
class LandmarkPlanner(Agent):
    """Greedy in the exact values of `landmark_options`, which `solve` finds among the landmarks."""

    interrupt: bool = checks.setting(False, checks.flag)
    world: HasLandmarks = prepared()
    values: np.ndarray = prepared()
    q: np.ndarray = prepared()
    fixed_options = "it plans over them before the run"

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        world, n = task.world, task.n_options
        if not isinstance(world, HasLandmarks) or len(world.places) != n:
            raise TypeError("LandmarkPlanner needs the Landmarks world, and its options")
        costs = [
            [-world.strides(place, i) if world.allows(place, i) else None for i in range(n)]
            for place in world.places
        ]
        best = solve(MDP.from_reward_matrix(costs, goal=n - 1, gamma=1))
        self.world, self.values, self.q = world, jit.constant(best.V.round()), np.zeros(n)

    def q_values(self, state: State) -> np.ndarray:
        for i in range(len(self.q)):
            can_start = self.world.allows(state, i)
            self.q[i] = self.values[i] - self.world.strides(state, i) if can_start else -np.inf
        return self.q

    def choose(self, state: State) -> int:
        return argmax(self.q_values(state), self.rng)

    def interrupts(self, state: State, option: int) -> bool:
        return self.interrupt and self.q_values(state)[option] < self.q.max()

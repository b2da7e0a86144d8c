"""Four rooms whose goal moves, as in Bacon, Harb and Precup (2017)."""

from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.view import View
from hrl.envs.classic import four_rooms
from hrl.worlds.grid import MOVES, neighbours
from hrl.worlds.simulator import Simulator

Place = tuple[int, int]
"""The agent's cell and the goal's, numbered as in `four_rooms`."""


@attrs.frozen(eq=False, kw_only=True)
class MovingGoal(Simulator):
    """The start is uniform. With chance 1/3 a move goes to a random open neighbour.

    The goal is the east hallway until `move_after` episodes are over, and then a random cell of the
    lower right room. Agents see only their own cell.
    """

    move_after: int = checks.setting(1000, checks.whole)
    gamma: float = checks.setting(0.99, checks.number, 0, 1)
    max_episode_steps: int = checks.setting(1000, checks.whole)
    after: np.ndarray = attrs.field(init=False, repr=False)
    goals: np.ndarray = attrs.field(init=False, repr=False)
    actions: ClassVar[Any] = tuple(MOVES)

    def __attrs_post_init__(self) -> None:
        cells = four_rooms().cells
        goals = np.append(cells.find((7, 9)), cells.numbers[8:12, 7:12])
        object.__setattr__(self, "after", jit.constant(neighbours(cells), np.int64))
        object.__setattr__(self, "goals", jit.constant(goals, np.int64))

    def start(self, goal: int, rng: Random) -> Place:
        return (goal + 1 + rng.integers(len(self.after) - 1)) % len(self.after), goal

    def reset(self, rng: Random) -> Place:
        return self.start(self.goals[0], rng)

    def next_episode(self, last: Place, finished: int, rng: Random) -> Place:
        if finished != self.move_after:
            return self.start(last[1], rng)
        return self.start(self.goals[1 + rng.integers(len(self.goals) - 1)], rng)

    def step(self, state: Place, action: int, rng: Random) -> tuple[Place, float, bool]:
        cell, goal = state
        after = self.after[cell, action]
        if rng.random() < 1 / 3:
            after = cell
            while after == cell:
                after = self.after[cell, rng.integers(4)]
        return (after, goal), float(after == goal), after == goal

    def check_state(self, state: Place) -> None:
        if len(state) != 2 or not all(cell in range(len(self.after)) for cell in state):
            raise IndexError(f"{state} is not a cell and a goal, each below {len(self.after)}")

    def view(self) -> View:
        return View(lambda state: state[0], len(self.after))

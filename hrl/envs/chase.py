"""Two small continuing worlds in which food competes with a predator, for modular agents."""

from typing import Any, ClassVar, NamedTuple

import attrs

from hrl.core import checks
from hrl.core.random import Random
from hrl.core.view import View
from hrl.worlds.simulator import Module, Simulator

_SIDE = 5
_CELLS = _SIDE * _SIDE
_STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
_NAMES = ("up", "down", "left", "right", "up-left", "up-right", "down-left", "down-right")


def _moved(cell: int, down: int, right: int) -> int:
    row, column = cell // _SIDE + down, cell % _SIDE + right
    return min(max(row, 0), _SIDE - 1) * _SIDE + min(max(column, 0), _SIDE - 1)


def _sign(number: int) -> int:
    return int(number > 0) - int(number < 0)


def _elsewhere(cell: int, rng: Random) -> int:
    return (cell + 1 + rng.integers(_CELLS - 1)) % _CELLS


@attrs.frozen(eq=False, kw_only=True)
class _Chase(Simulator):
    """A 5 × 5 grid whose cells are numbered by row. With chance `slip` a move is a random one."""

    slip: float = checks.setting(0.1, checks.number, 0, 1)
    continuing: ClassVar[bool] = True

    def walk(self, cell: int, action: int, rng: Random) -> int:
        move = _STEPS[rng.integers(len(self.actions)) if rng.random() < self.slip else action]
        return _moved(cell, move[0], move[1])


class Foraging(NamedTuple):
    agent: int
    food: tuple[int, int, int]
    predator: int
    predator_moves: bool


class ForagingReward(NamedTuple):
    food1: float
    food2: float
    food3: float
    predator: float


@attrs.frozen(eq=False, kw_only=True)
class FoodPredator(_Chase):
    """After Sprague and Ballard (2003). There are eight moves.

    Each of three foods pays 1 and reappears elsewhere. Each step that ends off the predator's cell
    pays 0.5. The predator takes one of the eight moves towards the agent at every second step.
    """

    actions: ClassVar[Any] = _NAMES

    def reset(self, rng: Random) -> Foraging:
        agent = rng.integers(_CELLS)
        food = _elsewhere(agent, rng), _elsewhere(agent, rng), _elsewhere(agent, rng)
        return Foraging(agent, food, _elsewhere(agent, rng), False)

    def step(self, state: Foraging, action: int, rng: Random) -> tuple[Foraging, Any, bool]:
        agent, predator, (a, b, c) = self.walk(state.agent, action, rng), state.predator, state.food
        if state.predator_moves:
            down, right = agent // _SIDE - predator // _SIDE, agent % _SIDE - predator % _SIDE
            predator = _moved(predator, _sign(down), _sign(right))
        reward = ForagingReward(agent == a, agent == b, agent == c, 0.5 * (agent != predator))
        food = _regrown(a, agent, rng), _regrown(b, agent, rng), _regrown(c, agent, rng)
        return Foraging(agent, food, predator, not state.predator_moves), reward, False

    def modules(self) -> list[Module]:
        """Each sees the agent's cell and that of one food, or of the predator."""
        food = [
            Module(f"food{i + 1}", View(_Food(i).see, _CELLS**2), f"food{i + 1}") for i in range(3)
        ]
        return [*food, Module("predator", View(_see_predator, _CELLS**2), "predator")]

    def view(self) -> View:
        """The cells of the agent, the predator and the foods, which are not told apart."""
        return View(_see_all, _CELLS**2 * (_CELLS + 2) * (_CELLS + 1) * _CELLS // 6)


def _regrown(food: int, agent: int, rng: Random) -> int:
    return _elsewhere(agent, rng) if food == agent else food


@attrs.frozen
class _Food:
    which: int

    def see(self, state: Foraging) -> int:
        return state.agent * _CELLS + state.food[self.which]


def _see_predator(state: Foraging) -> int:
    return state.agent * _CELLS + state.predator


def _see_all(state: Foraging) -> int:
    low, high = min(state.food), max(state.food)
    middle = sum(state.food) - low - high
    foods = (high + 2) * (high + 1) * high // 6 + (middle + 1) * middle // 2 + low
    return foods * _CELLS**2 + _see_predator(state)


class Warren(NamedTuple):
    bunny: int
    food: int
    wolf: int
    wolf_moves: bool


class WarrenReward(NamedTuple):
    food: float
    wolf: float
    score: float


@attrs.frozen(eq=False, kw_only=True)
class Bunny(_Chase):
    """After Simpkins (2017). There are four moves, and the wolf takes one at every second step.

    Eating, being caught, and anything else pay the food module 1, −0.1 and −0.1; the wolf module
    0.1, −1 and 0.1; and score 1, 0 and 0.5. Eaten food, and a caught bunny, reappear elsewhere.
    """

    actions: ClassVar[Any] = _NAMES[:4]

    def reset(self, rng: Random) -> Warren:
        bunny = rng.integers(_CELLS)
        return Warren(bunny, _elsewhere(bunny, rng), _elsewhere(bunny, rng), False)

    def step(self, state: Warren, action: int, rng: Random) -> tuple[Warren, Any, bool]:
        bunny, food, wolf = self.walk(state.bunny, action, rng), state.food, state.wolf
        if state.wolf_moves:
            down, right = bunny // _SIDE - wolf // _SIDE, bunny % _SIDE - wolf % _SIDE
            is_upright = abs(down) > abs(right) or (abs(down) == abs(right) and rng.random() < 0.5)
            wolf = _moved(wolf, _sign(down) * is_upright, _sign(right) * (not is_upright))
        reward = WarrenReward(-0.1, 0.1, 0.5)
        if bunny == wolf:
            bunny, reward = _elsewhere(wolf, rng), WarrenReward(-0.1, -1, 0)
        elif bunny == food:
            food, reward = _elsewhere(bunny, rng), WarrenReward(1, 0.1, 1)
        return Warren(bunny, food, wolf, not state.wolf_moves), reward, False

    def score(self, parts: tuple[float, ...]) -> float:
        return parts[2]

    def modules(self) -> list[Module]:
        return [
            Module("food", View(lambda s: s.bunny * _CELLS + s.food, _CELLS**2), "food"),
            Module("wolf", View(lambda s: s.bunny * _CELLS + s.wolf, _CELLS**2), "wolf"),
        ]

    def view(self) -> View:
        """The cells of the bunny, the food and the wolf."""
        return View(lambda s: (s.bunny * _CELLS + s.food) * _CELLS + s.wolf, _CELLS**3)

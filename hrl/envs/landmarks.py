"""The landmark task of Sutton, Precup and Singh (1999, section 4), a case for interruption."""

import math
from typing import Any, ClassVar

import attrs

from hrl.core import checks
from hrl.core.random import Random
from hrl.options.option import Option
from hrl.worlds.simulator import Simulator

Point = tuple[float, float]
PLACES = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (2.0, 1.0), (2.0, 2.0), (3.0, 2.0), (3.0, 3.0))
STRIDE = 0.01


def distance(point: Point, landmark: int) -> float:
    return math.sqrt((PLACES[landmark][0] - point[0]) ** 2 + (PLACES[landmark][1] - point[1]) ** 2)


@attrs.frozen(eq=False, kw_only=True)
class Landmarks(Simulator):
    """A plane, from the first landmark to the last, at a cost of 1 a step.

    Action i steps 0.01 straight towards landmark i, which must be within `radius`.
    """

    radius: float = checks.setting(1.2, checks.number, 1)
    gamma: float = attrs.field(default=1.0, init=False)
    actions: ClassVar[Any] = tuple(f"towards {place}" for place in PLACES)
    places: ClassVar[Any] = PLACES

    def strides(self, state: Point, landmark: int) -> int:
        return math.ceil(distance(state, landmark) / STRIDE - 1e-9)

    def reset(self, rng: Random) -> Point:
        return PLACES[0]

    def allows(self, state: Point, action: int) -> bool:
        return 0 < distance(state, action) <= self.radius

    def step(self, state: Point, action: int, rng: Random) -> tuple[Point, float, bool]:
        (x, y), share = PLACES[action], STRIDE / distance(state, action)
        if self.strides(state, action) <= 1:
            return (x, y), -1.0, action == len(PLACES) - 1
        return (state[0] + share * (x - state[0]), state[1] + share * (y - state[1])), -1.0, False


@attrs.frozen
class _Approach:
    world: Landmarks
    landmark: int

    def can_start(self, state: Point) -> bool:
        return self.world.allows(state, self.landmark)

    def has_arrived(self, state: Point) -> bool:
        return distance(state, self.landmark) == 0


def landmark_options(world: Landmarks) -> list[Option]:
    """For each landmark, the option that heads straight there."""
    approaches = [_Approach(world, i) for i in range(len(PLACES))]
    return [
        Option(a.can_start, i, a.has_arrived, f"to {PLACES[i]}") for i, a in enumerate(approaches)
    ]

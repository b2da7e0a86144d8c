"""What a world offers to compiled code, and the clock that counts what happens in it."""

from typing import Any, NamedTuple, Protocol

import attrs

from hrl.core.random import Random

State = Any
"""An int in an MDP; in a simulator, a number or a tuple of numbers."""


class Outcome(NamedTuple):
    next_state: State
    reward: float
    terminated: bool
    truncated: bool
    """The world cuts the episode here, but values go on."""
    parts: Any
    """The reward's named parts, by number; or the whole reward alone."""


class Dynamics(Protocol):
    @property
    def gamma(self) -> float: ...

    def reset(self, rng: Random) -> State: ...

    def step(self, state: State, action: int, rng: Random) -> Outcome: ...


@attrs.define
class Clock:
    """The primitive steps taken, and the episodes finished, so far in a run."""

    steps: int = 0
    episodes: int = 0

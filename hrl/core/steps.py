"""What a world offers to compiled code, and the clock that counts what happens in it."""

from typing import Any, NamedTuple

import attrs

from hrl.core.random import Random

NEVER = 2**62
"""A count of steps or episodes that no run comes to."""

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


class Dynamics:
    __slots__ = ()
    gamma: float

    def reset(self, rng: Random) -> State:
        raise NotImplementedError

    def step(self, state: State, action: int, rng: Random) -> Outcome:
        raise NotImplementedError

    def next_episode(self, last: State, finished: int, rng: Random) -> State:
        return self.reset(rng)

    def restart(self) -> None:
        """A new seed begins."""

    def is_full(self) -> bool:
        """Whether so many states have been met that `grow` is due."""
        return False

    def grow(self, tables: Any) -> None:
        raise NotImplementedError


@attrs.define
class Clock:
    """The primitive steps taken, and the episodes finished, so far in a run."""

    steps: int = 0
    episodes: int = 0

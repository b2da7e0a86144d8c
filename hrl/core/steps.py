"""What happens in a run: outcomes, steps and options' transitions, and the clock."""

from typing import Any, NamedTuple

import attrs

NEVER = 2**62
"""A count of steps or episodes that no run comes to."""

STOPPED = -1
"""In place of a call, where none goes on."""

State = Any
"""An int in an MDP or a live environment; in a simulator, a number or a tuple of numbers."""


class Outcome(NamedTuple):
    next_state: State
    reward: float
    terminated: bool
    truncated: bool
    """The world cuts the episode here, but values go on."""
    parts: Any
    """The reward's named parts, by number; or the whole reward alone."""


class Step(NamedTuple):
    """One primitive step, taken while `option` was under way.

    Attributes:
        discount: γ, or 0 at termination.
        parts: the reward's named parts, by number; or the whole reward alone.
        option_ended: whether the option stopped here, by its β or because the episode terminated.
        terminated: whether the episode terminated.
        last: whether the episode is over, by termination or by a time limit.
        call, next_call: among nested options, the innermost one that took this step, and the
            innermost one that goes on, or STOPPED.
    """

    state: State
    option: int
    action: int
    reward: float
    discount: float
    next_state: State
    parts: Any
    option_ended: bool
    terminated: bool
    last: bool
    call: int
    next_call: int


class Transition(NamedTuple):
    """An option's run from `state` to `next_state`.

    Attributes:
        reward: r₁ + γr₂ + … + γᵏ⁻¹rₖ.
        discount: γᵏ, or 0 if the episode terminated.
        steps: k.
        last: whether the episode is over, by termination or by a time limit.
    """

    state: State
    option: int
    reward: float
    discount: float
    next_state: State
    steps: int
    last: bool


@attrs.define
class Clock:
    """The primitive steps that an agent has taken, and the episodes that it has finished."""

    steps: int = 0
    episodes: int = 0


class NothingCanStart(ValueError):
    """Raised with a state."""

    def __str__(self) -> str:
        return f"No option can start in the state {self.args[0]}, where a decision is due"

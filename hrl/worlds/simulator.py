"""`Simulator`: a world too large to list, written as ordinary Python."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs

from hrl.core import checks
from hrl.core.random import Random
from hrl.core.steps import State
from hrl.core.view import View


@attrs.frozen(eq=False, kw_only=True)
class Simulator:
    """Subclass this as a frozen attrs class, name its `actions`, and write `reset` and `step`.

    A state is a number or a tuple of numbers, nested or named as you like. It must hold all that
    changes, since search returns to old states. All but `view` and `modules` is compiled.

    Attributes:
        continuing: whether episodes never end, so that runs are logged in windows of steps.
    """

    gamma: float = checks.setting(0.9, checks.number, 0, 1)
    max_episode_steps: int | None = checks.setting(None, checks.whole)
    actions: ClassVar[Sequence[Any]] = ()
    continuing: ClassVar[bool] = False

    def reset(self, rng: Random) -> State:
        raise NotImplementedError("A simulator must define reset(self, rng)")

    def step(self, state: State, action: int, rng: Random) -> tuple[State, Any, bool]:
        """The next state, the reward, and whether the episode terminates.

        The reward is a number, or a named tuple of parts.
        """
        raise NotImplementedError("A simulator must define step(self, state, action, rng)")

    def next_episode(self, last: State, finished: int, rng: Random) -> State:
        """The first state after that many episodes. Define it for a world that changes."""
        return self.reset(rng)

    def allows(self, state: State, action: int) -> bool:
        return True

    def score(self, parts: tuple[float, ...]) -> float:
        """The reward, from its parts in order: by default their sum."""
        total = 0.0
        for part in parts:
            total += part
        return total

    def check_state(self, state: State) -> None:
        """Raise an error if this, which a user has given to search from, is not a state."""

    def view(self) -> View | None:
        """The view for learners that are given none."""
        return None

    def modules(self) -> list[Module]:
        """The modules for a modular agent that is given none."""
        return []


def _parts(reward: Any) -> tuple[str, ...] | None:
    return None if reward is None else (reward,) if isinstance(reward, str) else tuple(reward)


@attrs.frozen(eq=False)
class Module:
    """One of an agent's goals.

    Attributes:
        view: what it sees; by default what a learner would.
        reward: the name of a part of the reward, or several to sum; by default the whole reward.
        weight: multiplies its values before the arbiter sees them.
        scale: multiplies its reward.
    """

    name: str = attrs.field(converter=str)
    view: View | None = checks.converted(View.of, None)
    reward: tuple[str, ...] | None = attrs.field(default=None, converter=_parts)
    weight: float = checks.setting(1.0, checks.number, 0)
    scale: float = checks.setting(1.0, checks.number)

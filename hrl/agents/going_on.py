"""The value of going on with an option, which stands for the rest when a time limit cuts it short.

Q(s′, o) cannot serve: the option may be unable to start in s′, or never be started there. Nor can
a cut execution be dropped, since those that remain are the short ones.
"""

from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl.agents.task import Task
from hrl.core.steps import State
from hrl.core.view import View
from hrl.options.execution import Transition
from hrl.values.table import Table

STOPPED = -1
_LONGEST_TRAIL = 1024


class Leg(NamedTuple):
    """A step as the option under way took it.

    Attributes:
        call: the innermost option that was under way in `state`.
        next_call: the one that goes on in `next_state`, or STOPPED.
        discount: γ, or 0 at termination.
        last: whether the episode is over.
    """

    state: State
    call: int
    discount: float
    next_state: State
    next_call: int
    last: bool


@attrs.define(eq=False)
class GoingOn:
    """G(s, o), wherever an option can be: the return that follows if it goes on from s.

    Every state that an execution went through moves to the rewards since, and the value of where
    that ended: V where the option stopped, and G where it was cut.

    Attributes:
        primitive: each call's action, or -1. A primitive is never cut, so it needs no G.
        positions, rewards, discounts: the trail of steps that wait for that end, `length` of them.
        cut: the position of the latest cut.
        rest: G there, from before that execution was learned from.
    """

    table: Table
    alpha: Any
    primitive: np.ndarray
    positions: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL, np.int64))
    rewards: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL))
    discounts: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL))
    length: int = 0
    cut: int = 0
    rest: float = 0.0

    @staticmethod
    def of(task: Task, initial: Any, view: View | None, alpha: Any) -> "GoingOn | NeverCut":
        if not task.cuts_options:
            return NeverCut()
        return GoingOn(task.table_of_calls(initial, view), alpha, task.options.primitive)

    def record(self, leg: Leg, reward: float) -> None:
        if self.primitive[leg.call] >= 0:
            return
        self.positions[self.length] = self.table.position(leg.state, leg.call)
        self.rewards[self.length] = reward
        self.discounts[self.length] = leg.discount
        self.length += 1
        if leg.next_call != STOPPED and (leg.last or self.length == len(self.positions)):
            self.cut = self.table.position(leg.next_state, leg.next_call)
            self.rest = self.at(self.cut)
            self.settle(self.rest)

    def is_waiting(self) -> bool:
        return self.length > 0

    def settle(self, value: float) -> None:
        """Learn from the trail, given the value of where it ends.

        Going backward leaves most weight on a state's first visit, which chance has not selected.
        """
        while self.length > 0:
            self.length -= 1
            position = self.positions[self.length]
            value = self.rewards[self.length] + self.discounts[self.length] * value
            self.table.values[position] = self.table.moved(position, value, self.alpha)

    def at(self, position: int) -> float:
        return self.table.values[position]

    def completed(self, reward: float, discount: float) -> float:
        """The return of the execution that was just cut."""
        return reward + discount * self.rest


@attrs.frozen(eq=False)
class NeverCut:
    """Takes the place of `GoingOn` where no option can be cut, and compiles to nothing."""

    cut = 0

    def record(self, leg: Leg, reward: float) -> None:
        pass

    def is_waiting(self) -> bool:
        return False

    def settle(self, value: float) -> None:
        pass

    def at(self, position: int) -> float:
        return 0.0

    def completed(self, reward: float, discount: float) -> float:
        return reward


def ending_with(t: Transition, reward: float) -> Transition:
    """The same execution, as one that earns this reward and leaves nothing more to earn."""
    return Transition(t.state, t.option, reward, 0.0, t.next_state, t.steps, t.last)

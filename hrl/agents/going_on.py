"""The value of going on with an option, which stands for the rest when a time limit cuts it short.

Q(s′, o) cannot serve: the option may be unable to start in s′, or never be started there. Nor can
a cut execution be dropped, since those that remain are the short ones.
"""

from typing import Any

import attrs
import numpy as np

from hrl.agents.revision import Revision
from hrl.agents.task import Task
from hrl.core.protocols import OptionSet
from hrl.core.steps import Step, Transition
from hrl.core.view import View
from hrl.options.columns import CALLS
from hrl.values.table import Table

_LONGEST_TRAIL = 1024


@attrs.define(eq=False)
class GoingOn:
    """G(s, o), wherever an option can be: the return that follows if it goes on from s.

    Every state that an execution went through moves to the rewards since, and the value of where
    that ended: V where the option stopped, and G where it was cut.

    Attributes:
        positions, rewards, discounts: the trail of steps that wait for that end, `length` of them.
        cut: the position of the latest cut.
        rest: G there, from before that execution was learned from.
    """

    table: Table
    options: OptionSet
    positions: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL, np.int32))
    rewards: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL))
    discounts: np.ndarray = attrs.Factory(lambda: np.zeros(_LONGEST_TRAIL))
    length: int = 0
    cut: int = 0
    rest: float = 0.0

    @staticmethod
    def of(task: Task, initial: Any, view: View | None) -> GoingOn | NeverCut:
        if not task.cuts_options:
            return NeverCut()
        if task.revisions and np.ndim(initial):  # That array is for the options of the beginning.
            initial = 0.0
        return GoingOn(task.table_of(CALLS, initial, view), task.options)

    def record(self, step: Step, reward: float, alpha: Any) -> None:
        # A primitive is never cut, so it needs no G.
        if self.options.calls.primitive[step.call] >= 0:
            return
        self.positions[self.length] = self.table.position(step.state, step.call)
        self.rewards[self.length] = reward
        self.discounts[self.length] = step.discount
        self.length += 1
        if not step.option_ended and (step.last or self.length == len(self.positions)):
            self.cut = self.table.position(step.next_state, step.next_call)
            self.rest = self.at(self.cut)
            self.settle(self.rest, alpha)

    def is_waiting(self) -> bool:
        return self.length > 0

    def settle(self, value: float, alpha: Any) -> None:
        """Learn from the trail, given the value of where it ends.

        Going backward leaves most weight on a state's first visit, which chance has not selected.
        """
        while self.length > 0:
            self.length -= 1
            position = self.positions[self.length]
            value = self.rewards[self.length] + self.discounts[self.length] * value
            self.table.values[position] = self.table.moved(position, value, alpha)

    def at(self, position: int) -> float:
        return self.table.values[position]

    def completed(self, reward: float, discount: float) -> float:
        """The return of the execution that was just cut."""
        return reward + discount * self.rest

    def abandon(self) -> None:
        self.length = 0

    def moves(self, revision: Revision) -> np.ndarray:
        """The new place of each position."""
        return revision.positions(self.table)

    def renumbered(self, revision: Revision) -> GoingOn:
        trail = self.positions[: self.length]
        trail[:] = self.moves(revision)[trail]
        if (trail < 0).any():
            self.abandon()
        return self


@attrs.frozen(eq=False)
class NeverCut:
    """Takes the place of `GoingOn` where no option can be cut, and compiles to nothing."""

    cut = 0

    def record(self, step: Step, reward: float, alpha: Any) -> None:
        pass

    def is_waiting(self) -> bool:
        return False

    def settle(self, value: float, alpha: Any) -> None:
        pass

    def at(self, position: int) -> float:
        return 0.0

    def completed(self, reward: float, discount: float) -> float:
        return reward

    def abandon(self) -> None:
        pass

    def moves(self, revision: Revision) -> np.ndarray:
        return np.empty(0, int)

    def renumbered(self, revision: Revision) -> None:
        """The new options may need a `GoingOn`."""


def ending_with(t: Transition, reward: float) -> Transition:
    """The same execution, as one that earns this reward and leaves nothing more to earn."""
    return Transition(t.state, t.option, reward, 0.0, t.next_state, t.steps, t.last)

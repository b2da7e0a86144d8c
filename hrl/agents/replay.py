"""SMDP Q-learning with experience replay (Lin 1992)."""

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import prepared
from hrl.agents.going_on import STOPPED, ending_with
from hrl.agents.smdp_q import SMDPQLearning
from hrl.agents.task import Task
from hrl.core import checks
from hrl.options.execution import Transition


@attrs.define(kw_only=True)
class ReplayQLearning(SMDPQLearning):
    """After each option it learns again from executions drawn uniformly from its memory.

    Attributes:
        replays: how many for each primitive step, so that flat and option learners work as hard.
        capacity: how many of the latest executions it remembers.
    """

    replays: int = checks.setting(4, checks.whole, 0)
    capacity: int = checks.setting(10000, checks.whole)
    places: np.ndarray = prepared()
    numbers: np.ndarray = prepared()
    seen: int = attrs.field(default=0, init=False, repr=False)

    def prepare(self, task: Task) -> None:
        if not isinstance(task.some_state, int | np.integer):
            raise TypeError("ReplayQLearning remembers states that are single integers")
        super().prepare(task)
        self.places, self.numbers = np.zeros((self.capacity, 4), int), np.zeros((self.capacity, 2))

    def learn_from_option(self, t: Transition) -> None:
        self.remember(t, STOPPED)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        self.remember(t, self.going_on.cut)

    def remember(self, t: Transition, cut: int) -> None:
        places, numbers, i = self.places, self.numbers, self.seen % self.capacity
        places[i, 0], places[i, 1], places[i, 2], places[i, 3] = (
            t.state,
            t.option,
            t.next_state,
            cut,
        )
        numbers[i, 0], numbers[i, 1] = t.reward, t.discount
        self.seen += 1
        for again in range(1 + self.replays * t.steps):
            self.replay(self.rng.integers(min(self.seen, self.capacity)) if again else i)
            jit.listen(again)

    def replay(self, i: int) -> None:
        places, reward, discount = self.places, self.numbers[i, 0], self.numbers[i, 1]
        old = Transition(places[i, 0], places[i, 1], reward, discount, places[i, 2], 0, False)
        cut = places[i, 3]
        if cut != STOPPED:
            old = ending_with(old, reward + discount * self.going_on.at(cut))
        SMDPQLearning.learn_from_option(self, old)

"""SMDP Q-learning with experience replay (Lin 1992)."""

import attrs
import numpy as np

from hrl.core import checks
from hrl.core.execution import Transition
from hrl.learning.agent import prepared
from hrl.learning.smdp_q import SMDPQLearning
from hrl.learning.task import Task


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
        self.places, self.numbers = np.zeros((self.capacity, 3), int), np.zeros((self.capacity, 2))

    def learn_from_option(self, t: Transition) -> None:
        places, numbers, i = self.places, self.numbers, self.seen % self.capacity
        places[i, 0], places[i, 1], places[i, 2] = t.state, t.option, t.next_state
        numbers[i, 0], numbers[i, 1] = t.reward, t.discount
        self.seen += 1
        for again in range(1 + self.replays * t.steps):
            i = self.rng.integers(min(self.seen, self.capacity)) if again else i
            old = Transition(
                places[i, 0], places[i, 1], numbers[i, 0], numbers[i, 1], places[i, 2], 0, False
            )
            SMDPQLearning.learn_from_option(self, old)

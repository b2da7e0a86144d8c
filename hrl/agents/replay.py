"""SMDP Q-learning with experience replay (Lin 1992)."""

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import prepared
from hrl.agents.going_on import ending_with
from hrl.agents.revision import Revision
from hrl.agents.smdp_q import SMDPQLearning
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.states import StateArray
from hrl.core.steps import STOPPED, State, Transition

_EXECUTION = np.dtype([("option", "i4"), ("cut", "i4"), ("reward", "f8"), ("discount", "f8")])


@attrs.define(eq=False)
class Memory:
    """The latest executions, in a ring. `cut` is where a time limit cut one, or STOPPED."""

    states: StateArray
    next_states: StateArray
    executions: np.ndarray
    seen: int = 0

    @classmethod
    def of(cls, like: State, capacity: int) -> Memory:
        states = StateArray.of(like, capacity), StateArray.of(like, capacity)
        return cls(*states, np.zeros(capacity, _EXECUTION))

    def size(self) -> int:
        return min(self.seen, len(self.executions))

    def add(self, t: Transition, cut: int) -> int:
        i = self.seen % len(self.executions)
        self.states.put(i, t.state)
        self.next_states.put(i, t.next_state)
        execution = self.executions[i]
        execution["option"], execution["cut"] = t.option, cut
        execution["reward"], execution["discount"] = t.reward, t.discount
        self.seen += 1
        return i

    def transition(self, i: int) -> Transition:
        e, state, after = self.executions[i], self.states.get(i), self.next_states.get(i)
        return Transition(state, e["option"], e["reward"], e["discount"], after, 0, False)

    def renumber(self, options: np.ndarray, cuts: np.ndarray) -> None:
        """Keep, oldest first, the executions of options that have a new number."""
        order = np.arange(self.seen - self.size(), self.seen) % len(self.executions)
        order = order[options[self.executions["option"][order]] >= 0]
        kept, self.seen = self.executions[order], len(order)
        kept["option"], kept["cut"] = options[kept["option"]], np.append(cuts, STOPPED)[kept["cut"]]
        self.executions[: len(order)] = kept
        self.states.keep(order)
        self.next_states.keep(order)


@attrs.define(kw_only=True)
class ReplayQLearning(SMDPQLearning):
    """After each option it learns again from executions drawn uniformly from its `memory`.

    Attributes:
        replays: how many for each primitive step, so that flat and option learners work as hard.
        capacity: how many of the latest executions it remembers.
    """

    replays: int = checks.setting(4, checks.whole, 0)
    capacity: int = checks.setting(10000, checks.whole)
    memory: Memory = prepared()

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.memory = Memory.of(task.env.traits.some_state, self.capacity)

    def learn_from_option(self, t: Transition) -> None:
        self.remember(t, STOPPED)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        self.remember(t, self.going_on.cut)

    def remember(self, t: Transition, cut: int) -> None:
        latest = self.memory.add(t, cut)
        for again in range(1 + self.replays * t.steps):
            self.replay(self.rng.integers(self.memory.size()) if again else latest)
            jit.listen(again)

    def replay(self, i: int) -> None:
        old, cut = self.memory.transition(i), self.memory.executions[i]["cut"]
        if cut != STOPPED:
            old = ending_with(old, old.reward + old.discount * self.going_on.at(cut))
        SMDPQLearning.learn_from_option(self, old)

    def renumber(self, task: Task, revision: Revision) -> None:
        self.memory.renumber(revision.unchanged, self.going_on.moves(revision))
        super().renumber(task, revision)

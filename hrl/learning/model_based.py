"""Model-based SMDP learning: estimate R and F from executions, and plan with them, as Dyna does."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.execution import Transition
from hrl.core.schedules import VisitCount
from hrl.core.table import StateTable
from hrl.learning.agent import Learner, prepared
from hrl.learning.going_on import GoingOn
from hrl.learning.task import Task

_NONE = -1


@attrs.define(eq=False)
class SampleModel:
    """The sample means of R(s, o) and F(s, o, ·), in memory that follows the outcomes seen.

    Each slot of `q` heads a linked list of edges. An edge sums γᵏ over the executions that ended
    in its state. One that a time limit cut short leads to the value of `going_on` at its `cut`.
    """

    q: StateTable
    going_on: Any
    runs: np.ndarray
    reward: np.ndarray
    head: np.ndarray
    tried_state: np.ndarray
    tried_option: np.ndarray
    after: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    cut: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    link: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    discount: np.ndarray = attrs.Factory(lambda: np.zeros(1024))
    n_tried: int = 0
    n_edges: int = 0

    @classmethod
    def of(cls, q: StateTable, going_on: Any) -> "SampleModel":
        n = len(q.values)
        sums, tried = (np.zeros(n), np.zeros(n)), (np.zeros(n, int), np.zeros(n, int))
        return cls(q, going_on, *sums, np.full(n, _NONE), *tried)

    def add(self, t: Transition, cut: int) -> None:
        slot = self.q.slot(t.state, t.option)
        if self.runs[slot] == 0:
            self.tried_state[self.n_tried], self.tried_option[self.n_tried] = t.state, t.option
            self.n_tried += 1
        self.runs[slot] += 1
        self.reward[slot] += t.reward
        edge = self.head[slot]
        while edge != _NONE and (self.after[edge], self.cut[edge]) != (t.next_state, cut):
            edge = self.link[edge]
        if edge == _NONE:
            edge, self.n_edges = self.n_edges, self.n_edges + 1
            self.after[edge], self.cut[edge], self.discount[edge] = t.next_state, cut, 0
            self.link[edge], self.head[slot] = self.head[slot], edge
        self.discount[edge] += t.discount

    def expected(self, state: int, option: int) -> float:
        """R(s, o) + Σ F(s, o, s′) max Q(s′, ·)."""
        slot = self.q.slot(state, option)
        total, edge = self.reward[slot], self.head[slot]
        while edge != _NONE:
            cut = self.cut[edge]
            rest = self.q.best_value(self.after[edge]) if cut == _NONE else self.going_on.at(cut)
            total, edge = total + self.discount[edge] * rest, self.link[edge]
        return total / self.runs[slot]

    def grow(self) -> None:
        for name in ("after", "cut", "link", "discount"):
            setattr(self, name, np.resize(getattr(self, name), 2 * self.n_edges))


@attrs.define(kw_only=True)
class ModelBasedLearning(Learner):
    """After each option it backs up Q ← R + F V there, and at `backups` random tried pairs."""

    backups: int = checks.setting(10, checks.whole, 0)
    alpha: None = attrs.field(default=None, init=False, repr=False)
    model: SampleModel = prepared()

    def prepare(self, task: Task) -> None:
        task.require_listed(self)
        super().prepare(task)
        assert isinstance(self.q, StateTable)
        self.model = SampleModel.of(self.q, self.going_on)

    def value_of_going_on(self, task: Task) -> Any:
        """Nearly a sample mean, which still forgets the values that its early targets built on."""
        return GoingOn.of(task, self.initial_q, None, VisitCount(0.9))

    def learn_from_option(self, t: Transition) -> None:
        self.model.add(t, _NONE)
        self.plan(t)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        self.model.add(t, self.going_on.cut)
        self.plan(t)

    def plan(self, t: Transition) -> None:
        state, option, model = t.state, t.option, self.model
        for done in range(self.backups + 1):
            jit.listen(done)
            self.q.set(state, option, model.expected(state, option))
            i = self.rng.integers(model.n_tried)
            state, option = model.tried_state[i], model.tried_option[i]

    def is_full(self) -> bool:
        return self.model.n_edges == len(self.model.link)

    def grow(self) -> None:
        self.model.grow()

"""Model-based SMDP learning: estimate R and F from executions, and plan with them, as Dyna does."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Learner, prepared
from hrl.agents.going_on import STOPPED, Leg, NeverCut
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.steps import State
from hrl.options.execution import Transition
from hrl.values.table import Table

_NONE = -1


@attrs.define(eq=False)
class SampleModel:
    """The sample means of R and F for some positions, in memory that follows the outcomes seen.

    Each position heads a linked list of edges. An edge sums γᵏ over the samples that ended in its
    state: in a choice by `q`, or with an option still going on, at a position of `under_way`.
    """

    q: Table
    under_way: Table
    runs: np.ndarray
    reward: np.ndarray
    head: np.ndarray
    after: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    going_on: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    link: np.ndarray = attrs.Factory(lambda: np.zeros(1024, np.int64))
    discount: np.ndarray = attrs.Factory(lambda: np.zeros(1024))
    n_edges: int = 0

    @classmethod
    def of(cls, q: Table, under_way: Table, n_pairs: int) -> "SampleModel":
        return cls(q, under_way, np.zeros(n_pairs), np.zeros(n_pairs), np.full(n_pairs, _NONE))

    def add(
        self, position: int, reward: float, discount: float, after: State, going_on: int
    ) -> None:
        self.runs[position] += 1
        self.reward[position] += reward
        edge = self.head[position]
        while edge != _NONE and (self.after[edge], self.going_on[edge]) != (after, going_on):
            edge = self.link[edge]
        if edge == _NONE:
            edge, self.n_edges = self.n_edges, self.n_edges + 1
            self.after[edge], self.going_on[edge], self.discount[edge] = after, going_on, 0
            self.link[edge], self.head[position] = self.head[position], edge
        self.discount[edge] += discount

    def expected(self, position: int) -> float:
        """R + Σ F V."""
        total, edge = self.reward[position], self.head[position]
        while edge != _NONE:
            if self.going_on[edge] == STOPPED:
                total += self.discount[edge] * self.q.best_value(self.after[edge])
            else:
                total += self.discount[edge] * self.under_way.values[self.going_on[edge]]
            edge = self.link[edge]
        return total / self.runs[position]

    def is_full(self) -> bool:
        return self.n_edges == len(self.link)

    def grow(self) -> None:
        for name in ("after", "going_on", "link", "discount") if self.is_full() else ():
            setattr(self, name, np.resize(getattr(self, name), 2 * self.n_edges))


@attrs.define(kw_only=True)
class ModelBasedLearning(Learner):
    """After each option it backs up Q ← R + F V there, and at `backups` random tried pairs.

    Where options can be cut short, it plans the value of going on by a model of their single steps.
    """

    backups: int = checks.setting(10, checks.whole, 0)
    alpha: None = attrs.field(default=None, init=False, repr=False)
    model: SampleModel = prepared()
    step_model: SampleModel = prepared()
    primitive: np.ndarray = prepared()
    can_cut: bool = prepared()
    tried: np.ndarray = prepared()
    n_tried: int = attrs.field(default=0, init=False, repr=False)
    going_on_at: int = attrs.field(default=STOPPED, init=False, repr=False)

    def prepare(self, task: Task) -> None:
        task.require_listed(self)
        super().prepare(task)
        under_way = task.table_of_calls(self.initial_q, None)
        self.model = SampleModel.of(self.q, under_way, len(self.q.values))
        self.step_model = SampleModel.of(self.q, under_way, len(under_way.values))
        self.primitive, self.can_cut = task.options.primitive, task.cuts_options
        self.tried = np.zeros((len(self.q.values), 2), np.int64)

    def value_of_going_on(self, task: Task) -> Any:
        return NeverCut()

    def learn_going_on(self, leg: Leg, reward: float) -> None:
        if self.can_cut and self.primitive[leg.call] < 0:
            under_way, self.going_on_at = self.model.under_way, STOPPED
            if leg.next_call != STOPPED:
                self.going_on_at = under_way.position(leg.next_state, leg.next_call)
            position = under_way.position(leg.state, leg.call)
            self.step_model.add(position, reward, leg.discount, leg.next_state, self.going_on_at)
            under_way.values[position] = self.step_model.expected(position)

    def learn_from_option(self, t: Transition) -> None:
        self.plan(t, STOPPED)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        self.plan(t, self.going_on_at)

    def plan(self, t: Transition, going_on: int) -> None:
        state, option, position = t.state, t.option, self.q.position(t.state, t.option)
        if self.model.runs[position] == 0:
            self.tried[self.n_tried, 0], self.tried[self.n_tried, 1] = state, option
            self.n_tried += 1
        self.model.add(position, t.reward, t.discount, t.next_state, going_on)
        for done in range(self.backups + 1):
            jit.listen(done)
            self.q.set(state, option, self.model.expected(self.q.position(state, option)))
            i = self.rng.integers(self.n_tried)
            state, option = self.tried[i, 0], self.tried[i, 1]

    def is_full(self) -> bool:
        return self.model.is_full() or self.step_model.is_full()

    def grow(self) -> None:
        self.model.grow()
        self.step_model.grow()

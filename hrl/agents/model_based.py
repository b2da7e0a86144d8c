"""Model-based SMDP learning: estimate R and F from executions, and plan with them, as Dyna does."""

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import counter, prepared
from hrl.agents.going_on import NeverCut
from hrl.agents.learner import Learner
from hrl.agents.merging import BY_PAIRS
from hrl.agents.revision import Revision
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.states import StateArray
from hrl.core.steps import STOPPED, State, Step, Transition
from hrl.options.calls import NONE
from hrl.options.columns import CALLS
from hrl.values.table import Table, finite

_ROOM = 1024
_MODEL = np.dtype([("runs", "f8"), ("reward", "f8"), ("head", "i8")])
_EDGE = np.dtype([("row", "i8"), ("going_on", "i4"), ("link", "i4"), ("discount", "f8")])
_PAIR = np.dtype([("option", "i4"), ("position", "i4")])


def _empty_models(count: int) -> np.ndarray:
    models = np.zeros(count, _MODEL)
    models["head"] = NONE
    return models


@attrs.define(eq=False)
class SampleModel:
    """The sample means of R and F for each value of `table`, in memory that follows the outcomes.

    Each model heads a linked list of edges. An edge sums γᵏ over the samples that ended in its row
    of `q`: in a choice, or with an option still going on, at a position of `under_way`. The first
    state met in that row stands for it.
    """

    table: Table
    q: Table
    under_way: Table
    models: np.ndarray = attrs.field(metadata=BY_PAIRS)
    after: StateArray
    edges: np.ndarray = attrs.Factory(lambda: np.zeros(_ROOM, _EDGE))
    n_edges: int = 0

    @classmethod
    def of(cls, table: Table, q: Table, under_way: Table, like: State) -> SampleModel:
        models = _empty_models(len(table.values))
        return cls(table, q, under_way, models, StateArray.of(like, _ROOM))

    def add(
        self, position: int, reward: float, discount: float, after: State, going_on: int
    ) -> None:
        model, row = self.models[position], self.q.row_of(after)
        model["runs"] += 1
        model["reward"] += reward
        i = model["head"]
        while i != NONE and (self.edges[i]["row"] != row or self.edges[i]["going_on"] != going_on):
            i = self.edges[i]["link"]
        if i == NONE:
            i, edge = self.n_edges, self.edges[self.n_edges]
            edge["row"], edge["going_on"], edge["discount"] = row, going_on, 0.0
            edge["link"], model["head"] = model["head"], i
            self.after.put(i, after)
            self.n_edges += 1
        self.edges[i]["discount"] += discount

    def expected(self, position: int) -> float:
        """R + Σ F V."""
        model = self.models[position]
        total, i = model["reward"], model["head"]
        while i != NONE:
            edge = self.edges[i]
            if edge["going_on"] == STOPPED:
                total += edge["discount"] * self.q.best_value(self.after.get(i))
            else:
                total += edge["discount"] * self.under_way.values[edge["going_on"]]
            i = edge["link"]
        return total / model["runs"]

    def is_full(self) -> bool:
        return self.n_edges == len(self.edges) or len(self.models) < len(self.table.values)

    def grow(self) -> None:
        more = _empty_models(len(self.table.values) - len(self.models))
        self.models = np.append(self.models, more)
        if self.n_edges == len(self.edges):
            self.edges = np.resize(self.edges, 2 * self.n_edges)
            self.after.resize(len(self.edges))

    def renumber(self, revision: Revision) -> None:
        """The model of an option that has changed is forgotten."""
        moves, models = revision.positions(self.table), _empty_models(len(self.table.values))
        kept = np.flatnonzero(moves[: len(self.models)] >= 0)
        models[moves[kept]], going_on = self.models[kept], self.edges["going_on"][: self.n_edges]
        going_on[:] = np.append(revision.positions(self.under_way), STOPPED)[going_on]
        self.models = models


@attrs.define(kw_only=True)
class ModelBasedLearning(Learner):
    """After each option it backs up Q ← R + F V there, and at `backups` random tried pairs.

    Where options can be cut short, it plans the value of going on by a model of their single steps.
    """

    backups: int = checks.setting(10, checks.whole, 0)
    alpha: None = attrs.field(default=None, init=False, repr=False)
    model: SampleModel = prepared()
    step_model: SampleModel = prepared()
    can_cut: bool = prepared()
    tried: np.ndarray = prepared()
    tried_states: StateArray = prepared()
    n_tried: int = counter()
    going_on_at: int = counter(STOPPED)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        under_way, like = (
            task.table_of(CALLS, self.initial_q, self.view),
            task.env.traits.some_state,
        )
        self.model = SampleModel.of(self.q, self.q, under_way, like)
        self.step_model = SampleModel.of(under_way, self.q, under_way, like)
        self.can_cut = task.cuts_options
        self.tried, self.tried_states = np.zeros(_ROOM, _PAIR), StateArray.of(like, _ROOM)

    def value_of_going_on(self, task: Task) -> NeverCut:
        return NeverCut()

    def learn_going_on(self, step: Step) -> None:
        if self.can_cut and self.option_set.calls.primitive[step.call] < 0:
            under_way, self.going_on_at = self.model.under_way, STOPPED
            if not step.option_ended:
                self.going_on_at = under_way.position(step.next_state, step.next_call)
            at = under_way.position(step.state, step.call)
            self.step_model.add(at, step.reward, step.discount, step.next_state, self.going_on_at)
            under_way.values[at] = self.step_model.expected(at)

    def learn_from_option(self, t: Transition) -> None:
        self.plan(t, STOPPED)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        self.plan(t, self.going_on_at)

    def plan(self, t: Transition, going_on: int) -> None:
        state, option, position = t.state, t.option, self.q.position(t.state, t.option)
        if self.model.models[position]["runs"] == 0:
            pair = self.tried[self.n_tried]
            pair["option"], pair["position"] = option, position
            self.tried_states.put(self.n_tried, state)
            self.n_tried += 1
        self.model.add(position, t.reward, t.discount, t.next_state, going_on)
        for done in range(self.backups + 1):
            jit.listen(done)
            self.q.write(state, option, position, finite(self.model.expected(position)))
            i = self.rng.integers(self.n_tried)
            state, pair = self.tried_states.get(i), self.tried[i]
            option, position = pair["option"], pair["position"]

    def is_full(self) -> bool:
        return self.model.is_full() or self.step_model.is_full() or self.n_tried == len(self.tried)

    def grow(self) -> None:
        self.model.grow()
        self.step_model.grow()
        if self.n_tried == len(self.tried):
            self.tried = np.resize(self.tried, 2 * self.n_tried)
            self.tried_states.resize(len(self.tried))

    def renumber(self, task: Task, revision: Revision) -> None:
        self.model.renumber(revision)
        self.step_model.renumber(revision)
        positions = revision.positions(self.q)[self.tried["position"][: self.n_tried]]
        kept = np.flatnonzero(positions >= 0)
        self.tried["option"][: len(kept)] = revision.options[self.tried["option"][kept]]
        self.tried["position"][: len(kept)] = positions[kept]
        self.tried_states.keep(kept)
        self.n_tried, self.can_cut = len(kept), task.cuts_options

"""Learning options' models R and F (Sutton, Precup and Singh 1999, section 5)."""

from typing import Any, ClassVar

import attrs
import numpy as np
from scipy import sparse

from hrl.agents.agent import Agent, prepared
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.sparse import SparseIndex, entries_of, row_of_entries
from hrl.core.steps import Step, Transition
from hrl.options.columns import OWN
from hrl.options.option import primitives
from hrl.options.tabulated import TabulatedOptions
from hrl.planning.unrolled import single_steps
from hrl.values.schedules import VisitCount, scheduled
from hrl.values.table import SparseTable, Table

REWARD = 0
"""In a model's row, column 0 is R and column 1 + x is F(x)."""


@attrs.define(kw_only=True)
class ModelLearning(Agent):
    """Behaves uniformly at random, and learns the models of all options but the primitives.

    By the "smdp" rule an execution moves R to its discounted reward, and F(x) to γᵏ 1{x = s′}. By
    the "intra" rule every step moves, for each option that could have taken it, R to
    r + γ(1 − β) R(s′), and F(x) to γ(1 − β) F(s′, x) + γβ 1{x = s′}. For a random π that is done
    for each action, and the results are mixed by π. Read the outcome with `models`.

    Where a time limit cuts an execution, the "smdp" rule takes the rest from a model that the
    "intra" rule learns beside it.
    """

    rule: str = checks.setting("intra", checks.one_of, ["intra", "smdp"])
    alpha: Any = checks.setting(0.25, scheduled, 0, 1, above=True)
    is_intra: bool = prepared()
    learns_steps: bool = prepared()
    step_alpha: Any = prepared()
    table: TabulatedOptions = prepared()
    actions: SparseIndex = prepared()
    model: SparseTable = prepared()
    stepwise: SparseTable = prepared()
    by_action: SparseTable = prepared()
    fixed_options: ClassVar[str] = "its models are laid out for them before the run"

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.table = task.tabulated(self, "F has a column for each state where an option can stop")
        self.is_intra = self.rule == "intra"
        self.learns_steps = self.is_intra or task.cuts_options
        self.step_alpha = self.alpha if self.is_intra else VisitCount()
        shape = len(self.table.beta), task.world.n_actions
        self.actions = SparseIndex.of(
            row_of_entries(self.table.policy.indptr), self.table.choice, shape
        )
        columns, option = _columns(self.table), self.table.entries.column
        self.model = self._with_rows(columns, option)
        self.stepwise = self.model if self.is_intra else self._with_rows(columns, option)
        self.by_action = self._with_rows(columns, option[self.actions.rows()])

    def _with_rows(self, columns: Any, option: np.ndarray) -> SparseTable:
        places, counts = entries_of(columns.indptr, option)
        rows, shape = np.repeat(np.arange(len(option)), counts), (len(option), columns.shape[1])
        return SparseTable.filled(
            SparseIndex.of(rows, columns.indices[places], shape), self.clock, 0.0, OWN
        )

    def tables(self) -> dict[str, Table]:
        return {"model": self.model}

    def choose(self, state: int) -> int:
        options = self.startable(state)
        return options[self.rng.integers(len(options))]

    def learn_from_option(self, t: Transition) -> None:
        if not self.is_intra and self.table.calls.primitive[t.option] < 0:
            entry = self.table.entries.find(t.state, t.option)
            for column in self.model.row(entry)[0]:
                target = t.reward if column == REWARD else t.discount * (column == 1 + t.next_state)
                self.model.move_towards(entry, column, target, self.alpha)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        if not self.is_intra:
            entry = self.table.entries.find(t.state, t.option)
            after = self.table.entries.find(t.next_state, t.option)
            for column in self.model.row(entry)[0]:
                rest = t.discount * self.stepwise.value(after, column)
                target = t.reward + rest if column == REWARD else rest
                self.model.move_towards(entry, column, target, self.alpha)

    def learn_from_step(self, step: Step) -> None:
        if not self.learns_steps:
            return
        first, count = self.table.entries.span(step.state)
        for entry in range(first, first + count):
            if self.actions.find(entry, step.action) >= 0:
                self.update(entry, self.actions.find(entry, step.action), step)

    def update(self, entry: int, row: int, step: Step) -> None:
        option, (first, count) = self.table.entries.column[entry], self.actions.span(entry)
        beta = self.table.termination(step.next_state, option)
        after = self.table.entries.find(step.next_state, option)
        for column in self.model.row(entry)[0]:
            rest = (1 - beta) * self.stepwise.value(after, column) if beta < 1 else 0.0
            rest += beta * (column == 1 + step.next_state)
            target = step.reward * (column == REWARD) + step.discount * rest
            self.by_action.move_towards(row, column, target, self.step_alpha)
            mixed = 0.0
            for i in range(first, first + count):
                mixed += self.table.chance[i] * self.by_action.value(i, column)
            self.stepwise.set(entry, column, mixed)

    def models(self, mdp: Any, learned: np.ndarray) -> list[tuple[np.ndarray, Any]]:
        """Each option's R and sparse F, from one seed of `results.table(name, "model")`."""
        entries, models = TabulatedOptions.of(mdp, self.options or primitives(mdp)).entries, []
        for option in range(entries.n_columns):
            own = np.flatnonzero(entries.column == option)
            spread = sparse.csr_array(
                (np.ones(len(own)), (entries.rows()[own], np.arange(len(own)))),
                (mdp.n_states, len(own)),
            )
            rows = np.nan_to_num(learned[own], neginf=0)
            models.append((spread @ rows[:, REWARD], spread @ sparse.csr_array(rows[:, 1:])))
        return models


def _columns(table: TabulatedOptions) -> Any:
    """For each option, the columns of its model: R, and the states where it can stop."""
    S, O = table.mdp.n_states, table.calls.n_options
    stops = single_steps(table.mdp, table).moves[len(table.starts.column) :, :S].tocoo()
    option = np.append(np.arange(O), table.entries.column[stops.row])
    column = np.append(np.full(O, REWARD), 1 + stops.col)
    return sparse.csr_array((np.ones(len(option)), (option, column)), (O, 1 + S))

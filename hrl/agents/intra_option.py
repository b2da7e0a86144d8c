"""Intra-option Q-learning (Sutton, Precup and Singh 1999, section 6)."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Learner, Step, prepared
from hrl.agents.going_on import NeverCut
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.sparse import SparseIndex, row_of_entries
from hrl.options.tabulated import OptionTable
from hrl.values.table import StateTable


def entry_actions(options: OptionTable, n_actions: int) -> SparseIndex:
    """The (entry, action) pairs to which π gives a chance, in the order of `options.action`."""
    shape = len(options.beta), n_actions
    return SparseIndex.of(row_of_entries(options.policy.indptr), options.action, shape)


def random_primitive(table: OptionTable, state: int, rng: Random) -> int:
    options = table.starting(state)
    while True:
        option = options[rng.integers(len(options))]
        if table.primitive[option] >= 0:
            return option


@attrs.define(kw_only=True)
class IntraOptionQLearning(Learner):
    """Every step teaches every option that could have taken its action.

    Q(s, o, a) += α [r + γ U(s′, o) − Q(s, o, a)], with U = (1 − β) Q(s′, o) + β max Q(s′, ·) and
    Q(s, o) = Σ π(a | s) Q(s, o, a). For a deterministic π that is the paper's rule. For a random
    one it is unbiased whatever the behaviour, without importance weights. Q(s, o, a) exists
    wherever the option can be, also where it cannot start.

    Attributes:
        primitives_only: behave by uniformly random primitives, and never run another option.
    """

    primitives_only: bool = checks.setting(False, checks.flag)
    table: OptionTable = prepared()
    by_action: StateTable = prepared()

    def prepare(self, task: Task) -> None:
        task.require_listed(self, markov=True)
        super().prepare(task)
        self.table, pairs = task.options, entry_actions(task.options, len(task.world.actions))
        if self.primitives_only and len(set(self.table.primitive) - {-1}) < pairs.n_columns:
            raise ValueError("primitives_only needs all the primitives among the options")
        initial = self.initial_q
        if np.ndim(initial):
            initial = initial[self.table.entries.rows(), self.table.entries.column][pairs.rows()]
        self.by_action = StateTable.filled(pairs, self.clock, np.nan_to_num(initial, neginf=0))

    def value_of_going_on(self, task: Task) -> Any:
        """It learns from single steps, which no time limit can cut."""
        return NeverCut()

    def choose(self, state: int) -> int:
        if self.primitives_only:
            return random_primitive(self.table, state, self.rng)
        return Learner.choose(self, state)

    def learn_from_step(self, step: Step) -> None:
        table, best = self.table, self.q.best_value(step.next_state)
        for option in self.q.row(step.state)[0]:
            if table.primitive[option] == step.action:
                target = step.reward + step.discount * best
                self.q.move_towards(step.state, option, target, self.alpha)
        first, count = table.entries.span(step.state)
        for entry in range(first, first + count):
            option = table.entries.column[entry]
            if self.by_action.find(entry, step.action) >= 0:
                beta, rest = table.termination(step.next_state, option), best
                if beta < 1:
                    going_on = self.value_at(table.entries.find(step.next_state, option))
                    rest = (1 - beta) * going_on + beta * best
                target = step.reward + step.discount * rest
                self.by_action.move_towards(entry, step.action, target, self.alpha)
                if table.can_start(step.state, option):
                    self.q.set(step.state, option, self.value_at(entry))

    def value_at(self, entry: int) -> float:
        """Q(s, o), wherever the option can be."""
        first, count = self.by_action.pairs.span(entry)
        return _dot(jit.part(self.table.probability, first, count), self.by_action.row(entry)[1])

    def interrupts(self, state: int, option: int) -> bool:
        if not self.interrupt or len(self.table.starting(state)) == 0:
            return False
        return self.value_at(self.table.entries.find(state, option)) < self.q.best_value(state)

    def interruptible_entries(self, task: Task) -> np.ndarray:
        return np.full(len(task.options.beta), self.interrupt)


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total

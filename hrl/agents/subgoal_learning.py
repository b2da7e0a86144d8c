"""Learning options' policies from their subgoals (Sutton, Precup and Singh 1999, section 7)."""

from typing import Any, ClassVar

import attrs
import numpy as np

from hrl.agents.agent import Agent, prepared
from hrl.agents.intra_option import has_all_primitives, random_primitive
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.sparse import SparseIndex, entries_of
from hrl.core.steps import Step
from hrl.options.carrying import carried
from hrl.options.columns import OWN
from hrl.options.option import Local, Option
from hrl.options.tabulated import TabulatedOptions
from hrl.values.schedules import scheduled
from hrl.values.table import StateTable


@attrs.define(kw_only=True)
class SubgoalLearning(Agent):
    """Takes random primitives, and from each learns every subgoal option's own action values.

    Qₒ(s, a) moves to r + γ max Qₒ(s′, ·) where the option goes on, and to r + γ g(s′) where it
    stops, with g = 1 at its subgoal and 0 elsewhere. The options' given policies play no part.
    Row s·O + o of the table `subgoal_q` is Qₒ(s, ·).
    """

    alpha: Any = checks.setting(0.1, scheduled, 0, 1, above=True)
    table: TabulatedOptions = prepared()
    goals: SparseIndex = prepared()
    subgoal_q: StateTable = prepared()
    fixed_options: ClassVar[str] = "its values are laid out for them before the run"

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.table = task.tabulated(self, "subgoals and the policies that it learns are by state")
        mdp, O = task.world, task.n_options
        if not has_all_primitives(task):
            raise ValueError("SubgoalLearning acts by primitives, so the options must include them")
        goals = []
        for o in self.table.calls.extended:
            option = carried(task.option_list[o], mdp.labels, mdp.actions)
            if not option.subgoal:
                raise ValueError(f"{option!r} has no subgoal: see hrl.subgoal_option")
            goals += [(o, state) for state in sorted(option.subgoal)]
        options, states = np.array(goals, int).reshape(-1, 2).T
        self.goals = SparseIndex.of(options, states, (O, mdp.n_states))
        state = self.table.entries.rows()
        positions, counts = entries_of(mdp.choices.indptr, state)
        rows = np.repeat(state.astype(np.int64) * O + self.table.entries.column, counts)
        pairs = SparseIndex.of(
            rows, mdp.choices.column[positions], (mdp.n_states * O, mdp.n_actions)
        )
        self.subgoal_q = StateTable.filled(pairs, self.clock, 0.0, OWN)

    def choose(self, state: int) -> int:
        return random_primitive(self, state)

    def learn_from_step(self, step: Step) -> None:
        entries, after, O = self.table.entries, step.next_state, self.table.entries.n_columns
        for option in entries.columns_of(step.state):
            beta = self.table.termination(after, option)
            rest = beta if self.goals.find(option, after) >= 0 else 0.0
            rest += (1 - beta) * self.subgoal_q.best_value(after * O + option)
            target = step.reward + step.discount * rest
            self.subgoal_q.move_towards(step.state * O + option, step.action, target, self.alpha)

    def learned_options(self, learned: np.ndarray) -> list[Option]:
        """The options with greedy policies, from one seed of `results.table(name, "subgoal_q")`."""
        options = list(self.options or [])
        for o, q in enumerate(learned.reshape(-1, len(options), learned.shape[1]).swapaxes(0, 1)):
            if len(states := np.flatnonzero(q.max(axis=1) > -np.inf)):
                if len(options[o].labels or q) != len(q):
                    raise ValueError(f"{options[o]!r} is of another world than these values")
                policy = Local(len(q), states, q[states].argmax(axis=1), -1)
                options[o] = attrs.evolve(options[o], policy=policy)
        return options

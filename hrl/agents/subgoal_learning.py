"""Learning options' policies from their subgoals (Sutton, Precup and Singh 1999, section 7)."""

from typing import Any

import attrs
import numpy as np

from hrl.agents.agent import Agent, Step, prepared
from hrl.agents.intra_option import random_primitive
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.sparse import SparseIndex, entries_of
from hrl.options.option import Local, Option
from hrl.options.tabulated import OptionTable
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
    table: OptionTable = prepared()
    goals: SparseIndex = prepared()
    subgoal_q: StateTable = prepared()

    def prepare(self, task: Task) -> None:
        task.require_listed(self, markov=True)
        super().prepare(task)
        mdp, self.table, O = task.world, task.options, task.n_options
        if len(set(self.table.primitive) - {-1}) < mdp.n_actions:
            raise ValueError("SubgoalLearning acts by primitives, so the options must include them")
        for o in np.flatnonzero(self.table.primitive < 0):
            if not task.option_list[o].subgoal:
                raise ValueError(f"{task.option_list[o]!r} has no subgoal: see hrl.subgoal_option")
        goals = [(o, s) for o, option in enumerate(task.option_list) for s in option.subgoal]
        self.goals = SparseIndex.of(*np.array(goals, int).reshape(-1, 2).T, (O, mdp.n_states))  # type: ignore[call-arg]
        state = self.table.entries.rows()
        positions, counts = entries_of(mdp.choices.indptr, state)
        rows = np.repeat(state.astype(np.int64) * O + self.table.entries.column, counts)
        pairs = SparseIndex.of(
            rows, mdp.choices.column[positions], (mdp.n_states * O, mdp.n_actions)
        )
        self.subgoal_q = StateTable.filled(pairs, self.clock, 0.0)

    def choose(self, state: int) -> int:
        return random_primitive(self.table, state, self.rng)

    def learn_from_step(self, step: Step) -> None:
        entries, after, O = self.table.entries, step.next_state, self.table.entries.n_columns
        first, count = entries.span(step.state)
        for option in entries.column[first : first + count]:
            beta = self.table.termination(after, option)
            rest = beta * (self.goals.find(option, after) >= 0)
            rest += (1 - beta) * self.subgoal_q.best_value(after * O + option)
            target = step.reward + step.discount * rest
            self.subgoal_q.move_towards(step.state * O + option, step.action, target, self.alpha)

    def learned_options(self, learned: np.ndarray) -> list[Option]:
        """The options with greedy policies, from one seed of `results.table(name, "subgoal_q")`."""
        options = list(self.options or [])
        for o, q in enumerate(learned.reshape(-1, len(options), learned.shape[1]).swapaxes(0, 1)):
            if len(states := np.flatnonzero(q.max(axis=1) > -np.inf)):
                policy = Local(len(q), states, q[states].argmax(axis=1), -1)
                options[o] = attrs.evolve(options[o], policy=policy)
        return options

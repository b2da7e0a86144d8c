"""Arbiters as a modular agent holds them: a plain rule, or the learned Arbi-Q."""

from typing import Any

import attrs
import numpy as np

from hrl import arbitration
from hrl.agents.agent import counter, prepared
from hrl.agents.going_on import GoingOn, ending_with
from hrl.agents.learner import Explorer
from hrl.agents.revision import Revision
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.steps import State, Step, Transition
from hrl.core.view import View
from hrl.options.scripts import taking_rng
from hrl.values.table import Table

RULES = ("greatest_mass", "top_q", "minimize_loss", "negotiated_w")


@attrs.define
class Rule:
    """A function of the modules' values, or of those and `rng`."""

    function: Any
    rng: Random = prepared()
    learns = False

    def prepare(self, task: Task, agent: Explorer, n_modules: int) -> None:
        self.function, self.rng = taking_rng(self.function), agent.rng

    def scores(self, state: State, q: np.ndarray, exploring: bool) -> np.ndarray:
        return self.function(q, self.rng)

    def learn_going_on(self, step: Step) -> None:
        pass

    def learn(self, t: Transition) -> None:
        pass

    def learn_from_unfinished(self, t: Transition) -> None:
        pass

    def renumber(self, task: Task, revision: Revision) -> None:
        pass

    def abandon_option(self) -> None:
        pass

    def tables(self) -> dict[str, Table]:
        return {}


@attrs.define
class ArbiQ:
    """Picks a module to obey, and learns which by Sarsa from the world's whole reward.

    Only each module's own ranking counts, so their scales do not (Simpkins 2017). It shares the
    agent's step size and exploration.

    Attributes:
        view: what it sees; by default what a learner would.
    """

    view: View | None = checks.converted(View.of, None)
    q: Table = prepared()
    going_on: Any = prepared()
    exploration: Any = prepared()
    alpha: Any = prepared()
    rng: Random = prepared()
    leader: int = counter()
    previous: int = counter()
    learns = True

    def prepare(self, task: Task, agent: Explorer, n_modules: int) -> None:
        self.q = task.table(0.0, self.view, columns=n_modules)
        self.going_on = GoingOn.of(task, 0.0, self.view)
        self.exploration, self.alpha, self.rng = agent.exploration, agent.alpha, agent.rng

    def scores(self, state: State, q: np.ndarray, exploring: bool) -> np.ndarray:
        if not exploring:
            return q[self.q.greedy(state, self.rng)]
        self.previous, self.leader = self.leader, self.exploration.choose(self.q, state)
        return q[self.leader]

    def learn_going_on(self, step: Step) -> None:
        self.going_on.record(step, step.reward, self.alpha)

    def learn(self, t: Transition) -> None:
        """The next leader is already picked, unless nothing follows."""
        leader, rest = self.leader, 0.0
        if t.discount > 0:
            leader, rest = self.previous, self.q.value(t.next_state, self.leader)
        self.q.move_towards(t.state, leader, t.reward + t.discount * rest, self.alpha)
        self.going_on.settle(rest, self.alpha)

    def learn_from_unfinished(self, t: Transition) -> None:
        self.learn(ending_with(t, self.going_on.completed(t.reward, t.discount)))

    def renumber(self, task: Task, revision: Revision) -> None:
        self.going_on = self.going_on.renumbered(revision) or GoingOn.of(task, 0.0, self.view)

    def abandon_option(self) -> None:
        self.going_on.abandon()

    def tables(self) -> dict[str, Table]:
        return {"arbiter": self.q}


def checked_arbiter(arbiter: Any) -> Any:
    if isinstance(arbiter, str):
        name = checks.one_of("arbiter", arbiter, [*RULES, "arbi_q"])
        return ArbiQ() if name == "arbi_q" else getattr(arbitration, name)
    if not callable(arbiter) and not isinstance(arbiter, ArbiQ):
        raise TypeError(f"arbiter must be a function, a rule's name or an ArbiQ, not {arbiter!r}")
    return arbiter

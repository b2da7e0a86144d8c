"""SMDP Sarsa: the on-policy counterpart of SMDP Q-learning (Rummery and Niranjan 1994)."""

import attrs

from hrl.agents.agent import prepared
from hrl.agents.exploration import Plan
from hrl.agents.revision import Revision
from hrl.agents.smdp_q import SMDPQLearning
from hrl.agents.task import Task
from hrl.core.steps import State, Transition


@attrs.define
class SMDPSarsa(SMDPQLearning):
    """Over the primitives, which is the default, it is Sarsa."""

    plan: Plan = prepared()

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.plan = Plan()

    def choose(self, state: State) -> int:
        option = self.plan.take()
        return option if option >= 0 else self.exploration.choose(self.q, state)

    def value_after_option(self, state: State) -> float:
        return self.exploration.expected(self.q, state)

    def learn_from_option(self, t: Transition) -> None:
        """Q(s, o) += α [R + γᵏ Q(s′, o′) − Q(s, o)], where o′ is the option chosen next."""
        target = t.reward
        if t.discount > 0:
            following = self.exploration.choose(self.q, t.next_state)
            target += t.discount * self.q.value(t.next_state, following)
            self.plan.make(t, following)
        self.q.move_towards(t.state, t.option, target, self.alpha)

    def renumber(self, task: Task, revision: Revision) -> None:
        super().renumber(task, revision)
        self.plan.renumber(revision.unchanged)

    def abandon_option(self) -> None:
        super().abandon_option()
        self.plan.take()

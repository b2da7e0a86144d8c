"""SMDP Sarsa: the on-policy counterpart of SMDP Q-learning (Rummery and Niranjan 1994)."""

import attrs

from hrl.agents.smdp_q import SMDPQLearning
from hrl.core.steps import State
from hrl.options.execution import Transition


@attrs.define
class SMDPSarsa(SMDPQLearning):
    """Over the primitives, which is the default, it is Sarsa."""

    planned: int = attrs.field(default=-1, init=False, repr=False)

    def choose(self, state: State) -> int:
        option, self.planned = self.planned, -1
        return option if option >= 0 else self.exploration.choose(self.q, state)

    def value_after_option(self, state: State) -> float:
        return self.exploration.expected(self.q, state)

    def learn_from_option(self, t: Transition) -> None:
        """Q(s, o) += α [R + γᵏ Q(s′, o′) − Q(s, o)], where o′ is the option chosen next."""
        target = t.reward
        if t.discount > 0:
            following = self.exploration.choose(self.q, t.next_state)
            target += t.discount * self.q.value(t.next_state, following)
            self.planned = -1 if t.last else following
        self.q.move_towards(t.state, t.option, target, self.alpha)

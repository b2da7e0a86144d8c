"""SMDP Q-learning (Sutton, Precup and Singh 1999, section 3.2), and Q-learning as its case."""

import attrs

from hrl.agents.agent import no_options
from hrl.agents.learner import Learner
from hrl.core.protocols import ValueFunction
from hrl.core.steps import Transition


@attrs.define
class SMDPQLearning(Learner):
    """Learns the value of each option from its whole executions."""

    def learn_from_option(self, t: Transition) -> None:
        """Q(s, o) += α [R + γᵏ max Q(s′, ·) − Q(s, o)]."""
        q: ValueFunction = self.q
        target = t.reward + t.discount * q.best_value(t.next_state)
        q.move_towards(t.state, t.option, target, self.alpha)


@attrs.define
class QLearning(SMDPQLearning):
    """SMDP Q-learning over the world's primitives (Watkins 1989)."""

    options: None = no_options()

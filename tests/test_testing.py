import attrs
import pytest

import hrl
from hrl.testing import check_agent, check_world

SETTINGS = {"alpha": hrl.VisitCount(), "epsilon": 1}


class DiscountsOnce(hrl.SMDPQLearning):
    def learn_from_option(self, t):
        target = t.reward + 0.8 * (t.discount > 0) * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target, self.alpha)


class EndsAtTheLimit(hrl.SMDPQLearning):
    def learn_from_unfinished_option(self, t):
        self.q.move_towards(t.state, t.option, t.reward, self.alpha)


@pytest.mark.filterwarnings("error")
def test_a_right_agent_passes_and_wrong_ones_are_told_why():
    check_agent(lambda options: hrl.SMDPQLearning(options, **SETTINGS))
    for wrong, hint in [(DiscountsOnce, "t.discount"), (EndsAtTheLimit, "time limit")]:
        with pytest.raises(AssertionError, match=hint):
            check_agent(lambda options, cls=wrong: cls(options, **SETTINGS))


class DropsWhatCannotStart(hrl.SMDPQLearning):
    def learn_from_unfinished_option(self, t):
        rest = self.q.value(t.next_state, t.option)
        if rest > -1e300:
            self.q.move_towards(t.state, t.option, t.reward + t.discount * rest, self.alpha)


def test_an_agent_that_drops_long_executions_is_told_so():
    with pytest.warns(UserWarning, match="worth -3.5 is learned as -1"):
        check_agent(lambda options: DropsWhatCannotStart(options, **SETTINGS))


@attrs.frozen
class Coin(hrl.Simulator):
    heads: float = 0.5
    actions = ("toss",)

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        return 0, float(rng.random() < self.heads), False


def test_a_world_is_checked_against_its_exact_twin(rooms):
    fair = hrl.MDP.from_function(
        lambda *_: [(0.5, 0, r, False) for r in (0, 1)], start=0, actions=["toss"], gamma=0.9
    )
    check_world(Coin(), fair, steps=3000)
    check_world(rooms, steps=3000)
    with pytest.raises(AssertionError, match=r"exact probability is 0\.5"):
        check_world(Coin(heads=0.65), fair, steps=3000)

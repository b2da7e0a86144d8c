import numpy as np
import pytest
from worlds import corridor, learned

import hrl
from hrl.core.steps import Clock

BANDIT = hrl.MDP.from_function(
    lambda s, a: [(1, "end", a, True)], start=0, actions=range(3), gamma=0
)


def shares(**settings):
    agent = hrl.QLearning(initial_q=[[0, 1, 2]] * 2, **settings)
    return np.bincount(hrl.run(BANDIT, agent, episodes=200_000).curves.reward.astype(int)) / 200_000


def test_epsilon_greedy():
    assert shares(epsilon=0.3) == pytest.approx([0.1, 0.1, 0.8], abs=0.004)


def test_softmax():
    weights = np.exp(np.arange(3) / 2)
    assert shares(temperature=2) == pytest.approx(weights / weights.sum(), abs=0.004)
    assert shares(temperature=1e-300).tolist() == [0, 0, 1]


def test_schedules():
    clock = Clock(steps=25, episodes=5)
    assert hrl.Linear(1, 0, steps=100).at(clock, 0) == 0.75
    assert hrl.Linear(1, 0.5, episodes=2).at(clock, 0) == 0.5
    assert hrl.Exponential(1, 0.01, episodes=10).at(clock, 0) == pytest.approx(0.1)
    assert hrl.VisitCount(0.5).at(clock, 16) == 0.25
    assert hrl.Constant(0.3).at(clock, 0) == 0.3


def test_a_schedule_counts_primitive_steps(interpreted):
    agent = hrl.SMDPQLearning([hrl.Option(None, "go", 0)], alpha=hrl.Linear(1, 0, steps=10))
    assert learned(corridor([1, 0, 0, 0]), agent, episodes=1)[0, 0] == pytest.approx(0.6)


def test_one_over_n_averages(interpreted):
    coin = hrl.MDP.from_function(
        lambda *_: [(0.5, 1, r, True) for r in (0, 1)], start=0, actions="a", gamma=1
    )
    results = hrl.run(coin, {"a": hrl.QLearning(alpha=hrl.VisitCount(1))}, episodes=99)
    assert results.q["a"][0, 0, 0] == pytest.approx(results.curves.reward.mean())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 0}, "alpha"),
        ({"alpha": 1.5}, "alpha"),
        ({"alpha": "0.1"}, "alpha"),
        ({"epsilon": -0.1}, "epsilon"),
        ({"epsilon": np.nan}, "epsilon"),
        ({"epsilon": hrl.Linear(2, 0, steps=5)}, "epsilon"),
        ({"epsilon": hrl.VisitCount()}, "epsilon"),
        ({"epsilon": 0.1, "temperature": 1}, "exactly one"),
        ({"initial_q": np.inf}, "initial_q"),
        ({"interrupt": "yes"}, "interrupt"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hrl.QLearning(**settings)

import numpy as np
import pytest
from worlds import random_mdp, random_option

import hrl
from hrl.planning import greedy


def greedy_policy(q):
    best = q == q.max(axis=1, keepdims=True)
    return best / best.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("room", [2**18, 4])
@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("steps", [5, 500])
def test_a_checkpoint_has_the_exact_value_of_the_greedy_policy(monkeypatch, room, gamma, steps):
    monkeypatch.setattr(greedy, "_ROOM", room)
    rng = np.random.default_rng(steps)
    mdp, _, _ = random_mdp(rng, gamma)
    options = [random_option(rng, mdp, everywhere=i == 0) for i in range(3)]
    results = hrl.run(mdp, {"a": hrl.SMDPQLearning(options)}, steps=steps, evaluate_every=steps)
    row, q, best = results.evaluations.iloc[-1], results.q["a"][0], hrl.solve(mdp, options)
    assert row.value == pytest.approx(hrl.evaluate(mdp, greedy_policy(q), options).value, abs=1e-8)
    assert row.learning_gap == pytest.approx(best.value - row.value, abs=1e-8)
    assert row.abstraction_gap == pytest.approx(hrl.solve(mdp).value - best.value, abs=1e-7)
    errors = (q[:-1] - np.where(q > -np.inf, best.Q, 0)[:-1])[q[:-1] > -np.inf]
    assert row.q_error == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_the_hallway_options_alone_fall_short_of_the_optimum(both):
    agent = hrl.SMDPQLearning(both[4:], alpha=hrl.VisitCount(), epsilon=0.3)
    rows = hrl.run(
        hrl.envs.four_rooms((9, 9)), agent, steps=10**6, evaluate_every=250_000
    ).evaluations
    assert rows.total_steps.tolist() == [250_000, 500_000, 750_000, 10**6]
    assert rows.value.iloc[-1] == pytest.approx(0.0225068752, abs=1e-4)
    assert rows.abstraction_gap.iloc[-1] == pytest.approx(0.0625411430 - 0.0225068752)


@pytest.mark.parametrize("room", [2**18, 4])
def test_an_interrupting_agent_is_evaluated_with_interruption(monkeypatch, both, room):
    monkeypatch.setattr(greedy, "_ROOM", room)
    world = hrl.envs.four_rooms((9, 9))
    best = hrl.solve(world, both[4:], interrupt=True, tol=1e-12)
    agent = hrl.SMDPQLearning(both[4:], alpha=1e-12, initial_q=best.Q, interrupt=True)
    row = hrl.run(world, agent, steps=1, evaluate_every=1).evaluations.iloc[0]
    assert row.value == pytest.approx(best.value, abs=1e-10) and row.learning_gap < 0


def test_an_endless_policy_is_recorded_and_the_run_goes_on():
    taxi = hrl.MDP.from_gymnasium("Taxi-v4", gamma=1)
    results = hrl.run(
        taxi, hrl.QLearning(alpha=1, epsilon=0.5), steps=400_000, evaluate_every=10_000
    )
    rows = results.evaluations
    assert rows.endless[0] and np.isnan(rows.value[0])
    assert not rows.endless.iloc[-1] and rows.value.iloc[-1] == pytest.approx(7.93)

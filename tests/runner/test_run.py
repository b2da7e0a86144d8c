import functools
import itertools
import os
import subprocess
import sys

import attrs
import numpy as np
import pandas as pd
import pytest
from worlds import corridor

import hrl
from hrl.runner import worker
from hrl.worlds import listed

COLUMNS = [
    "agent",
    "seed",
    "episode",
    "steps",
    "total_steps",
    "decisions",
    "reward",
    "discounted_reward",
    "truncated",
]


def of_seed(results, seed):
    return results.curves.query(f"seed == {seed}").reset_index(drop=True)


def test_a_seed_fixes_the_result(rooms, both):
    agents, budget = {"a": hrl.SMDPQLearning(both)}, {"steps": 30_000}
    alone = hrl.run(rooms, agents, seeds=[3], **budget)
    for settings in [{"workers": 1}, {"workers": 3}, {"evaluate_every": 777}]:
        among = hrl.run(rooms, agents, seeds=5, **budget, **settings)
        pd.testing.assert_frame_equal(of_seed(among, 3), alone.curves)
        assert np.array_equal(among.q["a"][3], alone.q["a"][0])
    assert not np.array_equal(among.q["a"][2], alone.q["a"][0])


def test_uncompiled_gives_the_same_numbers(rooms, both):
    noisy = hrl.Option(None, np.full((104, 4), 0.25), 0.3)
    agent = hrl.SMDPQLearning(
        [*both, noisy], alpha=hrl.VisitCount(), temperature=hrl.Exponential(1, 0.01, episodes=9)
    )
    compiled = hrl.run(rooms, {"a": agent}, steps=3000)
    with hrl.uncompiled():
        plain = hrl.run(rooms, {"a": agent}, steps=3000)
    assert compiled.curves.equals(plain.curves) and np.array_equal(compiled.q["a"], plain.q["a"])


def test_the_agent_is_not_changed(rooms):
    agent = hrl.QLearning()
    before = attrs.asdict(agent)
    hrl.run(rooms, agent, episodes=2)
    assert attrs.asdict(agent) == before


def test_a_budget_counts_primitive_steps_and_drops_none(rooms, both):
    curves = hrl.run(rooms, hrl.SMDPQLearning(both), steps=1e4, seeds=3).curves
    assert list(curves) == COLUMNS
    for _, run in curves.groupby("seed"):
        assert run.steps.sum() == 10_000 > run.decisions.sum()
        assert run.total_steps.tolist() == run.steps.cumsum().tolist()
        assert run.episode.tolist() == list(range(1, len(run) + 1))
        assert not run.truncated[:-1].any()


@pytest.mark.parametrize("budget", [{"episodes": 21}, {"episodes": 22}, {"steps": 43}])
def test_more_episodes_than_one_log_holds(monkeypatch, budget):
    def curves():
        settings = {"seeds": 3, "workers": 1, "max_episode_steps": 2, **budget}
        return hrl.run(hrl.envs.building(), hrl.QLearning(), **settings).curves

    whole = curves()
    monkeypatch.setattr(worker, "_LOG_ROWS", 7)
    assert len(whole) > 3 * 2 * 7 and curves().equals(whole)


def test_a_world_that_cannot_end():
    loop = corridor([0, 1], ends=False)
    with pytest.raises(ValueError, match="never end once it is in state 0"):
        hrl.run(loop, hrl.QLearning(), episodes=1)
    curves = hrl.run(loop, hrl.QLearning(), steps=250, window=100).curves
    assert curves.steps.tolist() == [100, 100, 50] and curves.reward.tolist() == [99, 100, 50]
    limited = hrl.run(loop, hrl.QLearning(), episodes=2, max_episode_steps=5).curves
    assert limited.reward.tolist() == [4, 4]


def test_options_that_cannot_end_an_episode():
    world = hrl.envs.four_rooms(goal=(9, 9), slip=0)
    with pytest.raises(ValueError, match="never end"):
        hrl.run(world, hrl.SMDPQLearning([hrl.Option(None, "up", 0.5)]), episodes=1)


def test_an_agent_that_will_not_end_an_episode(monkeypatch):
    monkeypatch.setattr(listed, "Traits", functools.partial(listed.Traits, patience=10_000))
    world = hrl.MDP.from_function(
        lambda s, a: [(1, a, 1 - a, a == 1)], start=0, actions=[0, 1], gamma=0.9
    )
    with pytest.raises(RuntimeError, match="max_episode_steps"):
        hrl.run(world, hrl.QLearning(epsilon=0), episodes=50)


def test_a_decision_with_no_option_is_named_before_the_run():
    with pytest.raises(ValueError, match="No option can start in state 2"):
        hrl.run(corridor([0] * 4), hrl.SMDPQLearning([hrl.Option({0}, "go", {2})]), steps=1)


def test_memory_follows_the_edges_that_exist():
    n = 30_000
    star = hrl.MDP.from_function(
        lambda s, a: [(1, a, a == 7, a == 7)],
        start=0,
        actions=lambda s: [0] if s else range(1, n),
        gamma=0.9,
    )
    results = hrl.run(star, hrl.QLearning(), steps=100)
    assert len(results.entries("QLearning")) == 2 * (n - 1) - 1


def test_the_progress_bar(rooms, capsys):
    hrl.run(rooms, {"mine": hrl.QLearning()}, episodes=5, progress=True)
    assert "mine" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "exactly one"),
        ({"episodes": 1, "steps": 1}, "exactly one"),
        ({"episodes": 0}, "episodes"),
        ({"steps": 1.5}, "steps"),
        ({"steps": 1, "seeds": [1, 1]}, "distinct"),
        ({"steps": 1, "seeds": [-1]}, "seed"),
        ({"steps": 1, "seeds": range(10**12)}, "limit of 10,000,000"),
        ({"steps": 1, "seeds": itertools.count()}, "limit of 10,000,000"),
        ({"steps": 1, "workers": 0}, "workers"),
    ],
)
def test_bad_budgets_are_named(rooms, settings, message):
    with pytest.raises(ValueError, match=message):
        hrl.run(rooms, hrl.QLearning(), **settings)


@pytest.mark.process
def test_the_hash_seed_changes_nothing():
    program = """
import hrl
names = {"red", "green", "blue", "grey"}
mdp = hrl.MDP.from_function(
    lambda s, a: {(0.5, a, len(a), a == "grey"), (0.5, s + "", 0, False)},
    start="red", actions=names, gamma=0.9)
options = hrl.primitives(mdp) + [hrl.Option(names - {"grey"}, "blue", {"blue", "green"})]
with hrl.uncompiled():
    print(hrl.run(mdp, {"a": hrl.SMDPQLearning(options)}, episodes=20).q["a"].tolist())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(outputs) == 1

import numpy as np
import pytest

import hrl
from hrl import ModularAgent, Module, View
from hrl.arbitration import greatest_mass, minimize_loss, negotiated_w, top_q

Q = [[10, 0, 6, 4], [0, 9, 6, 5], [0, 0, 0, 5]]
RULES = [greatest_mass, top_q, minimize_loss]


def test_the_three_rules():
    scores = [rule(Q).tolist() for rule in RULES]
    assert scores == [[10, 9, 12, 14], [10, 9, 6, 5], [-9, -10, -5, -6]]


def test_each_rules_known_failure():
    assert greatest_mass([[10, 0, 6], [0, 10, 6]]).argmax() == 2
    assert top_q([[100, 99.9], [-50, 10]]).argmax() == 0
    assert [minimize_loss([[k, 0], [0, 2]]).argmax() for k in (1, 10)] == [1, 0]


@pytest.mark.parametrize("rule", [*RULES, lambda q: negotiated_w(q, hrl.Random.from_seed(0))])
def test_an_unavailable_action_never_wins_and_is_no_loss(rule):
    masked = np.insert(np.array(Q, float), 1, [-np.inf, 99, 0], axis=1)
    assert np.delete(rule(masked), 1).tolist() == rule(Q).tolist()
    assert rule(masked)[1] == -np.inf and masked[1, 1] == 99


def test_negotiation_can_depend_on_who_leads_first():
    winners = {negotiated_w([[1, 0], [0, 1]], hrl.Random.from_seed(s)).argmax() for s in range(20)}
    assert winners == {0, 1}
    assert {
        negotiated_w([[1, 0], [0, 5]], hrl.Random.from_seed(s)).argmax() for s in range(20)
    } == {1}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("learning", "plain"), [("q", hrl.SMDPQLearning), ("sarsa", hrl.SMDPSarsa)]
)
def test_one_module_is_the_plain_learner(interpreted, rooms, both, rule, learning, plain):
    agents = {
        "one": ModularAgent(both, modules=[Module("m")], arbiter=rule, learning=learning),
        "plain": plain(both),
    }
    results = hrl.run(rooms, agents, steps=1500, max_episode_steps=200)
    assert results.q["plain"].max() > 0
    assert results.table("one", "module.m") == pytest.approx(results.q["plain"])


def two_goals():
    def outcomes(s, action):
        yield (
            1,
            s + 1,
            {"gold": 1.0 * (action == "dig"), "health": 3.0 * (action == "rest")},
            s == 2,
        )

    return hrl.MDP.from_function(outcomes, start=0, actions=["dig", "rest"], gamma=0.5)


MODULES = [Module("miner", reward="gold"), Module("sleeper", reward="health")]


def test_modules_learn_k_step_rewards_and_log_their_losses():
    always = [hrl.Option(None, action, 0) for action in ("dig", "rest")]
    agent = ModularAgent(always, modules=MODULES, alpha=1, epsilon=hrl.Linear(1, 0, episodes=30))
    results = hrl.run(two_goals(), {"a": agent}, episodes=40, evaluate_every=1000)
    assert results.table("a", "module.miner")[0, 0].tolist() == [1.75, 0]
    assert results.table("a", "module.sleeper")[0, 0].tolist() == [0, 5.25]
    last = results.curves.iloc[-1]
    assert last[["module.miner", "module.sleeper", "loss.miner", "loss.sleeper"]].tolist() == [
        0,
        9,
        1.75,
        0,
    ]
    assert last["part.health"] == 9 and results.evaluations.value[0] == 5.25


@pytest.mark.parametrize(
    ("settings", "reward"),
    [
        ({}, 9),
        ({"weights": {"miner": 4}}, 3),
        ({"scales": {"miner": 4}}, 3),
        ({"scales": {"miner": 4}, "arbiter": "arbi_q"}, 9),
    ],
)
def test_scale_sways_a_rule_but_not_arbi_q(interpreted, settings, reward):
    agent = ModularAgent(
        modules=MODULES, alpha=0.2, epsilon=hrl.Linear(1, 0, episodes=400), **settings
    )
    assert hrl.run(two_goals(), agent, episodes=401).curves.reward.iloc[-1] == reward


def test_an_arbiter_of_your_own_sees_only_what_can_start():
    def contrary(q):
        return -q.sum(axis=0) + q.min()

    agent = ModularAgent(
        modules=[Module("m")],
        arbiter=contrary,
        epsilon=0,
        initial_q=np.tile(np.arange(6), (6, 1)),
        alpha=1e-9,
    )
    curves = hrl.run(hrl.envs.building(at_goal="terminate"), agent, steps=100).curves
    assert curves.reward.sum() == 0


def test_views_share_rows_but_not_what_can_start(interpreted):
    agent = hrl.QLearning(view=lambda s: "everywhere", alpha=1, epsilon=1)
    q = hrl.run(hrl.envs.building(gamma=0), {"a": agent}, steps=500).q["a"]
    assert q.tolist() == [[[0, 0, 0, 0, 0, 100]]]


def test_an_option_through_a_view(rooms):
    by_row = hrl.Option(
        None, lambda row: "down" if row < 3 else "right", {3}, view=View(lambda c: c[0], 12)
    )
    plain = hrl.Option(None, lambda c: "down" if c[0] < 3 else "right", lambda c: c[0] == 3)
    assert abs(hrl.option_model(rooms, by_row).F - hrl.option_model(rooms, plain).F).max() == 0


@pytest.mark.parametrize(
    ("world", "module", "error", "message"),
    [
        (two_goals(), Module("m", reward="glod"), ValueError, "part 'glod'. Did you mean 'gold'"),
        (two_goals(), Module("m", View(lambda s: s, 2)), IndexError, "size 2 gave the index 2"),
        (
            hrl.envs.Bunny(),
            Module("m", View(lambda s: -1, 5)),
            IndexError,
            "size 5 gave the index -1",
        ),
        (hrl.envs.Bunny(), Module("m", lambda s: 0), TypeError, "its size"),
    ],
)
def test_bad_modules_are_named(world, module, error, message):
    with pytest.raises(error, match=message):
        hrl.run(world, ModularAgent(modules=[module]), steps=10)


def test_through_a_view_q_is_minus_infinity_where_nothing_can_start(interpreted):
    agents = {"plain": hrl.QLearning(), "viewed": hrl.QLearning(view=lambda s: s)}
    results = hrl.run(hrl.envs.building(), agents, steps=200)
    assert np.array_equal(results.q["plain"], results.q["viewed"])

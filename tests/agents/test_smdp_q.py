import numpy as np
import pytest
from worlds import corridor, dense_q, learned, random_mdp, random_option

import hrl
from hrl import Option, QLearning, SMDPQLearning

FOREVER = Option(None, "go", 0)


@pytest.mark.parametrize(("rewards", "value"), [([0, 0, 0, 0, 1], 0.6561), ([-1] * 5, -4.0951)])
def test_rewards_are_discounted_within_an_option(rewards, value):
    q = learned(corridor(rewards), SMDPQLearning([FOREVER], alpha=1), episodes=1)
    assert q[0, 0] == pytest.approx(value)


def test_an_option_discounts_what_follows_by_its_length():
    agent = SMDPQLearning([Option(None, "go", {3})], alpha=1, initial_q=10)
    assert learned(corridor([1] * 5), agent, episodes=1)[0, 0] == pytest.approx(2.71 + 7.29)
    agent = SMDPQLearning([Option(None, "go", {3})], alpha=1, initial_q=20)
    assert learned(corridor([1] * 5), agent, episodes=1)[0, 0] == pytest.approx(2.71 + 14.58)


def test_the_end_of_an_episode_ends_the_option():
    results = hrl.run(
        corridor([1, 1]), {"a": SMDPQLearning([FOREVER], alpha=1, initial_q=7)}, episodes=1
    )
    assert results.q["a"][0, 0, 0] == pytest.approx(1.9)
    row = results.curves.iloc[0]
    assert (row.steps, row.decisions, row.reward, row.truncated) == (2, 1, 2, False)
    assert row.discounted_reward == pytest.approx(1.9)


def test_an_option_acts_once_before_beta_is_read_where_it_arrives():
    agent = SMDPQLearning([Option(None, "go", {0, 2})], alpha=1)
    assert learned(corridor([1, 10, 100]), agent, episodes=1)[:3, 0].tolist() == [10, 0, 100]


def test_maxima_skip_options_that_cannot_start():
    options = [Option(None, "go", 1), Option({2}, "go", 1)]
    agent = SMDPQLearning(options, alpha=1, initial_q=np.tile([1, 100], (4, 1)))
    assert learned(corridor([0, 0, 0]), agent, steps=1)[0].tolist() == [0.9, -np.inf]


def test_nothing_leaks_across_episodes():
    q = learned(hrl.envs.four_rooms(gamma=1), QLearning(alpha=0.5), episodes=1000)
    assert 0.99 < q.max() <= 1


def test_values_bootstrap_through_a_time_limit():
    results = hrl.run(
        corridor([0, 0]), {"a": QLearning(alpha=1, initial_q=10)}, episodes=1, max_episode_steps=1
    )
    assert results.q["a"][0, 0, 0] == 9 and results.curves.truncated.all()


def test_an_option_cut_short_is_not_learned_as_ended():
    world, limit = corridor([0] * 5), {"episodes": 1, "max_episode_steps": 2}
    initial = np.tile([5.0, 1.0], (6, 1))
    wait = SMDPQLearning(
        [FOREVER, *hrl.primitives(world)],
        alpha=1,
        epsilon=0,
        initial_q=initial * [[1], [1], [-1], [1], [1], [1]],
    )
    assert learned(world, wait, **limit)[0, 0] == pytest.approx(0.81 * -5)
    once = SMDPQLearning(
        [Option({0}, "go", 0), *hrl.primitives(world)], alpha=1, epsilon=0, initial_q=initial
    )
    assert learned(world, once, **limit)[0, 0] == pytest.approx(0.81 * 5)


def test_two_updates_on_a_self_loop():
    assert learned(corridor([1], gamma=0, ends=False), QLearning(alpha=0.5), steps=2)[0, 0] == 0.75


def test_q_learning_is_smdp_q_learning_over_one_step_options(rooms):
    one_step = [Option(None, a, 1) for a in range(4)]
    runs = [learned(rooms, a, episodes=50) for a in (QLearning(), SMDPQLearning(one_step))]
    assert np.array_equal(*runs)


def test_the_building_converges_to_its_table():
    x, world = -np.inf, hrl.envs.building()
    table = [
        [x, x, x, x, 400, x],
        [x, x, x, 320, x, 500],
        [x, x, x, 320, x, x],
        [x, 400, 256, x, 400, x],
        [320, x, x, 320, x, 500],
        [x, 400, x, x, 400, 500],
    ]
    q = learned(world, QLearning(alpha=1, epsilon=0.9), episodes=10_000)
    assert q == pytest.approx(np.array(table))
    assert sorted(hrl.best_paths(world, q, 2)) == [[2, 3, 1, 5], [2, 3, 4, 5]]
    myopic = learned(hrl.envs.building(gamma=0), QLearning(alpha=1, epsilon=0.9), episodes=1000)
    assert np.array_equal(myopic, np.where(q > x, 100 * (np.arange(6) == 5), x))


@pytest.mark.parametrize(
    ("goal", "chosen", "alpha", "first", "late"),
    [
        ((7, 9), slice(4), 1 / 8, 697.7, 33.4),
        ((7, 9), slice(4, 12), 1 / 16, 58.6, 28.2),
        ((7, 9), slice(12), 1 / 8, 76.3, 28.1),
        ((9, 9), slice(4), 1 / 8, 805.7, 38.7),
        ((9, 9), slice(4, 12), 1 / 8, 204.2, 64.7),
        ((9, 9), slice(12), 1 / 4, 199.1, 36.4),
    ],
)
def test_four_rooms_means(both, goal, chosen, alpha, first, late):
    """`first` is exact. `late` is another implementation's mean over 300 seeds, to one decimal."""
    agent = SMDPQLearning(both[chosen], alpha=alpha)
    results = hrl.run(hrl.envs.four_rooms(goal), {"a": agent}, episodes=1000, seeds=300)
    firsts, lates = results.scores("a", measure="first"), results.scores("a", measure="final")
    assert abs(firsts.mean() - first) < 3.5 * firsts.sem()
    assert abs(lates.mean() - late) < 3.5 * 2**0.5 * lates.sem() + 0.05


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["smdp_q", "model_based"])
@pytest.mark.parametrize("limit", [None, 3])
def test_learners_converge_to_the_exact_values(seed, kind, limit):
    rng = np.random.default_rng(seed)
    mdp, P, R = random_mdp(rng, gamma=0.8)
    extra = [random_option(rng, mdp) for _ in range(2)]
    options = hrl.primitives(mdp) + extra
    agent = SMDPQLearning(options, alpha=hrl.VisitCount(0.7), epsilon=1)
    if kind == "model_based":
        agent = hrl.ModelBasedLearning(options, backups=1, epsilon=1)
    q = learned(mdp, agent, steps=4_000_000, max_episode_steps=limit)
    assert q == pytest.approx(dense_q(P, R, 0.8, extra), abs=0.08)


def test_an_interrupting_learner_converges_to_the_interrupted_optimum():
    rng = np.random.default_rng(5)
    mdp, _, _ = random_mdp(rng, gamma=0.8)
    options = [hrl.Option(None, a, 0.1) for a in range(3)]
    q = learned(
        mdp,
        SMDPQLearning(options, alpha=hrl.VisitCount(0.7), epsilon=1, interrupt=True),
        steps=3_000_000,
    )
    assert q == pytest.approx(hrl.solve(mdp, options, interrupt=True).Q, abs=0.05)
    assert abs(q - hrl.solve(mdp, options).Q).max() > 0.5


def test_no_interruption_where_the_option_cannot_start():
    world = corridor([0, 0, 1])
    options = [Option({0}, "go", 0), Option({1, 2}, "go", 1)]
    results = hrl.run(world, SMDPQLearning(options, initial_q=5, interrupt=True), episodes=3)
    assert (results.curves.decisions == 1).all()


def test_a_model_grows_past_its_first_allotment_and_restarts_with_each_seed():
    world, agent = hrl.envs.rooms(7), hrl.ModelBasedLearning(epsilon=1)
    together = hrl.run(world, {"a": agent}, steps=100_000, seeds=2, workers=1).q["a"][1]
    assert np.array_equal(together, learned(world, agent, steps=100_000, seeds=[1]))
    assert together == pytest.approx(hrl.solve(world).Q, abs=0.15)

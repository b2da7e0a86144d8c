import numpy as np
import pytest
from worlds import corridor, dense_q, learned, random_mdp, random_option

import hrl
from hrl import IntraOptionQLearning, Option, VisitCount
from hrl.options.softmax import sigmoid


@pytest.mark.parametrize("seed", range(3))
def test_intra_option_learning_converges_from_random_primitives(seed):
    rng = np.random.default_rng(seed)
    mdp, P, R = random_mdp(rng, gamma=0.8)
    extra = [random_option(rng, mdp) for _ in range(3)]
    agent = IntraOptionQLearning(
        hrl.primitives(mdp) + extra, alpha=VisitCount(), primitives_only=True
    )
    results = hrl.run(mdp, {"a": agent}, steps=2e6)
    assert results.q["a"][0] == pytest.approx(dense_q(P, R, 0.8, extra), abs=0.06)
    assert results.curves.decisions.sum() == 2e6


def test_intra_option_learning_is_not_swayed_by_the_behaviour(interpreted):
    coin = hrl.MDP.from_function(lambda s, a: [(1, 1, a, True)], start=0, actions=[0, 1], gamma=1)
    options = [*hrl.primitives(coin), Option(None, np.full((2, 2), 0.5), 1)]
    assert learned(coin, IntraOptionQLearning(options, alpha=0.5), episodes=1000)[
        0, 2
    ] == pytest.approx(0.5)


def test_the_intra_option_target_reads_beta_where_it_arrives(interpreted):
    world, initial = corridor([0, 0]), [[0, 0], [5, 2], [0, 0]]
    for stops, target in [({1}, 4.5), ({0}, 1.8)]:
        agent = IntraOptionQLearning(
            [*hrl.primitives(world), Option(None, "go", stops)], alpha=1, initial_q=initial
        )
        assert learned(world, agent, steps=1)[0, 1] == pytest.approx(target)


@pytest.mark.parametrize("rule", ["intra", "smdp"])
def test_learned_models_converge_to_the_exact_ones(rule):
    rng = np.random.default_rng(0)
    mdp, _, _ = random_mdp(rng, gamma=0.8)
    options = [random_option(rng, mdp, everywhere=i == 0) for i in range(2)]
    agent = hrl.ModelLearning(options, rule=rule, alpha=VisitCount(0.8))
    table = hrl.run(mdp, {"a": agent}, steps=3e6).table("a", "model")[0]
    for option, (R, F) in zip(options, agent.models(mdp, table), strict=True):
        exact, I = hrl.option_model(mdp, option), option.initiation
        assert R[I] == pytest.approx(exact.R[I], abs=0.05)
        assert F.toarray()[I] == pytest.approx(exact.F.toarray()[I], abs=0.015)


def test_options_learned_from_subgoals_are_nearly_optimal(rooms, both):
    world, agent = rooms.without_goals(), hrl.SubgoalLearning(both, alpha=VisitCount(0.6))
    table = hrl.run(world, {"a": agent}, steps=4e6).table("a", "subgoal_q")[0]
    for best, found in zip(both[4:], agent.learned_options(table)[4:], strict=True):
        reach = [hrl.option_model(world, o).F[:, best.subgoal].toarray() for o in (best, found)]
        assert reach[1] == pytest.approx(reach[0], abs=0.03)


def test_sarsa_converges_to_the_values_of_its_own_behaviour():
    rng = np.random.default_rng(1)
    mdp, _, _ = random_mdp(rng, gamma=0.8)
    options = [random_option(rng, mdp, everywhere=True) for _ in range(2)]
    q = learned(
        mdp,
        hrl.SMDPSarsa(options, alpha=VisitCount(0.8), epsilon=1),
        steps=3e6,
        max_episode_steps=5,
    )
    assert q == pytest.approx(hrl.evaluate(mdp, np.full((8, 2), 0.5), options).Q, abs=0.05)


def test_replay_carries_a_reward_back_in_one_episode(interpreted):
    world = corridor([0, 0, 1])
    assert learned(world, hrl.ReplayQLearning(alpha=1, replays=50), episodes=1)[
        :3, 0
    ] == pytest.approx([0.81, 0.9, 1])
    assert learned(world, hrl.ReplayQLearning(alpha=1, replays=50, capacity=1), episodes=1)[
        :3, 0
    ].tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("radius", "interrupt", "steps"), [(1.2, False, 600), (1.2, True, 474), (5, False, 425)]
)
def test_landmarks(interpreted, radius, interrupt, steps):
    world = hrl.envs.Landmarks(radius=radius)
    agent = hrl.envs.LandmarkPlanner(hrl.envs.landmark_options(world), interrupt=interrupt)
    assert hrl.run(world, agent, episodes=1).curves.steps[0] == steps


def test_option_critics_steps_agree_with_finite_differences():
    rng, agent = (
        np.random.default_rng(0),
        hrl.OptionCritic(n_options=2, temperature=0.7, deliberation_cost=0.1, baseline=False),
    )
    agent.prepare(hrl.Task.of(hrl.envs.four_rooms(), None))
    agent.rng.seed(np.arange(3), 0)
    for table in agent.tables().values():
        table.values[:] = rng.normal(size=len(table.values))
    options = agent.option_set
    action, theta = options.act(0, 1, agent.rng), options.weights(0, 1).copy()
    vartheta = agent.vartheta.value(1, 1)
    advantage = agent.q_option.value(1, 1) - agent.q_option.best_value(1) + 0.1
    agent.learn_from_step(hrl.Step(0, 1, action, 0.5, 0.9, 1, (), False, False, False, 1, 1))

    def log_pi(weights):
        return weights[action] / 0.7 - np.log(np.exp(weights / 0.7).sum())

    slope = np.array([log_pi(theta + h) - log_pi(theta - h) for h in 1e-6 * np.eye(4)]) / 2e-6
    critique = agent.q_action.value(0, 4 + action)
    assert agent.theta.values[4:8] - theta == pytest.approx(0.25 * 0.7 * slope * critique, abs=1e-8)
    slope = (sigmoid(vartheta + 1e-6) - sigmoid(vartheta - 1e-6)) / 2e-6
    assert agent.vartheta.value(1, 1) - vartheta == pytest.approx(
        -0.25 * slope * advantage, abs=1e-8
    )


def test_option_critics_options_are_ordinary_and_its_critic_is_right_about_them():
    mdp, _, _ = random_mdp(np.random.default_rng(0), gamma=0.7)
    agent = hrl.OptionCritic(
        n_options=2, alpha=0.002, policy_alpha=0, termination_alpha=0, epsilon=1
    )
    results = hrl.run(mdp, {"a": agent}, steps=2e6)
    exact = hrl.solve(mdp, agent.learned_options(results))
    assert results.table("a", "q_option")[0] == pytest.approx(exact.Q, abs=0.2)
    trained = hrl.OptionCritic(n_options=2, alpha=0.05, policy_alpha=0.01, temperature=0.1)
    options = trained.learned_options(hrl.run(mdp, trained, steps=1e6))
    assert hrl.solve(mdp, options).value > exact.value + 0.8 * (hrl.solve(mdp).value - exact.value)


def test_a_deliberation_cost_is_paid_at_each_switch():
    """With β = ½ and no reward, Q = γ (Q − η / 2)."""
    agent = hrl.OptionCritic(n_options=1, termination_alpha=0, deliberation_cost=0.2)
    results = hrl.run(corridor([0], ends=False), {"a": agent}, steps=1000)
    assert results.table("a", "q_option").item() == pytest.approx(-0.9)


@pytest.mark.parametrize(
    ("name", "episodes", "least"), [("CliffWalking-v1", 500, -35), ("Taxi-v4", 3000, 0)]
)
def test_option_critics_defaults_learn_whatever_the_size_of_the_rewards(name, episodes, least):
    world, agents = hrl.envs.gymnasium(name), {"a": hrl.OptionCritic()}
    results = hrl.run(world, agents, episodes=episodes, seeds=100, max_episode_steps=500)
    assert results.scores("a", "reward", "final").min() > least


def test_the_goal_moves_once():
    world, rng = hrl.envs.MovingGoal(move_after=2), hrl.Random.from_seed(0)
    states = [world.reset(rng)]
    for finished in (1, 2, 3):
        states.append(world.next_episode(states[-1], finished, rng))
    goals = [hrl.envs.four_rooms().labels[goal] for _, goal in states]
    assert (
        goals[0] == goals[1] == (7, 9) and goals[2] == goals[3] and min(goals[2]) >= 7 < goals[2][0]
    )

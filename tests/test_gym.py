import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from worlds import corridor

import hrl
from hrl.envs import live
from hrl.gym import OptionWrapper, WorldEnv


@pytest.mark.parametrize(
    "world", [hrl.envs.four_rooms(), hrl.envs.building(), hrl.envs.PacMan(), hrl.envs.Landmarks()]
)
def test_any_world_passes_check_env(world):
    check_env(env := WorldEnv(world), skip_render_check=True)
    assert env.reset(seed=0)[1]["action_mask"].any()


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrapper_runs_a_worlds_options(rooms, both):
    check_env(OptionWrapper(WorldEnv(rooms), both), skip_render_check=True)
    options = [hrl.Option({0}, "go", {3}), hrl.Option(None, "go", 0)]
    env = OptionWrapper(WorldEnv(corridor([1] * 9), max_episode_steps=5), options)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 1]
    seen, reward, terminated, truncated, info = env.step(0)
    assert (seen, reward, terminated, truncated) == (3, pytest.approx(2.71), False, False)
    assert (info["k"], info["discount"], info["action_mask"].tolist()) == (
        3,
        pytest.approx(0.729),
        [0, 1],
    )
    *_, truncated, info = env.step(0)
    assert truncated and (info["option"], info["k"], info["finished"]) == (1, 2, False)
    assert info["replaced"]


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_the_wrapper_over_any_environment():
    east = hrl.Option(None, lambda s: {0: 1.0} if s == 36 else 1, {35})
    env = OptionWrapper(gymnasium.make("CliffWalking-v1"), [east, hrl.Option(None, 2, 1)], gamma=1)
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert env.step(0)[:2] == (35, -12) and env.step(1)[1:3] == (-1, True)


def test_a_live_environment_learns_the_exact_values_of_its_table():
    agent = hrl.QLearning(alpha=1, epsilon=1)
    q = hrl.run(
        live("CliffWalking-v1", gamma=0.9), {"a": agent}, steps=150_000, max_episode_steps=10**6
    ).q["a"][0]
    assert q[:37] == pytest.approx(
        hrl.solve(hrl.MDP.from_gymnasium("CliffWalking-v1", gamma=0.9)).Q[:37], abs=0.01
    )


def test_tables_grow_with_the_states_met_and_a_seed_fixes_the_run():
    world, agents = (
        live("Taxi-v4", fickle_passenger=True),
        {"a": hrl.QLearning(epsilon=1, initial_q=1)},
    )
    among = hrl.run(
        world, agents, steps=12_000, seeds=2, evaluate_every=6000, evaluation_episodes=2
    )
    alone = hrl.run(world, agents, steps=12_000, seeds=[1])
    assert (
        np.array_equal(among.q["a"][1], alone.q["a"][0])
        and alone.entries("a").state.nunique() > 300
    )
    assert alone.curves.steps.max() == 200 and alone.curves.query("steps == 200").truncated.any()
    assert len(among.evaluations) == 4


def test_blackjack_with_an_option_and_its_stored_results(tmp_path):
    world = live("Blackjack-v1", gamma=1)
    to_17 = hrl.Option(None, lambda seen: int(seen[0] < 17), 0)
    results = hrl.run(
        world,
        {"a": hrl.SMDPQLearning([*hrl.primitives(world), to_17], alpha=hrl.VisitCount(1))},
        episodes=3000,
    )
    results.save(tmp_path)
    entries = hrl.load_results(tmp_path).entries("a")
    hits = entries[entries.state.str.fullmatch(r"\(21, \d+, 0\)") & (entries.option == 1)]
    assert (
        len(hits)
        and (hits.value == -1).all()
        and (results.curves.decisions < results.curves.steps).any()
    )


def test_continuous_observations_need_a_view():
    with pytest.raises(TypeError, match="continuous observations"):
        live("CartPole-v1")
    with pytest.raises(TypeError, match="Discrete"):
        live("Pendulum-v1")
    results = hrl.run(
        live("CartPole-v1", view=lambda seen: seen[2:] > 0), {"a": hrl.QLearning()}, steps=500
    )
    assert {"(True, True)", "(False, True)"} <= set(results.entries("a").state)
    assert results.q["a"].shape == (1, results.entries("a").state.nunique(), 2)


class Both(gymnasium.Env):
    observation_space, action_space = (
        gymnasium.spaces.Discrete(1),
        gymnasium.spaces.Discrete(1, start=5),
    )
    fails_at, count = None, 0

    def reset(self, *, seed=None, options=None):
        assert (seed is None) == (self.count > 0)
        return 0, {}

    def step(self, action):
        self.count += 1
        if self.count == self.fails_at:
            raise KeyError("broken")
        return 0, action, True, True, {}


def test_termination_wins_over_truncation_and_errors_pass_through():
    results = hrl.run(live(env := Both()), {"a": hrl.QLearning(alpha=1, initial_q=9)}, episodes=3)
    assert results.q["a"].item() == 5 and not results.curves.truncated.any() and env.count == 0
    env.fails_at = 7
    with pytest.raises(KeyError, match="broken"):
        hrl.run(live(env), hrl.QLearning(), episodes=9)


def test_a_world_env_takes_a_render_mode_and_shows_its_masks():
    env = WorldEnv(
        hrl.MDP.from_reward_matrix([[None, 1], [1, None]], goal=None, gamma=0.9), render_mode=None
    )
    state, _ = env.reset(seed=0)
    assert (
        env.action_masks().tolist() == [state == 1, state == 0] and env.action_masks().dtype == bool
    )
    assert [env.step(1 - state)[-1]["replaced"] for _ in range(2)] == [False, True]
    with pytest.raises(ValueError, match="cannot render"):
        WorldEnv(hrl.envs.building(), render_mode="human")


class Offset(gymnasium.Env):
    """It pays its action, and goes from −1 to 0 to 1."""

    observation_space = action_space = gymnasium.spaces.Discrete(3, start=-1)
    initial_state_distrib = (1, 0, 0)

    def __init__(self):
        self.P = {s: {a: [(1, min(s + 1, 1), a, s >= 0)] for a in (-1, 0, 1)} for s in (-1, 0, 1)}

    def reset(self, *, seed=None, options=None):
        self.s = -1
        return self.s, {}

    def step(self, action):
        ((_, self.s, reward, terminated),) = self.P[self.s][action]
        return self.s, reward, terminated, False, {}


@pytest.mark.parametrize(
    ("policy", "reward"),
    [
        (1, 2),
        (lambda seen: -1, -2),
        ({-1: 1, 0: {0: 1.0}}, 1),
        (np.array([2, 1, 0]), 1),
        (np.array([[1.0, 0, 0], [1, 0, 0], [0, 0, 1]]), -2),
    ],
)
def test_spaces_that_do_not_begin_at_0_mean_the_same_everywhere(interpreted, policy, reward):
    options = [hrl.Option({-1}, policy, {1: 1.0})]
    for world in (live(Offset(), gamma=1), hrl.MDP.from_gymnasium(Offset, gamma=1)):
        assert hrl.run(world, hrl.SMDPQLearning(options), episodes=1).curves.reward[0] == reward
    env = OptionWrapper(Offset(), hrl.primitives(world) + options, gamma=1)
    assert [env.reset() and env.step(option)[1] for option in range(4)] == [-1, 0, 1, reward]


def test_an_option_of_another_world_is_refused_live(both):
    with pytest.raises(ValueError, match="cannot be carried"):
        hrl.run(live("FrozenLake-v1"), hrl.SMDPQLearning(both[4:]), steps=1)
    lake = hrl.envs.gymnasium("FrozenLake-v1", is_slippery=False)
    env = OptionWrapper(
        gymnasium.make("FrozenLake-v1", is_slippery=False), hrl.subgoal_option(lake, 15), 1
    )
    assert env.reset() and env.step(0)[:3] == (15, 1, True)


class Scaled(gymnasium.RewardWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.P = {
            s: {a: [(p, t, 100 * r, end) for p, t, r, end in row] for a, row in rows.items()}
            for s, rows in env.unwrapped.P.items()
        }

    def reward(self, reward):
        return 100 * reward


class Generous(FrozenLakeEnv):
    def step(self, action):
        after, reward, *rest = super().step(action)
        return after, 100 * reward, *rest


def test_rewards_that_random_steps_never_meet_are_not_misread():
    lake = gymnasium.make("FrozenLake8x8-v1")
    assert hrl.solve(hrl.MDP.from_gymnasium(Scaled(lake), gamma=0.99)).value == pytest.approx(
        41.464, abs=1e-3
    )
    harmless = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.Wrapper(lake))
    assert hrl.MDP.from_gymnasium(harmless, gamma=0.99).max_episode_steps == 200
    with pytest.raises(ValueError, match="wrapper TransformReward can change its steps"):
        hrl.MDP.from_gymnasium(
            gymnasium.wrappers.TransformReward(lake, lambda r: 100 * r), gamma=0.99
        )
    with pytest.raises(ValueError, match="gave state 63 and reward 100"):
        hrl.MDP.from_gymnasium(Generous(map_name="8x8"), gamma=0.99)


class Rebuilt(Both, gymnasium.utils.EzPickle):
    def __init__(self):
        gymnasium.utils.EzPickle.__init__(self)
        self.bonus = 0

    def step(self, action):
        return super().step(action + self.bonus)


def test_a_change_to_an_ezpickle_environment_is_kept_or_refused(interpreted):
    env = gymnasium.wrappers.TimeLimit(Rebuilt(), 5)
    env.unwrapped.bonus = 2
    assert hrl.run(live(env), hrl.QLearning(), episodes=1, seeds=2).curves.reward.tolist() == [7, 7]
    env.unwrapped.handle = threading.Lock()
    with pytest.raises(TypeError, match="or a function that makes it"):
        live(env)
    assert hrl.run(live(Rebuilt), hrl.QLearning(), episodes=1).curves.reward[0] == 5


class Hidden(gymnasium.Env):
    """A corridor of 40 that random steps never cross, with one thing that its table leaves out."""

    observation_space, action_space = gymnasium.spaces.Discrete(40), gymnasium.spaces.Discrete(2)

    def __init__(self, fault):
        self.fault, self.initial_state_distrib = fault, np.eye(40)[: 1 + (fault == "start")].mean(0)
        self.P = {s: [[(1, 0, 0, False)], [(1, (s + 1) % 40, s == 39, s == 39)]] for s in range(40)}

    def reset(self, *, seed=None, options=None):
        self.where = self.time = 0
        return 0, {}

    def step(self, action):
        ((_, self.where, reward, terminated),) = self.P[self.where][action]
        self.time += 1
        is_cut = self.fault == "limit" and self.time == 5
        return self.where, reward * (100 if self.fault == "reward" else 1), terminated, is_cut, {}


def test_a_table_must_describe_rewards_starts_and_limits():
    assert hrl.solve(hrl.MDP.from_gymnasium(Hidden(None), gamma=0.9)).value == pytest.approx(
        0.9**39, abs=1e-7
    )
    for fault, message in [
        ("reward", "reward 100"),
        ("start", "resets gave"),
        ("limit", "after 5"),
    ]:
        with pytest.raises(ValueError, match=message):
            hrl.MDP.from_gymnasium(Hidden(fault), gamma=0.9)

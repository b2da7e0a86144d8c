"""A time limit changes no learned value, though it cuts the long executions of an option."""

import attrs
import gymnasium
import numpy as np
import pytest
from worlds import corridor, learned, random_mdp, random_option

import hrl
from hrl import Option, VisitCount


def gamble(state, action):
    if state == 0 and action == "safe":
        yield 1, "end", -8, True
    else:
        ends = 1 / 2 if state == 0 else 1 / 29
        yield from [(ends, "end", -1, True), (1 - ends, 1, -1, False)]


GAMBLE = hrl.MDP.from_function(gamble, start=0, actions=["safe", "go"], gamma=1)
SAFE, GO = Option({0}, "safe", 1), Option({0}, "go", 0)
FALLING = {"alpha": VisitCount(0.9), "epsilon": 1}
RUN = {"steps": 2_000_000, "max_episode_steps": 20}


class OnlyWholeOptions(hrl.Learner):
    def learn_from_option(self, t):
        target = t.reward + t.discount * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target, self.alpha)


@pytest.mark.parametrize("go", [GO, Option(None, "go", 0)], ids=["starts in 0", "anywhere"])
@pytest.mark.parametrize(
    "agent",
    [
        hrl.SMDPQLearning(**FALLING),
        hrl.SMDPQLearning(**FALLING, view=lambda state: state),
        hrl.SMDPSarsa(**FALLING),
        hrl.ReplayQLearning(**FALLING, replays=1),
        hrl.ModelBasedLearning(epsilon=1, backups=0),
        hrl.IntraOptionQLearning(alpha=VisitCount(0.7), epsilon=1),
        OnlyWholeOptions(**FALLING),
    ],
    ids=lambda agent: type(agent).__name__,
)
def test_the_long_way_costs_what_it_does(agent, go):
    q = learned(GAMBLE, attrs.evolve(agent, options=[SAFE, go]), **RUN)
    assert q[0] == pytest.approx([-8, -15.5], abs=0.35)


@pytest.mark.parametrize("limit", [5, 20, 100])
def test_default_settings_choose_the_safe_way(limit):
    agents = {"a": hrl.SMDPQLearning([SAFE, GO])}
    q = hrl.run(GAMBLE, agents, episodes=20_000, max_episode_steps=limit, seeds=100).q["a"][:, 0]
    assert np.mean(q[:, 0] > q[:, 1]) > 0.9
    agents = {"a": hrl.SMDPQLearning([GO])}
    q = hrl.run(GAMBLE, agents, episodes=2000, max_episode_steps=limit, seeds=1000).q["a"][:, 0, 0]
    assert abs(q.mean() + 15.5) < 3.5 * q.std() / len(q) ** 0.5


@pytest.mark.parametrize("learning", ["q", "sarsa"])
def test_modules_and_their_learned_arbiter(learning):
    modules = [hrl.Module("plain"), hrl.Module("doubled", scale=2)]
    agent = hrl.ModularAgent([GO], modules=modules, arbiter="arbi_q", learning=learning, **FALLING)
    results = hrl.run(GAMBLE, {"a": agent}, **RUN)
    for name, scale in [("module.plain", 1), ("module.doubled", 2), ("arbiter", 1)]:
        assert results.table("a", name)[0, 0] / scale == pytest.approx(-15.5, abs=0.35)


@pytest.mark.parametrize("rule", ["smdp", "intra"])
def test_learned_models(rule):
    world, options = attrs.evolve(GAMBLE, gamma=0.95), [Option({0, 1}, "go", {1: 0.05})]
    agent = hrl.ModelLearning(options, rule=rule, alpha=VisitCount(0.8))
    table = hrl.run(world, {"a": agent}, steps=10**6, max_episode_steps=6).table("a", "model")[0]
    ((R, F),), exact = agent.models(world, table), hrl.option_model(world, options[0])
    assert pytest.approx(exact.R, rel=0.02) == R
    assert F.toarray() == pytest.approx(exact.F.toarray(), abs=0.01)


def test_nested_options_go_on_by_the_call_under_way():
    """In state 1 the call under way decides whether a slow, dear way or a quick one is left."""

    def outcomes(state, action):
        ends = {"slow": 0.1, "quick": 0.5}[action] * (state == 1)
        yield from [(ends, "end", -1, True), (1 - ends, 1, -1, False)]

    world = hrl.MDP.from_function(outcomes, start=0, actions=["slow", "quick"], gamma=1)
    either = Option({0}, lambda _: [0.5, 0.5], 0, over=[Option(None, a, 0) for a in world.actions])
    q = learned(world, hrl.SMDPQLearning([either], **FALLING), steps=10**6, max_episode_steps=4)
    assert q[0, 0] == pytest.approx(-1 - (10 + 2) / 2, abs=0.15)


@pytest.mark.parametrize("exploring", [{"epsilon": 0.5}, {"temperature": 1}])
@pytest.mark.slow
def test_sarsa_goes_on_to_its_own_behaviour(exploring):
    rng = np.random.default_rng(1)
    mdp, _, _ = random_mdp(rng, gamma=0.8)
    options = [*hrl.primitives(mdp), random_option(rng, mdp), Option({0, 1}, 0, 0.3)]
    agent = hrl.SMDPSarsa(options, alpha=VisitCount(0.8), **exploring)
    limited, free = (learned(mdp, agent, steps=5e6, max_episode_steps=n) for n in (2, None))
    assert limited == pytest.approx(free, abs=0.06)


def test_an_execution_longer_than_the_trail():
    world, agent = corridor([1] * 3000, gamma=1), hrl.SMDPQLearning([Option({0}, "go", 0)], alpha=1)
    assert learned(world, agent, episodes=3, max_episode_steps=2500)[0, 0] == 2500
    world = corridor([1], gamma=0.999, ends=False)
    assert learned(world, agent, episodes=30, max_episode_steps=2500)[0, 0] == pytest.approx(1000)


def test_a_limit_that_is_never_reached_changes_nothing(rooms, both):
    for agent in (hrl.SMDPQLearning(both), hrl.SMDPSarsa(both)):
        runs = [learned(rooms, agent, episodes=50, max_episode_steps=n) for n in (10**9, None)]
        assert np.array_equal(*runs)


def test_a_world_that_cuts_its_own_episodes():
    world = hrl.envs.building()
    onward = Option({1}, {1: 5, 5: 5}, 0)
    options = [*hrl.primitives(world), onward]
    q = learned(world, hrl.SMDPQLearning(options, alpha=0.5, epsilon=1), episodes=5000)
    assert q[1, -1] == pytest.approx(500)


@attrs.frozen
class Gamble(hrl.Simulator):
    actions = ("go",)

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        return 1, -1.0, rng.random() < (1 / 2 if state == 0 else 1 / 29)

    def view(self):
        return hrl.View(lambda state: state, 2)


@pytest.mark.slow
def test_in_a_simulator_and_a_live_environment():
    agent = hrl.SMDPQLearning([Option(lambda state: state == 0, 0, 0)], **FALLING)
    world = Gamble(gamma=1, max_episode_steps=20)
    assert learned(world, agent, steps=2e6)[0, 0] == pytest.approx(-15.5, abs=0.35)
    env = gymnasium.wrappers.TimeLimit(hrl.gym.WorldEnv(Gamble(), view=world.view()), 20)
    q = learned(hrl.envs.live(env, gamma=1), agent, steps=100_000)
    assert q[0, 0] == pytest.approx(-15.5, abs=1.5)


def test_maxq_completes_a_subtask_that_was_cut():
    def outcomes(state, _):
        if state == "prize":
            yield 1, "end", 100, True
        else:
            leaves = 0.5 if state == 0 else 0.1
            yield from [(leaves, "prize", 0, False), (1 - leaves, 1, 0, False)]

    world = hrl.MDP.from_function(outcomes, start=0, actions=["go"], gamma=0.9)
    travel = hrl.Subtask("travel", ["go"], done=lambda state: state == "prize")
    collect = hrl.Subtask("collect", ["go"], done=lambda state: state != "prize")
    agent = hrl.MAXQ(hierarchy=hrl.Subtask("root", [travel, collect]), alpha=VisitCount(0.8))
    table = hrl.run(world, {"a": agent}, steps=10**6, max_episode_steps=4).table("a", "completion")
    after_travel = table[0, :, 0].reshape(-1, world.n_states)[2]
    assert after_travel[0] == pytest.approx(hrl.solve(world).value, abs=0.5)


@pytest.mark.parametrize("limit", [2, 3])
def test_a_model_is_right_under_the_shortest_limits(limit):
    agent = hrl.ModelBasedLearning([SAFE, GO], epsilon=1, backups=0)
    q = learned(GAMBLE, agent, episodes=400_000, max_episode_steps=limit)
    assert q[0] == pytest.approx([-8, -15.5], abs=0.7)


class ByLength(hrl.Learner):
    def learn_from_option(self, t):
        self.q.move_towards(t.state, t.option, -t.steps, self.alpha)


class OwnTable(hrl.Learner):
    def prepare(self, task):
        super().prepare(task)
        self.mine = task.table()

    def learn_from_option(self, t):
        target = t.reward + t.discount * self.mine.best_value(t.next_state)
        self.mine.move_towards(t.state, t.option, target, self.alpha)


class OwnValue(OwnTable):
    def value_after_option(self, state):
        return self.mine.best_value(state)


def test_a_rule_that_the_default_would_mislead_is_told_what_to_define():
    for kind, hook in [
        (ByLength, "learn_from_unfinished_option"),
        (OwnTable, "value_after_option"),
    ]:
        with pytest.raises(TypeError, match=f"Define {hook}"):
            hrl.run(GAMBLE, kind([GO]), **RUN)
    results = hrl.run(GAMBLE, {"a": OwnValue([Option(None, "go", 0.05)], **FALLING)}, **RUN)
    assert results.table("a", "mine")[0, 0, 0] == pytest.approx(-15.5, abs=0.5)

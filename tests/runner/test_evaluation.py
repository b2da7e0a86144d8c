import attrs
import numpy as np
import pytest
from worlds import random_mdp, random_option

import hrl
from hrl.planning import policy_value as greedy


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


@attrs.define
class Impatient(hrl.SMDPQLearning):
    """Stops every option with this chance at each step, and counts how often it is asked."""

    chance: float = 1.0
    asked: int = 0

    def interrupts(self, state, option):
        self.asked += 1
        return self.chance == 1 or self.rng.random() < self.chance

    def learn_from_step(self, step):
        self.q.set(0, 0, self.q.value(0, 0) + 1e-12 * self.asked * (self.clock.steps == 1000))


@pytest.mark.parametrize(("chance", "error"), [(1, 1e-6), (0.5, 0.03)])
def test_a_users_own_rule_of_interruption_is_evaluated_as_it_acts(chance, error):
    mdp, _, _ = random_mdp(np.random.default_rng(5), gamma=0.8)
    options, as_run = ([hrl.Option(None, a, beta) for a in range(3)] for beta in (0, chance))
    best = hrl.solve(mdp, as_run)
    agent = Impatient(options, chance=chance, alpha=1e-12, initial_q=best.Q)
    checked, plain = (hrl.run(mdp, {"a": agent}, steps=1000, evaluate_every=n) for n in (400, None))
    row = checked.evaluations.iloc[-1]
    assert row.value == pytest.approx(best.value, abs=error) and row.q_error < error
    assert abs(best.Q - hrl.solve(mdp, options).Q).max() > 0.5
    assert np.array_equal(checked.q["a"], plain.q["a"])


def test_q_is_compared_with_the_best_that_the_learner_can_interrupt_to():
    def outcomes(state, action):
        yield 1, state + 1, float(state == 1 and action == "b"), state == 1

    world = hrl.MDP.from_function(outcomes, start=0, actions="ab", gamma=1)
    options = [hrl.Option({0}, "a", 0), hrl.Option({1}, "b", 1)]
    agent = hrl.SMDPQLearning(options, alpha=1, interrupt=True)
    assert hrl.run(world, agent, steps=10, evaluate_every=10).evaluations.q_error[0] == 0


def test_an_arbiter_that_draws_is_evaluated_over_its_draws():
    def outcomes(state, action):
        yield 1, 1, {"one": action, "other": 0}, True

    world = hrl.MDP.from_function(outcomes, start=0, actions=[0, 1], gamma=1)
    modules = [hrl.Module("other", reward="other")]
    agent = hrl.ModularAgent(modules=modules, arbiter="negotiated_w")
    values = hrl.run(world, agent, steps=10, evaluate_every=1).evaluations.value
    assert values.to_numpy() == pytest.approx(0.5, abs=0.06)


@attrs.frozen
class Stages(hrl.Simulator):
    """Each episode is two steps long, and pays the number of those before it."""

    actions = ("go",)

    def reset(self, rng):
        return 0, 0

    def next_episode(self, last, finished, rng):
        return 0, last[1] + 1

    def step(self, state, action, rng):
        return (state[0] + 1, state[1]), 1.0 * state[0] * state[1], state[0] == 1

    def view(self):
        return hrl.View(lambda state: state[0], 3)


def test_a_world_that_changes_is_evaluated_as_it_is_now(interpreted):
    rows = hrl.run(Stages(), hrl.QLearning(), episodes=3, evaluate_every=1).evaluations
    assert rows["greedy.reward"].tolist() == [0, 0, 1, 1, 2, 2]
    env = hrl.gym.WorldEnv(Stages())
    for seed, stage in [(1, 0), (None, 1), (None, 2), (1, 0)]:
        assert env.reset(seed=seed)[0][1] == env.reset()[0][1] == stage
        env.step(0)


def test_the_moved_goal_is_the_one_evaluated():
    agent = hrl.QLearning(alpha=0.25, initial_q=1)
    world = hrl.envs.MovingGoal(move_after=300)
    rows = hrl.run(world, agent, episodes=3000, seeds=6, evaluate_every=10**9).evaluations
    assert rows["greedy.steps"].max() < 30


@pytest.mark.parametrize("world", [hrl.envs.four_rooms(), hrl.envs.MovingGoal()])
def test_a_rule_of_interruption_with_a_memory_is_refused(world):
    @attrs.define
    class Timeout(hrl.QLearning):
        taken: int = 0

        def learn_from_step(self, step):
            self.taken += 1

        def interrupts(self, state, option):
            return self.taken % 3 == 0

    with pytest.raises(TypeError, match="running value of 'taken'"):
        hrl.run(world, Timeout(), steps=1, evaluate_every=1)

"""What users write in agents of their own either works, or is refused with its cause."""

import functools
import pickle
import random
import sys
import types

import attrs
import numpy as np
import pytest
from worlds import corridor, learned

import hrl

ONE_STEP = corridor([1])
BOTH_WAYS = pytest.mark.parametrize("compiled", [True, False])


def run(compiled, *arguments, **settings):
    if compiled:
        return hrl.run(*arguments, **settings)
    with hrl.uncompiled():
        return hrl.run(*arguments, **settings)


@attrs.define
class Growing(hrl.QLearning):
    """Calls `change(self)` every 5 steps, and logs `amount(self)` at each."""

    change: object = attrs.field(default=None, metadata={"compiles": False})
    amount: object = None
    found: list = attrs.Factory(list)
    due: int = 5
    number: int = 0
    weights: np.ndarray = hrl.prepared()
    part: object = hrl.prepared()

    def prepare(self, task):
        super().prepare(task)
        self.weights, self.part, self.tally = np.ones(1), hrl.Constant(1), hrl.Tally.of("amount")

    def is_full(self):
        return self.clock.steps == self.due

    def grow(self):
        self.due += 5
        self.change(self)

    def learn_from_step(self, step):
        self.tally.add(0, self.weights[0] + self.part.value + self.number)


def find(agent):
    agent.found.append(1)
    agent.number = len(agent.found)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("change", "amounts"),
    [
        (find, [2, 3, 4]),
        (lambda agent: setattr(agent, "weights", np.full(2, 7, np.int32)), [2, 8, 8]),
        (lambda agent: setattr(agent, "part", hrl.Constant(agent.due)), [2, 11, 16]),
        (lambda agent: setattr(agent, "number", 0.5), [2, 2.5, 2.5]),
    ],
    ids=["a list", "another dtype", "another object", "a float for an int"],
)
@pytest.mark.slow
def test_grow_changes_its_own_seed_alone(compiled, change, amounts):
    agent = Growing(change=change)
    curves = run(compiled, ONE_STEP, agent, steps=15, seeds=3, workers=2).curves
    assert curves.amount.tolist() == np.repeat(amounts, 5).tolist() * 3 and agent.found == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: setattr(a, "tally", hrl.Tally.of("abc")), "tally's columns"),
        (lambda a: setattr(a, "rng", hrl.Random()), "rng and clock"),
        (lambda a: setattr(a, "due", 5), "is_full stays true"),
        (lambda a: np.random.rand(), "Draw from rng"),  # noqa: NPY002
    ],
)
def test_what_grow_may_not_do(interpreted, change, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        hrl.run(ONE_STEP, Growing(change=change), steps=15)


@pytest.mark.parametrize("names", [["reward"], ["seed"], ["total_steps"], ["a", "a"], [1]])
def test_a_tally_needs_names_of_its_own(names):
    class Logging(hrl.QLearning):
        def prepare(self, task):
            super().prepare(task)
            self.tally = hrl.Tally.of(names)

    with pytest.raises((TypeError, ValueError), match="tally"):
        hrl.run(ONE_STEP, Logging(), steps=1)


@attrs.define(kw_only=True)
class Straying(hrl.MAXQ):
    """Makes one call with a state far out of range, once it runs compiled."""

    which: int = 0
    by: int = 0
    viewed: hrl.Table = hrl.prepared()

    def prepare(self, task):
        super().prepare(task)
        self.viewed = task.table(0.0, lambda cell: cell[0])

    def learn_from_step(self, step):
        far = step.state + self.by * (self.clock.steps > 1000)
        if self.which == 0:
            self.viewed.value(far, 0)
        elif self.which == 1:
            self.viewed.best_value(far)
        elif self.which == 2:
            self.viewed.set(far, 0, 1.0)
        else:
            self.preferences(far)


@pytest.mark.parametrize("which", range(4))
@pytest.mark.parametrize("by", [10**9, -(10**9), -104])
def test_no_call_leaves_an_array(rooms, which, by):
    agent = Straying(hierarchy=hrl.Subtask("root", rooms.actions), which=which, by=by)
    with pytest.raises(IndexError):
        hrl.run(rooms, agent, steps=2000)


@pytest.mark.parametrize("scores", [np.zeros(500), np.zeros(0), np.full(4, np.nan)])
@pytest.mark.parametrize("world", [hrl.envs.four_rooms(), hrl.envs.MovingGoal()])
@pytest.mark.slow
def test_preferences_must_score_each_option(world, scores):
    with pytest.raises((IndexError, FloatingPointError), match="preferences"):
        hrl.run(world, Scoring(scores=scores), steps=1, evaluate_every=1)


@attrs.define
class Scoring(hrl.QLearning):
    scores: np.ndarray = None

    def preferences(self, state):
        return self.q.row(state)[0], self.scores


def test_search_checks_the_state_that_it_is_given():
    game = hrl.envs.PacMan()
    for world, state in [(game, game.opening._replace(cell=-1)), (hrl.envs.MovingGoal(), (999, 0))]:
        with pytest.raises(IndexError, match="is not a"):
            hrl.MCTS().search(world, state)


@attrs.frozen
class Noisy(hrl.Simulator):
    reward: object = None
    actions = ("go",)

    def reset(self, rng):
        return 0

    def step(self, state, action, rng):
        return state + 1, self.reward(state), False

    def view(self):
        return hrl.View(lambda state: 0, 1)


@BOTH_WAYS
@pytest.mark.parametrize(
    "reward",
    [
        lambda state: np.random.rand(),  # noqa: NPY002
        lambda state: random.random() if state > 300 else 0.0,
    ],
)
def test_a_global_generator_is_refused(compiled, reward):
    with pytest.raises((ValueError, hrl.CompileError), match="Draw from rng"):
        run(compiled, Noisy(reward), hrl.QLearning(), steps=500, window=500)


def test_a_policy_that_draws_is_not_frozen_into_one_draw(rooms):
    with pytest.raises(ValueError, match="gives probabilities instead"):
        hrl.option_model(rooms, hrl.Option(None, lambda _: random.choice(["up", "down"]), 0.5))


@pytest.mark.parametrize("agent", [hrl.MCTS(simulations=5), hrl.QLearning()])
def test_a_reward_of_nan_is_an_error(interpreted, agent):
    with pytest.raises(FloatingPointError, match=r"state 2 is nan"):
        hrl.run(Noisy(lambda state: np.nan if state == 2 else 0.0), agent, steps=5, window=5)


@pytest.mark.parametrize(
    ("base", "name", "meant"),
    [
        (hrl.Learner, "learn_from_options", "learn_from_option"),
        (hrl.QLearning, "learn_from_steps", "learn_from_step"),
        (hrl.QLearning, "learn_step", "learn_from_step"),
        (hrl.QLearning, "interrupt", "interrupts"),
        (hrl.Learner, "preference", "preferences"),
        (Noisy, "next_episodes", "next_episode"),
        (Noisy, "allow", "allows"),
    ],
)
def test_a_misspelt_hook_is_refused(base, name, meant):
    with pytest.raises(TypeError, match=f"Mine.{name} would never be called.*'{meant}'"):
        code = getattr(base, meant).__code__
        hrl.core.hooks.check_spelling(type("Mine", (base,), {name: types.FunctionType(code, {})}))


def test_a_helper_may_look_like_a_hook(interpreted):
    class Mine(hrl.Learner):
        def learn_from_options(self, t):
            self.q.set(t.state, t.option, 5)

    with pytest.raises(TypeError, match="Did you mean 'learn_from_option'"):
        hrl.run(ONE_STEP, Mine(), steps=1)
    Mine.learn_from_unfinished_option = lambda self, t: self.learn_from_options(t)
    assert learned(ONE_STEP, Mine(), steps=1)[0, 0] == 0


class ByHand(hrl.Learner):
    def learn_from_option(self, t):
        old = self.q.value(t.state, t.option)
        delta = t.reward + t.discount * self.q.best_value(t.next_state) - old
        same = (np.ones(1) * self.alpha)[0] == 1 - (1 - float(self.alpha)) or self.alpha < 2
        same = same and max(self.alpha, 2) == 2 and min(0.0, abs(self.alpha)) == 0
        self.q.set(t.state, t.option, old + self.alpha * delta * same)


@BOTH_WAYS
def test_a_schedule_acts_as_its_value_now(compiled, rooms):
    agents = {
        kind.__name__: kind(alpha=hrl.Linear(1, 0.1, steps=3000))
        for kind in (ByHand, hrl.QLearning)
    }
    q = run(compiled, rooms, agents, steps=4000).q
    assert q["ByHand"].max() > 0.5 and np.array_equal(q["ByHand"], q["QLearning"])
    with pytest.raises(TypeError, match="counts the visits"):
        run(compiled, rooms, ByHand(alpha=hrl.VisitCount()), steps=1)


def test_a_partial_with_an_array_serves_as_a_view():
    def see(state, w):
        return w[state[0]]

    world, agent = hrl.envs.MovingGoal(), hrl.QLearning()
    view = hrl.View(functools.partial(see, w=np.arange(104)), 104)
    runs = [learned(world, a, episodes=5) for a in (agent, attrs.evolve(agent, view=view))]
    assert np.array_equal(*runs)


def test_solutions_and_searchers_can_be_pickled(rooms):
    options = [*hrl.primitives(rooms), hrl.Option(lambda cell: True, lambda cell: "up", 0.5)]
    best = hrl.solve(rooms, options)
    back = pickle.loads(pickle.dumps(best))
    assert all(np.array_equal(getattr(back, x), getattr(best, x)) for x in ("V", "Q", "policy"))
    found = (search := hrl.MCTS(simulations=20)).search(rooms, (6, 9))
    assert np.array_equal(pickle.loads(pickle.dumps(search)).search(rooms, (6, 9)).q, found.q)


@attrs.define
class Weighted(hrl.Agent):
    """Q-learning in an array, or else in a table with an array to spare."""

    in_table: bool = False
    w: np.ndarray = hrl.prepared()
    tables_: tuple = hrl.prepared()
    scratch: np.ndarray = hrl.prepared()
    updates: int = 0

    def prepare(self, task):
        super().prepare(task)
        self.w, self.tables_, self.scratch = np.zeros((104, 4)), (task.table(),), np.zeros(4)

    def preferences(self, state):
        options, values = self.tables_[0].row(state)
        self.scratch[:] = values if self.in_table else self.w[state]
        return options, self.scratch

    def choose(self, state):
        return self.preferences(state)[0][self.rng.integers(4)]

    def learn_from_option(self, t):
        self.updates += 1
        self.w[t.state, t.option] = t.reward + t.discount * self.w[t.next_state].max()
        self.tables_[0].set(t.state, t.option, self.w[t.state, t.option])


@pytest.mark.parametrize("in_table", [True, False])
def test_play_shows_what_was_learned(in_table, tmp_path):
    world, agent = hrl.envs.four_rooms(slip=0), Weighted(in_table=in_table)
    hrl.run(world, agent, steps=200_000).save(tmp_path)
    assert len(hrl.play(world, agent, hrl.load_results(tmp_path)).actions) == 14


def rehearse(agent, t):
    agent.learn_from_memory(t)


def test_methods_for_helpers_and_for_analysis_are_no_misspellings(interpreted):
    class Mine(hrl.QLearning):
        def learn_from_option(self, t):
            rehearse(self, t)

        def learn_from_memory(self, t):
            self.q.set(t.state, t.option, 5)

        def preference(self):
            return None

    assert learned(ONE_STEP, Mine(), steps=1)[0, 0] == 5


def test_only_what_cannot_be_copied_is_shared(interpreted):
    def note(agent):
        agent.found[0]["mine"].append(1)
        agent.number = len(agent.found[0]["mine"]) * (agent.found[0]["out"] is sys.__stdout__)

    agent = Growing(change=note, found=[{"mine": [], "out": sys.__stdout__}])
    assert hrl.run(ONE_STEP, agent, steps=6, seeds=3).curves.amount[5::6].tolist() == [3] * 3


@BOTH_WAYS
def test_an_agent_with_no_list_is_rewound_whole_after_grow(compiled):
    class Plain(Growing):
        def grow(self):
            self.due += 5
            self.part, self.extra = hrl.Constant(1 + getattr(self, "extra", 1)), 5
            self.weights = np.full(2, 7, np.int32)

    curves = run(compiled, ONE_STEP, Plain(found=()), steps=15, seeds=3, workers=1).curves
    assert curves.amount.tolist() == np.repeat([2, 9, 13], 5).tolist() * 3


def test_a_closure_over_an_array_that_is_learned_is_refused(interpreted):
    class Counting(hrl.QLearning):
        def prepare(self, task):
            super().prepare(task)
            counts = self.counts = np.zeros(2)
            self.seen = lambda state: counts[state]

        def learn_from_step(self, step):
            self.counts[step.state] = self.seen(step.state) + 1

    with pytest.raises(TypeError, match="closes over the array counts"):
        hrl.run(ONE_STEP, Counting(), steps=5)


def test_play_goes_on_from_the_end_of_training(interpreted, tmp_path):
    class Late(hrl.Agent):
        def choose(self, state):
            return int(self.clock.steps >= 50)

    world = hrl.MDP.from_function(lambda s, a: [(1, 1, a, True)], start=0, actions=[0, 1], gamma=1)
    results = hrl.run(world, Late(), steps=50)
    assert hrl.play(world, Late(), results).actions == [1]
    with pytest.raises(ValueError, match="learned about other options"):
        hrl.play(world, Late(hrl.primitives(world)[::-1]), results)


def test_play_is_on_the_task_that_training_ended_with(tmp_path):
    world, agent = hrl.envs.MovingGoal(move_after=50), hrl.QLearning(alpha=0.25, initial_q=1)
    hrl.run(world, agent, episodes=3000, seeds=3).save(tmp_path)
    for seed in range(3):
        episode = hrl.play(world, agent, hrl.load_results(tmp_path, seeds=[seed]))
        assert episode.states[0][1] != world.goals[0] and len(episode.actions) < 50


def test_a_failure_that_numba_does_not_place_is_laid_at_the_method():
    class Walrus(hrl.SMDPQLearning):
        def learn_from_option(self, t):
            if (rest := self.q.best_value(t.next_state)) > -1e300:
                self.q.move_towards(t.state, t.option, t.reward + t.discount * rest, self.alpha)

    with pytest.raises(TypeError, match=r"(?s)def learn_from_option.*`:=`"):
        hrl.run(hrl.envs.building(), Walrus(), steps=1)


class CoolsByHand(hrl.QLearning):
    def learn_from_step(self, step):
        self.epsilon *= 0.5


class AlsoChooses(CoolsByHand):
    def choose(self, state):
        return 0 if self.rng.random() < self.epsilon else self.q.greedy(state, self.rng)


def test_an_epsilon_that_exploration_would_not_follow_is_refused():
    with pytest.raises(TypeError, match="CoolsByHand assigns to epsilon"):
        hrl.run(ONE_STEP, CoolsByHand(), steps=3)
    assert len(hrl.run(ONE_STEP, AlsoChooses(), steps=3).curves) == 3


def test_a_change_to_a_frozen_array_by_grow_is_refused():
    bonus = np.zeros(1)

    @attrs.define
    class Raises(hrl.Learner):
        due: int = 5

        def learn_from_option(self, t):
            self.q.set(t.state, t.option, bonus[0])

        def is_full(self):
            return self.clock.steps == self.due

        def grow(self):
            bonus[0], self.due = bonus[0] + 1, self.due + 5

    with pytest.raises(TypeError, match="Raises changed a global or a closure"):
        hrl.run(ONE_STEP, Raises(), steps=100)


def test_a_column_declares_that_less_is_better(interpreted):
    class Regretful(hrl.QLearning):
        def prepare(self, task):
            super().prepare(task)
            self.tally = hrl.Tally.of(["regret", "gain"], minimised="regret")

        def learn_from_step(self, step):
            self.tally.add_all((10 - self.clock.steps, 10 - self.clock.steps))

    results = hrl.run(ONE_STEP, Regretful(), steps=10)
    assert [results.steps_to(5, name).median_steps.item() for name in ("regret", "gain")] == [5, 1]


class Halving(hrl.QLearning):
    def learn_from_option(self, t):
        half = hrl.Transition(t.state, t.option, t.reward / 2, t.discount, t.next_state, 1, t.last)
        super().learn_from_option(t=half)


class Twice(hrl.QLearning):
    def learn_from_option(self, t):
        for _ in range(2):
            super().learn_from_option(t)


class Both(Halving, Twice):
    pass


def test_super_follows_the_class_of_the_agent_and_sees_edits(monkeypatch):
    assert learned(ONE_STEP, Both(alpha=0.5), steps=1)[0, 0] == 0.375
    monkeypatch.setattr(Twice, "learn_from_option", hrl.QLearning.learn_from_option)
    assert learned(ONE_STEP, Both(alpha=0.5), steps=1)[0, 0] == 0.25

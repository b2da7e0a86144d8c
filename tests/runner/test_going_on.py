"""What must not be carried over silently, and what must survive being stored."""

import attrs
import numpy as np
import pytest
from worlds import Ring, ring_mdp

import hrl

pytestmark = pytest.mark.usefixtures("interpreted")
ROOMS = hrl.envs.four_rooms(goal=(11, 11))
HALLWAYS = hrl.envs.hallway_options(ROOMS)


def stored(results, folder):
    results.save(folder)
    return hrl.load_results(folder)


def at_the_right(cell):
    return float(cell == 4)


def at_the_left(cell):
    return float(cell == 0)


@attrs.frozen(kw_only=True)
class Line(hrl.Simulator):
    pay: object
    gamma: float = 0.9
    actions = ("left", "right")

    def reset(self, rng):
        return 2

    def step(self, state, action, rng):
        after = state + 2 * action - 1
        return after, self.pay(after), after in (0, 4)

    def view(self):
        return hrl.View(lambda cell: cell, 5)


def test_a_simulator_with_another_function_is_another_world():
    first = hrl.run(Line(pay=at_the_right), {"a": hrl.ModelBasedLearning(epsilon=1)}, steps=500)
    later = hrl.run(Line(pay=at_the_left), steps=100, start_from=first)
    assert later.q["a"][0, [1, 3], [0, 1]].tolist() == [1, 0]
    assert "start_from" in later.jobs[0].config


def test_an_option_with_another_function_is_another_option():
    def agent(action):
        run = hrl.Option(None, lambda cell: action, 0.0, "run")
        return {"a": hrl.ModelBasedLearning(hrl.primitives(world) + run, epsilon=1)}

    world = Line(pay=at_the_right)
    first = hrl.run(world, agent(1), steps=500)
    assert first.q["a"][0, 2, 2] == pytest.approx(0.9)
    assert hrl.run(world, agent(0), steps=100, start_from=first).q["a"][0, 2, 2] == 0


def test_models_are_learned_anew_under_another_discount():
    first = hrl.run(
        hrl.envs.building(gamma=0.8), {"a": hrl.ModelBasedLearning(epsilon=1)}, steps=2000
    )
    world = hrl.envs.building(gamma=0.5)
    later = hrl.run(world, steps=2000, start_from=first)
    assert later.q["a"][0] == pytest.approx(hrl.solve(world).Q, abs=0.5)


@attrs.define
class Revising(hrl.SMDPQLearning):
    def needs_revision(self):
        return self.clock.steps % 100 == 0


@attrs.define
class FromAPool(Revising):
    def revise(self, task):
        task.add_option(next(option for option in HALLWAYS if option not in self.options))


@attrs.define
class Swapping(Revising):
    mine: tuple = ()

    def revise(self, task):
        k = self.clock.steps // 100
        new = hrl.Option(None, lambda cell: k % 4, 0.5, f"go {k}")
        self.options, self.mine = [o for o in self.options if o not in self.mine] + new, (new,)


@attrs.define
class InTurn(Revising):
    rota: dict = attrs.Factory(lambda: dict.fromkeys([(3, 6), (6, 2), (7, 9), (10, 6)]))

    def revise(self, task):
        goal = next(iter(self.rota))
        self.rota[goal] = self.rota.pop(goal)
        task.add_option(hrl.subgoal_option(ROOMS, goal))


@pytest.mark.parametrize("kind", [FromAPool, Swapping, InTurn])
def test_a_users_bookkeeping_of_options_goes_on_as_it_was(kind, tmp_path):
    whole, half = (hrl.run(ROOMS, kind(), steps=steps) for steps in (400, 200))
    for earlier in (half, stored(half, tmp_path)):
        later = hrl.run(ROOMS, steps=200, start_from=earlier)
        assert repr(later.options()) == repr(whole.options()) and later.curves.equals(whole.curves)


def test_a_stored_option_acts_also_where_only_other_dynamics_take_it(tmp_path):
    sure, slippery = (hrl.envs.four_rooms(slip=slip, goal=(3, 6)) for slip in (0, 1 / 3))
    door = hrl.Option(
        {(1, 1)},
        lambda cell: "down" if cell[0] < 3 else "up" if cell[0] > 3 else "right",
        lambda cell: max(cell) >= 6,
    )
    results = stored(
        hrl.run(sure, hrl.SMDPQLearning(hrl.primitives(sure) + door), steps=5), tmp_path
    )
    assert (
        pytest.approx(hrl.option_model(slippery, door).R)
        == hrl.option_model(slippery, results.options()[4]).R
    )


def corridor(actions, start):
    def outcomes(cell, action):
        after = min(max(cell + (1 if action == "right" else -1), 0), 5)
        yield 1.0, after, float(after == 5), after == 5

    return hrl.MDP.from_function(outcomes, start=start, actions=actions, gamma=0.9)


@pytest.mark.parametrize(
    "policy", [1, (1,) * 6, dict.fromkeys(range(6), 1), lambda cell: 1, lambda cell: [0, 1]]
)
def test_every_form_of_option_is_carried_by_its_labels(policy, tmp_path):
    home, away = corridor(["left", "right"], 0), corridor(["right", "left"], 3)
    option = hrl.Option(None, policy, (0, 0, 1, 0, 0, 0))
    results = hrl.run(home, hrl.SMDPQLearning(hrl.primitives(home) + option), steps=5)
    for kept in (results, stored(results, tmp_path)):
        for options in (kept.options(), kept.agent().options):
            R = hrl.option_model(away, options[2]).R
            assert [R[away.index(cell)] for cell in range(5)] == pytest.approx([0, 0, 0.81, 0.9, 1])


def test_values_are_not_given_to_other_children_or_modules():
    def maxq(children):
        return hrl.MAXQ(hierarchy=hrl.Subtask("root", children))

    actions = list(ROOMS.actions)
    results = hrl.run(ROOMS, maxq(actions), steps=5)
    with pytest.raises(ValueError, match="in that order"):
        hrl.run(ROOMS, maxq(actions[::-1]), steps=5, start_from=results)
    world = hrl.envs.Bunny()
    agent = hrl.run(world, hrl.ModularAgent(), steps=5).agent()
    agent.modules = agent.modules[::-1]
    with pytest.raises(ValueError, match="in that order"):
        hrl.run(world, agent, steps=5)


@attrs.define
class Fading(hrl.QLearning):
    bonus: float = 1.0

    def learn_from_step(self, step):
        self.bonus /= 2


def test_a_setting_that_is_given_anew_replaces_what_training_made_of_it():
    first = hrl.run(ROOMS, Fading(), steps=2)
    for bonus, ends_as in [(1.0, 1 / 8), (50.0, 25)]:
        assert (
            hrl.run(ROOMS, Fading(bonus=bonus), steps=1, start_from=first).agent().bonus == ends_as
        )


def test_play_takes_one_past_and_not_two():
    results = hrl.run(ROOMS, hrl.QLearning(), steps=5, seeds=2)
    with pytest.raises(ValueError, match="trained already"):
        hrl.play(ROOMS, results.agent(seed=1), results)


def test_an_actions_probability_is_given_or_refused():
    mdp, rng = ring_mdp(), hrl.Random.from_seed(0)
    back, on, stay = hrl.primitives(mdp)
    mixed = hrl.Option(None, lambda state: {"back": 0.25, "on": 0.75}, 0.5, "mixed")
    over = hrl.Option(None, lambda state: {0: 0.4, 1: 0.6}, 0.5, over=[stay, back])
    options = hrl.Task.of(mdp, [on, mixed, over, hrl.Option(None, 0, 0.5, over=[mixed])]).options
    chances = [[options.probability(0, o, a, rng) for a in range(3)] for o in range(3)]
    assert np.array_equal(chances, [[0, 1, 0], [0.25, 0.75, 0], [0.6, 0, 0.4]])
    with pytest.raises(ValueError, match="calls another"):
        options.probability(0, 3, 0, rng)
    drawn = hrl.Task.of(Ring(), [hrl.Option(None, lambda state, rng: rng.integers(2), 0.5)]).options
    with pytest.raises(ValueError, match="draws from rng"):
        drawn.probability((0, 0), 0, 0, rng)

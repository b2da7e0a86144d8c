"""Options belong to labels, and all worlds read their parts alike."""

import itertools

import attrs
import numpy as np
import pytest
from worlds import Ring, random_option, ring_live, ring_mdp

import hrl

MDP = ring_mdp()


def shuffled(mdp, rng):
    """The same world, with its states and actions in other orders."""
    actions = [mdp.actions[a] for a in rng.permutation(mdp.n_actions)]
    start = {mdp.labels[s]: 1 / mdp.n_states for s in rng.permutation(mdp.n_states)}
    return hrl.MDP.from_function(mdp.transitions, start=start, actions=actions, gamma=mdp.gamma)


@pytest.mark.parametrize("seed", range(5))
def test_options_are_worth_the_same_in_any_order_of_states_and_actions(seed):
    rng = np.random.default_rng(seed)
    labelled = attrs.evolve(random_option(rng, MDP), labels=MDP.labels, actions=MDP.actions)
    options = [*hrl.primitives(MDP), hrl.subgoal_option(MDP, (3, 1)), labelled]
    options += hrl.discovery.louvain_options(MDP)
    other = shuffled(MDP, rng)
    order = list(map(other.index, MDP.labels))
    assert np.allclose(hrl.solve(other, options).Q[order], hrl.solve(MDP, options).Q)


def test_an_option_goes_to_a_larger_world_but_not_to_one_that_lacks_its_states():
    small, large = hrl.envs.rooms(3, rows=1, columns=1, goal=None), hrl.envs.rooms(5, goal=None)
    model = hrl.option_model(large, hrl.subgoal_option(small, (3, 3)))
    assert {large.labels[s] for s in np.flatnonzero(model.can_start)} == {*small.labels} - {(3, 3)}
    with pytest.raises(ValueError, match=r"cannot be carried .* lacks the state \(1, 4\)"):
        hrl.option_model(small, hrl.subgoal_option(large, (3, 3)))
    with pytest.raises(ValueError, match="lacks the action"):
        hrl.option_model(MDP, hrl.Option(None, [0] * 12, 1, actions=["fly"]))
    with pytest.raises(ValueError, match=r"cannot be carried|lacks the action"):
        hrl.run(hrl.envs.PacMan(), hrl.SMDPQLearning([hrl.subgoal_option(small, (3, 3))]), steps=1)


def test_results_say_whose_a_bare_array_is(interpreted):
    rng = np.random.default_rng(0)
    bare, other = random_option(rng, MDP, everywhere=True), shuffled(MDP, rng)
    carried = hrl.run(MDP, hrl.SMDPQLearning([bare]), steps=1).options()
    order = list(map(other.index, MDP.labels))
    assert np.allclose(hrl.solve(other, carried).V[order], hrl.solve(MDP, [bare]).V)


ONWARD = dict.fromkeys(MDP.labels, 1)
FORMS = {
    "function": hrl.Option(None, lambda state: 1, lambda state: state[0] == 4),
    "set": hrl.Option(set(MDP.labels), 1, {(4, 0), (4, 1)}),
    "dict": hrl.Option(dict.fromkeys(MDP.labels, True), ONWARD, {(4, 0): 1, (4, 1): 1}),
    "view": hrl.Option(None, [1] * 6, {4: 1}, view=hrl.View(lambda state: state[0], 6)),
    "labels": hrl.Option(None, [1] * 12, [cell == 4 for cell, _ in MDP.labels], labels=MDP.labels),
}


@pytest.mark.parametrize("world", [MDP, Ring(), ring_live()], ids=["mdp", "simulator", "live"])
@pytest.mark.parametrize("form", FORMS)
def test_every_world_reads_every_form_alike(interpreted, world, form):
    def outcome(option):
        return hrl.run(world, hrl.SMDPQLearning([option]), steps=60, max_episode_steps=60).curves

    visited = hrl.play(world, hrl.SMDPQLearning([FORMS[form]]), steps=60)
    decisions = outcome(FORMS[form]).decisions[0]
    assert set(visited.actions) == {1} and 1 < decisions < 30
    assert outcome(FORMS[form]).equals(outcome(FORMS["function"]))


def line(length, goal, actions=("back", "on")):
    P = np.zeros((length, 2, length))
    for state, (a, action) in itertools.product(range(length), enumerate(actions)):
        P[state, a, np.clip(state + (1 if action == "on" else -1), 0, length - 1)] = 1
    return hrl.MDP.from_arrays(P, P[:, :, goal], gamma=0.9, terminal=[goal])


def test_options_from_results_go_where_the_goal_was_and_no_further(interpreted, tmp_path):
    options = [hrl.Option(None, lambda state: 1, 0.2), hrl.Option(None, [1] * 5, 0.2)]
    hrl.run(line(5, 3), hrl.SMDPQLearning(options), steps=1).save(tmp_path)
    larger = line(8, 4)
    for option in hrl.load_results(tmp_path).options():
        model = hrl.option_model(larger, option)
        assert model.can_start.tolist() == [True] * 5 + [False] * 3 and model.R[3] == 1


def test_an_option_with_a_view_follows_its_actions(interpreted):
    other = hrl.MDP.from_function(
        MDP.transitions, start=(0, 0), actions=["on", "stay", "back"], gamma=0.8
    )
    for world in (MDP, Ring()):
        (option,) = hrl.run(world, hrl.SMDPQLearning([FORMS["view"]]), steps=1).options()
        models = [hrl.option_model(w, option).R[w.index((1, 0))] for w in (MDP, other)]
        assert models[0] == pytest.approx(models[1])


@pytest.mark.parametrize("world", [MDP, Ring()], ids=["mdp", "simulator"])
@pytest.mark.parametrize("initiation", [(0, 1), range(2), 3])
def test_states_that_are_not_in_a_set_are_refused(world, initiation):
    with pytest.raises((TypeError, ValueError), match="a set"):
        hrl.Task.of(world, [hrl.Option(initiation, 0, 1)])


@attrs.frozen
class Guarded(Ring):
    def allows(self, state, action):
        return action != state[0] % 2


def test_option_critics_options_take_only_actions_that_exist():
    with hrl.uncompiled():
        options = hrl.run(Guarded(), hrl.OptionCritic(), steps=9).options()
    curves = hrl.run(Guarded(), hrl.SMDPQLearning(options), steps=500).curves
    assert curves.steps.sum() == 500 > curves.decisions.sum()

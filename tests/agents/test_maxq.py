import numpy as np
import pytest
from worlds import corridor

import hrl
from hrl import MAXQ, Child, Subtask
from hrl.envs import taxi, taxi_hierarchy, taxi_view

TAXI = taxi()


@pytest.mark.parametrize(
    ("agent", "count"),
    [
        (hrl.QLearning(view=taxi_view), 3000),
        (MAXQ(hierarchy=taxi_hierarchy(abstraction=False)), 14_000),
        (MAXQ(hierarchy=taxi_hierarchy()), 632),
    ],
)
def test_stored_values(agent, count):
    agent.prepare(hrl.Task.of(TAXI, None))
    assert sum(len(table.values) for table in agent.tables().values()) == count


@pytest.mark.parametrize("abstraction", [True, False])
def test_on_taxi_it_finds_the_optimum(abstraction):
    agent = MAXQ(
        hierarchy=taxi_hierarchy(abstraction=abstraction),
        alpha=0.25,
        temperature=50,
        initial_q=0.123,
    )
    row = hrl.run(TAXI, agent, steps=10**6, evaluate_every=10**6).evaluations.iloc[0]
    assert row.value == pytest.approx(8.555) and row.learning_gap == pytest.approx(0, abs=1e-9)


def test_fickle_taxi():
    world = taxi(fickle=True)
    start = world.labels[0]._replace(cell=(0, 0), passenger=4, destination=1, undecided=True)
    moved = {
        after.destination: p
        for p, after, _, _ in world.transitions(start, "south")
        if after.cell == (1, 0)
    }
    assert moved == pytest.approx({0: 0.08, 1: 0.56, 2: 0.08, 3: 0.08})
    assert len({taxi_view(label) for label in world.labels}) == 500


def test_completion_values_are_discounted_for_every_state_passed(interpreted):
    first = Subtask("first", ["go"], done=lambda s: s >= 2)
    root = Subtask("root", [first, Subtask("second", ["go"], done=lambda s: s < 2)])
    results = hrl.run(
        corridor([1, 2, 4], gamma=0.5), {"a": MAXQ(hierarchy=root, alpha=1)}, episodes=3
    )
    completion = results.table("a", "completion")[0].reshape(4, 4)
    assert completion[0, :2].tolist() == [1, 0] and completion[2, :2].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("pseudo_reward", "reward"), [(None, -11), (lambda s: -5.0 * (s == "near"), -2)]
)
def test_the_limit_is_recursively_optimal_and_pseudo_rewards_steer_it(
    interpreted, pseudo_reward, reward
):
    def outcomes(state, action):
        if state == "room":
            return [(1, action, {"near": -1, "far": -2}[action], False)]
        return [(1, "end", -10 * (state == "near"), True)]

    world = hrl.MDP.from_function(outcomes, start="room", actions=["near", "far"], gamma=1)
    leave = Subtask("leave", ["near", "far"], lambda s: s != "room", pseudo_reward=pseudo_reward)
    finish = Subtask("finish", ["near"], lambda s: s == "room")
    agent = MAXQ(
        hierarchy=Subtask("root", [leave, finish]), alpha=1, epsilon=hrl.Linear(1, 0, episodes=20)
    )
    results = hrl.run(world, {"a": agent}, episodes=30, max_episode_steps=9)
    assert results.curves.reward.iloc[-1] == reward
    assert np.isin(results.table("a", "completion"), [0, -10]).all()


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (Subtask("root", ["fly"]), "'fly' is no Subtask"),
        (
            Subtask("root", [Subtask("part", ["go"], lambda s: s == 1)]),
            "no child that can run in 1",
        ),
        (Subtask("root", [Child("go")], lambda s: s == 1), "root must last"),
    ],
)
def test_bad_graphs_are_named(root, message):
    with pytest.raises(ValueError, match=message):
        hrl.run(corridor([0, 0, 1]), MAXQ(hierarchy=root), episodes=1)


def test_checkpoints_share_ties_as_a_flat_learner_does(interpreted, rooms):
    agents = {"flat": hrl.QLearning(), "maxq": MAXQ(hierarchy=Subtask("root", rooms.actions))}
    flat, maxq = hrl.run(rooms, agents, steps=1, evaluate_every=1).evaluations.value
    assert maxq == flat > 0


def test_in_an_mdp_done_goes_by_truth_and_a_pick_must_be_a_number(rooms):
    def curves(done, pick=lambda cell: 0):
        leave = Subtask("leave", list(rooms.actions), done=done)
        root = Subtask("root", [Child([leave], pick=pick), *rooms.actions])
        return hrl.run(rooms, MAXQ(hierarchy=root), steps=500).curves

    home = {(1, 1), (1, 2)}
    assert curves(lambda cell: {cell} - home).equals(curves(lambda cell: cell not in home))
    with pytest.raises(TypeError, match="NoneType"):
        curves(lambda cell: cell not in home, lambda cell: None)

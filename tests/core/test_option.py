import numpy as np
import pytest
from scipy import sparse
from worlds import corridor

import hrl
from hrl import Option


def test_arrays_sets_and_functions_give_one_option(rooms):
    region = {cell for cell in rooms.labels if cell[1] < 4}
    mask = np.array([cell in region for cell in rooms.labels])
    chances = np.tile([0, 0.25, 0, 0.75], (104, 1))
    forms = [
        Option(mask, chances, 1.0 - mask),
        Option(region, lambda _: {"down": 0.25, 3: 0.75}, set(rooms.labels) - region),
        Option(lambda c: c in region, {c: list(chances[0]) for c in region}, lambda c: c[1] > 3),
    ]
    first, *others = (hrl.option_model(rooms, option) for option in forms)
    for model in others:
        assert abs(model.F - first.F).max() < 1e-15 and np.array_equal(model.can_start, mask)


def test_the_policy_is_needed_wherever_the_option_can_be_and_only_there():
    world = corridor([0, 0, 0, 1])
    with pytest.raises(ValueError, match="'run' has no action in state 2, which it can reach"):
        hrl.option_model(world, Option({0}, {0: "go", 1: "go"}, 0, name="run"))
    stops = Option({0}, lambda s: ["go", "go"][s], {2})
    assert hrl.option_model(world, stops).F[0, 2] == pytest.approx(0.81)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (({9}, 1, 1), "unknown state 9 in its initiation"),
        ((set(), 1, 1), "empty initiation"),
        (([0, 1], 1, 1), r"shape \(6,\), not \(2,\)"),
        (({2}, 4, 1), "action 4 in state 2, which lacks it"),
        (({2}, np.full(6, 7), 1), "picks 7 in state 2"),
        (({2}, lambda s: "north", 1), "picks 'north' in state 2"),
        (({2}, np.eye(6)[[3] * 6] / 2, 1), "sum to 0.5 in state 2"),
        (({2}, np.full((6, 6), np.nan), 1), "probability nan in state 2"),
        (({2}, np.zeros((6, 2)), 1), "policy of shape"),
        (({2}, 3, 1.5), r"\[0, 1\]"),
        (({2}, 3, lambda s: np.nan), "termination nan in state 2"),
        (({2}, 3, np.arange(6)), "termination 2.0 in state 2"),
        (({2}, 3, {"roof"}), "unknown state 'roof'"),
    ],
)
def test_bad_options_are_named(parts, message):
    with pytest.raises(ValueError, match=f"'odd'.*{message}"):
        hrl.run(hrl.envs.building(), hrl.SMDPQLearning([Option(*parts, name="odd")]), steps=1)


def test_an_option_keeps_its_own_copy():
    beta = np.zeros(3)
    option = Option(None, 0, beta)
    beta[:] = 1
    assert not option.termination.any()


def test_a_subgoal_option_finds_its_way_where_values_underflow():
    n = 20_000
    step = np.clip(np.arange(n)[:, None] + [-1, 1], 0, n - 1).ravel()
    P = sparse.csr_array((np.ones(2 * n), step, np.arange(2 * n + 1)))
    mdp = hrl.MDP.from_arrays(P, np.zeros((n, 2)), gamma=0.9)
    assert 0.9**n == 0
    assert (np.asarray(hrl.subgoal_option(mdp, n - 1).policy)[:-1] == 1).all()


def test_a_subgoal_option_is_optimal(rooms):
    plain, there = rooms.without_goals(), hrl.envs.four_rooms(goal=(9, 9))
    model = hrl.option_model(plain, hrl.subgoal_option(plain, (9, 9)))
    assert model.F.sum(axis=1) / 0.9 == pytest.approx(hrl.solve(there, tol=1e-12).V, abs=1e-11)
    with pytest.raises(ValueError, match="cannot reach"):
        hrl.subgoal_option(plain, (9, 9), region={(1, 1)})


def test_options_join_with_plus_but_only_their_own_worlds_primitives(rooms):
    stay = Option(None, "up", {(1, 1): 0.5})
    assert len(stay + hrl.primitives(rooms) + stay) == 6
    assert hrl.option_model(rooms, stay).F.indices.tolist() == [0] * 103
    with pytest.raises(ValueError, match="another world"):
        hrl.solve(rooms, hrl.primitives(corridor([1])))


def ring(start):
    return hrl.MDP.from_function(
        lambda s, a: [(1, (s + a) % 8, 0, False)], start=start, actions=[-1, 1], gamma=0.9
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda world: hrl.subgoal_option(world, 5),
        lambda world: hrl.discovery.eigenoptions(world)[0],
        lambda world: hrl.Option(
            None, 0, 1, over=[hrl.subgoal_option(world, 5, initiation=range(8))]
        ),
        lambda world: (a := hrl.OptionCritic()).learned_options(hrl.run(world, a, steps=1))[0],
    ],
)
def test_an_option_is_carried_to_a_world_that_is_numbered_otherwise(interpreted, make):
    option, worlds = make(ring(0)), [ring(0), ring(3)]
    a, b = (hrl.option_model(world, option).F.toarray() for world in worlds)
    order = list(map(worlds[1].index, worlds[0].labels))
    assert a.any() and np.allclose(a, b[order][:, order])


def test_tables_are_not_played_in_a_world_that_is_numbered_otherwise(interpreted):
    results = hrl.run(ring(0), hrl.QLearning(), steps=1)
    with pytest.raises(ValueError, match="other states or actions"):
        hrl.play(ring(3), hrl.QLearning(), results)


def test_one_action_is_a_label_with_a_view_too():
    world = hrl.MDP.from_function(
        lambda s, a: [(1, 1, a, True)], start=0, actions=[-1, 0, 1], gamma=1
    )
    for view in (None, lambda state: 0):
        assert hrl.option_model(world, hrl.Option(None, 1, 1, view=view)).R[0] == 1


def test_nesting_has_a_limit(interpreted):
    world = ring(0)
    option = hrl.Option(None, 1, 1)
    for _ in range(100):
        option = hrl.Option(None, 0, 1, over=[option])
    assert hrl.run(world, hrl.SMDPQLearning([option]), steps=5).curves.decisions[0] == 5
    with pytest.raises(ValueError, match="limit of 100"):
        hrl.Option(None, 0, 1, over=[option])
    task = hrl.Subtask("lowest", [1])
    for _ in range(400):
        task = hrl.Subtask("above", [task])
    with pytest.raises(ValueError, match="limit of 100"):
        hrl.run(world, hrl.MAXQ(hierarchy=task), steps=1)


def test_a_frozen_dict_serves_as_a_dict(rooms, tmp_path, interpreted):
    class Holding(hrl.SMDPQLearning):
        def prepare(self, task):
            super().prepare(task)
            self.notes = frozendict(best=(1, 2))

    def results(kind):
        policy = kind(dict.fromkeys(rooms.labels, kind(up=0.5, right=0.5)))
        option = hrl.Option(None, policy, kind(dict.fromkeys(rooms.labels, 0.25)))
        return hrl.run(rooms, Holding([option]), steps=200, out=tmp_path / kind.__name__)

    assert results(frozendict).curves.equals(results(dict).curves)
    agent = hrl.load_results(tmp_path / "frozendict").agent()
    assert type(agent.notes) is frozendict and agent.notes == {"best": (1, 2)}

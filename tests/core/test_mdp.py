import itertools

import gymnasium
import numpy as np
import pytest
from scipy import sparse
from worlds import random_arrays

import hrl
from hrl import MDP


def chances(mdp, label, action):
    total = {}
    for p, after, _, _ in mdp.transitions(label, action):
        total[after] = total.get(after, 0) + p
    return total


def test_a_corner_of_four_rooms(rooms):
    assert rooms.n_states == 104
    expected = {(1, 2): 2 / 3, (2, 1): 1 / 9, (1, 1): 2 / 9}
    assert chances(rooms, (1, 1), "right") == pytest.approx(expected)
    assert rooms.labels[rooms.index([7, 9])] == (7, 9)
    assert rooms.start[rooms.index((1, 1))] == 1


def test_every_form_of_the_arrays_gives_one_mdp_and_is_left_unchanged():
    P, R = random_arrays(np.random.default_rng(0))
    by_outcome = np.broadcast_to(R[:, :, None], P.shape).copy()
    flat = sparse.csr_matrix(P.reshape(-1, 8))
    originals = P.copy(), R.copy(), flat.data.copy()
    forms = itertools.product(
        [P, flat], [R, by_outcome, sparse.coo_array(by_outcome.reshape(-1, 8))]
    )
    mdps = [MDP.from_arrays(p, r, gamma=0.9, terminal=[3]) for p, r in forms]
    assert all(m.transitions(1, 2) == mdps[0].transitions(1, 2) for m in mdps)
    assert mdps[0].start == pytest.approx((np.arange(8) != 3) / 7)
    for array, original in zip((P, R, flat.data), originals, strict=True):
        assert np.array_equal(array, original) and array.flags.writeable
    P[:] = 0
    assert sum(chances(mdps[0], 1, 2).values()) == pytest.approx(1)


def test_rows_of_terminal_states_are_ignored():
    P = np.array([[[0, 1.0]], [[0, 0]]])
    mdp = MDP.from_arrays(P, [[2], [np.nan]], gamma=0.9, terminal=[1])
    assert hrl.solve(mdp).V.tolist() == [2, 0]


def spoiled(array, index, value):
    array = array.copy()
    array[index] = value
    return array


P, R = np.full((3, 2, 3), 1 / 3), np.zeros((3, 2))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"P": spoiled(P, (2, 1, 0), 0.3)}, "state 2, action 1 sum to 0.96"),
        ({"P": spoiled(P, (2, 1), 0)}, "state 2, action 1 sum to 0, .* available"),
        ({"P": spoiled(P, (1, 0), [1.5, -0.5, 0])}, "probability of state 1, action 0"),
        ({"P": spoiled(P, (1, 0, 0), np.nan)}, "probability of state 1, action 0 is nan"),
        ({"R": spoiled(R, (0, 1), np.nan)}, "reward of state 0, action 1 is nan"),
        ({"P": P.transpose(0, 2, 1)}, r"shape \(S, A, S\)"),
        ({"R": R.T}, "R must have shape"),
        ({"gamma": 1.1}, "gamma"),
        ({"gamma": np.nan}, "gamma"),
        ({"start": 3}, "start is 3"),
        ({"start": [0.5, 0.2, 0.2]}, "sum to 0.9"),
        ({"start": 1, "terminal": [1]}, "terminal state 1"),
        ({"terminal": [-1]}, "terminal holds -1"),
        ({"available": [[1, 1], [0, 0], [1, 0]]}, "State 1 is not terminal, but has no action"),
    ],
)
def test_bad_arrays_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_arrays(**{"P": P, "R": R, "gamma": 0.9} | change)


def test_labels_that_hash_alike_are_two_states():
    mdp = MDP.from_function(lambda s, _: [(1, -3 - s, 0, False)], start=-1, actions="a", gamma=0.5)
    assert mdp.labels == [-1, -2]


def test_termination_and_reward_belong_to_the_outcome():
    outcomes = [
        (0.25, "s", 4, True),
        (0.25, "s", 2, False),
        (0.5, "s", 0, False),
        (0, "t", 9, False),
    ]
    mdp = MDP.from_function(lambda *_: outcomes, start="s", actions=["a"], gamma=0.8)
    assert mdp.transitions("s", "a") == outcomes[:3]
    assert hrl.solve(mdp).value == pytest.approx(1.5 / (1 - 0.8 * 0.75))


def test_actions_can_differ_by_state():
    mdp = MDP.from_function(
        lambda s, a: [(1, s + a, -1, s + a == 3)],
        start=0,
        actions=lambda s: range(1, 4 - s),
        gamma=1,
    )
    assert hrl.solve(mdp).Q[mdp.index(2)].tolist() == [-1, -np.inf, -np.inf]


@pytest.mark.parametrize(
    ("outcomes", "actions", "message"),
    [
        (lambda s, a: [(1, 0, 0, True)], ["a", "a"], "two rows for state 0, action 'a'"),
        (lambda s, a: [(1, 1, 0, False)], lambda s: "a" * (s == 0), "State 1 is not terminal"),
        (lambda s, a: [(1, 0, 0)], "a", "outcome of state 0, action 'a'"),
        (lambda s, a: [(1, s + 1, 0, False)], "a", "over 1,000 states .* endless"),
    ],
)
def test_bad_functions_are_named(outcomes, actions, message):
    with pytest.raises(ValueError, match=message):
        MDP.from_function(outcomes, start=0, actions=actions, gamma=0.9, max_states=1000)


def test_a_reward_matrix_ends_or_continues_at_its_goal():
    rows = [[None, 1], [np.nan, 1]]
    values = [
        hrl.solve(MDP.from_reward_matrix(rows, goal=1, gamma=0.5, at_goal=at)).V
        for at in ("terminate", "continue")
    ]
    assert np.allclose(values, [[1, 0], [2, 2]])
    with pytest.raises(ValueError, match="goal 2 is not a state"):
        MDP.from_reward_matrix(rows, goal=2, gamma=0.5)


def test_an_unknown_label_is_named(rooms):
    with pytest.raises(ValueError, match=r"\(0, 0\)"):
        rooms.index((0, 0))
    with pytest.raises(ValueError, match=r"goal \[0, 0\]"):
        hrl.envs.four_rooms(goal=[0, 0])


def test_gymnasium_tables():
    taxi = MDP.from_gymnasium("Taxi-v4", gamma=0.99)
    assert (taxi.n_states, taxi.n_actions, taxi.max_episode_steps) == (500, 6, 200)
    assert hrl.solve(taxi).value == pytest.approx(6.327464, abs=1e-6)
    assert hrl.solve(MDP.from_gymnasium("CliffWalking-v1", gamma=1)).value == pytest.approx(-13)
    slippery = MDP.from_gymnasium(gymnasium.make("CliffWalkingSlippery-v1"), gamma=0.9)
    assert sorted(r for _, after, r, _ in slippery.transitions(36, 0) if after == 36) == [-100, -1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("Taxi-v4", fickle_passenger=True),
        lambda: gymnasium.make("Blackjack-v1"),
        lambda: gymnasium.wrappers.TransformReward(gymnasium.make("Taxi-v4"), lambda r: 2 * r),
        lambda: gymnasium.wrappers.StickyAction(gymnasium.make("FrozenLake-v1"), 0.5),
    ],
)
def test_a_table_that_does_not_describe_step_is_refused(make):
    with pytest.raises(ValueError, match="live"):
        MDP.from_gymnasium(make(), gamma=0.9)


@pytest.mark.parametrize("A", [2, 5])
def test_the_layouts_of_pymdptoolbox_and_quantecon(A):
    rng = np.random.default_rng(0)
    P, R = rng.dirichlet(np.ones(5), (5, A)), rng.normal(size=(5, A, 5))

    def q(P, R, **more):
        return hrl.solve(hrl.MDP.from_arrays(P, R, gamma=0.9, **more), tol=1e-11).Q

    by_action = [[sparse.csr_matrix(x[:, a]) for a in range(A)] for x in (P, R)]
    assert q(*by_action) == pytest.approx(q(P, R))
    assert q(by_action[0], R[:, 0, 0]) == pytest.approx(q(P, np.tile(R[:, :1, 0], A)))
    if A != 5:
        assert q(P.swapaxes(0, 1), R.swapaxes(0, 1)) == pytest.approx(q(P, R))
    allowed = np.arange(A) <= np.arange(5)[:, None]
    marked = q(P * allowed[..., None], np.where(allowed, R[..., 0], -np.inf))
    assert marked == pytest.approx(q(P, R[..., 0], available=allowed))

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from worlds import corridor, dense_q, random_arrays, random_mdp, random_option

import hrl
from hrl import MDP, NeverEnds, solve


@pytest.mark.parametrize(
    ("goal", "flat", "hallways"),
    [((7, 9), 0.0931093414, 0.0927422902), ((9, 9), 0.0625411430, 0.0225068752)],
)
def test_four_rooms(both, goal, flat, hallways):
    world = hrl.envs.four_rooms(goal)
    values = [solve(world, options, tol=1e-12).value for options in (None, both, both[4:])]
    assert values == pytest.approx([flat, flat, hallways], abs=1e-10)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("gamma", "ends"), [(0, True), (0.9, True), (0.99, False), (1, True)])
def test_the_error_bound_holds_on_random_problems(seed, gamma, ends):
    rng = np.random.default_rng(seed)
    mdp, P, R = random_mdp(rng, gamma, ends)
    options = [random_option(rng, mdp, everywhere=i == 0) for i in range(3)]
    for tol in (1e-2, 1e-9):
        for chosen, truth in [
            (None, dense_q(P, R, gamma)),
            (options, dense_q(P, R, gamma, options, False)),
        ]:
            found = solve(mdp, chosen, tol=tol)
            assert found.error_bound <= tol
            assert pytest.approx(truth, abs=found.error_bound + 1e-12) == found.Q
            assert pytest.approx(truth.max(1), abs=found.error_bound + 1e-12) == found.V
    assert np.array_equal(found.policy[:-1], truth.argmax(1)[:-1])


@pytest.mark.parametrize("seed", range(8))
def test_the_theorems_on_options(seed):
    rng = np.random.default_rng(seed)
    mdp, _, _ = random_mdp(rng)
    options = [random_option(rng, mdp, everywhere=i == 0) for i in range(4)]
    values = [solve(mdp, options[:n]).V for n in range(1, 5)]
    values += [solve(mdp, options, interrupt=True).V, solve(mdp).V]
    assert (np.diff(values, axis=0) > -1e-7).all()
    assert pytest.approx(values[-1], abs=1e-7) == solve(mdp, options + hrl.primitives(mdp)).V

    policy = rng.random((8, 4)) * np.transpose([o.initiation for o in options])
    policy /= policy.sum(1, keepdims=True)
    plain, cut = (hrl.evaluate(mdp, policy, options, interrupt=flag) for flag in (False, True))
    assert (cut.V > plain.V - 1e-7).all() and cut.value > plain.value + 1e-4
    assert pytest.approx((policy * np.where(policy > 0, plain.Q, 0)).sum(1), abs=1e-7) == plain.V

    chain = hrl.unroll(mdp, policy, options)
    unrolled = solve(chain)
    assert chain.n_actions == 1 and unrolled.value == pytest.approx(plain.value, abs=1e-7)
    for s, o in np.argwhere(policy):
        assert unrolled.V[chain.index((s, o))] == pytest.approx(plain.Q[s, o], abs=1e-7)


@pytest.mark.parametrize(
    ("reward", "gamma", "value"), [(0, 0.9, 0), (1, 0.9, 10), (1, 0.999, 1000)]
)
def test_constant_rewards(reward, gamma, value):
    P, _ = random_arrays(np.random.default_rng(0))
    assert (
        pytest.approx(value, abs=1e-8)
        == solve(MDP.from_arrays(P, np.full((8, 3), reward), gamma=gamma)).V
    )


def test_a_periodic_chain_that_needs_thousands_of_sweeps():
    mdp = MDP.from_arrays([[[0, 1]], [[1, 0]]], [[1], [0]], gamma=0.999)
    assert pytest.approx(np.array([1, 0.999]) / (1 - 0.999**2), abs=1e-8) == solve(mdp).V


def test_a_large_random_problem_that_terminates():
    rng, S = np.random.default_rng(0), 5000
    P = sparse.csr_array(
        (np.full(S * 8, 0.25), rng.integers(S, size=S * 8), np.arange(2 * S + 1) * 4)
    )
    R = -rng.random((S, 2))
    for gamma in (0.999, 1):
        found = solve(MDP.from_arrays(P, R, gamma=gamma, terminal=range(20)), tol=1e-6)
        backed_up = (R + gamma * (P @ found.V).reshape(S, 2)).max(1)
        assert backed_up[20:] == pytest.approx(found.V[20:], abs=1e-8)


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_tied_actions_on_a_symmetric_grid(gamma):
    world = hrl.envs.rooms(9, rows=1, columns=1, goal=(5, 5), gamma=gamma)
    V = solve(world).V.reshape(9, 9)
    assert pytest.approx(V.T, abs=2e-8) == V and pytest.approx(V[::-1], abs=2e-8) == V


def test_taxi_undiscounted():
    taxi = MDP.from_gymnasium("Taxi-v4", gamma=1)
    best = solve(taxi)
    assert best.value == pytest.approx(7.93)
    assert hrl.evaluate(taxi, best.policy).value == pytest.approx(7.93)
    with pytest.raises(NeverEnds, match="policy never ends from state"):
        hrl.evaluate(taxi, np.zeros(500))


def test_frozen_lake_undiscounted_has_circles_without_reward():
    lake = MDP.from_gymnasium("FrozenLake-v1", gamma=1)
    best = solve(lake)
    assert best.value == pytest.approx(14 / 17, abs=1e-10) and best.error_bound < 1e-8
    assert hrl.evaluate(lake, best.policy).value == pytest.approx(14 / 17)


def test_shortest_paths():
    graph = nx.connected_watts_strogatz_graph(60, 4, 0.2, seed=0)
    rows = -nx.to_numpy_array(graph, nonedge=np.nan)
    lengths = nx.shortest_path_length(graph, target=0)
    V = solve(MDP.from_reward_matrix(rows, goal=0, gamma=1)).V
    assert pytest.approx([-lengths[s] for s in range(60)]) == V


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 0], [None, None]], "state 0 is unbounded"),
        ([[0, -1], [None, None]], "best policy never ends"),
        ([[0, None], [None, None]], "never ends from state 0"),
    ],
)
def test_what_never_ends_is_named(rows, message):
    with pytest.raises(NeverEnds, match=message):
        solve(MDP.from_reward_matrix(rows, goal=1, gamma=1))


@pytest.mark.parametrize("gamma", [0.9999, 1])
def test_a_chain_of_100000_states(gamma):
    n = 100_000
    P = sparse.eye_array(n, k=1, format="csr")
    mdp = MDP.from_arrays(P, -np.ones((n, 1)), gamma=gamma, terminal=[n - 1])
    found = solve(mdp, tol=1e-2)
    assert found.V[0] == pytest.approx(-(gamma ** np.arange(n - 1)).sum(), abs=found.error_bound)
    hops = hrl.option_model(mdp, hrl.Option(None, 0, np.arange(n) % 2))
    assert hops.F.nnz < n and hops.F[1, 3] == pytest.approx(gamma**2)


def test_a_bound_that_rounding_limits_is_not_silent():
    with pytest.warns(UserWarning, match="Rounding"):
        found = solve(corridor([1e12], ends=False))
    assert abs(found.value - 1e13) <= found.error_bound


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ([4, 5, 4, 1, 5, 5], "cannot start.* state 2"),
        ([4, 5, 3, -1, 5, 5], "picks nothing in state 3"),
        (np.eye(6)[[4, 5, 3, 1, 5, 5]] / 2, "sum to 1 in state 0"),
        ([4, 5], "shape"),
    ],
)
def test_bad_policies_are_named(policy, message):
    with pytest.raises(ValueError, match=message):
        hrl.evaluate(hrl.envs.building(), policy)


def test_a_sealed_cell_is_worth_minus_infinity_and_harms_no_other(tmp_path):
    (path := tmp_path / "map.txt").write_text("#######\n#S.G#.#\n#######\n")
    world = hrl.read_map(path, gamma=1, step_reward=-1)
    best = solve(world)
    assert best.V.tolist() == [-1, 0, 0, -np.inf] and best.value == -1 and best.policy[3] == -1
    assert hrl.evaluate(world, [3, 3, 3, 3]).V.tolist() == best.V.tolist()
    row = hrl.run(
        world, hrl.QLearning(alpha=1, epsilon=1), steps=999, evaluate_every=999
    ).evaluations
    assert (row.value[0], row.q_error[0]) == (-1, 0)


@pytest.mark.parametrize("in_the_trap", [-1, 0, 1])
def test_a_trap_is_avoided_if_it_costs_and_named_if_it_does_not(in_the_trap):
    def outcomes(state, action):
        if state == "trap":
            yield 1, "trap", in_the_trap, False
        elif state == "brink":
            yield from [(0.999, "end", 0, True), (0.001, "trap", 0, False)]
        else:
            yield (1, "brink", 0, False) if action == "risk" else (1, "end", -5, True)

    world = MDP.from_function(outcomes, start="home", actions=["risk", "pay"], gamma=1)
    if in_the_trap < 0:
        assert solve(world).Q[:2].tolist() == [[-np.inf, -5], [-np.inf, -np.inf]]
    else:
        with pytest.raises(NeverEnds, match="never ends from state 'trap'"):
            solve(world)

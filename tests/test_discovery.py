import os
import platform
import subprocess
import sys
from fractions import Fraction

import attrs
import networkx as nx
import numpy as np
import pytest
from worlds import corridor

import hrl
from hrl import discovery
from hrl.discovery import eigenvectors
from hrl.planning import subgoals

ROOMS = hrl.envs.four_rooms(slip=0)
PLAIN = ROOMS.without_goals()
METHODS = [getattr(discovery, name) for name in discovery.__all__ if name.endswith("options")]


def test_diffusion_time():
    assert discovery.diffusion_time(ROOMS) == pytest.approx(620.77, abs=0.005)
    ring = hrl.MDP.from_function(
        lambda s, _: [(1, (s + 1) % 6, 0, False)], start=0, actions="a", gamma=0.9
    )
    assert discovery.diffusion_time(ring) == pytest.approx(3)
    assert discovery.diffusion_time(ring, [hrl.Option(None, "a", {0, 3})]) == np.inf


def exact_diffusion_time(P):
    """In rational arithmetic, one target at a time."""
    total, n = 0, len(P)
    for target in range(n):
        others = [s for s in range(n) if s != target]
        rows = [[(s == t) - P[s][t] for t in others] + [1] for s in others]
        for i in range(n - 1):
            rows[i] = [x / rows[i][i] for x in rows[i]]
            for row in rows[:i] + rows[i + 1 :]:
                row[:] = [x - row[i] * y for x, y in zip(row, rows[i], strict=True)]
        total += sum(row[-1] for row in rows)
    return float(total / (n * (n - 1)))


@pytest.mark.parametrize("block", [2, 128])
def test_diffusion_time_is_accurate_however_large(monkeypatch, block):
    monkeypatch.setattr(discovery.diffusion, "_BLOCK", block)
    n, up = 11, Fraction(1, 1000)
    P = [
        [up * (t == min(s + 1, n - 1)) + (1 - up) * (t == s // 2) for t in range(n)]
        for s in range(n)
    ]
    mdp = hrl.MDP.from_arrays(np.array(P, float)[:, None], np.zeros((n, 1)), gamma=0.9)
    assert discovery.diffusion_time(mdp) == pytest.approx(exact_diffusion_time(P), rel=1e-12)
    assert exact_diffusion_time(P) > 1e28


@pytest.mark.parametrize(("size", "time"), [(5, 3.61e13), (6, 1.28e18)])
def test_diffusion_time_with_options_that_pull_to_the_goal(size, time):
    world = hrl.envs.rooms(size, rows=3, columns=3, slip=0, gamma=0.99)
    options = hrl.primitives(world) + discovery.reward_respecting_options(world)
    assert discovery.diffusion_time(world, options) == pytest.approx(time, rel=0.004)


def signature(world, options):
    """Where each option can start, and where it then stops."""
    models = [hrl.option_model(world, option) for option in options]
    return [
        (m.can_start.tolist(), m.F.indices.tolist(), m.duration.round(6).tolist()) for m in models
    ]


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_fixes_options_that_last_and_differ(method):
    options = method(ROOMS, seed=3)
    found = signature(ROOMS, options)
    assert found == signature(ROOMS, method(ROOMS, seed=3))
    assert len(set(map(repr, found))) >= 6 and all(1 < max(times) < np.inf for *_, times in found)
    has_draws = method in (discovery.random_options, discovery.louvain_options)
    assert (found != signature(ROOMS, method(ROOMS, seed=4))) == has_draws


def test_only_the_reward_respecting_options_see_the_goal():
    for method in METHODS:
        one, other = (
            signature(PLAIN, method(hrl.envs.four_rooms(g, slip=0))) for g in [(7, 9), (9, 2)]
        )
        assert (one != other) == (method is discovery.reward_respecting_options)


def graph_of(network):
    return nx.to_scipy_sparse_array(network, dtype=float)


@pytest.mark.parametrize(
    "network",
    [
        nx.hypercube_graph(9),
        nx.grid_2d_graph(25, 25),
        nx.star_graph(600),
        nx.disjoint_union_all([nx.cycle_graph(130)] * 4),
    ],
    ids=["cube", "square", "star", "pieces"],
)
@pytest.mark.parametrize("count", [2, 9, 12])
def test_repeated_eigenvalues_are_all_found_and_have_one_basis(monkeypatch, network, count):
    found = [eigenvectors.lowest(graph_of(network), count, seed, normed=True) for seed in (0, 1)]
    monkeypatch.setattr(eigenvectors, "_MOST_DENSE", 1000)
    values, vectors = eigenvectors.lowest(graph_of(network), count, 0, normed=True)
    assert values == pytest.approx(
        np.sort(nx.normalized_laplacian_spectrum(network))[:count], abs=1e-12
    )
    for other in found:
        assert other[0] == pytest.approx(values, abs=1e-12)
        assert other[1] == pytest.approx(vectors, abs=1e-9)


def test_the_ninth_eigenvalue_of_a_9_cube():
    values, _ = eigenvectors.lowest(graph_of(nx.hypercube_graph(9)), 9, 0, normed=True)
    assert values[1:] == pytest.approx(2 / 9)


@pytest.mark.process
@pytest.mark.skipif(platform.machine() != "x86_64", reason="The kernels are those of x86")
def test_the_blas_kernel_changes_no_option():
    program = """
import hashlib, numpy, hrl
for size in (5, 9):
    world = hrl.envs.rooms(size, rows=3, columns=3)
    for find in (hrl.discovery.eigenoptions, hrl.discovery.covering_options):
        parts = [numpy.asarray(option.policy) for option in find(world)]
        print(hashlib.sha256(numpy.array(parts)).hexdigest())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"OPENBLAS_CORETYPE": kernel}
        )
        for kernel in ("Nehalem", "Haswell")
    }
    assert len(outputs) == 1


def arrivals(world, options):
    """For each option, its chance of stopping at its subgoal from where it starts."""
    endless = attrs.evolve(world, gamma=1.0)
    models = [hrl.option_model(endless, option) for option in options]
    return [
        (m.F[m.can_start][:, o.subgoal].sum() or float(world.terminal[o.subgoal[0]]))
        for m, o in zip(models, options, strict=True)
    ]


def test_covering_options_where_the_world_is_one_way_or_in_pieces():
    line = hrl.MDP.from_function(
        lambda s, a: [(1, max(s + a, 0), 0, s + a == 4)], start=0, actions=[-1, 1], gamma=0.9
    )
    assert [option.name for option in discovery.covering_options(line, 1)] == ["0 to 4"]
    for world in (line, hrl.envs.taxi(), hrl.MDP.from_gymnasium("Taxi-v4", gamma=0.99)):
        options = discovery.covering_options(world)
        assert len({option.name for option in options}) == 8
        assert arrivals(world, options) == pytest.approx([1] * 8)
    assert len(discovery.covering_options(corridor([0]))) == 1


@pytest.mark.parametrize("method", METHODS)
def test_each_method_takes_an_ordinary_task(method):
    taxi = hrl.MDP.from_gymnasium("Taxi-v4", gamma=0.99)
    options = method(taxi)
    assert len(options) >= 8
    assert hrl.solve(taxi, hrl.primitives(taxi) + options).value == pytest.approx(6.327464)


@pytest.mark.parametrize("seed", range(3))
def test_betweenness_is_that_of_networkx(seed):
    network = nx.gnm_random_graph(60, 80, seed)
    exact = nx.betweenness_centrality(network, normalized=False)
    found = discovery.betweenness._betweenness(graph_of(network), np.arange(60))
    assert found / 2 == pytest.approx([exact[node] for node in network])


def test_sampling_makes_few_false_peaks(monkeypatch):
    graph = discovery.graph.adjacency(hrl.envs.rooms(22))
    exact = discovery.betweenness.peaks(graph, 0)
    monkeypatch.setattr(discovery.betweenness, "_EDGE_VISITS", 100 * graph.nnz)
    found = discovery.betweenness.peaks(graph, 0)
    assert len(set(found) - set(exact)) <= 3 and len(set(found) & set(exact[:8])) >= 6


def test_betweenness_keeps_every_peak():
    assert len(discovery.betweenness_options(hrl.envs.rooms(5, rows=3, columns=3))) == 25


def test_an_eigenoption_on_a_ring_runs_to_its_vectors_peak():
    ring = hrl.MDP.from_function(
        lambda s, a: [(1, (s + a) % 12, 0, False)], start=0, actions=[-1, 1], gamma=0.9
    )
    up, down = (hrl.option_model(ring, option) for option in discovery.eigenoptions(ring, 2))
    (peak,), (trough,) = ({ring.labels[s] for s in model.F.indices} for model in (up, down))
    assert (peak - trough) % 12 == 6 and up.can_start.sum() == 11


def test_covering_options_join_far_corners_and_raise_connectivity():
    options = discovery.covering_options(ROOMS, 4)
    values = [discovery.algebraic_connectivity(ROOMS, options[:n]) for n in (0, 2, 4)]
    assert values[0] == pytest.approx(0.0229, abs=5e-5) and values == sorted(set(values))
    assert {ROOMS.labels[option.subgoal[0]] for option in options} == {
        (1, 1),
        (1, 11),
        (11, 1),
        (11, 11),
    }
    assert all(np.sum(option.initiation) == 1 for option in options)


def test_betweenness_peaks_beside_the_hallways():
    found = {ROOMS.labels[o.subgoal[0]] for o in discovery.betweenness_options(ROOMS, None)}
    assert found == {(3, 5), (3, 7), (5, 2), (7, 2), (6, 9), (8, 9), (10, 5), (10, 7)}


def test_the_top_of_the_louvain_hierarchy_crosses_rooms_by_calling_the_level_below():
    top = discovery.louvain_options(ROOMS)[-1]
    model = hrl.option_model(hrl.envs.four_rooms(None, slip=0, gamma=1), top)
    assert top.over and top.over[0].over
    assert (
        model.F.sum(axis=1)[model.can_start] == pytest.approx(1)
        and not model.can_start[model.F.indices].any()
    )


def test_a_reward_respecting_option_goes_round_the_penalties(tmp_path):
    (path := tmp_path / "map.txt").write_text("S P .\n. . .\n")
    world = hrl.read_map(path, legend={"P": -1}, gamma=0.99)
    (careful,), direct = (
        discovery.reward_respecting_options(world, (0, 2)),
        hrl.subgoal_option(world, (0, 2)),
    )
    models = [hrl.option_model(world, option) for option in (careful, direct)]
    assert [(m.R[0], m.duration[0]) for m in models] == [(0, 4), (-1, 2)]


def test_subgoals_that_are_solved_together_give_what_each_gives_alone(monkeypatch):
    rng, wanted = np.random.default_rng(0), []
    for i in range(20):
        states = rng.permutation(ROOMS.n_states)
        wanted.append(subgoals.Subgoal(states[:2], states[2 : 4 * i + 3], states[1:30], str(i)))
    alone = [subgoals.where_possible(ROOMS, [each])[0] for each in wanted]
    monkeypatch.setattr(subgoals, "_BATCH_STATES", 200)
    for ours, theirs in zip(subgoals.where_possible(ROOMS, wanted), alone, strict=True):
        assert (ours is None) == (theirs is None)
        for a, b in zip(ours.parts, theirs.parts, strict=True) if ours else ():
            assert np.array_equal(a.states, b.states) and np.array_equal(a.values, b.values)
    assert sum(map(bool, alone)) > 10

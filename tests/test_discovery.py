import numpy as np
import pytest

import hrl
from hrl import discovery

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


@pytest.mark.parametrize("method", METHODS)
def test_each_method_gives_ordinary_options_that_a_seed_fixes(method):
    found = [hrl.solve(ROOMS, hrl.primitives(ROOMS) + method(ROOMS, seed=3)) for _ in range(2)]
    assert np.array_equal(found[0].Q, found[1].Q) and found[0].Q.shape[1] >= 12
    assert found[0].value == pytest.approx(0.9**13)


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

import numpy as np
import pytest
from worlds import corridor, dense_model, random_mdp, random_option, sampled_model

import hrl


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("gamma", [0.9, 1])
def test_models_agree_with_the_dense_formula_and_with_executions(seed, gamma):
    rng = np.random.default_rng(seed)
    mdp, P, R = random_mdp(rng, gamma)
    option = random_option(rng, mdp)
    model, (R, F), I = (
        hrl.option_model(mdp, option),
        dense_model(P, R, gamma, option),
        option.initiation,
    )
    assert model.R[I] == pytest.approx(R[I]) and model.F.toarray()[I] == pytest.approx(F[I])
    reward, row, steps = sampled_model(mdp, option, 0, 4000)
    assert reward == pytest.approx(model.R[0], abs=0.15)
    assert row == pytest.approx(F[0], abs=0.03)
    assert steps == pytest.approx(model.duration[0], rel=0.06)


def test_an_episode_that_ends_inside_an_option():
    model = hrl.option_model(corridor([1, 1]), hrl.Option({0}, "go", 0))
    assert (model.R[0], model.duration[0], model.F.nnz) == (pytest.approx(1.9), 2, 0)


def test_an_option_that_never_stops():
    forever = hrl.Option({0}, "go", 0)
    model = hrl.option_model(corridor([1, 1], ends=False), forever)
    assert (model.R[0], model.duration[0], model.F.nnz) == (pytest.approx(10), np.inf, 0)
    with pytest.raises(hrl.NeverEnds, match="never stops"):
        hrl.option_model(corridor([1, 1], gamma=1, ends=False), forever)


def test_a_primitive_is_one_step(rooms):
    model = hrl.option_model(rooms, hrl.primitives(rooms)[1])
    s = rooms.index((6, 9))
    assert (model.R[s], model.F[[s]].sum(), model.duration[s]) == pytest.approx((2 / 3, 0.3, 1))


@pytest.mark.parametrize(
    ("goal", "chosen", "cells"),
    [
        ((7, 9), slice(4), [2, 8, 18]),
        ((7, 9), slice(4, 12), [52, 103, 103]),
        ((9, 9), slice(4), [4, 12, 19]),
        ((9, 9), slice(12), [21, 78, 103]),
    ],
)
def test_values_spread_sweep_by_sweep(both, goal, chosen, cells):
    world = hrl.envs.four_rooms(goal)
    values = hrl.value_iteration(world, both[chosen], sweeps=300)
    assert np.count_nonzero(values[:4], axis=1).tolist() == [0, *cells]
    assert values[-1] == pytest.approx(hrl.solve(world, both[chosen]).V, abs=1e-8)


def test_goal_less_models_spread_a_cell_a_sweep_until_a_hallway_has_value(rooms, both):
    values = hrl.value_iteration(rooms.without_goals(), both, sweeps=3, fixed={(9, 9): 1})
    assert np.count_nonzero(values[:3], axis=1).tolist() == [1, 5, 13]
    assert np.count_nonzero(values[3]) > 50

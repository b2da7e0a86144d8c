import attrs
import numpy as np
import pytest
from worlds import corridor, dense_model, learned, random_mdp, random_option, sampled_model

import hrl
from hrl import Option


def hierarchy(rng, mdp):
    low = [random_option(rng, mdp, everywhere=True) for _ in range(2)] + hrl.primitives(mdp)[:1]
    middle = attrs.evolve(random_option(rng, mdp, everywhere=True), over=low)
    return attrs.evolve(random_option(rng, mdp), over=[middle, low[0], middle]), middle, low


def composed(children, option):
    """The model of an option over options, from theirs: a child's run is one step of it."""
    R = sum(option.policy[:, i] * r for i, (r, _) in enumerate(children))
    F = sum(option.policy[:, [i]] * f for i, (_, f) in enumerate(children))
    inverse = np.linalg.inv(np.eye(len(F)) - F * (1 - option.termination))
    return inverse @ R, inverse @ (F * option.termination)


@pytest.mark.parametrize("seed", range(4))
def test_a_nested_model_agrees_with_the_formula_and_with_executions(seed):
    rng = np.random.default_rng(seed)
    mdp, P, R = random_mdp(rng)
    top, middle, low = hierarchy(rng, mdp)
    lows = [dense_model(P, R, 0.9, o) for o in low[:2]] + [(R[:, 0], 0.9 * P[:, 0])]
    middles = composed(lows, middle)
    (R, F), model, I = (
        composed([middles, lows[0], middles], top),
        hrl.option_model(mdp, top),
        top.initiation,
    )
    assert model.R[I] == pytest.approx(R[I]) and model.F.toarray()[I] == pytest.approx(F[I])
    reward, row, steps = sampled_model(mdp, top, 0, 3000)
    assert reward == pytest.approx(model.R[0], abs=0.2) and row == pytest.approx(F[0], abs=0.03)
    assert steps == pytest.approx(model.duration[0], rel=0.08)


def test_learning_checkpoints_and_search_run_nested_options():
    rng = np.random.default_rng(0)
    mdp, _, _ = random_mdp(rng, gamma=0.8)
    options = list(hierarchy(rng, mdp)[:2])
    agent, exact = (
        hrl.SMDPQLearning(options, alpha=hrl.VisitCount(), epsilon=1),
        hrl.solve(mdp, options),
    )
    results = hrl.run(mdp, {"a": agent}, steps=4e6, evaluate_every=4e6)
    assert results.q["a"][0] == pytest.approx(exact.Q, abs=0.1)
    chosen = hrl.evaluate(mdp, results.q["a"][0].argmax(axis=1), options)
    assert results.evaluations.value[0] == pytest.approx(chosen.value)
    with hrl.uncompiled():
        found = hrl.MCTS(options[1:], simulations=1500).search(mdp, 0)
    assert found.value == pytest.approx(hrl.solve(mdp, options[1:]).V[0], abs=0.2)


def test_the_callers_beta_is_tested_only_when_the_child_stops(interpreted):
    outer = Option(None, "hop", {1, 4}, over=[Option(None, "go", {2, 4}, "hop")])
    assert (
        learned(corridor([1] * 6, gamma=1), hrl.SMDPQLearning([outer], alpha=1), episodes=1)[0, 0]
        == 4
    )


def test_a_child_that_cannot_start_is_named():
    outer = Option(None, 0, 0, "outer", over=[Option({0}, "go", 1, "once")])
    with pytest.raises(ValueError, match="'outer' picks 'once' in state 1, where that cannot"):
        hrl.solve(corridor([1] * 3), [outer])

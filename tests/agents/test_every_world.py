"""Runs each cell of the manual's table of agents by kinds of world."""

import re
from pathlib import Path

import numpy as np
import pytest
from worlds import Ring, ring_hierarchy, ring_index, ring_live, ring_mdp, ring_options

import hrl

MDP, VIEW = ring_mdp(), hrl.View(ring_index, 12)
WORLDS = {
    "MDP": (MDP, None),
    "MDP, through a view": (MDP, VIEW),
    "Simulator": (Ring(), None),
    "Live": (ring_live(), None),
}
SETTINGS = {"alpha": hrl.VisitCount(), "epsilon": 1}


def with_options(kind, **settings):
    return lambda world, view: kind(
        ring_options(world), **settings, **({"view": view} if view else {})
    )


def maxq(world, view):
    root = ring_hierarchy()
    root = hrl.Subtask("root", root.children, view=view)
    return hrl.MAXQ(hierarchy=root, alpha=hrl.VisitCount(), epsilon=0.2)


def subgoals(world, view):
    options = [*hrl.primitives(world), hrl.subgoal_option(MDP, (3, 0))]
    return hrl.SubgoalLearning(
        options[: 4 if world is MDP else 3], **({"view": view} if view else {})
    )


AGENTS = {
    "SMDPQLearning": with_options(hrl.SMDPQLearning, **SETTINGS),
    "SMDPSarsa": with_options(hrl.SMDPSarsa),
    "ReplayQLearning": with_options(hrl.ReplayQLearning, replays=1, capacity=1000, **SETTINGS),
    "ModelBasedLearning": with_options(hrl.ModelBasedLearning, epsilon=1, backups=1),
    "IntraOptionQLearning": with_options(hrl.IntraOptionQLearning, **SETTINGS),
    "ModularAgent": lambda world, view: hrl.ModularAgent(
        ring_options(world), modules=[hrl.Module("all", view)], learning="q", **SETTINGS
    ),
    "MAXQ": maxq,
    "OptionCritic": lambda world, view: hrl.OptionCritic(n_options=2, view=view),
    "MCTS": lambda world, view: hrl.MCTS(ring_options(world), simulations=3, view=view),
    "ModelLearning": lambda world, view: hrl.ModelLearning(
        ring_options(world)[:5], **({"view": view} if view else {})
    ),
    "SubgoalLearning": subgoals,
}


def cells():
    text = (Path(__file__).parents[2] / "docs/concepts.md").read_text("utf-8")
    head, _, *rows = re.search(r"^\| Agent \|.*?\n\n", text, re.S | re.M)[0].strip().splitlines()
    kinds = [kind.strip() for kind in head.split("|")[2:-2]]
    for row in rows:
        name, *marks, checkpoints = (cell.strip(" `") for cell in row.split("|")[1:-1])
        for kind, mark in zip(kinds, marks, strict=True):
            yield name, kind, mark == "yes", checkpoints == "yes"


def test_the_table_has_every_agent():
    kinds = [x for x in (getattr(hrl, name) for name in hrl.__all__) if isinstance(x, type)]
    agents = {x.__name__ for x in kinds if issubclass(x, hrl.Agent)}
    assert {name for name, *_ in cells()} == agents - {"Agent", "Learner", "QLearning"} == {*AGENTS}


@pytest.mark.parametrize(("name", "kind", "works", "has_checkpoints"), list(cells()))
def test_each_cell(interpreted, name, kind, works, has_checkpoints):
    world, view = WORLDS[kind]
    settings = {"max_episode_steps": 7, "evaluate_every": 40 if has_checkpoints else None}
    if not works:
        with pytest.raises(TypeError, match=r"since|only goes forward|'view'"):
            hrl.run(world, AGENTS[name](world, view), steps=1)
        return
    whole = hrl.run(world, AGENTS[name](world, view), steps=120, **settings)
    assert whole.curves.steps.sum() == 120
    assert not has_checkpoints or np.isfinite(whole.evaluations.value).sum() == 3
    parts = hrl.run(
        world, steps=67, start_from=hrl.run(world, AGENTS[name](world, view), steps=53, **settings)
    )
    assert parts.curves.equals(whole.curves) and parts.evaluations.equals(whole.evaluations)
    assert 0 < len(hrl.play(world, parts.agent(), steps=5).actions) <= 5
    assert len(parts.options()) > 0


def by_label(results, kind, table="q"):
    """The first seed's values, in the order of the MDP's states."""
    q = results.table(results.names[0], table)[0]
    if kind == "Live":
        return q[np.argsort(np.argsort(list(map(repr, MDP.labels))))]
    return q if kind == "MDP" else q[list(map(ring_index, MDP.labels))]


EXACT = hrl.solve(MDP, ring_options(MDP)).Q


def assert_exact(q, tolerance):
    can_start = -np.inf < EXACT
    assert abs(q[can_start] - EXACT[can_start]).max() < tolerance


@pytest.mark.parametrize("kind", WORLDS)
@pytest.mark.slow
def test_intra_option_values_of_nested_options_are_exact(kind):
    world, view = WORLDS[kind]
    agent = hrl.IntraOptionQLearning(
        ring_options(world), view=view, primitives_only=True, **SETTINGS
    )
    steps, tolerance = (20_000, 0.15) if kind == "Live" else (2_000_000, 0.015)
    assert_exact(by_label(hrl.run(world, agent, steps=steps), kind), tolerance)


@pytest.mark.slow
def test_intra_option_learning_takes_a_policy_that_draws():
    options = ring_options(Ring())
    drawn = hrl.Option(options[4].initiation, lambda s, rng: int(rng.random() < 0.7), 0.5)
    agent = hrl.IntraOptionQLearning([*options[:4], drawn], **SETTINGS)
    q, exact = (
        by_label(hrl.run(Ring(), agent, steps=2_000_000), "Simulator"),
        hrl.solve(MDP, ring_options(MDP)[:5]).Q,
    )
    assert abs(q[exact > -np.inf] - exact[exact > -np.inf]).max() < 0.015


@pytest.mark.parametrize("kind", [hrl.ReplayQLearning, hrl.ModelBasedLearning])
@pytest.mark.slow
def test_remembered_states_of_a_simulator_give_exact_values(kind):
    settings = {"capacity": 2 * 10**6, "replays": 1, **SETTINGS}
    agent = kind(
        ring_options(Ring())[:5], **(settings if kind is hrl.ReplayQLearning else {"epsilon": 1})
    )
    q = by_label(hrl.run(Ring(), agent, steps=4_000_000, max_episode_steps=30), "Simulator")
    exact = hrl.solve(MDP, ring_options(MDP)[:5]).Q
    assert abs(q[exact > -np.inf] - exact[exact > -np.inf]).max() < 0.04


@pytest.mark.parametrize("kind", ["Simulator", "Live"])
@pytest.mark.slow
def test_maxq_finds_the_best_actions_outside_an_mdp(kind):
    def played(world, steps):
        agent = hrl.run(world, maxq(world, None), steps=steps, max_episode_steps=20).agent()
        return [hrl.play(world, agent, seed=seed, steps=30) for seed in range(40)]

    best = hrl.solve(MDP)
    episodes = played(WORLDS[kind][0], 30_000 if kind == "Live" else 300_000)
    assert all(episode.terminated for episode in episodes)
    # Going on from cell 1 or 2 is the best, and the hierarchy allows it.
    taken = [
        (s, a)
        for e in episodes
        for s, a in zip(e.states, e.actions, strict=False)
        if s in [(2, 0), (3, 1)]
    ]
    assert taken and all(best.policy[MDP.index(s)] == a for s, a in taken)


def test_option_critic_is_evaluated_exactly_over_the_options_that_it_has_learned():
    world = hrl.envs.building(at_goal="terminate")  # Its rooms have different actions.
    results = hrl.run(world, hrl.OptionCritic(temperature=10), steps=300, evaluate_every=300)
    q, options = results.table("OptionCritic", "q_option")[0], results.options()
    policy = np.equal(q, q.max(axis=1, keepdims=True))
    exact = hrl.evaluate(world, policy / policy.sum(axis=1, keepdims=True), options).value
    row = results.evaluations.iloc[0]
    assert row.value == pytest.approx(exact) and row.value + row.learning_gap == pytest.approx(
        hrl.solve(world, options).value
    )
    assert (results.curves.decisions == results.curves.switches).all()

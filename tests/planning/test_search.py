import numpy as np
import pytest
from worlds import corridor, random_option

import hrl
from hrl import MCTS, MDP

BACKUPS = pytest.mark.parametrize("backup", ["mean", "bellman"])


def layered(rng, layers=3):
    """Two states in each layer, random outcomes, and rewards on every step."""
    S = 2 * layers + 1
    P = np.zeros((S, 2, S))
    for s in range(S - 1):
        after = np.minimum(np.array([0, 1]) + s // 2 * 2 + 2, S - 1)
        for a in range(2):
            np.add.at(P[s, a], after, rng.dirichlet([2, 2]))
    return MDP.from_arrays(P, rng.random((S, 2)), gamma=0.9, start=0, terminal=[S - 1])


@BACKUPS
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("with_options", [False, True])
def test_the_root_converges_to_the_exact_solution(backup, seed, with_options):
    rng = np.random.default_rng(seed)
    mdp = layered(rng)
    options = [random_option(rng, mdp, everywhere=True) for _ in range(3)] if with_options else None
    exact, found = (
        hrl.solve(mdp, options),
        MCTS(options, simulations=400_000, backup=backup).search(mdp, 0),
    )
    assert found.value == pytest.approx(exact.V[0], abs=0.01)
    assert exact.Q[0, found.choice] == pytest.approx(exact.V[0], abs=0.005)
    assert found.visits.sum() == 400_000


@BACKUPS
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_sure_thing_beats_a_gamble_at_any_scale(backup, scale):
    def outcomes(state, action):
        if state != "start":
            return [(1, "end", scale * (state == "won"), True)]
        return (
            [(1, "end", 0.6 * scale, True)]
            if action
            else [(0.3, "won", 0, False), (0.7, "lost", 0, False)]
        )

    world, search = (
        MDP.from_function(outcomes, start="start", actions=[0, 1], gamma=1),
        MCTS(backup=backup),
    )
    assert sum(search.search(world, "start", seed=seed).choice for seed in range(200)) >= 198


@BACKUPS
def test_the_reference_is_the_depth_limited_value(backup):
    world = hrl.envs.four_rooms()
    limited = hrl.value_iteration(world, sweeps=3)[3, world.index((5, 9))]
    found = MCTS(simulations=300_000, depth=3, backup=backup).search(world, (5, 9))
    assert found.value == pytest.approx(limited, abs=0.02)


def test_regret_falls_with_the_budget(rooms, both):
    exact, states = hrl.solve(rooms, both), np.flatnonzero(~rooms.terminal)
    regrets = []
    for search in (MCTS(both, steps=steps) for steps in (300, 100_000)):
        choices = [search.search(rooms, int(s)).choice for s in states]
        regrets.append((exact.V[states] - exact.Q[states, choices]).mean())
    assert regrets[1] < regrets[0] / 3


def test_depth_counts_primitive_steps_and_options_are_discounted_by_their_length(interpreted):
    world, hop = corridor([1] * 9), [hrl.Option(None, "go", {2, 4, 6})]
    found = MCTS(hop, simulations=5, depth=5, leaf=lambda s: 100 * s).search(world, 0)
    assert found.value == pytest.approx(4.0951 + 0.9**5 * 500) and found.steps == 25
    assert found.nodes.state.tolist() == [0, 2, 4, 5] and found.nodes.steps.tolist() == [0, 2, 2, 1]
    assert found.edges.visits.tolist() == [5, 4, 3]


CLIFF = MDP.from_function(
    lambda s, a: [(1, s + 1, -10 if a == "jump" else 1, a == "jump" or s == 5)],
    start=0,
    actions=["jump", "walk"],
    gamma=1,
)


@pytest.mark.parametrize(
    ("settings", "value"),
    [
        ({"constraint": lambda s, a: a != "jump"}, 6),
        (
            {
                "constraint": np.tile([False, True], (7, 1)),
                "rollout": [hrl.Option(None, "jump", 0)],
            },
            6,
        ),
        ({"constraint": lambda s, a: False, "rollout": lambda s: "jump"}, -9),
        ({"rollout": lambda s: "walk", "rollout_depth": 2}, 3),
        ({"rollout": None, "leaf": hrl.solve(CLIFF).Q}, 6),
        ({"rollout": None, "leaf": [7.0], "view": lambda s: 0}, 8),
    ],
)
def test_rollouts_constraints_and_leaves(interpreted, settings, value):
    assert MCTS(simulations=2, **settings).search(CLIFF, 0).q.tolist() == [-10, value]


def test_budgets(rooms):
    assert 5000 <= MCTS(steps=5000).search(rooms, (1, 1)).steps < 5050
    assert 10 < MCTS(seconds=0.02).search(rooms, (1, 1)).simulations < 10**7
    search = MCTS(simulations=10)
    search.search(rooms, (1, 1))
    search.simulations = 20
    assert search.search(rooms, (1, 1)).simulations == 20


def test_a_seed_fixes_a_search_compiled_or_not(rooms, both, tmp_path):
    search = MCTS(both, simulations=60, backup="bellman")
    search.search(rooms, (3, 3), seed=1)
    found = search.search(rooms, (1, 1), seed=2)
    with hrl.uncompiled():
        assert (
            MCTS(both, simulations=60, backup="bellman")
            .search(rooms, (1, 1), seed=2)
            .edges.equals(found.edges)
        )
    assert found.q[6] == -np.inf and found.visits[6] == 0
    assert hrl.draw.tree(found, path=tmp_path / "tree.png").axes[0].get_title() == "60 simulations"


def test_as_an_agent_it_replans_and_logs_its_steps():
    row = hrl.run(CLIFF, MCTS(steps=500), episodes=1).curves.iloc[0]
    assert (row.reward, row.decisions) == (6, 6) and 3000 <= row.simulator_steps < 3036


@pytest.mark.slow
def test_with_options_and_the_constraint_pacman_beats_plain_search():
    world, shared = hrl.envs.PacMan(), {"steps": 1000, "depth": 30}
    both = MCTS(hrl.envs.pacman_options(world), constraint=hrl.envs.avoid_ghosts, **shared)
    results = hrl.run(world, {"both": both, "plain": MCTS(**shared)}, episodes=1, seeds=100)
    assert results.scores("both", "part.won").mean() > 0.6
    assert results.compare("both", "plain", "reward").low[0] > 0


def test_a_world_that_cannot_be_rewound_is_refused():
    with pytest.raises(TypeError, match="only goes forward"):
        hrl.run(hrl.envs.live("Blackjack-v1"), MCTS(), episodes=1)

"""Tree search: what options, constraints and the backup buy, at equal simulator steps."""

import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import hrl
from experiments.claims import Claim, difference, estimate, finals, lines, script
from hrl.testing import random_problem


def pacman(out: Path) -> list[Claim]:
    world, panels = hrl.envs.PacMan(), dict[str, Any]()
    options, avoid = hrl.envs.pacman_options(world), hrl.envs.avoid_ghosts
    kinds = {
        "plain": (None, None),
        "constraint": (None, avoid),
        "options": (options, None),
        "both": (options, avoid),
    }
    studies = {}
    for steps in (100, 300, 1000, 2000):
        agents = {
            n: hrl.MCTS(o, constraint=c, steps=steps, depth=30) for n, (o, c) in kinds.items()
        }
        results = studies[steps] = hrl.run(world, agents, episodes=1, seeds=200)
        for label, metric in [("Score", "reward"), ("Share of games won", "part.won")]:
            for name in agents:
                panels.setdefault(label, {}).setdefault(name, {})[steps] = results.scores(
                    name, metric
                )
    lines(out / "search-pacman.png", panels, "Simulator steps for each decision")
    results = studies[1000]
    agents = {n: attrs.evolve(a, steps=1000, backup="bellman") for n, a in agents.items()}
    bellman = hrl.run(world, agents, episodes=1, seeds=200)
    gains = "; ".join(
        f"{n} {difference(results, 'both', 'plain', m)}"
        for n, m in [("wins", "part.won"), ("score", "reward")]
    )
    return [
        Claim(
            "Pac-Man at 1,000 steps a decision: share won", "", finals(results, metric="part.won")
        ),
        Claim("The same by the Bellman backup", "", finals(bellman, metric="part.won")),
        Claim("The same: options with the constraint, minus plain search", "", gains),
    ]


def regrets(world: hrl.MDP, search: hrl.MCTS, repeats: int) -> np.ndarray:
    """For each repeat, the mean of V* − Q*(choice) over the states, over the worst choice's."""
    exact, states = hrl.solve(world, search.options, tol=1e-11), np.flatnonzero(~world.terminal)
    spread = exact.V - np.where(-np.inf < exact.Q, exact.Q, np.inf).min(axis=1)
    choices = [
        [search.search(world, int(s), seed=i).choice for s in states] for i in range(repeats)
    ]
    return (exact.Q[states].max(axis=1) - exact.Q[states, choices]).mean(axis=1) / spread[
        states
    ].mean()


def regret(out: Path) -> list[Claim]:
    """It also compares the backups, which is how the default was chosen."""
    rooms, (random, options) = hrl.envs.four_rooms((9, 9)), random_problem(1)
    both, panels = hrl.primitives(rooms) + hrl.envs.hallway_options(rooms), dict[str, Any]()
    cases = [
        ("Four rooms", rooms, "primitives", None, 16),
        ("Four rooms", rooms, "options", both, 16),
        ("A random MDP", random, "options", options, 100),
    ]
    for title, world, kind, chosen, repeats in cases:
        for backup in ("mean", "bellman"):
            searches = {
                n: hrl.MCTS(chosen, steps=n, backup=backup) for n in (300, 3000, 30_000, 100_000)
            }
            line = {n: regrets(world, search, repeats) for n, search in searches.items()}
            panels.setdefault(f"{title}: relative regret", {})[f"{kind}, {backup}"] = line
    lines(out / "search-regret.png", panels, "Simulator steps")
    return [
        Claim(
            f"{title} of the root's choice at {n:,} steps",
            "",
            "; ".join(f"{name} {estimate(line[n])}" for name, line in panel.items()),
        )
        for title, panel in panels.items()
        for n in (3000, 100_000)
    ]


def by_states(out: Path) -> list[Claim]:
    """The same errand, five steps to a goal, in the middle of ever larger rooms."""
    times, right, search = {}, {}, hrl.MCTS(simulations=1000)
    for size in (5, 16, 50, 158, 500):
        middle = (size + 1) // 2
        start, goal = (middle - 1, middle - 1), (middle + 1, middle + 2)
        world = hrl.envs.rooms(size, start=start, goal=goal)
        nearer = [world.actions.number(move) for move in ("down", "right")]
        search.search(world, start)
        spent, choices = np.transpose([_timed(search, world, start, i) for i in range(200)])
        times[world.n_states], right[world.n_states] = spent, np.isin(choices, nearer)
    panels = {
        "Milliseconds for each decision": {"1,000 simulations": times},
        "Share of moves towards the goal": {"1,000 simulations": right},
    }
    lines(out / "search-states.png", panels, "States", ylim=(0, None))
    ours = "; ".join(
        f"{n:,} states: {np.median(times[n]):.2f} ms, {estimate(right[n])}"
        for n in (min(times), max(times))
    )
    return [
        Claim("A search's time, and its share of moves towards a goal five steps away", "", ours)
    ]


def by_horizon(out: Path) -> list[Claim]:
    needed: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for size in (3, 4, 5, 7, 9):
        world = hrl.envs.rooms(
            size, rows=1, columns=3, slip=0, start=(2, size + 2), goal=(2, 3 * size + 2)
        )
        hallways = hrl.envs.hallway_options(world, to_goals=True)
        for name, options in [("primitives", None), ("options", hrl.primitives(world) + hallways)]:
            horizon = round(np.log(hrl.solve(world).value) / np.log(world.gamma)) + 1
            needed[name][horizon] = [_budget(world, options, horizon, seed) for seed in range(16)]
    lines(
        out / "search-horizon.png",
        {"Simulator steps to find the goal": needed},
        "Steps to the goal",
        xscale="linear",
        yscale="log",
    )
    spans = {
        n: ", ".join(f"{np.median(line[d]):,.0f} at {d}" for d in (min(line), max(line)))
        for n, line in needed.items()
    }
    return [
        Claim(
            "Median simulator steps, up to 2²⁰, to find a goal, by its distance",
            "",
            "; ".join(map(" ".join, spans.items())),
        ),
    ]


def _timed(search: hrl.MCTS, world: hrl.MDP, state: Any, seed: int) -> tuple[float, int]:
    """The milliseconds that a search takes, and its choice."""
    began = time.thread_time()
    choice = search.search(world, state, seed=seed).choice
    return 1000 * (time.thread_time() - began), choice


def _budget(world: hrl.MDP, options: Any, horizon: int, seed: int) -> int:
    """The first of 32, 64, ... steps, up to 2²⁰, in which a search sees any reward."""
    start, steps = int(world.start.argmax()), 32
    while (
        steps < 2**20
        and not hrl.MCTS(options, steps=steps, depth=2 * horizon)
        .search(world, start, seed=seed)
        .value
    ):
        steps *= 2
    return steps


def underestimates(out: Path) -> list[Claim]:
    world, shares = hrl.envs.four_rooms(), {}
    for name, options in [
        ("primitives", None),
        ("options", hrl.primitives(world) + hrl.envs.hallway_options(world)),
    ]:
        best = hrl.solve(world, options)
        can = (-np.inf < best.Q) & ~world.terminal[:, None]
        uniform = np.isfinite(best.Q) / np.isfinite(best.Q).sum(axis=1, keepdims=True)
        shares[name] = hrl.evaluate(world, uniform, options, tol=1e-12).Q[can] / best.Q[can]
    hrl.draw.tree(hrl.MCTS(options).search(world, (1, 1)), path=out / "search-tree.png")
    ours = "; ".join(
        f"over {n}: median {np.median(s):.1%}, least {s.min():.2%}" for n, s in shares.items()
    )
    return [
        Claim("A random rollout's exact mean as a share of the true Q, in four rooms", "", ours)
    ]


def reproduce(out: Path) -> list[Claim]:
    return pacman(out) + regret(out) + by_states(out) + by_horizon(out) + underestimates(out)


if __name__ == "__main__":
    script(reproduce)

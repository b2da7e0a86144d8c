"""hrl beside its rivals, on one core unless stated, and through its public functions."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import gymnasium
import numpy as np
import pandas as pd
from scipy import sparse

import hrl
from experiments.benchmarks import inputs
from experiments.benchmarks.measure import Duel, best_times, duel, one_core, process, seconds, sized
from experiments.benchmarks.peers import numpy_modules, searchers

ROOMS = hrl.envs.four_rooms()
LIMITED = attrs.evolve(ROOMS, max_episode_steps=1000)
BOTH = hrl.primitives(ROOMS) + hrl.envs.hallway_options(ROOMS)
AGENTS = {"smdp": hrl.SMDPQLearning(BOTH, alpha=0.125), "flat": hrl.QLearning(alpha=0.125)}
NAMES = {"smdp": "SMDP Q-learning", "flat": "Q-learning"}
PEERS = {"jax_tabular": "hand-tuned JAX", "specialised_loop": "specialised numba loop"}


def running(world: Any, agent: hrl.Agent, steps: int, seeds: int = 1, **more: Any) -> Any:
    """A run, until its table of curves is in hand."""
    settings = {"steps": sized(steps, 100), "seeds": sized(seeds, 2), "workers": 1, **more}
    return lambda: hrl.run(world, agent, **settings).curves


def peer_rate(script: str, *arguments: Any) -> float:
    return float(
        process("-m", f"experiments.benchmarks.peers.{script}", *arguments).output.split()[-1]
    )


@one_core()
def learning() -> list[Duel]:
    duels, rates = [], {}
    for kind, agent in AGENTS.items():
        for seeds, steps in [(1, 20_000_000), (1024, 30_000)]:
            ours, theirs, work = 0.0, dict.fromkeys(PEERS, 0.0), running(ROOMS, agent, steps, seeds)
            for _ in range(3):
                for peer in PEERS:
                    ours = max(ours, seeds * steps / seconds(work))
                    theirs[peer] = max(theirs[peer], peer_rate(peer, kind, seeds, steps))
            task, rates[kind] = f"{NAMES[kind]}, {seeds:,} × {steps:,} steps", ours
            duels += [duel(task, PEERS[p], ours, theirs[p]) for p in PEERS]
    slow = peer_rate("simpleoptions_agent", "smdp", 10, 30_000)
    duels.append(duel("SMDP Q-learning, 30,000 steps a seed", "simpleoptions", rates["smdp"], slow))
    (intra,) = best_times(running(ROOMS, hrl.IntraOptionQLearning(BOTH, alpha=0.125), 10**7))
    slow = peer_rate("simpleoptions_agent", "intra", 1, 200_000)
    return [*duels, duel("Intra-option Q-learning", "simpleoptions", 10**7 / intra, slow)]


def threads() -> list[Duel]:
    one, two = best_times(
        *(running(ROOMS, AGENTS["smdp"], 30_000, 1024, workers=n) for n in (1, 2)), rounds=8
    )
    return [duel("The same 1,024 seeds on two workers", "one worker", two, one, "s")]


class Copy(hrl.Learner):
    def learn_from_option(self, t: hrl.Transition) -> None:
        target = t.reward + t.discount * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target, self.alpha)


@one_core()
def agents() -> list[Duel]:
    pacman, n = hrl.envs.PacMan(), 5 * 10**6
    maxq = hrl.MAXQ(hierarchy=hrl.envs.taxi_hierarchy(), alpha=0.25, temperature=50)
    cases = [
        ("A user's own SMDP Q-learning", ROOMS, Copy(BOTH, alpha=0.125), 4 * n),
        ("SMDP Q-learning under a time limit", LIMITED, AGENTS["smdp"], 4 * n),
        (
            "Pac-Man with options",
            pacman,
            hrl.SMDPQLearning(hrl.envs.pacman_options(pacman)),
            n,
        ),
        ("MAXQ on Taxi", hrl.envs.taxi(), maxq, n),
        ("Option-critic", hrl.envs.MovingGoal(), hrl.OptionCritic(), n),
    ]
    base, *times = best_times(
        running(ROOMS, AGENTS["smdp"], 4 * n), *(running(*case[1:]) for case in cases)
    )
    duels = [
        duel(task, "SMDP Q-learning", steps / time, 4 * n / base)
        for (task, *_, steps), time in zip(cases, times, strict=True)
    ]
    modules = running(hrl.envs.FoodPredator(), hrl.ModularAgent(alpha=0.05), 10**6)
    ours, theirs = best_times(modules, lambda: numpy_modules.learn(sized(20_000, 100)))
    duels.append(
        duel("Four modules on food and predator", "a NumPy loop", 10**6 / ours, 20_000 / theirs)
    )
    plain, checked = best_times(
        *(running(ROOMS, AGENTS["smdp"], 200_000, 50, evaluate_every=e) for e in (None, 10_000))
    )
    duels.append(duel("200,000 steps with 20 exact evaluations", "with none", checked, plain, "s"))
    for name in ("Blackjack-v1", "FrozenLake-v1"):
        ours, theirs = best_times(
            running(hrl.envs.live(name), hrl.QLearning(epsilon=1), 40_000),
            functools.partial(_bare, name, sized(40_000, 100)),
        )
        duels.append(duel(f"Live {name}", "its bare steps", 40_000 / ours, 40_000 / theirs))
    return duels


def _bare(name: str, steps: int) -> None:
    env: Any = gymnasium.make(name)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def _problems() -> Iterator[tuple[str, hrl.MDP]]:
    for size in (50, 158, 500):
        yield "a slippery grid", hrl.envs.rooms(size, gamma=0.99)
    for n_states in (10**4, 10**5):
        yield "a random MDP", inputs.random_mdp(n_states)


@one_core()
def solving() -> list[Duel]:
    """Both are given their arrays ready, and must come within 1e-6 of the true values."""
    from quantecon.markov import DiscreteDP

    duels = []
    for name, mdp in _problems():
        o, S = mdp.outcomes, mdp.n_states
        P = sparse.csr_matrix(
            (o.probability, o.next_state, o.indptr), (len(o.mean_reward), S), copy=True
        )
        P.sum_duplicates()
        problem = DiscreteDP(
            o.mean_reward.copy(), P, mdp.gamma, mdp.choices.rows(), mdp.choices.column.copy()
        )
        rival = functools.partial(problem.solve, "mpi", epsilon=2e-6, max_iter=10**6)
        ours, theirs = best_times(
            functools.partial(hrl.solve, mdp, tol=1e-6), rival, rounds=9 if S < 10**6 else 1
        )
        if S < 10**6 and abs(rival().v - hrl.solve(mdp, tol=1e-9).V).max() > 1e-6:
            raise ArithmeticError(f"The solvers disagree on {name}")
        duels.append(duel(f"Solving {name} of {S:,} states", "QuantEcon", ours, theirs, "s"))
    return duels


@one_core()
def searching() -> list[Duel]:
    catch, small, large = inputs.catch(), hrl.MCTS(simulations=1000), hrl.MCTS(simulations=100_000)

    def repeated(search: Any) -> Any:
        return lambda: [search() for _ in range(100)]

    ours, theirs, long = best_times(
        repeated(lambda: small.search(catch, (0, 1, 2))),
        repeated(searchers.open_spiel_catch()),
        lambda: large.search(catch, (0, 1, 2)),
    )
    rooms, single, batched = best_times(
        repeated(lambda: small.search(ROOMS, (1, 1))),
        searchers.mctx_four_rooms(1),
        searchers.mctx_four_rooms(32),
        rounds=4,
    )
    return [
        duel("Simulations of catch", "OpenSpiel's C++ MCTSBot", 1e5 / ours, 1e5 / theirs),
        duel("The same, 100,000 in a search", "1,000 in a search", 1e5 / long, 1e5 / ours),
        duel("Simulations of four rooms", "mctx", 1e5 / rooms, max(1e3 / single, 32e3 / batched)),
    ]


@one_core()
def reading() -> list[Duel]:
    with tempfile.TemporaryDirectory() as folder:
        grid, edges = inputs.write_map(Path(folder), 1000), inputs.write_edges(Path(folder), 10**6)
        base, *times = best_times(
            lambda: pd.read_csv(edges),
            lambda: hrl.read_map(grid, slip=1 / 3),
            lambda: hrl.read_graph(edges, goal=0, gamma=0.9),
            rounds=3,
        )
    names = "Reading a 1,000 × 1,000 map", "Reading a million edges"
    return [
        duel(n, "read_csv on those edges", t, base, "s") for n, t in zip(names, times, strict=True)
    ]


def watching() -> list[Duel]:
    """On all cores."""
    duels = []
    for seeds, steps in [(100, 30_000), (2, 60_000_000)]:
        with tempfile.TemporaryDirectory() as folder:
            run = functools.partial(running, ROOMS, AGENTS["smdp"], steps, seeds, workers=None)
            new = functools.partial(tempfile.mkdtemp, dir=folder)
            ways = {
                "a callback": run(callback=lambda rows: None),
                "TensorBoard": lambda run=run, new=new: run(callback=hrl.TensorBoard(new()))(),
                "out=": lambda run=run, new=new: run(out=new())(),
            }
            plain, *times = best_times(run(), *ways.values())
        for way, time in zip(ways, times, strict=True):
            duels.append(duel(f"{seeds} × {steps:,} steps with {way}", "without", time, plain, "s"))
    return duels

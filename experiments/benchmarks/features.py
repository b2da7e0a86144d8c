"""Every feature through Python. Each entry prepares its input, and gives the call to time.

`python -m experiments.benchmarks.features NAME` prints the seconds that the call takes.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import attrs

import hrl
from experiments.benchmarks import inputs
from experiments.benchmarks.measure import seconds, sized
from hrl import discovery, envs


def with_hallways(world: hrl.MDP) -> list[hrl.Option]:
    return hrl.primitives(world) + envs.hallway_options(world)


def learning(world: Any, make: Any, options: Any = None, steps: int = 10**6, seeds: int = 1) -> Any:
    agent = make(options(world)) if options else make()
    return partial(hrl.run, world, agent, steps=sized(steps, 100), seeds=sized(seeds, 2), workers=1)


def four_rooms(make: Any, **more: Any) -> Any:
    return lambda _: learning(envs.four_rooms(), make, with_hallways, **more)


def on_rooms(function: Any, size: int, *arguments: Any, **shape: Any) -> Any:
    return lambda _: partial(function, inputs.rooms(size, **shape), *arguments)


def over_hallways(function: Any) -> Any:
    return lambda _: partial(function, world := inputs.rooms(158), with_hallways(world))


def hubs(folder: Path) -> hrl.MDP:
    return hrl.read_graph(inputs.write_edges(folder, 10**6), goal=0, gamma=0.99)


def maze(folder: Path, **settings: Any) -> hrl.MDP:
    return hrl.read_map(inputs.write_map(folder, 450), slip=0.1, **settings)


def modular(arbiter: str) -> Any:
    return lambda _: learning(envs.Bunny(), partial(hrl.ModularAgent, arbiter=arbiter))


@attrs.define
class Adding(hrl.SMDPQLearning):
    """Gains an option every 10,000 steps."""

    def needs_revision(self) -> bool:
        return self.clock.steps % 10_000 == 0

    def revise(self, task: hrl.Task) -> None:
        action = task.n_options % 4
        task.add_option(hrl.Option(None, lambda state: action, 0.5))


def going_on(folder: Path) -> Any:
    four_rooms(hrl.SMDPQLearning, steps=3000, seeds=300)(folder)().save(folder)
    earlier = hrl.load_results(folder)
    return partial(
        hrl.run, envs.four_rooms(), steps=sized(3000, 100), start_from=earlier, workers=1
    )


FEATURES: dict[str, Callable[[Path], Any]] = {
    "Build a grid of 10⁶ states": lambda _: partial(inputs.rooms, 500),
    "Build Taxi from Gymnasium": lambda _: partial(envs.gymnasium, "Taxi-v4"),
    "Hallway options, 10⁵ states": on_rooms(envs.hallway_options, 158),
    "Hallway options, 900 rooms": on_rooms(envs.hallway_options, 9, rows=30, columns=30),
    "Their models, 10⁵ states": over_hallways(lambda w, o: [hrl.option_model(w, x) for x in o[4:]]),
    "Solve over them, 10⁵ states": over_hallways(hrl.solve),
    "Solve a maze of 10⁵ states": lambda folder: partial(hrl.solve, maze(folder, gamma=0.999)),
    "Solve it at γ = 1": lambda folder: partial(
        hrl.solve, maze(folder, gamma=1, step_reward=-1), tol=1e-3
    ),
    "Solve 10⁶ edges with hubs": lambda folder: partial(hrl.solve, hubs(folder)),
    "Q-learning there, 10⁶ steps": lambda folder: learning(hubs(folder), hrl.QLearning),
    "SMDP Q, 10⁶ states, 10⁶ steps": lambda _: learning(
        inputs.rooms(500), hrl.SMDPQLearning, with_hallways
    ),
    "SMDP Q, 224 options, 10⁶ steps": lambda _: learning(
        inputs.rooms(5, rows=8, columns=8), hrl.SMDPQLearning, with_hallways
    ),
    "SMDP Q, 10,000 seeds × 3,000 steps": four_rooms(hrl.SMDPQLearning, steps=3000, seeds=10_000),
    "Softmax SMDP Q, 10⁶ steps": four_rooms(partial(hrl.SMDPQLearning, temperature=0.02)),
    "SMDP Sarsa, 10⁶ steps": four_rooms(hrl.SMDPSarsa),
    "Intra-option Q, 10⁶ steps": four_rooms(hrl.IntraOptionQLearning),
    "Model-based, 10⁶ steps": four_rooms(hrl.ModelBasedLearning),
    "Replay, 10⁶ steps": four_rooms(hrl.ReplayQLearning),
    "Model learning, 10⁶ steps": four_rooms(hrl.ModelLearning),
    "Subgoal learning, 10⁶ steps": four_rooms(hrl.SubgoalLearning),
    "MAXQ, 10⁶ steps": lambda _: learning(
        envs.taxi(), partial(hrl.MAXQ, hierarchy=envs.taxi_hierarchy())
    ),
    "Option-critic, 10⁶ steps": lambda _: learning(envs.MovingGoal(), hrl.OptionCritic),
    **{
        f"Bunny by {name}, 10⁶ steps": modular(name)
        for name in ("greatest_mass", "top_q", "minimize_loss", "negotiated_w", "arbi_q")
    },
    "Full Pac-Man, options, 10⁶ steps": lambda _: learning(
        envs.PacMan(maze="full"), hrl.SMDPQLearning, envs.pacman_options
    ),
    "Intra-option Q on Pac-Man, 10⁶ steps": lambda _: learning(
        envs.PacMan(), hrl.IntraOptionQLearning, envs.pacman_options
    ),
    "Adding 100 options, four rooms": four_rooms(Adding),
    "Adding 100 options, Pac-Man": lambda _: learning(envs.PacMan(), Adding, envs.pacman_options),
    "Going on from a study, 300 seeds": going_on,
    "Search on Pac-Man, 1,000 decisions": lambda _: learning(
        envs.PacMan(), partial(hrl.MCTS, steps=1000), steps=1000
    ),
    "32 eigenoptions, 10⁵ states": on_rooms(discovery.eigenoptions, 158, 32),
    "8 covering options, 10⁴ states": on_rooms(discovery.covering_options, 50),
    "Betweenness options, 10⁴ states": on_rooms(discovery.betweenness_options, 50),
    "8 reward-respecting options, 10⁴ states": on_rooms(discovery.reward_respecting_options, 50),
    "8 random options, 10⁴ states": on_rooms(discovery.random_options, 50),
    "Louvain options, 10⁴ states": on_rooms(discovery.louvain_options, 50),
    "Diffusion time, 2,500 states": on_rooms(discovery.diffusion_time, 25),
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        work = FEATURES[sys.argv[1]](Path(scratch))
        print(seconds(work))

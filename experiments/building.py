"""The mnemstudio Q-learning tutorial. `hrl experiment=building` prints its tables."""

from pathlib import Path

import numpy as np

import hrl
from experiments.claims import Claim, Seeds, Verdict, replicated, script


def learned(gamma: float, seeds: Seeds) -> tuple[hrl.MDP, np.ndarray]:
    world, agent = hrl.envs.building(gamma=gamma), hrl.QLearning(alpha=1, epsilon=0.9)
    return world, hrl.run(world, {"q": agent}, episodes=10_000, seeds=seeds(1)).q["q"][0]


def tutorial(out: Path, seeds: Seeds) -> list[Claim]:
    world, q = learned(0.8, seeds)
    hrl.draw.graph(world, q, path=out / "building.png")
    table = [400, 320, 500, 320, 400, 256, 400, 320, 320, 500, 400, 400, 500]
    paths = ["-".join(map(str, path)) for path in sorted(hrl.best_paths(world, q, 2))]
    error = abs(q[np.isfinite(q)] - table).max()
    myopic = abs(learned(0, seeds)[1][np.isfinite(q)] - world.outcomes.reward).max()
    return [
        Claim(
            "Converged Q (the goal's unexplored 0s taken as 400)",
            "its table",
            f"largest error {error:.1g}",
            Verdict.of(error < 1e-6),
        ),
        Claim(
            "Best paths from room 2",
            "2-3-1-5, 2-3-4-5",
            ", ".join(paths),
            Verdict.of(paths == ["2-3-1-5", "2-3-4-5"]),
        ),
        Claim("With γ = 0, Q = R", "equal", f"largest error {myopic:g}", Verdict.of(myopic == 0)),
    ]


def reproduce(out: Path) -> list[Claim]:
    return replicated(tutorial, out)


if __name__ == "__main__":
    script(reproduce)

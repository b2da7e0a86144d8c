"""Option discovery: each paper's claim, and all the methods on the same maps."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import hrl
from experiments.claims import Claim, finals, lines, script
from hrl import discovery

PENALTY_ROOMS = """\
###############
#.PPPP.#......#
#.PPPP.#......#
#SPPPP........#
#.PPPP.#......#
#.PPPP.#......#
#......#..G...#
###############
"""
METHODS: dict[str, Any] = {
    "primitives": lambda _: [],
    "eigen": discovery.eigenoptions,
    "covering": discovery.covering_options,
    "betweenness": discovery.betweenness_options,
    "Louvain": discovery.louvain_options,
    "reward-respecting": discovery.reward_respecting_options,
    "random": discovery.random_options,
}


def exploration(out: Path) -> list[Claim]:
    world = hrl.envs.four_rooms(goal=None, slip=0)
    A, eigen = hrl.primitives(world), discovery.eigenoptions(world, 128)
    flat = discovery.diffusion_time(world)
    times = {
        n: discovery.diffusion_time(world, A + eigen[:n]) for n in (1, 2, 4, 8, 16, 32, 64, 128)
    }
    doors = discovery.diffusion_time(world, A + hrl.envs.hallway_options(world))
    curves = {
        "with eigenoptions": {n: [t] for n, t in times.items()},
        "primitives": {n: [flat] for n in times},
    }
    lines(out / "diffusion.png", {"Diffusion time, exact": curves}, "Options", yscale="log")
    hrl.draw.options(world, eigen[:8], path=out / "eigenoptions.png")
    covering = discovery.covering_options(world)
    connectivity = [discovery.algebraic_connectivity(world, covering[:n]) for n in range(0, 9, 2)]
    peaks = [world.labels[o.subgoal[0]] for o in discovery.betweenness_options(world, None)]
    return [
        Claim("Diffusion time of the primitives in four rooms", "", f"{flat:.2f}"),
        Claim("A few eigenoptions raise it", "higher", f"{times[4]:,.0f} with 4", times[4] > flat),
        Claim(
            "Enough bring it well below",
            "lower",
            f"{times[64]:,.0f} with 64, {times[128]:,.0f} with 128",
            times[128] < flat / 2,
        ),
        Claim("Doorway options alone raise it", "higher", f"{doors:,.0f}", doors > flat),
        Claim(
            "Covering options raise λ₂",
            "rises",
            ", ".join(f"{x:.4f}" for x in connectivity),
            (np.diff(connectivity) > 0).all(),
        ),
        Claim(
            "The local maxima of betweenness in four rooms", "", ", ".join(map(str, sorted(peaks)))
        ),
    ]


def planning() -> list[Claim]:
    """Look-aheads are backups of a (state, option), in whole sweeps until V(start) is right."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "map.txt")).write_text(PENALTY_ROOMS)
        world = hrl.read_map(path, gamma=0.99, legend={"P": -1})
    A, best, needed = hrl.primitives(world), hrl.solve(world).value, {}
    for name, extra in {
        "primitives": [],
        "shortest path": [hrl.subgoal_option(world, (3, 7))],
        "reward-respecting": discovery.reward_respecting_options(world, (3, 7)),
    }.items():
        values = hrl.value_iteration(world, A + extra, sweeps=40) @ world.start
        pairs = np.isfinite(hrl.solve(world, A + extra).Q[~world.terminal]).sum()
        needed[name] = int(np.argmax(values > best - 1e-6) * pairs)
    ours = "; ".join(f"{name} {count:,}" for name, count in needed.items())
    share = needed["reward-respecting"] / needed["primitives"]
    return [
        Claim(
            "Penalty rooms: V(start)",
            f"0.99¹⁷ = {0.99**17:.6f}",
            f"{best:.6f}",
            abs(best - 0.99**17) < 1e-7,
        ),
        Claim(
            "A reward-respecting option saves look-aheads",
            "about a third as many",
            ours,
            share < 0.5,
        ),
    ]


def comparison(out: Path) -> list[Claim]:
    claims = []
    for name, world in {
        "four-rooms": hrl.envs.four_rooms((11, 11), slip=0, gamma=0.99),
        "nine-rooms": hrl.envs.rooms(5, rows=3, columns=3, slip=0, gamma=0.99),
    }.items():
        sets = {method: hrl.primitives(world) + find(world) for method, find in METHODS.items()}
        agents = {
            method: hrl.SMDPQLearning(options, alpha=0.25) for method, options in sets.items()
        }
        results = hrl.run(world, agents, episodes=100, seeds=50, max_episode_steps=10_000)
        results.plot(path=out / f"discovery-{name}.png")
        times = "; ".join(f"{m} {discovery.diffusion_time(world, o):.3g}" for m, o in sets.items())
        claims.append(Claim(f"All methods, {name}: diffusion time", "", times))
        claims.append(
            Claim(
                f"All methods, {name}: mean steps in 100 episodes",
                "",
                finals(results, measure="auc"),
            )
        )
    return claims


def reproduce(out: Path) -> list[Claim]:
    return exploration(out) + planning() + comparison(out)


if __name__ == "__main__":
    script(reproduce)

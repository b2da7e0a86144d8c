"""Option discovery: each paper's own claim."""

import tempfile
from pathlib import Path

import numpy as np

import hrl
from experiments.claims import (
    READING_ERROR,
    Claim,
    Seeds,
    Verdict,
    estimate,
    lines,
    replicated,
    script,
)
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
    peaks = [world.labels[o.subgoal[0]] for o in discovery.betweenness_options(world, None)]
    return [
        Claim("Diffusion time of the primitives in four rooms", "", f"{flat:.2f}"),
        Claim(
            "A few eigenoptions raise it",
            "higher",
            f"{times[4]:,.0f} with 4",
            Verdict.of(times[4] > flat),
        ),
        Claim(
            "Enough bring it well below",
            "lower",
            f"{times[64]:,.0f} with 64, {times[128]:,.0f} with 128",
            Verdict.of(times[128] < flat * (1 - READING_ERROR)),
        ),
        Claim(
            "Doorway options alone raise it", "higher", f"{doors:,.0f}", Verdict.of(doors > flat)
        ),
        Claim(
            "The local maxima of betweenness in four rooms", "", ", ".join(map(str, sorted(peaks)))
        ),
    ]


def connectivity(out: Path, seeds: Seeds) -> list[Claim]:
    """Nearly any new edge raises λ₂, so covering options are held against as many random ones."""
    world, by_chance = hrl.envs.four_rooms(goal=None, slip=0), []
    covering = discovery.covering_options(world, 8)
    rising = [discovery.algebraic_connectivity(world, covering[:n]) for n in range(0, 9, 2)]
    for seed in seeds(200):
        ends = np.random.default_rng(seed).choice(world.n_states, (4, 2), replace=False)
        edges = [
            hrl.subgoal_option(world, world.labels[a], initiation={world.labels[b]})
            for a, b in ends
        ]
        by_chance.append(discovery.algebraic_connectivity(world, edges))
    control, share = estimate(by_chance), np.mean(np.array(by_chance) > rising[-1])
    ours = (
        f"{', '.join(f'{x:.4f}' for x in rising)}; random {control}, higher in {share:.0%} of draws"
    )
    claim = "Four pairs of covering options raise λ₂ more than four random edges do"
    return [Claim(claim, "rises", ours, control.within(most=rising[-1]))]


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
            Verdict.of(abs(best - 0.99**17) < 1e-7),
        ),
        Claim(
            "A reward-respecting option saves look-aheads",
            "about a third as many",
            ours,
            Verdict.of(abs(3 * share - 1) <= READING_ERROR),
        ),
    ]


def reproduce(out: Path) -> list[Claim]:
    return exploration(out) + replicated(connectivity, out) + planning()


if __name__ == "__main__":
    script(reproduce)

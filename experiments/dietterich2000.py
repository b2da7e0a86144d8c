"""Dietterich 2000, MAXQ on Taxi, with the paper's step sizes and cooling rates."""

from pathlib import Path
from typing import Any

import hrl
from experiments.claims import (
    READING_ERROR,
    Claim,
    Estimate,
    Seeds,
    Verdict,
    difference,
    estimate,
    finals,
    replicated,
    script,
)
from hrl.envs import taxi, taxi_hierarchy, taxi_view

FLAT, ABSTRACT, PLAIN = "flat Q", "MAXQ with abstraction", "MAXQ without"


def agents() -> dict[str, hrl.Agent]:
    cooling = hrl.Exponential(50, 50 * 0.9879**3000, episodes=3000)
    shared: dict[str, Any] = {"initial_q": 0.123, "temperature": 50}
    return {
        FLAT: hrl.QLearning(alpha=0.25, initial_q=0.123, temperature=cooling, view=taxi_view),
        ABSTRACT: hrl.MAXQ(hierarchy=taxi_hierarchy(), alpha=0.25, **shared),
        PLAIN: hrl.MAXQ(hierarchy=taxi_hierarchy(abstraction=False), alpha=0.5, **shared),
    }


def stored_values(agent: hrl.Agent) -> int:
    agent.prepare(hrl.Task.of(taxi(), None))
    return sum(len(table.values) for table in agent.tables().values())


def plain_taxi() -> list[Claim]:
    counts = zip(agents().items(), (3000, 632, 14_000), strict=True)
    claims = [
        Claim(
            f"Stored values, {name}",
            f"{published:,}",
            f"{(n := stored_values(agent)):,}",
            Verdict.of(n == published),
        )
        for (name, agent), published in counts
    ]
    plain = hrl.run(taxi(), agents(), steps=150_000, seeds=30)
    best = f"{finals(plain, metric='reward')}; the optimum is {hrl.solve(taxi()).value:.4g}"
    return [*claims, Claim("Plain Taxi: reward an episode at 150,000 steps", "", best)]


def fickle_taxi(out: Path, seeds: Seeds) -> list[Claim]:
    """The paper's "about 40,000 steps", and "about twice that", get the reading error."""
    settled, end = round(40_000 * (1 + READING_ERROR)), 150_000
    before, after = (round(80_000 * (1 + sign * READING_ERROR)) for sign in (-1, 1))
    runs = {
        steps: hrl.run(taxi(fickle=True), agents(), steps=steps, seeds=seeds(100))
        for steps in (20_000, settled, before, after, end)
    }
    figure = runs[end].plot("reward", path=out / "dietterich.png")
    figure.axes[0].set_ylim(-150, 15)
    figure.savefig(out / "dietterich.png", dpi=200)

    def gap(steps: int, a: str, b: str) -> Estimate:
        return difference(runs[steps], a, b, "reward", "final")

    early, late = (runs[steps].scores(ABSTRACT, "reward", "final") for steps in (settled, end))
    gain, start = estimate(late - early), gap(20_000, ABSTRACT, FLAT)
    behind, level = gap(before, FLAT, ABSTRACT), gap(after, FLAT, ABSTRACT)
    passed, overtaken = gap(end, FLAT, ABSTRACT), gap(end, FLAT, PLAIN)
    return [
        Claim(
            "Fickle Taxi: MAXQ minus flat Q at 20,000 steps", "above 0", str(start), start.within(0)
        ),
        Claim(
            f"MAXQ with abstraction is at its best by 40,000 steps: its gain after {settled:,}",
            "none",
            str(gain),
            Verdict.of(gain.low <= 0),
        ),
        Claim(
            "Flat Q takes about twice that to match it: flat minus MAXQ",
            "crosses 0",
            f"{behind} at {before:,}, {level} at {after:,}",
            behind.within(most=0) & level.within(0),
        ),
        Claim(
            "Flat Q then passes it: the gap at 150,000 steps",
            "above 0",
            str(passed),
            passed.within(0),
        ),
        Claim(
            "Flat Q overtakes MAXQ without abstraction: the same gap",
            "above 0",
            str(overtaken),
            overtaken.within(0),
        ),
    ]


def reproduce(out: Path) -> list[Claim]:
    return plain_taxi() + replicated(fickle_taxi, out)


if __name__ == "__main__":
    script(reproduce)

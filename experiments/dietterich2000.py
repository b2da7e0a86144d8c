"""Dietterich 2000, MAXQ on Taxi, with the paper's step sizes and cooling rates."""

from pathlib import Path
from typing import Any

import hrl
from experiments.claims import Claim, difference, finals, script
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


def reproduce(out: Path) -> list[Claim]:
    counts = zip(agents().items(), (3000, 632, 14_000), strict=True)
    claims = [
        Claim(
            f"Stored values, {name}",
            f"{published:,}",
            f"{(n := stored_values(agent)):,}",
            n == published,
        )
        for (name, agent), published in counts
    ]
    plain = hrl.run(taxi(), agents(), steps=150_000, seeds=30, evaluate_every=150_000)
    best = f"{finals(plain, metric='reward')}; the optimum is {hrl.solve(taxi()).value:.4g}"
    claims.append(Claim("Plain Taxi: reward an episode at 150,000 steps", "", best))

    runs = {
        n: hrl.run(taxi(fickle=True), agents(), steps=n, seeds=100)
        for n in (20_000, 40_000, 80_000, 150_000)
    }
    figure = runs[150_000].plot("reward", path=out / "dietterich.png")
    figure.axes[0].set_ylim(-150, 15)
    figure.savefig(out / "dietterich.png", dpi=200)

    def gap(steps: int, a: str, b: str, measure: str = "final") -> tuple[str, float, float]:
        return difference(runs[steps], a, b, "reward", measure)

    early, late = (runs[n].scores(ABSTRACT, "reward", "final").mean() for n in (40_000, 150_000))
    start, overtaken, passed = (
        gap(20_000, ABSTRACT, FLAT),
        gap(150_000, FLAT, PLAIN),
        gap(150_000, FLAT, ABSTRACT),
    )
    behind, level = gap(40_000, FLAT, ABSTRACT), gap(80_000, FLAT, ABSTRACT)
    return [
        *claims,
        Claim("Fickle Taxi: MAXQ minus flat Q at 20,000 steps", "above 0", start[0], start[1] > 0),
        Claim(
            "MAXQ with abstraction is at its best by 40,000 steps",
            "yes",
            f"{early:.2f} then, {late:.2f} at 150,000",
            late - early < 1,
        ),
        Claim(
            "Flat Q takes about twice that to match it",
            "yes",
            f"flat minus MAXQ: {behind[0]} at 40,000, {level[0]} at 80,000",
            behind[2] < 0 and level[2] > -1,
        ),
        Claim(
            "Flat Q then passes it: the gap at 150,000 steps", "above 0", passed[0], passed[1] > 0
        ),
        Claim(
            "Flat Q overtakes MAXQ without abstraction: the same gap",
            "above 0",
            overtaken[0],
            overtaken[1] > 0,
        ),
    ]


if __name__ == "__main__":
    script(reproduce)

"""Arbitration among modules: food and predator, Arbi-Q's bunny, and Pac-Man."""

from pathlib import Path
from typing import Any

import hrl
from experiments.claims import READING_ERROR, Claim, Seeds, difference, finals, replicated, script

RULES = ("greatest_mass", "top_q", "minimize_loss")
SEEDS = 16


def settings(steps: int, epsilon: float = 0.4, alpha: float = 0.05) -> dict[str, Any]:
    return {"alpha": alpha, "epsilon": hrl.Linear(epsilon, 0, steps=steps // 2)}


def food_and_predator(out: Path) -> list[Claim]:
    world, claims, shared = hrl.envs.FoodPredator(), [], settings(10**6)
    for scale in (1, 10):
        given = {**shared, "scales": {"predator": scale}}
        agents: dict[str, hrl.Agent] = {
            f"{rule}, {learning}": hrl.ModularAgent(arbiter=rule, learning=learning, **given)
            for rule in RULES
            for learning in ("q", "sarsa")
        }
        agents |= {"arbi_q": hrl.ModularAgent(arbiter="arbi_q", **given)}
        agents |= {"flat": hrl.QLearning(**shared)} if scale == 1 else {}
        results = hrl.run(world, agents, steps=10**6, seeds=SEEDS)
        results.plot(path=out / f"food-predator-{scale}.png")
        claims.append(
            Claim(f"Food and predator, its reward × {scale}: reward a step", "", finals(results))
        )
    return claims


def bunny(out: Path, seeds: Seeds) -> list[Claim]:
    """The thesis gives no step size, so each arbiter picks one on seeds that are not reported."""
    world, steps, agents = hrl.envs.Bunny(), 4 * 10**6, {}
    for arbiter in ("greatest_mass", "arbi_q"):
        tried = {
            str(a): hrl.ModularAgent(arbiter=arbiter, **settings(steps, alpha=a))
            for a in (0.02, 0.05, 0.15, 0.4)
        }
        pilot = hrl.run(world, tried, steps=steps, seeds=seeds.pilot(2)).summary()
        given = settings(steps, alpha=float(pilot["final"].idxmax()))
        for scale in (1, 10):
            agents[f"{arbiter} × {scale}"] = hrl.ModularAgent(
                arbiter=arbiter, scales={"wolf": scale}, **given
            )
    results = hrl.run(world, agents, steps=steps, seeds=seeds(SEEDS))
    results.plot(path=out / "bunny.png")
    mass, arbi = results.names[:2], results.names[2:]
    mass_change, arbi_change = (difference(results, b, a, measure="final") for a, b in (mass, arbi))
    gain = difference(results, arbi[0], mass[0], measure="final")
    # No harm is a loss that could not be told from 0 beside the one published for greatest mass.
    unhurt = arbi_change.within(least=-READING_ERROR * (0.522 - 0.495))
    return [
        Claim(
            "Bunny: scaling the wolf module hurts greatest mass",
            "0.522, 0.495",
            finals(results, mass),
            mass_change.within(most=0),
        ),
        Claim("Bunny: it does not hurt Arbi-Q", "0.534, 0.537", finals(results, arbi), unhurt),
        Claim("Bunny: unscaled, Arbi-Q beats greatest mass", "by 0.012", str(gain), gain.within(0)),
    ]


def pacman(out: Path) -> list[Claim]:
    world, shared = hrl.envs.PacMan(), settings(3 * 10**6, epsilon=0.2)
    options = hrl.envs.pacman_options(world)
    agents: dict[str, hrl.Agent] = {
        "flat": hrl.QLearning(**shared),
        "options": hrl.SMDPQLearning(options, **shared),
        "learned options": hrl.SMDPQLearning(hrl.learn_options(world, options), **shared),
        **{
            rule: hrl.ModularAgent(arbiter=rule, **shared)
            for rule in (*RULES, "negotiated_w", "arbi_q")
        },
    }
    results = hrl.run(world, agents, steps=3 * 10**6, seeds=SEEDS)
    results.plot("part.won", path=out / "pacman-learning.png")
    played = hrl.play(world, agents["options"], results.select(agent="options"))
    hrl.draw.episode(world, played, path=out / "pacman.gif")
    return [
        Claim("Pac-Man, small maze: share of games won", "", finals(results, metric="part.won"))
    ]


def reproduce(out: Path) -> list[Claim]:
    return food_and_predator(out) + replicated(bunny, out) + pacman(out)


if __name__ == "__main__":
    script(reproduce)

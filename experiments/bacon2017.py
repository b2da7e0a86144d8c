"""Bacon, Harb and Precup 2017: option-critic after the goal moves."""

import functools
import itertools
import operator
from pathlib import Path
from typing import Any

import pandas as pd

import hrl
from experiments.claims import Claim, Seeds, estimate, replicated, script

WORLD = hrl.envs.MovingGoal()
TEMPERATURES = (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3)
STEP_SIZES = (0.125, 0.25, 0.5, 0.9)


def critic(n_options: int, **settings: Any) -> hrl.Agent:
    """The paper's rule, with the step sizes of the authors' code. One option is actor-critic."""
    paper: dict[str, Any] = {"baseline": n_options == 1, "max_policy_step": None}
    return hrl.OptionCritic(n_options=n_options, **paper | settings)


def recovery(results: hrl.Results) -> pd.DataFrame:
    """The mean steps of the 200 episodes after the move, by seed and agent."""
    after = results.curves.query("1000 < episode <= 1200")
    return after.pivot_table("steps", "seed", "agent", observed=True)


def race(claim: str, agents: dict[str, hrl.Agent], seeds: Seeds, path: Path) -> Claim:
    results = hrl.run(WORLD, agents, episodes=2000, seeds=seeds(350))
    results.plot("steps", x="episodes", log_x=False, path=path)
    steps, (baselines, critics) = recovery(results), (list(agents)[:2], list(agents)[2:])
    verdicts = [estimate(steps[c] - steps[b]).within(most=0) for c in critics for b in baselines]
    ours = "; ".join(f"{name} {estimate(steps[name])}" for name in agents)
    return Claim(
        claim, "fewer than both baselines", ours, functools.reduce(operator.and_, verdicts)
    )


def as_published(out: Path, seeds: Seeds) -> list[Claim]:
    claims = []
    for source, temperature in [("paper", 0.001), ("code", 0.01)]:
        agents = {
            "Sarsa": hrl.SMDPSarsa(alpha=0.5, temperature=temperature),
            "actor-critic": critic(1, temperature=temperature),
            "4 options": critic(4, temperature=temperature),
            "8 options": critic(8, temperature=temperature),
        }
        claim = f"It recovers faster, at the {source}'s temperature of {temperature}: steps"
        claims.append(race(claim, agents, seeds, out / f"bacon-{source}.png"))
    return claims


def tuned(out: Path, seeds: Seeds) -> list[Claim]:
    """Each agent picks its step size and its exploration, on seeds that are not reported."""
    softmax = [
        {"alpha": a, "temperature": t} for a, t in itertools.product(STEP_SIZES, TEMPERATURES)
    ]
    greedy = [{"alpha": a, "epsilon": e} for a in STEP_SIZES for e in (0.03, 0.1, 0.2, 0.4, 0.6)]
    families: dict[str, tuple[Any, list[dict[str, float]]]] = {
        "Sarsa": (hrl.SMDPSarsa, softmax + greedy),
        "actor-critic": (functools.partial(critic, 1), softmax),
        "4 options": (functools.partial(critic, 4), softmax),
        "8 options": (functools.partial(critic, 8), softmax),
    }
    agents = {}
    for name, (make, grid) in families.items():
        tried = {f"{name} ({_spelled(settings)})": make(**settings) for settings in grid}
        best = recovery(hrl.run(WORLD, tried, episodes=1200, seeds=seeds.pilot(40))).mean().idxmin()
        agents[str(best)] = tried[str(best)]
    return [race("The same with every agent tuned", agents, seeds, out / "bacon-tuned.png")]


def _spelled(settings: dict[str, float]) -> str:
    symbols = {"alpha": "α", "temperature": "T", "epsilon": "ε"}
    return ", ".join(f"{symbols[name]} {value}" for name, value in settings.items())


def defaults() -> list[Claim]:
    counts = {"actor-critic": 1, "4 options": 4, "8 options": 8}
    agents = {name: hrl.OptionCritic(n_options=n) for name, n in counts.items()}
    steps = recovery(hrl.run(WORLD, agents, episodes=1200, seeds=350))
    ours = "; ".join(f"{name} {estimate(steps[name])}" for name in agents)
    return [Claim("The same under hrl's defaults, with a baseline and a limited step", "", ours)]


def deliberation(out: Path, seeds: Seeds) -> list[Claim]:
    costs: Any = {f"η = {cost}": critic(4, deliberation_cost=cost) for cost in (0, 0.02, 0.1)}
    results = hrl.run(WORLD, costs, episodes=1000, seeds=seeds(30))
    sums = results.curves.query("episode > 900").groupby(["agent", "seed"], observed=True)
    length = sums.steps.sum() / sums.switches.sum()
    grows = estimate(length["η = 0.1"] - length["η = 0"]).within(0)
    ours = "; ".join(f"{name}: {estimate(length[name])}" for name in costs)
    options = costs["η = 0.02"].learned_options(results, "η = 0.02")
    hrl.draw.options(hrl.envs.four_rooms(start=None), options, path=out / "bacon-options.png")
    return [Claim("A deliberation cost lengthens options: steps each", "longer", ours, grows)]


def reproduce(out: Path) -> list[Claim]:
    races = replicated(as_published, out) + replicated(tuned, out)
    return races + defaults() + replicated(deliberation, out)


if __name__ == "__main__":
    script(reproduce)

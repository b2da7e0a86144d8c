"""Bacon, Harb and Precup 2017: option-critic after the goal moves."""

from pathlib import Path

import hrl
from experiments.claims import Claim, estimate, interval, script

BASELINES = ("Sarsa", "actor-critic")


def reproduce(out: Path) -> list[Claim]:
    """With the step sizes of the authors' code. Recovery is the mean of episodes 1,001 to 1,200."""
    world, claims = hrl.envs.MovingGoal(), []
    for source, temperature in [("paper", 0.001), ("code", 0.01)]:
        agents = {
            "Sarsa": hrl.SMDPSarsa(alpha=0.5, temperature=temperature),
            "actor-critic": hrl.OptionCritic(n_options=1, temperature=temperature, baseline=True),
            "4 options": hrl.OptionCritic(n_options=4, temperature=temperature),
            "8 options": hrl.OptionCritic(n_options=8, temperature=temperature),
        }
        results = hrl.run(world, agents, episodes=2000, seeds=350)
        results.plot("steps", x="episodes", log_x=False, path=out / f"bacon-{source}.png")
        after = results.curves.query("1000 < episode <= 1200")
        steps = after.pivot_table("steps", "seed", "agent", observed=True)
        faster = all(
            interval(steps[o] - steps[b])[2] < 0 for o in list(agents)[2:] for b in BASELINES
        )
        ours = "; ".join(f"{name} {estimate(steps[name])}" for name in agents)
        claims.append(
            Claim(
                f"It recovers faster, at the {source}'s temperature of {temperature}: steps",
                "fewer than both baselines",
                ours,
                faster,
            )
        )

    costs = {f"η = {cost}": hrl.OptionCritic(deliberation_cost=cost) for cost in (0, 0.02, 0.1)}
    results = hrl.run(world, costs, episodes=1000, seeds=30)
    sums = results.curves.query("episode > 900").groupby(["agent", "seed"], observed=True)
    length = sums.steps.sum() / sums.switches.sum()
    grows = interval(length["η = 0.1"] - length["η = 0"])[1] > 0
    ours = "; ".join(f"{name}: {estimate(length[name])}" for name in costs)
    options = costs["η = 0.02"].learned_options(results, "η = 0.02")
    hrl.draw.options(hrl.envs.four_rooms(start=None), options, path=out / "bacon-options.png")
    return [
        *claims,
        Claim("A deliberation cost lengthens options: steps each", "longer", ours, grows),
    ]


if __name__ == "__main__":
    script(reproduce)

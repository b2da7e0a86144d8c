"""Sutton, Precup and Singh 1999, figures 9 to 11: learning about options from within them."""

from pathlib import Path
from typing import Any

import numpy as np

import hrl
from experiments.claims import Claim, Seeds, estimate, falls_to_nothing, lines, replicated, script
from experiments.sutton1999 import G1, ROOMS, A, H, with_rewards

SEEDS = 30


def with_costs(world: hrl.MDP) -> hrl.MDP:
    """Adds a cost from U[−1, 0] to each state and action, and noise of ±0.1.

    The paper's noise is normal. Two points have its mean and deviation, and can be listed.
    """
    means = np.random.default_rng(0).uniform(-1, 0, (world.n_states, world.n_actions))

    def rewards(label: Any, action: str, reward: float) -> list[float]:
        mean = reward + means[world.index(label), world.actions.number(action)]
        return [mean - 0.1, mean + 0.1]

    return with_rewards(world, rewards, world.gamma)


def model_learning(out: Path, seeds: Seeds) -> list[Claim]:
    world = with_costs(ROOMS)
    exact, errors = [hrl.option_model(world, option) for option in H], dict[str, Any]()
    for name, rule, alpha in [
        ("intra-option", "intra", 0.25),
        ("SMDP", "smdp", 0.25),
        ("SMDP, 1/t", "smdp", hrl.VisitCount(1)),
    ]:
        agent = hrl.ModelLearning(H + A, rule=rule, alpha=alpha)
        for steps in (3_000, 10_000, 30_000, 100_000, 300_000):
            learned = hrl.run(world, {name: agent}, steps=steps, seeds=seeds(SEEDS)).table(
                name, "model"
            )
            runs = [_model_errors(agent.models(world, seed), exact) for seed in learned]
            for part, values in zip(("Error of R", "Error of F"), np.transpose(runs), strict=True):
                errors.setdefault(part, {}).setdefault(name, {})[steps] = values
    lines(out / "sutton-figure-9.png", errors, "Primitive steps", yscale="log")
    claims = []
    for part, by_rule in errors.items():
        at = {name: line[10_000] for name, line in by_rule.items()}
        ours = "; ".join(f"{name} {estimate(runs)}" for name, runs in at.items())
        intra, constant, falling = at.values()
        is_faster = estimate(intra - constant).within(most=0) & estimate(intra - falling).within(
            most=0
        )
        claims.append(
            Claim(
                f"Fig. 9: e{part[1:]} after 10,000 steps",
                "intra-option falls faster",
                ours,
                is_faster,
            )
        )
    return claims


def _model_errors(learned: list[Any], exact: list[hrl.OptionModel]) -> np.ndarray:
    pairs = list(zip(learned, exact, strict=False))
    R = [abs(R - model.R)[model.can_start].mean() for (R, _), model in pairs]
    F = [abs(F - model.F).sum(axis=1)[model.can_start].mean() for (_, F), model in pairs]
    return np.mean([R, F], axis=1)


def value_learning(out: Path, seeds: Seeds) -> list[Claim]:
    world = with_costs(hrl.envs.four_rooms(G1, start=None))
    agent = hrl.IntraOptionQLearning(A + H, alpha=hrl.VisitCount(), primitives_only=True)
    results = hrl.run(
        world, {"intra-option": agent}, steps=2 * 10**6, seeds=seeds(SEEDS), evaluate_every=20_000
    )
    results.plot("q_error", path=out / "sutton-figure-10.png")
    exact = hrl.solve(world, A + H).Q[:, 4:]
    can, errors = np.isfinite(exact), []
    for steps in (20_000, 200_000, 2_000_000):
        q = hrl.run(world, {"q": agent}, steps=steps, seeds=seeds(SEEDS)).q["q"][:, :, 4:]
        errors.append(abs(q[:, can] - exact[can]).mean(axis=1))
    ours = f"error {estimate(errors[0])} after 20,000 steps, {estimate(errors[-1])} after 2,000,000"
    claim = "Fig. 10: options' values, with none ever run"
    return [Claim(claim, "they converge", ours, falls_to_nothing(errors))]


def subgoal_learning(out: Path, seeds: Seeds) -> list[Claim]:
    agent, errors = hrl.SubgoalLearning(H + A, alpha=0.1), {}
    # With no rewards, an option's best value is its discounted chance of stopping at the subgoal.
    models = [hrl.option_model(ROOMS, option) for option in H]
    exact = np.transpose([m.F[:, o.subgoal].sum(axis=1) for m, o in zip(models, H, strict=True)])
    can = np.transpose([model.can_start for model in models])
    for steps in (1_000, 3_000, 10_000, 30_000, 100_000):
        q = hrl.run(ROOMS, {"q": agent}, steps=steps, seeds=seeds(SEEDS)).table("q", "subgoal_q")
        values = q.max(axis=2).reshape(SEEDS, ROOMS.n_states, -1)[:, :, : len(H)]
        errors[steps] = np.sqrt(((values[:, can] - exact[can]) ** 2).mean(axis=1))
    lines(
        out / "sutton-figure-11.png",
        {"RMS error of the options' values": {"all eight": errors}},
        "Primitive steps",
    )
    first, last = errors[1_000], errors[100_000]
    ours = f"{estimate(first)} after 1,000 steps, {estimate(last)} after 100,000"
    return [
        Claim(
            "Fig. 11: error of options learned from subgoals",
            "falls towards 0",
            ours,
            falls_to_nothing(list(errors.values())),
        )
    ]


def reproduce(out: Path) -> list[Claim]:
    parts = model_learning, value_learning, subgoal_learning
    return [claim for part in parts for claim in replicated(part, out)]


if __name__ == "__main__":
    script(reproduce)

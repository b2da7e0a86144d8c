"""Sutton, Precup and Singh 1999, figures 9 to 11: learning about options from within them."""

from pathlib import Path
from typing import Any

import numpy as np

import hrl
from experiments.claims import Claim, estimate, interval, lines, script
from experiments.sutton1999 import G1, ROOMS, A, H

SEEDS = 30


def with_costs(world: hrl.MDP) -> hrl.MDP:
    """Adds a cost from U[−1, 0] to each state and action, and noise of ±0.1.

    The paper's noise is normal. Two points have its mean and deviation, and can be listed.
    """
    means = np.random.default_rng(0).uniform(-1, 0, (world.n_states, world.n_actions))

    def outcomes(state: int, action: int) -> Any:
        for p, after, reward, ends in world.transitions(world.labels[state], action):
            for noise in (-0.1, 0.1):
                yield p / 2, world.index(after), reward + means[state, action] + noise, ends

    # Listing every state as a start keeps their numbers, so that the same options serve.
    start = dict(enumerate(world.start))
    return hrl.MDP.from_function(outcomes, start=start, actions=range(4), gamma=world.gamma)


def model_learning(out: Path) -> list[Claim]:
    world = with_costs(ROOMS)
    exact, errors = [hrl.option_model(world, option) for option in H], dict[str, Any]()
    for name, rule, alpha in [
        ("intra-option", "intra", 0.25),
        ("SMDP", "smdp", 0.25),
        ("SMDP, 1/t", "smdp", hrl.VisitCount(1)),
    ]:
        agent = hrl.ModelLearning(H + A, rule=rule, alpha=alpha)
        for steps in (3_000, 10_000, 30_000, 100_000, 300_000):
            learned = hrl.run(world, {name: agent}, steps=steps, seeds=SEEDS).table(name, "model")
            runs = [_model_errors(agent.models(world, seed), exact) for seed in learned]
            for part, values in zip(("Error of R", "Error of F"), np.transpose(runs), strict=True):
                errors.setdefault(part, {}).setdefault(name, {})[steps] = values
    lines(out / "sutton-figure-9.png", errors, "Primitive steps", yscale="log")
    claims = []
    for part, by_rule in errors.items():
        at = {name: line[10_000] for name, line in by_rule.items()}
        ours = "; ".join(f"{name} {estimate(runs)}" for name, runs in at.items())
        is_faster = all(interval(at["intra-option"])[2] < interval(at[n])[1] for n in list(at)[1:])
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


def value_learning(out: Path) -> list[Claim]:
    world = with_costs(hrl.envs.four_rooms(G1, start=None))
    agent = hrl.IntraOptionQLearning(A + H, alpha=hrl.VisitCount(), primitives_only=True)
    results = hrl.run(
        world, {"intra-option": agent}, steps=2 * 10**6, seeds=SEEDS, evaluate_every=20_000
    )
    results.plot("q_error", path=out / "sutton-figure-10.png")
    exact = hrl.solve(world, A + H).Q[:, 4:]
    can = np.isfinite(exact)
    errors = [abs(q[:, 4:][can] - exact[can]).mean() for q in results.q["intra-option"]]
    size = abs(exact[can]).mean()
    ours = f"mean error {estimate(errors)}, on values of size {size:.2f}"
    return [
        Claim(
            "Fig. 10: options' values, with none ever run",
            "they converge",
            ours,
            max(errors) < size / 20,
        )
    ]


def subgoal_learning(out: Path) -> list[Claim]:
    agent, errors = hrl.SubgoalLearning(H + A, alpha=0.1), {}
    # With no rewards, an option's best value is its discounted chance of stopping at the subgoal.
    models = [hrl.option_model(ROOMS, option) for option in H]
    exact = np.transpose([m.F[:, o.subgoal].sum(axis=1) for m, o in zip(models, H, strict=True)])
    can = np.transpose([model.can_start for model in models])
    for steps in (1_000, 3_000, 10_000, 30_000, 100_000):
        q = hrl.run(ROOMS, {"q": agent}, steps=steps, seeds=SEEDS).table("q", "subgoal_q")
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
            last.mean() < first.mean() / 5,
        )
    ]


def reproduce(out: Path) -> list[Claim]:
    return model_learning(out) + value_learning(out) + subgoal_learning(out)


if __name__ == "__main__":
    script(reproduce)

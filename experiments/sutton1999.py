"""Sutton, Precup and Singh 1999, "Between MDPs and semi-MDPs": planning, learning, interruption."""

from pathlib import Path
from typing import Any

import numpy as np

import hrl
from experiments.claims import (
    READING_ERROR,
    Claim,
    Seeds,
    Verdict,
    estimate,
    finals,
    replicated,
    script,
)

G1, G2 = (7, 9), (9, 9)
ROOMS = hrl.envs.four_rooms(goal=None)
A, H = hrl.primitives(ROOMS), hrl.envs.hallway_options(ROOMS)
SETS = {"A": A, "H": H, "A+H": A + H}
# The step size, and the steps in the first and in late episodes as read off figure 6.
FIGURE_6 = {
    G1: {"A": (1 / 8, 660, 27, 32), "H": (1 / 16, 56, 27, 32), "A+H": (1 / 8, 93, 27, 32)},
    G2: {"A": (1 / 8, 720, 36, 36), "H": (1 / 8, 230, 65, 65), "A+H": (1 / 4, 175, 36, 36)},
}


def planning(out: Path) -> list[Claim]:
    """Figures 4 and 5. The paper plans with the models of the world without a goal."""
    cells = {}
    for number, goal, names in [(4, G1, ["A", "H"]), (5, G2, ["A", "A+H"])]:
        runs, world = {}, hrl.envs.four_rooms(goal)
        for name in names:
            published = hrl.value_iteration(ROOMS, SETS[name], sweeps=3, fixed={goal: 1 / 0.9})
            runs[f"{name}, goal-less models"] = published
            runs[f"{name}, true models"] = hrl.value_iteration(world, SETS[name], sweeps=3)
            cells[goal, name] = (np.count_nonzero(published[1:], axis=1) - 1).tolist()
        hrl.draw.sweeps(world, runs, path=out / f"sutton-figure-{number}.png")
    hrl.draw.options(ROOMS, H, path=out / "sutton-options.png")
    by_room, by_cell = cells[G1, "H"], cells[G1, "A"]
    late, flat = cells[G2, "A+H"], cells[G2, "A"]
    return [
        Claim(
            "Fig. 4: values spread a room a sweep",
            "all rooms in 2 sweeps",
            f"cells with value: H {by_room}, A {by_cell}",
            Verdict.of(by_room[1] == 103),
        ),
        Claim(
            "Fig. 5: at G2 options take over from sweep 3",
            "a cell a sweep until then",
            f"A+H {late}, A {flat}",
            Verdict.of(late[:2] == flat[:2] and late[2] > 2 * flat[2]),
        ),
    ]


def with_rewards(world: hrl.MDP, rewards: Any, gamma: float) -> hrl.MDP:
    """The same moves. `rewards(label, action, reward)` lists equally likely new rewards."""

    def outcomes(label: Any, action: str) -> Any:
        for p, after, reward, ends in world.transitions(label, action):
            for new in (listed := rewards(label, action, reward)):
                yield p / len(listed), after, new, ends

    # Listing every state as a start keeps their order, so that the same options serve.
    start = dict(zip(world.labels, world.start, strict=True))
    return hrl.MDP.from_function(outcomes, start=start, actions=world.actions, gamma=gamma)


def first_episode() -> list[Claim]:
    """Until the goal is found all values are 0 and all choices random, so its mean is exact."""
    claims = []
    for label, (goal, rows) in zip(["G1", "G2"], FIGURE_6.items(), strict=True):
        world = with_rewards(hrl.envs.four_rooms(goal), lambda *_: [-1], gamma=1)
        for name, (_, published, *_) in rows.items():
            can_start = np.isfinite(hrl.solve(world, SETS[name]).Q)
            uniform = can_start / np.maximum(can_start.sum(axis=1, keepdims=True), 1)
            steps = -hrl.evaluate(world, uniform, SETS[name], tol=1e-6).value
            is_near = abs(steps - published) <= READING_ERROR * published
            claim = f"Fig. 6: steps, {label}, {name}, episode 1"
            claims.append(Claim(claim, str(published), f"exactly {steps:.1f}", Verdict.of(is_near)))
    return claims


def learning(out: Path, seeds: Seeds) -> list[Claim]:
    claims = []
    for label, (goal, rows) in zip(["G1", "G2"], FIGURE_6.items(), strict=True):
        agents = {n: hrl.SMDPQLearning(SETS[n], alpha=row[0]) for n, row in rows.items()}
        results = hrl.run(hrl.envs.four_rooms(goal), agents, episodes=1000, seeds=seeds(1000))
        results.plot(path=out / f"sutton-figure-6-{label}.png")
        for name, (*_, least, most) in rows.items():
            late = estimate(results.scores(name, measure="final"))
            verdict = late.within(least * (1 - READING_ERROR), most * (1 + READING_ERROR))
            published = " to ".join(map(str, dict.fromkeys([least, most])))
            claims.append(
                Claim(f"Fig. 6: steps, {label}, {name}, late", published, str(late), verdict)
            )
    return claims


def hierarchical_optimality(out: Path) -> list[Claim]:
    world = hrl.envs.four_rooms(G2)
    agents = {n: hrl.SMDPQLearning(o, alpha=hrl.VisitCount(), epsilon=0.3) for n, o in SETS.items()}
    results = hrl.run(world, agents, steps=10**6, seeds=30, evaluate_every=10_000)
    results.plot("value", path=out / "hierarchical-optimality.png")
    exact = f"exactly: H {hrl.solve(world, H).value:.4f}, A {hrl.solve(world).value:.4f}"
    return [
        Claim(
            "At G2, H alone converges below the optimum",
            "",
            f"{finals(results, metric='value')}; {exact}",
        )
    ]


def interruption() -> list[Claim]:
    claims = []
    for name, radius, interrupt, published in [
        ("options alone", 1.2, False, 600),
        ("interrupted", 1.2, True, 474),
        ("straight line", 5.0, False, 425),
    ]:
        world = hrl.envs.Landmarks(radius=radius)
        agent = hrl.envs.LandmarkPlanner(hrl.envs.landmark_options(world), interrupt=interrupt)
        steps = hrl.run(world, agent, episodes=1).curves.steps[0]
        claims.append(
            Claim(
                f"Fig. 7, with landmarks read off it: steps, {name}",
                str(published),
                str(steps),
                Verdict.of(steps == published),
            )
        )
    return claims


def reproduce(out: Path) -> list[Claim]:
    return (
        planning(out)
        + first_episode()
        + replicated(learning, out)
        + hierarchical_optimality(out)
        + interruption()
    )


if __name__ == "__main__":
    script(reproduce)

"""After Jong, Hester and Stone 2008: when options hurt, and how much replay alone gives."""

from pathlib import Path

import hrl
from experiments.claims import Claim, finals, script


def reproduce(out: Path) -> list[Claim]:
    claims = []
    for place, goal in [("in a doorway", (7, 9)), ("in a far corner", (11, 11))]:
        world = hrl.envs.four_rooms(goal)
        A, H = hrl.primitives(world), hrl.envs.hallway_options(world)
        doors = [
            hrl.subgoal_option(world.without_goals(), d) for d in [(3, 6), (6, 2), (7, 9), (10, 6)]
        ]
        agents = {
            "flat": hrl.QLearning(alpha=0.25),
            "added": hrl.SMDPQLearning(A + H, alpha=0.25),
            "added, from anywhere": hrl.SMDPQLearning(A + doors, alpha=0.25),
            "replacing": hrl.SMDPQLearning(H, alpha=0.25),
            "flat with replay": hrl.ReplayQLearning(alpha=0.25),
            "added with replay": hrl.ReplayQLearning(A + H, alpha=0.25),
        }
        results = hrl.run(world, agents, episodes=100, seeds=100, max_episode_steps=20_000)
        results.plot(path=out / f"jong-{goal[0]}-{goal[1]}.png")
        for question, names, measure in [
            (
                "Do doorway options help? Mean steps",
                ["flat", "added", "added, from anywhere"],
                "auc",
            ),
            (
                "Does replay give as much? Mean steps",
                ["flat with replay", "added with replay"],
                "auc",
            ),
            ("Adding or replacing? Final steps", ["added", "replacing"], "final"),
        ]:
            claims.append(
                Claim(f"{question}, goal {place}", "", finals(results, names, measure=measure))
            )
    return claims


if __name__ == "__main__":
    script(reproduce)

"""What a user's `grow` may change. The results are laid out for the rest before the run begins."""

from typing import Any

from hrl.learning.loop import Loop
from hrl.learning.task import Task


def fixtures(task: Task, loop: Loop) -> dict[str, Any]:
    agent = loop.agent
    return {
        "options": list(map(id, agent.options or ())),
        "rng and clock": (id(agent.rng), id(agent.clock)),
        "tally's columns": list(agent.tally.names),
        "tables' names and shapes": {n: task.layout(t)["shape"] for n, t in agent.tables().items()},
    }


def check_unchanged(before: dict[str, Any], task: Task, loop: Loop) -> None:
    for what, now in fixtures(task, loop).items():
        if now != before[what]:
            raise ValueError(
                f"{type(loop.agent).__name__}.grow changed the agent's {what}, which cannot change"
                " during a run. Give it all that it will need before the run, or in prepare"
            )

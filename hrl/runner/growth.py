"""What a user's `grow` may change. The results are laid out for the rest before the run begins."""

from typing import Any

from hrl import jit
from hrl.agents.agent import Agent, Learner
from hrl.agents.task import Task
from hrl.core import hooks
from hrl.runner.loop import Loop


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


def constants(agent: Agent) -> list[str]:
    """Digests of the globals and closures that compiling freezes, if a user's `grow` is about."""
    methods = hooks.users_methods(type(agent))
    if "grow" not in methods:
        return []
    compiled = [n for n in methods if hasattr(Learner, n) and n not in ("prepare", "grow")]
    return list(map(jit.fingerprint, hooks.reached_from(type(agent), compiled)))


def check_constants(before: list[str], agent: Agent) -> None:
    if constants(agent) != before:
        raise TypeError(
            f"{type(agent).__name__} changed a global or a closure during the run, which its"
            " compiled methods would not see. Keep that value in a field"
        )

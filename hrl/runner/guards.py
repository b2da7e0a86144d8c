"""Refuses changes by a user's agent that the run would not follow."""

import inspect
from typing import Any

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.exploration import EpsilonGreedy, Softmax
from hrl.agents.learner import Learner
from hrl.agents.merging import is_same
from hrl.core import hooks

_IN_PYTHON = (*Agent._in_python, "abandon_option")


def fixtures(agent: Agent) -> dict[str, Any]:
    """What the results are laid out for before the run begins."""
    return {
        "rng and clock": (id(agent.rng), id(agent.clock)),
        "tally's columns": list(agent.tally.names),
    }


def check_unchanged(before: dict[str, Any], agent: Agent) -> None:
    for what, now in fixtures(agent).items():
        if now != before[what]:
            raise ValueError(
                f"{type(agent).__name__} changed the agent's {what}, which cannot change during a"
                " run. Give it all that it will need in prepare"
            )


def constants(agent: Agent) -> list[str]:
    """Digests of the globals and closures that compiling freezes, if Python may change them."""
    methods = hooks.users_methods(type(agent))
    if "grow" not in methods and "revise" not in methods:
        return []
    compiled = [name for name in methods if name in dir(Learner) and name not in _IN_PYTHON]
    return list(map(jit.fingerprint, hooks.reached_from(type(agent), compiled)))


def check_constants(before: list[str], agent: Agent) -> None:
    if constants(agent) != before:
        raise TypeError(
            f"{type(agent).__name__} changed a global or a closure during the run, which its"
            " compiled methods would not see. Keep that value in a field"
        )


def check_closures(before: Any, after: Any, path: str = "", held: Any = None) -> None:
    """A closure keeps the array that `prepare` made, while each seed changes a copy of it."""
    if held is None:
        functions = filter(inspect.isfunction, jit.parts_of(before))
        held = [x for f in functions for x in jit.closure_of(f) if isinstance(x, np.ndarray)]
    later = jit.fields_of(after)
    for name, part in jit.fields_of(before).items() if held else ():
        if not isinstance(part, np.ndarray):
            check_closures(part, later.get(name), f"{path}{name}.", held)
        elif any(np.may_share_memory(part, x) for x in held) and not is_same(part, later.get(name)):
            raise TypeError(
                f"A function of the agent closes over the array {path}{name}, and would not see it"
                " change. Make it a method, or a functools.partial"
            )


def check_exploration(agent: Agent) -> None:
    """After a run, refuse an ε or a temperature that was assigned to, and then not explored by."""
    cls, exploration = type(agent), jit.fields_of(agent).get("exploration")
    if not isinstance(exploration, EpsilonGreedy | Softmax):
        return
    name = "epsilon" if isinstance(exploration, EpsilonGreedy) else "temperature"
    stored = hooks.attributes(hooks.users_methods(cls).values(), "STORE_ATTR")
    read = hooks.attributes(hooks.reached_from(cls, ["choose"]), "LOAD_ATTR")
    if name in {field for _, field in stored} and ("self", name) not in read:
        value = getattr(agent, name, None)
        if isinstance(value, int | float) and value != getattr(exploration, name):
            raise TypeError(
                f"{cls.__name__} assigns to {name}, but explores by the one that prepare found."
                f" Give it a schedule, such as {name}=hrl.Exponential(1, 0.01, episodes=100)"
            )

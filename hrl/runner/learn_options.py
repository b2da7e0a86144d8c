"""Learns options' policies over their views."""

from typing import Any

import attrs
import numpy as np

from hrl.agents.modular.agent import ModularAgent
from hrl.options.option import Option, option_list
from hrl.runner.run import run
from hrl.values.schedules import VisitCount
from hrl.worlds.simulator import Module


def learn_options(
    world: Any,
    options: Any,
    modules: list[Module] | None = None,
    *,
    steps: int = 2_000_000,
    seed: int = 0,
    epsilon: float = 0.3,
) -> list[Option]:
    """The same options, each with the greedy policy that its module learns, ties shared equally.

    Each option must have the view of one of the modules, which are by default the world's. They
    learn by Q-learning from their own rewards, under greatest mass. I and β are kept, and the
    options' own policies play no part. Where a module has learned nothing, π is uniform.
    `options` may be a function that makes them from the world.
    """
    modules = modules or world.modules()
    options = option_list(options(world) if callable(options) else options)
    by_view = {id(module.view): module for module in modules}
    for option in options:
        if option.view is None or id(option.view) not in by_view:
            raise ValueError(f"{option!r} has not the view of any of the modules")
    agent = ModularAgent(modules=modules, learning="q", alpha=VisitCount(0.7), epsilon=epsilon)
    results, learned = run(world, {"modules": agent}, steps=steps, seeds=[seed]), []
    for option in options:
        q = results.table("modules", f"module.{by_view[id(option.view)].name}")[0]
        best = np.equal(q, q.max(axis=1, keepdims=True))
        learned.append(attrs.evolve(option, policy=best / best.sum(axis=1, keepdims=True)))
    return learned

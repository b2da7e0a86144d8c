"""From a world as a user gives it to a `World`. Each kind registers its own way."""

import functools
from typing import Any

from hrl.core.protocols import World
from hrl.worlds.listed import ListedWorld
from hrl.worlds.mdp import MDP
from hrl.worlds.simulated import SimulatedWorld
from hrl.worlds.simulator import Simulator


@functools.singledispatch
def open_world(given: Any) -> World:
    raise TypeError(f"A world is an hrl.MDP, an hrl.Simulator or hrl.envs.live(...): {given!r}")


open_world.register(MDP, ListedWorld.of)
open_world.register(Simulator, SimulatedWorld.of)

"""Built-in worlds, and the options that go with them."""

from hrl.envs.hallways import hallway_options
from hrl.envs.worlds import building, four_rooms, gymnasium, rooms

__all__ = ["building", "four_rooms", "gymnasium", "hallway_options", "rooms"]

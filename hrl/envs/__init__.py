"""Built-in worlds, and the options that go with them."""

from hrl.envs.chase import Bunny, FoodPredator
from hrl.envs.hallways import hallway_options
from hrl.envs.live import Live, live
from hrl.envs.pacman import PacMan, avoid_ghosts, pacman_options
from hrl.envs.worlds import building, four_rooms, gymnasium, rooms

__all__ = [
    "Bunny",
    "FoodPredator",
    "Live",
    "PacMan",
    "avoid_ghosts",
    "building",
    "four_rooms",
    "gymnasium",
    "hallway_options",
    "live",
    "pacman_options",
    "rooms",
]

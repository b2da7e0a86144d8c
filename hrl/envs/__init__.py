"""Built-in worlds, and the options that go with them."""

from hrl.agents.landmark_planner import LandmarkPlanner
from hrl.discovery.hallways import hallway_options
from hrl.envs.chase import Bunny, FoodPredator
from hrl.envs.classic import building, four_rooms, gymnasium, rooms
from hrl.envs.landmarks import Landmarks, landmark_options
from hrl.envs.moving_goal import MovingGoal
from hrl.envs.pacman import PacMan, avoid_ghosts, pacman_options
from hrl.envs.taxis import taxi, taxi_hierarchy, taxi_view
from hrl.gym.live import live

__all__ = [
    "Bunny",
    "FoodPredator",
    "LandmarkPlanner",
    "Landmarks",
    "MovingGoal",
    "PacMan",
    "avoid_ghosts",
    "building",
    "four_rooms",
    "gymnasium",
    "hallway_options",
    "landmark_options",
    "live",
    "pacman_options",
    "rooms",
    "taxi",
    "taxi_hierarchy",
    "taxi_view",
]

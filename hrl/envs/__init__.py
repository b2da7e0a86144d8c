"""Built-in worlds, and the options that go with them."""

lazy from hrl.agents.landmark_planner import LandmarkPlanner
lazy from hrl.discovery.hallways import hallway_options
lazy from hrl.envs.chase import Bunny, FoodPredator
lazy from hrl.envs.classic import building, four_rooms, gymnasium, rooms
lazy from hrl.envs.landmarks import Landmarks, landmark_options
lazy from hrl.envs.moving_goal import MovingGoal
lazy from hrl.envs.pacman import PacMan, avoid_ghosts, pacman_options
lazy from hrl.envs.taxis import taxi, taxi_hierarchy, taxi_view
lazy from hrl.gym.live import live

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

from .chase import Bunny as Bunny, FoodPredator as FoodPredator
from .classic import (
    building as building,
    four_rooms as four_rooms,
    gymnasium as gymnasium,
    rooms as rooms,
)
from .companions import (
    LandmarkPlanner as LandmarkPlanner,
    hallway_options as hallway_options,
    live as live,
)
from .landmarks import Landmarks as Landmarks, landmark_options as landmark_options
from .moving_goal import MovingGoal as MovingGoal
from .pacman import PacMan as PacMan, avoid_ghosts as avoid_ghosts, pacman_options as pacman_options
from .taxis import taxi as taxi, taxi_hierarchy as taxi_hierarchy, taxi_view as taxi_view

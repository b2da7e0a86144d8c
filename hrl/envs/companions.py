"""What `hrl.envs` offers from other packages, since it goes with its worlds."""

from hrl.agents.landmark_planner import LandmarkPlanner
from hrl.discovery.hallways import hallway_options
from hrl.gym.live import live

__all__ = ["LandmarkPlanner", "hallway_options", "live"]

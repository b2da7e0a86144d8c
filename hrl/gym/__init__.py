"""hrl's worlds and options, for libraries that speak Gymnasium."""

from hrl.gym.env import WorldEnv
from hrl.gym.wrapper import OptionWrapper

__all__ = ["OptionWrapper", "WorldEnv"]

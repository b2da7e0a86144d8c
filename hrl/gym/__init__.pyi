from .env import WorldEnv as WorldEnv
from .wrapper import OptionWrapper as OptionWrapper

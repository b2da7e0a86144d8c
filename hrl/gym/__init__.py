"""All that knows Gymnasium: its environments as worlds, and hrl's worlds and options as its own."""

lazy from hrl.gym.env import WorldEnv
lazy from hrl.gym.wrapper import OptionWrapper

__all__ = ["OptionWrapper", "WorldEnv"]

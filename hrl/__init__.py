"""Hierarchical reinforcement learning with options."""

from hrl.core import lazy

__getattr__, __dir__, __all__ = lazy.attach(__name__, __file__)

# `from hrl import *` does without matplotlib and Gymnasium.
__all__ = [name for name in __all__ if name not in ("draw", "gym", "testing")]

"""The ways to describe an MDP, each turned into a `Listing` of its outcomes."""

from hrl.core.sources.edges import reward_matrix
from hrl.core.sources.functions import MAX_STATES, function
from hrl.core.sources.gym import gymnasium_table
from hrl.core.sources.matrices import arrays

__all__ = ["MAX_STATES", "arrays", "function", "gymnasium_table", "reward_matrix"]

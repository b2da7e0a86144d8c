"""The ways to describe an MDP, each turned into a `Listing` of its outcomes."""

from hrl.core.sources.edges import reward_matrix, with_goals
from hrl.core.sources.functions import MAX_STATES, function
from hrl.core.sources.gym import gymnasium_table
from hrl.core.sources.matrices import arrays
from hrl.core.sources.networks import as_network, network

__all__ = [
    "MAX_STATES",
    "arrays",
    "as_network",
    "function",
    "gymnasium_table",
    "network",
    "reward_matrix",
    "with_goals",
]

"""The ways to describe an MDP, each turned into a `Listing` of its outcomes."""

from hrl.worlds.sources.edges import reward_matrix, with_goals
from hrl.worlds.sources.functions import MAX_STATES, function
from hrl.worlds.sources.matrices import arrays
from hrl.worlds.sources.networks import as_network, network

__all__ = [
    "MAX_STATES",
    "arrays",
    "as_network",
    "function",
    "network",
    "reward_matrix",
    "with_goals",
]

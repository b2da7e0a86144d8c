"""Pictures of worlds, values and options.

Each function returns a figure. It is saved if there is a `path`, and else belongs to pyplot.
"""

from hrl.draw.episodes import episode
from hrl.draw.graphs import graph
from hrl.draw.grids import options, policy, sweeps, values
from hrl.draw.trees import tree

__all__ = ["episode", "graph", "options", "policy", "sweeps", "tree", "values"]

"""Hydra loads a plugin only from a package of this name."""

from hrl.cli import grid


class Grid(grid.Grid):
    pass

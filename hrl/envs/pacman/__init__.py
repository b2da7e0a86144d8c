"""Pac-Man: the game, its mazes, and what agents see of it."""

from hrl.envs.pacman.game import PacMan
from hrl.envs.pacman.skills import avoid_ghosts, pacman_options

__all__ = ["PacMan", "avoid_ghosts", "pacman_options"]

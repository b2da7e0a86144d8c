"""The built-in listed worlds."""

from typing import Any

import numpy as np

from hrl.core import checks
from hrl.core.labels import Cells
from hrl.files.text_grid import MAX_CELLS
from hrl.worlds.grid import GridMDP, grid_mdp
from hrl.worlds.mdp import MDP
from hrl.worlds.sources.edges import mask_of

_FOUR_ROOMS = """
#############
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#.....#.....#
##.####.....#
#.....###.###
#.....#.....#
#.....#.....#
#...........#
#.....#.....#
#############
"""


def _with_goals(is_open: np.ndarray, start: Any, goal: Any, slip: float, gamma: float) -> GridMDP:
    cells = Cells(is_open)
    goals = mask_of(cells, goal, "goal")
    return grid_mdp(cells, mask_of(cells, start, "start"), goals, goals, slip, gamma)


def four_rooms(
    goal: Any = (7, 9), *, start: Any = (1, 1), slip: float = 1 / 3, gamma: float = 0.9
) -> GridMDP:
    """The rooms of Sutton, Precup and Singh (1999). Entering a goal pays 1 and ends the episode.

    `goal` and `start` are each a cell or a list of cells. A `goal` of None is no goal, and a
    `start` of None is uniform.
    """
    is_open = np.array([list(row) for row in _FOUR_ROOMS.split()]) == "."
    return _with_goals(is_open, start, goal, slip, gamma)


def rooms(
    size: int = 5,
    *,
    rows: int = 2,
    columns: int = 2,
    goal: Any = "corner",
    start: Any = (1, 1),
    slip: float = 1 / 3,
    gamma: float = 0.9,
) -> GridMDP:
    """`rows` × `columns` rooms, each `size` cells square, with a door in the middle of each wall.

    The goal is the far corner unless you name others, as in `four_rooms`.
    """
    pitch = checks.whole("size", size, 3) + 1
    height, width = (
        checks.whole(*named) * pitch + 1 for named in [("rows", rows), ("columns", columns)]
    )
    if height * width > MAX_CELLS:
        raise ValueError(f"A grid of {height} × {width} is over the limit of {MAX_CELLS:,} cells")
    r, c = np.ogrid[:height, :width]
    is_open = (
        ((r % pitch > 0) & (c % pitch > 0)) | (r % pitch == pitch // 2) | (c % pitch == pitch // 2)
    )
    is_open[[0, -1]] = is_open[:, [0, -1]] = False
    corner = isinstance(goal, str) and goal == "corner"
    return _with_goals(is_open, start, (height - 2, width - 2) if corner else goal, slip, gamma)


def building(*, gamma: float = 0.8, at_goal: str = "continue") -> MDP:
    """The six rooms of the mnemstudio Q-learning tutorial. A door into room 5 pays 100."""
    rewards = np.full((6, 6), np.nan)
    for a, b in [(0, 4), (1, 3), (1, 5), (2, 3), (3, 4), (4, 5), (5, 5)]:
        rewards[a, b], rewards[b, a] = 100 * (b == 5), 100 * (a == 5)
    return MDP.from_reward_matrix(rewards, goal=5, gamma=gamma, at_goal=at_goal)


def gymnasium(id: str, *, gamma: float = 0.99, **settings: Any) -> MDP:
    """`MDP.from_gymnasium`, with the keywords that a config uses."""
    return MDP.from_gymnasium(id, gamma=gamma, **settings)

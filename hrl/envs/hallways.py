"""Finds the rooms and doorways of a grid, and makes the options that cross each room."""

import numpy as np
from scipy import ndimage

from hrl.core.labels import Cells
from hrl.core.mdp import MDP
from hrl.core.option import Option
from hrl.core.subgoals import heading_for
from hrl.envs.grid import GridMDP, neighbours


def hallway_options(mdp: MDP) -> list[Option]:
    """For each room, an option to each of its hallways (Sutton, Precup and Singh 1999).

    It starts in the room or in its other hallways, and stops outside the room. Its policy is the
    best for reaching that hallway in the world without goals.
    """
    if not isinstance(mdp, GridMDP):
        raise TypeError(f"Hallway options need a grid world, such as four_rooms, not {mdp!r}")
    plain, options = mdp.without_goals(), []
    for room, doors in rooms_and_doors(mdp.cells):
        for door in doors:
            starts = np.union1d(room, doors[doors != door])
            name = f"room {mdp.labels[room[0]]} to {mdp.labels[door]}"
            options.append(heading_for(plain, np.array([door]), room, starts, None, name))
    if not options:
        raise ValueError("This map has no doorway: a passage one cell wide between two rooms")
    return options


def rooms_and_doors(cells: Cells) -> list[tuple[np.ndarray, np.ndarray]]:
    """The states of each room, and of the doorways that it touches."""
    is_open, after = cells.numbers >= 0, neighbours(cells)
    is_door = _doorways(cells, after)
    room = ndimage.label(is_open & ~is_door[cells.numbers])[0][is_open]
    doors = np.flatnonzero(is_door)
    touches = np.unique(np.stack([room[after[doors]].ravel(), np.repeat(doors, 4)], 1), axis=0)
    n_rooms = room.max()
    members = _split(np.argsort(room, kind="stable"), room, n_rooms)
    return list(zip(members, _split(touches[:, 1], touches[:, 0], n_rooms), strict=True))


def _split(items: np.ndarray, group: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """Items that are sorted by group, as one array for each of the groups 1 to `n_groups`."""
    return np.split(items, np.cumsum(np.bincount(group, minlength=n_groups + 1))[:-1])[1:]


def _doorways(cells: Cells, after: np.ndarray) -> np.ndarray:
    """The mask of one cell midway along each passage that is one cell wide and no dead end."""
    is_open = cells.numbers >= 0
    wide = ndimage.binary_opening(is_open, np.ones((2, 2), bool))[is_open]
    ways = (after != np.arange(len(cells))[:, None]).sum(axis=1)
    narrow = ~wide & (ways <= 2)
    passage = ndimage.label(is_open & narrow[cells.numbers])[0][is_open]
    length = np.bincount(passage)
    middle = np.argsort(passage, kind="stable")[np.cumsum(length) - 1 - length // 2]
    through = (np.bincount(passage, ways < 2) == 0) & (np.arange(len(length)) > 0)
    return np.isin(np.arange(len(cells)), middle[through])

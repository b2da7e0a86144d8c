"""Finds the rooms and doorways of a grid, and makes the options that cross each room."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl.core.labels import Cells
from hrl.options.option import Option
from hrl.options.tabulated import TabulatedOptions
from hrl.planning.subgoals import Subgoal, heading_for
from hrl.planning.unrolled import find_trap
from hrl.worlds.grid import GridMDP, neighbours
from hrl.worlds.mdp import MDP

_WIDEST_DOOR = 3


def hallway_options(mdp: MDP, *, to_goals: bool | None = None) -> list[Option]:
    """For each room, an option to each of its hallways (Sutton, Precup and Singh 1999).

    It starts in the room or in its other hallways, and stops outside the room. Its policy is the
    best for reaching that hallway in the world without goals or rewards.

    `to_goals` adds an option to the goals of each room that has any. By default it does so only
    if the others would never go there: the room is a dead end, or no move slips off their way.
    """
    if not isinstance(mdp, GridMDP):
        raise TypeError(f"Hallway options need a grid world, such as four_rooms, not {mdp!r}")
    plain, layout, subgoals = mdp.without_goals(), rooms_and_doors(mdp.cells), []
    through = {int(door[0]) for _, doors in layout if len(doors) > 1 for door in doors}

    def leading(room: np.ndarray, targets: np.ndarray, entrances: list[np.ndarray]) -> Subgoal:
        inside = room[~np.isin(room, targets)]
        name = f"room {mdp.labels[room[0]]} to {mdp.labels[targets[0]]}"
        return Subgoal(targets, inside, np.concatenate([inside, *entrances]), name)

    for room, doors in layout:
        for door in doors:
            # In a door between two dead ends nothing else could start.
            others = [d for d in doors if d is not door or int(d[0]) not in through]
            subgoals.append(leading(room, door, others))
    if not subgoals:
        raise ValueError(
            f"This map has no doorway, at most {_WIDEST_DOOR} cells wide, between rooms"
        )
    options = heading_for(plain, subgoals)
    is_goal = np.zeros(mdp.n_states, bool)
    is_goal[mdp.outcomes.next_state[mdp.outcomes.reward > 0]] = True
    goals = [(room, room[(is_goal & mdp.terminal)[room]], doors) for room, doors in layout]
    goals = [(room, targets, doors) for room, targets, doors in goals if len(targets)]
    if to_goals is None and goals:
        is_dead_end = any(len(doors) < 2 for *_, doors in goals)
        to_goals = is_dead_end or (
            not mdp.slip and find_trap(mdp, TabulatedOptions.of(mdp, options)) is not None
        )
    return options + heading_for(plain, [leading(*goal) for goal in goals if to_goals])


def rooms_and_doors(cells: Cells) -> list[tuple[np.ndarray, list[np.ndarray]]]:
    """The states of each room, and of each doorway that it touches."""
    is_open, after = cells.numbers >= 0, neighbours(cells)
    is_door = _doorways(is_open, after) | (_gaps(is_open) | _gaps(is_open.T).T)[is_open]
    room, door = _areas(~is_door, after), _areas(is_door, after)
    at = np.flatnonzero(door)
    touches = np.unique(np.stack([room[after[at]].ravel(), np.repeat(door[at], 4)], 1), axis=0)
    rooms, doors = (_split(np.argsort(n, kind="stable"), n, n.max()) for n in (room, door))
    touched = _split(touches[:, 1], touches[:, 0], room.max())
    return [(r, [doors[d - 1] for d in own]) for r, own in zip(rooms, touched, strict=True)]


def _gaps(is_open: np.ndarray) -> np.ndarray:
    """The mask of short gaps in a wall that runs along a row, with wider space on both sides."""
    begins = is_open & ~np.pad(is_open, ((0, 0), (1, 0)))[:, :-1]
    run = np.cumsum(begins).reshape(is_open.shape) * is_open
    size = np.bincount(run.ravel())
    length = np.pad(size[run] * is_open, ((1, 1), (0, 0)))
    fits = (length[:-2] > length[1:-1]) & (length[2:] > length[1:-1]) & is_open
    is_gap = (np.bincount(run.ravel(), fits.ravel()) == size) & (size > 1) & (size <= _WIDEST_DOOR)
    # A pillar, too, leaves a gap beside it, so the wall must go on past at least one of its ends.
    wall = ~np.pad(is_open, ((0, 0), (2, 2)))
    ends = (wall[:, :-4] & wall[:, 1:-3]).astype(int) + (wall[:, 3:-1] & wall[:, 4:])
    ends[:, [1, -2]] -= (wall[:, [2, -3]]) & (ends[:, [1, -2]] > 0)
    return (is_gap & (np.bincount(run.ravel(), ends.ravel()) > 0))[run] & is_open


def _split(items: np.ndarray, group: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """Items that are sorted by group, as one array for each of the groups 1 to `n_groups`."""
    return np.split(items, np.cumsum(np.bincount(group, minlength=n_groups + 1))[:-1])[1:]


def _doorways(is_open: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The mask of one cell midway along each passage that is one cell wide and no dead end."""
    wide = _in_each_square(_in_each_square(np.pad(is_open, 1), np.all), np.any)[is_open]
    ways = (after != np.arange(len(after))[:, None]).sum(axis=1)
    passage = _areas(~wide & (ways <= 2), after)
    length = np.bincount(passage)
    middle = np.argsort(passage, kind="stable")[np.cumsum(length) - 1 - length // 2]
    through = (np.bincount(passage, ways < 2) == 0) & (np.arange(len(length)) > 0)
    return np.isin(np.arange(len(after)), middle[through])


def _in_each_square(mask: np.ndarray, test: Callable[..., Any]) -> np.ndarray:
    """The test of each 2 × 2 square of cells."""
    return test([mask[:-1, :-1], mask[:-1, 1:], mask[1:, :-1], mask[1:, 1:]], axis=0)


def _areas(inside: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Number the connected parts of a mask of states from 1, in order, and the rest 0."""
    states, area = np.flatnonzero(inside), np.zeros(len(inside), np.int32)
    steps = np.where(inside[after[states]], after[states], states[:, None])
    place = (np.cumsum(inside, dtype=np.int32) - 1)[steps]
    edges = np.ones(place.size), place.ravel(), np.arange(0, place.size + 1, 4, dtype=np.int32)
    graph = sparse.csr_array(edges, (len(states), len(states)))
    area[states] = csgraph.connected_components(graph, directed=False)[1] + 1
    return area

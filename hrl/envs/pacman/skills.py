"""Pac-Man's views, and the four options and four modules that are built on them."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from hrl.core.view import View
from hrl.envs.pacman.maze import Maze
from hrl.envs.pacman.senses import BIG_DOT, DOT, FAR, GHOST, NO_WAY
from hrl.options.option import Option
from hrl.worlds.simulator import Module

NEAR = 3
SAFE = 3
_LEVELS = FAR + 1


def _errand(way: int, done: int, threat: int) -> int:
    """The way to a target; whether one was just eaten; whether a dangerous ghost is near."""
    return way * 4 + 2 * int(done != 0) + int(threat <= NEAR)


def _see_dot(state: Any) -> int:
    return _errand(state.senses.to_dot, state.senses.ate & DOT, state.senses.threat)


def _see_big_dot(state: Any) -> int:
    return _errand(state.senses.to_big_dot, state.senses.ate & BIG_DOT, state.senses.threat)


def _see_edible_ghost(state: Any) -> int:
    return _errand(state.senses.to_ghost, state.senses.ate & GHOST, state.senses.threat)


def _see_danger(state: Any) -> int:
    index, threat = 0, state.senses.threat
    for room in state.senses.room:
        index = index * _LEVELS + room
    return index * 3 + int(threat >= SAFE) + int(threat > SAFE + 1)


def _see_all(state: Any) -> int:
    seen = state.senses
    index = (seen.to_dot * 5 + seen.to_ghost) * 5 + seen.to_big_dot
    index = index * 2 + int(seen.big_dot_distance <= NEAR)
    for room in seen.room:
        index = index * 4 + int(room > 0) + int(room > 1) + int(room > NEAR)
    return index


OVERVIEW = View(_see_all, 5**3 * 2 * 4**4)
"""The ways to the nearest dot, edible ghost and big dot; whether that big dot is within 3 moves;
and for each move whether it hits a wall, or leaves a `room` of 1, up to 3, or more."""

_SKILLS = {
    "eat a dot": (View(_see_dot, 20), ("dot", "clear")),
    "eat a big dot": (View(_see_big_dot, 20), ("big_dot",)),
    "eat a ghost": (View(_see_edible_ghost, 20), ("ghost",)),
    "avoid a ghost": (View(_see_danger, 3 * _LEVELS**4), ("caught",)),
}


def modules() -> list[Module]:
    names = ["dot", "big_dot", "ghost", "avoid"]
    return [Module(name, *skill) for name, skill in zip(names, _SKILLS.values(), strict=True)]


@runtime_checkable
class _HasMaze(Protocol):
    maze: Maze


def pacman_options(world: Any) -> list[Option]:
    """Eat a dot, eat a big dot, eat a ghost and avoid a ghost, each over its module's view.

    The first three take the shortest way, and stop once they have eaten, have nothing to eat, or
    find a dangerous ghost within 3 moves. Avoiding starts within 4 moves of one, takes the move
    that leaves most room, and stops at the safe distance of 3.
    """
    if not isinstance(world, _HasMaze):
        raise TypeError(f"These options need hrl.envs.PacMan, not {world!r}")
    way, rest = np.divmod(np.arange(20), 4)
    errand = way != NO_WAY, np.where(way == NO_WAY, -1, way), (way == NO_WAY) | (rest > 0)
    *room, calm = np.unravel_index(np.arange(3 * _LEVELS**4), (_LEVELS,) * 4 + (3,))
    roomiest = np.transpose(room == np.max(room, axis=0))
    avoid = calm < 2, roomiest / roomiest.sum(axis=1, keepdims=True), calm > 0
    parts = [errand, errand, errand, avoid]
    return [
        Option(*p, name, view) for p, (name, (view, _)) in zip(parts, _SKILLS.items(), strict=True)
    ]


def avoid_ghosts(state: Any, action: int) -> bool:
    """A constraint for search: only moves that end out of a dangerous ghost's reach."""
    room = state.senses.room[action]
    return (room if room else state.senses.threat) > 1

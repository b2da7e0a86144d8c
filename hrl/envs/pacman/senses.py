"""The features of a Pac-Man position. They are worked out once a step, and all views share them."""

from typing import NamedTuple

from hrl.envs.pacman.maze import MOST_CELLS, Maze

BITS = 32
NOTHING, DOT, BIG_DOT, GHOST = 0, 1, 2, 4
NO_WAY = 4
FAR = 6


class Senses(NamedTuple):
    """Each direction is the first move of a shortest way, or `NO_WAY`.

    Attributes:
        to_dot, to_big_dot, to_ghost: directions to the nearest dot, big dot and edible ghost.
        threat: the distance of the nearest dangerous ghost, at most `FAR`.
        room: for each move, 0 if it hits a wall, and else 1 to `FAR`: Pac-Man's lead over the
            dangerous ghosts, the lesser of that in the next cell and at the next junction.
        ate: the sum of DOT, BIG_DOT and GHOST for what the last step ate.
    """

    to_dot: int
    to_big_dot: int
    to_ghost: int
    big_dot_distance: int
    threat: int
    room: tuple[int, int, int, int]
    ate: int


def has_dot(dots: tuple[int, ...], cell: int) -> bool:
    return (dots[cell >> 5] >> (cell & (BITS - 1))) & 1 == 1


def _threat(maze: Maze, cell: int, ghosts: tuple[int, ...], edible: tuple[int, ...]) -> int:
    """A ghost that is edible for just two more steps already counts."""
    nearest = MOST_CELLS
    for g in range(len(ghosts)):
        nearest = min(nearest, int(maze.distance[ghosts[g], cell]) + MOST_CELLS * (edible[g] > 2))
    return nearest


def _room(
    maze: Maze, cell: int, move: int, ghosts: tuple[int, ...], edible: tuple[int, ...]
) -> int:
    after, fork = maze.after[cell, move], maze.fork[cell, move]
    near = _threat(maze, after, ghosts, edible)
    lead = _threat(maze, fork, ghosts, edible) - int(maze.distance[after, fork])
    return int(after != cell) * min(max(near, 1), max(lead + 1, 2), FAR)


def _way(maze: Maze, cell: int, target: int) -> int:
    return NO_WAY if target < 0 else int(maze.towards[cell, target])


def sense(
    maze: Maze,
    cell: int,
    ghosts: tuple[int, ...],
    edible: tuple[int, ...],
    dots: tuple[int, ...],
    ate: int,
) -> Senses:
    dot, big, big_distance, prey, prey_distance = -1, -1, MOST_CELLS, -1, MOST_CELLS
    for i in range(maze.nearest.shape[1]):
        if has_dot(dots, int(maze.nearest[cell, i])):
            dot = int(maze.nearest[cell, i])
            break
    for i in range(len(maze.big_dots)):
        place = maze.big_dots[i]
        if has_dot(dots, int(place)) and maze.distance[cell, place] < big_distance:
            big, big_distance = int(place), int(maze.distance[cell, place])
    for g in range(len(ghosts)):
        if edible[g] > 2 and maze.distance[cell, ghosts[g]] < prey_distance:
            prey, prey_distance = ghosts[g], int(maze.distance[cell, ghosts[g]])
    room = (
        _room(maze, cell, 0, ghosts, edible),
        _room(maze, cell, 1, ghosts, edible),
        _room(maze, cell, 2, ghosts, edible),
        _room(maze, cell, 3, ghosts, edible),
    )
    ways = _way(maze, cell, dot), _way(maze, cell, big), _way(maze, cell, prey)
    threat = min(_threat(maze, cell, ghosts, edible), FAR)
    return Senses(ways[0], ways[1], ways[2], big_distance, threat, room, ate)

"""Pac-Man's mazes: reading them from text, and the distances within them."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl import jit
from hrl.core import checks
from hrl.core.labels import Cells
from hrl.files import text_grid
from hrl.worlds.grid import neighbours

MOST_CELLS = 5000
MOST_GHOSTS = 16
MAZES = {
    "small": """
###########
#o...G...o#
#.##.#.##.#
#.........#
#.#.###.#.#
#...#G....#
#.#.#.#.#.#
#.....P...#
###########
""",
    "full": """
###########################
#o.......#.......#.......o#
#.###.##.#.#####.#.##.###.#
#.........................#
#.#.#####.###.###.#####.#.#
#.#.....#.#.....#.#.....#.#
#.#####.#.#.###.#.#.#####.#
#.......#... G ...#.......#
###.###.###.# #.###.###.###
#.....#.....GGG.....#.....#
#.###.#.###.###.###.#.###.#
#.#.....#.........#.....#.#
#.#.###.#.###.###.#.###.#.#
#.........................#
#.###.#####.###.#####.###.#
#...#.....#..P..#.....#...#
###.#.###.###.###.###.#.###
#o.......................o#
###########################
""",
}
_WALLS, _GHOSTS = "#%", "G1234"
_MEANINGS = {
    _WALLS: "wall",
    ".": "dot",
    "oO": "big dot",
    "P": "Pac-Man",
    _GHOSTS: "ghost",
    " -": "empty",
}


@attrs.frozen(eq=False)
class Maze:
    """Open cells are numbered in reading order.

    Attributes:
        after: (cells, 4), where each move leads; into a wall it stays.
        fork: (cells, 4), the first junction, or dead end, that each move's corridor comes to.
        distance: (cells, cells), in moves.
        towards: (cells, cells), the first move of a shortest way.
        nearest: (cells, dots), the cells of the small dots by their distance from each cell.
    """

    cells: Cells = attrs.field(metadata=checks.PYTHON_ONLY)
    start: int
    homes: tuple[int, ...]
    big_dots: np.ndarray
    is_big: np.ndarray
    after: np.ndarray
    fork: np.ndarray
    distance: np.ndarray
    towards: np.ndarray
    nearest: np.ndarray

    @classmethod
    def of(cls, source: Any) -> Maze:
        """From a built-in maze's name, a maze as text, or the path of a file that holds one."""
        if isinstance(source, Maze):
            return source
        if source in MAZES or "\n" in str(source):
            grid = text_grid.parse(MAZES.get(source, source), "The maze", maze_walls=_WALLS)
        elif Path(source).is_file():
            grid = text_grid.read(source, maze_walls=_WALLS)
        else:
            raise ValueError(f"There is no maze file {source}. {checks.suggest(source, MAZES)}")
        grid.allow(_MEANINGS)
        cells = Cells(~grid.mask(_WALLS))
        if len(cells) > MOST_CELLS:
            raise ValueError(
                f"{grid.name} has {len(cells):,} open cells; the limit is {MOST_CELLS:,}"
            )
        start, homes, big, small = (cells.numbers[grid.mask(s)] for s in ("P", _GHOSTS, "oO", "."))
        if len(start) != 1 or not 1 <= len(homes) <= MOST_GHOSTS or not len(big) + len(small):
            raise ValueError(
                f"{grid.name} needs one P, 1 to {MOST_GHOSTS} G and a dot, but has {len(start)} P,"
                f" {len(homes)} G and {len(big) + len(small)} dots"
            )
        after = neighbours(cells)
        edges = np.ones(after.size), after.ravel(), np.arange(0, after.size + 1, 4)
        distance = csgraph.dijkstra(sparse.csr_array(edges, (len(cells),) * 2), unweighted=True)
        needed = np.concatenate([homes, big, small])
        if (i := checks.first_true(np.isinf(distance[start[0], needed]))) is not None:
            raise grid.error(cells[needed[i]], "is walled off from Pac-Man")
        distance = np.minimum(distance, MOST_CELLS).astype(np.int16)
        nearest = small.astype(np.int16)[np.argsort(distance[:, small], axis=1, kind="stable")]
        towards = np.array([distance[cells_after].argmin(axis=0) for cells_after in after], np.int8)
        arrays = (
            big,
            np.isin(np.arange(len(cells)), big),
            after.astype(np.int64),
            _forks(after),
            distance,
            towards,
            nearest,
        )
        return cls(cells, int(start[0]), tuple(homes.tolist()), *map(jit.constant, arrays))

    def __repr__(self) -> str:
        return f"Maze({len(self.cells)} cells, {len(self.homes)} ghosts)"


def _forks(after: np.ndarray) -> np.ndarray:
    """Follow every corridor at once. Each cell inside one has two neighbours: go to the other."""
    cells = np.arange(len(after))[:, None]
    is_move = after != cells
    in_corridor, both_ways = is_move.sum(axis=1) == 2, (after * is_move).sum(axis=1)
    before, at = np.broadcast_to(cells, after.shape), after.astype(np.int64)
    while (going := in_corridor[at] & (at != cells)).any():
        before, at = at, np.where(going, both_ways[at] - before, at)
    return at

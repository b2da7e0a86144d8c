"""The rules of Pac-Man."""

from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

import attrs

from hrl import jit
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.view import View
from hrl.envs.pacman import senses, skills
from hrl.envs.pacman.maze import Maze
from hrl.envs.pacman.senses import BIG_DOT, BITS, DOT, GHOST, NOTHING, Senses
from hrl.worlds.grid import MOVES
from hrl.worlds.simulator import Module, Simulator


class Position(NamedTuple):
    """A state of the game. Cells are numbered as in `Maze`.

    Attributes:
        behind: the cell that each ghost came from, to which it will not turn back.
        edible: the steps for which each ghost stays edible.
        dots: a bit for each cell.
    """

    cell: int
    ghosts: tuple[int, ...]
    behind: tuple[int, ...]
    edible: tuple[int, ...]
    dots: tuple[int, ...]
    dots_left: int
    senses: Senses


class Points(NamedTuple):
    """`won` is 1 when the last dot is eaten, for which `clear` pays. It is not itself scored."""

    dot: float
    big_dot: float
    ghost: float
    caught: float
    clear: float
    time: float
    won: float


@attrs.frozen(eq=False, kw_only=True)
class PacMan(Simulator):
    """Pac-Man moves, then each ghost. A move into a wall stays.

    A dot pays 10, a big dot 50, an edible ghost 200, the last dot a further 500, being caught
    −500, and each step −1. The last dot wins at once, even on a ghost's cell.

    Attributes:
        maze: "small", "full", a maze as text, or the path of a file.
        chase: the chance that a ghost takes its best turn, and not a random one.
        speed: the chance that a ghost moves in a step.
        edible_steps: how long a big dot lasts. Edible ghosts flee, at half speed.
    """

    maze: Any = checks.converted(Maze.of, "small")
    chase: float = checks.setting(0.8, checks.number, 0, 1)
    speed: float = checks.setting(0.6, checks.number, 0, 1)
    edible_steps: int = checks.setting(30, checks.whole)
    gamma: float = checks.setting(0.95, checks.number, 0, 1)
    max_episode_steps: int = checks.setting(
        attrs.Factory(lambda self: 10 * len(self.maze.cells), takes_self=True), checks.whole
    )
    opening: Position = attrs.field(
        init=False, repr=False, default=attrs.Factory(lambda self: self.position(), takes_self=True)
    )
    actions: ClassVar[Any] = tuple(MOVES)

    def position(
        self,
        pacman: Any = None,
        ghosts: Iterable[Any] | None = None,
        dots: Iterable[Any] | None = None,
        edible: int = 0,
    ) -> Position:
        """A state from (row, column) cells. What is not given is as at the start."""
        maze = self.maze
        cell = maze.start if pacman is None else self._number(pacman)
        at = maze.homes if ghosts is None else tuple(map(self._number, ghosts))
        every = {*maze.nearest[0].tolist(), *maze.big_dots.tolist()}
        left = every if dots is None else set(map(self._number, dots))
        if len(at) != len(maze.homes) or not left or not left <= every:
            raise ValueError(
                f"A position has {len(maze.homes)} ghosts, and some of the maze's dots"
            )
        bits = sum(1 << dot for dot in left)
        words = tuple((bits >> i) % 2**BITS for i in range(0, len(maze.cells), BITS))
        timers = (edible,) * len(at)
        seen = senses.sense(maze, cell, at, timers, words, NOTHING)
        return Position(cell, at, at, timers, words, len(left), seen)

    def _number(self, cell: Any) -> int:
        if cell not in self.maze.cells:
            raise ValueError(f"{cell} is not an open cell of the maze")
        return self.maze.cells.find(cell)

    def reset(self, rng: Random) -> Position:
        return self.opening

    @jit.large
    def step(self, state: Position, action: int, rng: Random) -> tuple[Position, Points, bool]:
        maze, cell = self.maze, int(self.maze.after[state.cell, action])
        ghosts, behind, edible, dots = state.ghosts, state.behind, state.edible, state.dots
        ate, left, eaten, caught = NOTHING, state.dots_left, 0, False
        if senses.has_dot(dots, cell):
            dots = jit.replaced(dots, cell // BITS, dots[cell // BITS] ^ (1 << cell % BITS))
            ate, left = BIG_DOT if maze.is_big[cell] else DOT, left - 1
        for g in range(len(ghosts) if left else 0):
            ghost, came_from, timer = ghosts[g], behind[g], edible[g]
            if ate == BIG_DOT:
                came_from, timer = ghost, self.edible_steps
            # A ghost that Pac-Man has walked into does not move, so the two cannot swap cells.
            if ghost != cell and rng.random() < (self.speed if timer == 0 else self.speed / 2):
                ghost, came_from = self.turn(ghost, came_from, cell, timer > 0, rng), ghost
            if ghost == cell and timer > 0:
                ghost, came_from, timer, eaten = self.revived(g, cell), -1, 0, eaten + 1
            elif ghost == cell:
                caught = True
            ghosts, behind = jit.replaced(ghosts, g, ghost), jit.replaced(behind, g, came_from)
            edible = jit.replaced(edible, g, max(timer - 1, 0))
        won = left == 0
        points = Points(
            10 * (ate == DOT), 50 * (ate == BIG_DOT), 200 * eaten, -500 * caught, 500 * won, -1, won
        )
        seen = senses.sense(maze, cell, ghosts, edible, dots, ate | GHOST * (eaten > 0))
        return Position(cell, ghosts, behind, edible, dots, left, seen), points, won or caught

    def turn(self, ghost: int, came_from: int, pacman: int, flees: bool, rng: Random) -> int:
        """Where a ghost goes. It turns back only in a dead end."""
        pull = (-1 if flees else 1) * int(rng.random() < self.chase)
        chosen, least, draw = ghost if came_from < 0 else came_from, 2**62, rng.integers(2**48)
        for move in range(4):
            after = int(self.maze.after[ghost, move])
            # Twelve random bits for each move make equally good turns equally likely.
            cost = pull * int(self.maze.distance[pacman, after]) * 4096 + (
                (draw >> 12 * move) & 4095
            )
            is_better = (after != ghost) & (after != came_from) & (cost < least)
            chosen, least = after if is_better else chosen, cost if is_better else least
        return chosen

    def revived(self, g: int, pacman: int) -> int:
        """An eaten ghost goes home or, if Pac-Man is within two moves of that, far from him."""
        home, distance = self.maze.homes[g], self.maze.distance[pacman]
        if distance[home] <= 2:
            for cell in range(len(distance)):
                home = cell if distance[home] < distance[cell] < len(distance) else home
        return home

    def score(self, parts: tuple[float, ...]) -> float:
        return sum(parts) - parts[6]

    def check_state(self, state: Position) -> None:
        cells = range(len(self.maze.cells))
        counts = {len(part) for part in (state.ghosts, state.behind, state.edible, self.maze.homes)}
        is_alike = len(counts) == 1 and len(state.dots) == len(self.opening.dots)
        if not is_alike or not all(cell in cells for cell in (state.cell, *state.ghosts)):
            raise IndexError(f"{state} is not a position in this maze. Make one with position()")

    def view(self) -> View:
        return skills.OVERVIEW

    def modules(self) -> list[Module]:
        return skills.modules()

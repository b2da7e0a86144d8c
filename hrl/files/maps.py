"""Grid worlds from users' maps."""

import string
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import ndimage

from hrl.core import checks
from hrl.core.labels import Cells
from hrl.files import text_grid
from hrl.worlds.grid import GridMDP, grid_mdp
from hrl.worlds.sources.edges import mask_of

_USUAL = {"wall": "#wWxX", "open": ".-_ ", "start": "SsAa", "goal": "Gg"}
# In those maps G is ground and S is swamp. Water cannot be entered from the land.
_MOVING_AI = {"wall": "@OTW", "open": ".GS"}
_KINDS = {
    "wall": {},
    "open": {},
    "start": {},
    "goal": {},
    "pit": {"reward": -1, "terminal": True},
}
_ADVICE = "Give others a meaning with legend=, as in {'P': -1}, or env.legend.P=-1 in a command"


def read_map(
    path: Any,
    *,
    slip: float = 0.0,
    gamma: float = 0.9,
    legend: Mapping[Any, Any] | None = None,
    step_reward: float = 0.0,
    start: Any = None,
    goal: Any = None,
) -> GridMDP:
    """A grid world from a text file. Labels are (row, column), the outer wall included.

    Walls are `#`, `w` or `x`; open cells `.`, `-`, `_` or a blank; starts `S` or `a`; and goals
    `G`, in either case. Entering a goal pays 1 and ends the episode. Starts are equally likely.
    A cell such as `-10` pays that. A Moving AI map marks no start or goal: any cell is a start.

    Args:
        slip: the chance that a move goes in one of the three other directions.
        legend: meanings for other characters: a reward for each step that ends there; "wall",
            "open", "start", "goal" or "pit" (−1, and the end); or a dict of reward and terminal.
        step_reward: added to the reward of every step.
        start: a cell, a list of cells or "uniform", in place of the map's starts.
        goal: a cell or a list of cells, in place of the map's goals.
    """
    grid = text_grid.read(path)
    meanings = _meanings(grid, legend or {})

    def of_kind(kind: str) -> str:
        return "".join(c for c, meaning in meanings.items() if meaning == kind)

    is_open = ~grid.mask(of_kind("wall"))
    cells, goals = Cells(is_open), grid.mask(of_kind("goal"))[is_open]
    if goal is not None:
        goals = mask_of(cells, goal, "goal")
    reward, ends = _effects(grid.codes[is_open], meanings)
    reward, ends = checks.number("step_reward", step_reward) + reward + goals, ends | goals
    starts = grid.mask(of_kind("start"))[is_open]
    if isinstance(start, str) and start == "uniform":
        starts = ~ends
    elif start is not None:
        starts = mask_of(cells, start, "start")
    elif grid.is_moving_ai and not starts.any():
        starts = _leading_to(cells, goals, ends) if goals.any() else ~ends
    if not starts.any():
        raise ValueError(f"{grid.name} has no start. Mark one with S, or give start=")
    _check_goals(grid, cells, starts, ends, goals)
    return grid_mdp(cells, starts, reward, ends, slip, gamma)


def _meanings(grid: text_grid.TextGrid, legend: Mapping[Any, Any]) -> dict[str, Any]:
    """Of every character in the grid, or else an error."""
    usual = _MOVING_AI if grid.is_moving_ai else _USUAL
    meanings: dict[str, Any] = {c: kind for kind, characters in usual.items() for c in characters}
    for character, meaning in legend.items():
        if len(str(character)) != 1:
            raise ValueError(f"The legend's keys must be single characters, not {character!r}")
        meanings[str(character)] = meaning
    known = {"".join(c for c in meanings if meanings[c] == kind): kind for kind in _USUAL}
    others = "".join(c for c in meanings if c not in "".join(known))
    numbers = dict(grid.numbers)
    # A lone digit may as well be a wall or a room's number, unless numbers are rewards here.
    if numbers and grid.mask(usual["wall"]).any():
        numbers |= {digit: float(digit) for digit in string.digits}
    grid.allow({**known, others: "from the legend"}, _ADVICE, also="".join(numbers))
    return numbers | meanings


def _effects(codes: np.ndarray, meanings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """What each cell pays, and whether it ends the episode. Goals are left out."""
    size = max(map(ord, meanings)) + 1
    reward, ends = np.zeros(size), np.zeros(size, bool)
    for character, meaning in meanings.items():
        reward[ord(character)], ends[ord(character)] = _effect(character, meaning)
    return reward[codes], ends[codes]


def _effect(character: str, meaning: Any) -> tuple[float, bool]:
    name = f"The legend's {character!r}"
    if isinstance(meaning, str):
        meaning = _KINDS[checks.one_of(name, meaning, _KINDS)]
    meaning = meaning if isinstance(meaning, Mapping) else {"reward": meaning}
    for key in meaning:
        checks.one_of(f"A key of {name.lower()}", key, ["reward", "terminal"])
    return checks.number(name, meaning.get("reward", 0)), checks.flag(
        name, meaning.get("terminal", False)
    )


def _leading_to(cells: Cells, goals: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The mask of states from which a goal can be reached."""
    is_open = cells.numbers >= 0
    area = ndimage.label(is_open & ~ends[cells.numbers])[0]
    beside = area[ndimage.binary_dilation(is_open & goals[cells.numbers])]
    return np.isin(area[is_open], beside) & ~ends


def _check_goals(
    grid: text_grid.TextGrid, cells: Cells, starts: np.ndarray, ends: np.ndarray, goals: np.ndarray
) -> None:
    """Every goal must be open to some start, and every start to some goal."""
    is_open = cells.numbers >= 0
    whole = ndimage.label(is_open)[0][is_open]
    if (s := checks.first_true(goals & ~np.isin(whole, whole[starts]))) is not None:
        raise grid.error(cells[s], "is a goal that cannot be reached from any start")
    is_lost = starts & ~ends & ~_leading_to(cells, goals, ends)
    if goals.any() and (s := checks.first_true(is_lost)) is not None:
        raise grid.error(cells[s], "is a start from which no goal can be reached")

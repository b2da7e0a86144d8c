"""Grid worlds from users' maps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import ndimage

from hrl.core import checks
from hrl.core.labels import Cells
from hrl.core.sources.edges import mask_of
from hrl.envs import text_grid
from hrl.envs.grid import GridMDP, grid_mdp

_USUAL = {"wall": "#wWxX", "open": ".-_ ", "start": "SsAa", "goal": "Gg"}
_KINDS = {
    "wall": {},
    "open": {},
    "start": {},
    "goal": {"reward": 1, "terminal": True},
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
) -> GridMDP:
    """A grid world from a text file. Labels are (row, column), the outer wall included.

    Walls are `#`, `w` or `x`; open cells `.`, `-`, `_` or a blank; starts `S` or `a`; and goals
    `G`, in either case. Entering a goal pays 1 and ends the episode. Starts are equally likely.

    Args:
        slip: the chance that a move goes in one of the three other directions.
        legend: meanings for other characters: a reward for each step that ends there; "wall",
            "open", "start", "goal" or "pit" (−1, and the end); or a dict of reward and terminal.
        step_reward: added to the reward of every step.
        start: a cell, a list of cells or "uniform", in place of the map's starts.
    """
    grid = text_grid.read(path)
    meanings: dict[str, Any] = {c: kind for kind, characters in _USUAL.items() for c in characters}
    meanings |= {str(character): meaning for character, meaning in (legend or {}).items()}
    for character in (c for c in meanings if len(c) != 1):
        raise ValueError(f"The legend's keys must be single characters, not {character!r}")

    def of_kind(kind: str) -> str:
        return "".join(c for c, meaning in meanings.items() if meaning == kind)

    known = {of_kind(kind): kind for kind in _USUAL}
    others = "".join(c for c in meanings if c not in "".join(known))
    grid.allow({**known, others: "from the legend"}, _ADVICE)
    is_open = ~grid.mask(of_kind("wall"))
    cells, codes = Cells(is_open), grid.codes[is_open]
    reward, ends = (
        np.full(len(cells), checks.number("step_reward", step_reward)),
        np.zeros(len(cells), bool),
    )
    for character, meaning in meanings.items():
        pays, is_terminal = _effect(character, meaning)
        if pays or is_terminal:
            here = codes == ord(character)
            reward[here], ends[here] = reward[here] + pays, is_terminal
    starts = (
        grid.mask(of_kind("start"))[is_open]
        if start is None
        else ~ends
        if start == "uniform"
        else mask_of(cells, start, "start")
    )
    if not starts.any():
        raise ValueError(f"{grid.name} has no start. Mark one with S, or give start=")
    _check_goals(grid, cells, starts, ends, grid.mask(of_kind("goal")))
    return grid_mdp(cells, starts, reward, ends, slip, gamma)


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


def _check_goals(
    grid: text_grid.TextGrid, cells: Cells, starts: np.ndarray, ends: np.ndarray, goals: np.ndarray
) -> None:
    """Every goal must be open to some start, and every start to some goal."""
    is_open = cells.numbers >= 0
    is_start = is_open & starts[cells.numbers]
    whole = ndimage.label(is_open)[0]
    if (lost := goals & ~np.isin(whole, whole[is_start])).any():
        raise grid.error(grid.first(lost), "is a goal that cannot be reached from any start")
    area = ndimage.label(is_open & ~ends[cells.numbers])[0]
    if (
        goals.any()
        and (lost := is_start & ~np.isin(area, area[ndimage.binary_dilation(goals)])).any()
    ):
        raise grid.error(grid.first(lost), "is a start from which no goal can be reached")

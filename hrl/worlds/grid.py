"""Grid worlds: four moves among open cells."""

import attrs
import numpy as np

from hrl.core import checks
from hrl.core.labels import Cells, Labels
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import Listing

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


@attrs.frozen(eq=False, slots=False, repr=False)
class GridMDP(MDP):
    """An MDP whose labels are (row, column), and which remembers how its moves slip."""

    slip: float = attrs.field(kw_only=True)

    @property
    def cells(self) -> Cells:
        assert isinstance(self.labels, Cells)
        return self.labels

    def without_goals(self) -> GridMDP:
        """The same moves, with no reward and no end."""
        nowhere = np.zeros(self.n_states, bool)
        return grid_mdp(self.cells, self.start > 0, nowhere, nowhere, self.slip, self.gamma)


def neighbours(cells: Cells) -> np.ndarray:
    """Where each move leads from each state, (S, 4). A move into a wall stays."""
    padded = np.pad(cells.numbers, 1, constant_values=-1)
    after = np.stack(
        [padded[cells.rows + 1 + r, cells.columns + 1 + c] for r, c in MOVES.values()], 1
    )
    return np.where(after < 0, np.arange(len(cells), dtype=np.int32)[:, None], after)


def grid_mdp(
    cells: Cells, start: np.ndarray, reward: np.ndarray, ends: np.ndarray, slip: float, gamma: float
) -> GridMDP:
    """`start` and `ends` are masks (S,). `reward` (S,) is paid for each step that lands there.

    A move goes as intended with 1 − `slip`, and each other way with a third of `slip`.
    """
    slip, n = checks.number("slip", slip, 0, 1), len(cells)
    chance = np.where(np.eye(4, dtype=bool), 1 - slip, slip / 3)
    action, move = np.nonzero(chance)
    next_state = np.take(neighbours(cells), move, axis=1).ravel()
    # Most of this stays 0, and pages that are never written cost nothing.
    paid, pays = np.zeros(len(next_state)), (reward != 0)[next_state]
    paid[pays] = reward[next_state[pays]]
    listing = Listing(
        labels=cells,
        actions=Labels(MOVES),
        state=np.repeat(np.arange(n, dtype=np.int32), 4),
        action=np.tile(np.arange(4, dtype=np.int32), n),
        count=np.full(4 * n, len(move) // 4, np.int32),
        probability=np.tile(chance[action, move], n),
        next_state=next_state,
        reward=paid,
        terminal=ends,
        start=start / max(start.sum(), 1) if start.any() else None,
    )
    return GridMDP(cells, listing.actions, *listing.checked(), gamma, slip=slip)

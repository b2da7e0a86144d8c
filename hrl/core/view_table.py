"""A table that is indexed through a view."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.ragged import MAX_ENTRIES
from hrl.core.random import top_two
from hrl.core.table import Table
from hrl.core.view import Indexer
from hrl.core.world import Clock, State

MOST_VALUES = MAX_ENTRIES // 8


class NothingCanStart(ValueError):
    """Raised with a state."""

    def __str__(self) -> str:
        return f"No option can start in the state {self.args[0]}, where a decision is due"


@attrs.frozen
class Always:
    """Stands for options, in a table whose columns can all be chosen anywhere."""

    count: int

    def can_start(self, state: State, option: int) -> bool:
        return 0 <= option < self.count


@attrs.define(eq=False)
class ViewTable(Table):
    """States that share a row may differ in what can start, so `options` is asked each time."""

    indexer: Indexer
    options: Any
    clock: Clock
    values: np.ndarray
    visits: np.ndarray
    row_options: np.ndarray
    row_values: np.ndarray
    initial: float
    """The value that every entry began with, or NaN if they differed."""

    @classmethod
    def filled(
        cls, view: Indexer, options: Any, width: int, clock: Clock, initial: Any
    ) -> "ViewTable":
        if view.size * width > MOST_VALUES:
            raise ValueError(
                f"A view of size {view.size:,} with {width} options is over the limit of"
                f" {MOST_VALUES:,} values"
            )
        values = np.full((view.size, width), initial, np.float64).ravel()
        scratch = np.zeros(width, np.int32), np.zeros(width)
        fill = np.nan if np.ndim(initial) else float(initial)
        return cls(view, options, clock, values, np.zeros(len(values), np.int64), *scratch, fill)

    def find(self, state: State, option: int) -> int:
        if not self.options.can_start(state, option):
            return -1
        return self.indexer.index(state) * len(self.row_values) + option

    def gather(self, state: State) -> int:
        width, count = len(self.row_values), 0
        begin = self.indexer.index(state) * width
        for option in range(width):
            if self.options.can_start(state, option):
                self.row_options[count], self.row_values[count] = (
                    option,
                    self.values[begin + option],
                )
                count += 1
        return count

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        count = self.gather(state)
        if count == 0:
            raise NothingCanStart(state)
        return jit.part(self.row_options, 0, count), jit.part(self.row_values, 0, count)

    def best_value(self, state: State) -> float:
        count = self.gather(state)
        return top_two(jit.part(self.row_values, 0, count))[0] if count else 0.0

    def layout(self) -> dict[str, Any]:
        fill = None if np.isnan(self.initial) else self.initial
        return {"shape": [self.indexer.size, len(self.row_values)], "fill": fill}

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        slots = np.flatnonzero((self.values != self.initial) | (self.visits > 0))
        rows, options = np.divmod(slots.astype(np.int32), np.int32(len(self.row_values)))
        return rows, options, self.values[slots]

    def restore(self, dense: np.ndarray) -> None:
        self.values[:] = dense.ravel()

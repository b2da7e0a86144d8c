"""A table that is indexed through a view."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import top_two
from hrl.core.sparse import MAX_ENTRIES
from hrl.core.steps import Clock, State
from hrl.core.view import Indexer
from hrl.options.execution import NothingCanStart
from hrl.values.table import Table

MOST_VALUES = MAX_ENTRIES // 8


def check_size(rows: int, width: int) -> None:
    if rows * width > MOST_VALUES:
        raise ValueError(
            f"A view of size {rows:,} with {width:,} options is over the limit of"
            f" {MOST_VALUES:,} values"
        )


@attrs.frozen(eq=False)
class Always:
    """Stands for options, in a table whose columns can all be chosen anywhere."""

    every: np.ndarray

    def can_start(self, state: State, option: int) -> bool:
        return 0 <= option < len(self.every)

    def startable(self, state: State, scratch: np.ndarray) -> np.ndarray:
        return self.every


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
        """With None for `options`, every column can be chosen anywhere."""
        check_size(view.size, width)
        if options is None:
            options = Always(jit.constant(np.arange(width), np.int32))
        values = np.full((view.size, width), initial, np.float64).ravel()
        scratch = np.zeros(width, np.int32), np.zeros(width)
        fill = np.nan if np.ndim(initial) else float(initial)
        return cls(view, options, clock, values, np.zeros(len(values), np.int64), *scratch, fill)

    def find(self, state: State, option: int) -> int:
        # The view comes first, since it checks the state.
        begin = self.indexer.index(state) * len(self.row_values)
        return begin + option if self.options.can_start(state, option) else -1

    def gather(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        begin = self.indexer.index(state) * len(self.row_values)
        options = self.options.startable(state, self.row_options)
        for i in range(len(options)):
            self.row_values[i] = self.values[begin + options[i]]
        return options, jit.part(self.row_values, 0, len(options))

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        options, values = self.gather(state)
        if len(options) == 0:
            raise NothingCanStart(state)
        return options, values

    def best_value(self, state: State) -> float:
        _, values = self.gather(state)
        return top_two(values)[0] if len(values) else 0.0

    def grow(self, rows: int) -> None:
        more = rows * len(self.row_values) - len(self.values)
        self.values = np.pad(self.values, (0, more), constant_values=self.initial)
        self.visits, self.indexer.size = np.pad(self.visits, (0, more)), rows

    def layout(self) -> dict[str, Any]:
        fill = None if np.isnan(self.initial) else self.initial
        return {"shape": [self.indexer.size, len(self.row_values)], "fill": fill}

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        positions = np.flatnonzero((self.values != self.initial) | (self.visits > 0))
        rows, options = np.divmod(positions.astype(np.int32), np.int32(len(self.row_values)))
        return rows, options, self.values[positions]

    def restore(self, dense: np.ndarray) -> None:
        self.values[:] = dense.ravel()

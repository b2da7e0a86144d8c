"""A table that is indexed through a view."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.core.random import top_two
from hrl.core.sparse import MAX_ENTRIES, SparseIndex
from hrl.core.steps import Clock, NothingCanStart, State
from hrl.core.view import Indexer
from hrl.options.columns import OPTIONS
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
    """States that share a row may differ in what can start, so `options` is asked each time.

    Attributes:
        new_row: what a row begins with, if the indexer grows.
        impossible: in an MDP, the positions of options that can start in no state of their row.
    """

    indexer: Indexer
    options: Any
    clock: Clock
    values: np.ndarray
    visits: np.ndarray
    row_options: np.ndarray
    row_values: np.ndarray
    columns: str = attrs.field(metadata=PYTHON_ONLY)
    initial: float = attrs.field(metadata=PYTHON_ONLY)
    new_row: np.ndarray = attrs.field(metadata=PYTHON_ONLY)
    impossible: np.ndarray = attrs.field(default=jit.constant([], int), metadata=PYTHON_ONLY)

    @classmethod
    def filled(
        cls,
        rows: Indexer,
        width: int,
        clock: Clock,
        initial: Any,
        columns: str,
        options: Any = None,
    ) -> ViewTable:
        """Without `options`, every column can be chosen anywhere."""
        check_size(rows.size, width)
        values = np.full((rows.size, width), initial, np.float64).ravel()
        return cls(
            indexer=rows,
            options=options or Always(jit.constant(np.arange(width), np.int32)),
            clock=clock,
            values=values,
            visits=np.zeros(len(values), np.int64),
            row_options=np.zeros(width, np.int32),
            row_values=np.zeros(width),
            columns=columns,
            initial=np.nan if np.ndim(initial) else float(initial),
            new_row=jit.constant(values[:width].copy()),
        )

    @property
    def width(self) -> int:
        return len(self.row_values)

    def row_of(self, state: State) -> int:
        return self.indexer.index(state)

    def find(self, state: State, option: int) -> int:
        # The view comes first, since it checks the state.
        begin = self.indexer.index(state) * self.width
        return begin + option if self.options.can_start(state, option) else -1

    def gather(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        begin = self.indexer.index(state) * self.width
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

    def mark_impossible(self, pairs: SparseIndex | None) -> None:
        """From the pairs that exist in an MDP."""
        if pairs is not None and self.columns == OPTIONS:
            rows = np.zeros(pairs.n_rows, np.int64)
            jit.call(_index_each, self.indexer, rows)
            is_possible = np.zeros(len(self.values), bool)
            is_possible[rows[pairs.rows()] * self.width + pairs.column] = True
            self.impossible = jit.constant(np.flatnonzero(~is_possible))

    def _shown(self) -> np.ndarray:
        values = self.values.copy() if len(self.impossible) else self.values
        values[self.impossible] = -np.inf
        return values

    def arrays(self) -> dict[str, np.ndarray]:
        named = {"values": self._shown(), "visits": self.visits}
        return {name: array.reshape(-1, self.width).copy() for name, array in named.items()}

    def layout(self) -> dict[str, Any]:
        fill = None if np.isnan(self.initial) else self.initial
        return {"shape": [self.indexer.n_names(), self.width], "fill": fill}

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        values = self._shown()
        positions = np.flatnonzero((values != self.initial) | (self.visits > 0))
        used = self.indexer.used()
        positions = positions[
            slice(*np.searchsorted(positions, [used.start * self.width, used.stop * self.width]))
        ]
        rows, options = np.divmod(positions.astype(np.int32), np.int32(max(self.width, 1)))
        return self.indexer.names(rows), options, values[positions]

    def restore(self, dense: np.ndarray) -> None:
        np.copyto(self.values, dense.ravel(), where=dense.ravel() > -np.inf)

    def column_of_each(self) -> np.ndarray:
        return np.tile(np.arange(self.width, dtype=np.int32), self.indexer.size)

    def extend(self, rows: int) -> None:
        self.indexer.match(rows)
        self.make_room()

    def make_room(self) -> None:
        if (more := self.indexer.size * self.width - len(self.values)) > 0:
            check_size(self.indexer.size, self.width)
            self.values = np.append(self.values, np.tile(self.new_row, more // self.width))
            self.visits = np.pad(self.visits, (0, more))

    def take(self, other: ViewTable) -> None:
        if other.width != self.width:
            raise ValueError(f"it has {other.width} columns, and not {self.width}")
        if (type(other.indexer), other.indexer.meaning) != (
            type(self.indexer),
            self.indexer.meaning,
        ):
            raise ValueError("its view has changed")
        self.indexer.match(other.indexer.size)
        self.values, self.visits = other.values.copy(), other.visits.copy()
        self.initial, self.new_row = other.initial, other.new_row
        self.make_room()

    def rearrange(self, pairs: Any, columns: np.ndarray, initial: np.ndarray) -> np.ndarray:
        options = self.options if self.columns == OPTIONS else None
        table = self.filled(self.indexer, len(initial), self.clock, initial, self.columns, options)
        kept, rows = np.flatnonzero(columns >= 0), self.indexer.size
        # Columns mostly move in long runs, which slices copy far faster than an index would.
        breaks = np.flatnonzero((np.diff(kept) != 1) | (np.diff(columns[kept]) != 1)) + 1
        for run in filter(len, np.split(kept, breaks)):
            old, new = slice(run[0], run[-1] + 1), slice(columns[run[0]], columns[run[-1]] + 1)
            for after, before in [(table.values, self.values), (table.visits, self.visits)]:
                after.reshape(rows, -1)[:, new] = before.reshape(rows, -1)[:, old]
        positions = np.arange(rows, dtype=np.int32)[:, None] * len(initial) + columns.astype(
            np.int32
        )
        positions[:, columns < 0] = -1
        new_row = initial.copy()
        new_row[columns[columns >= 0]] = self.new_row[columns >= 0]
        table.initial, table.new_row = self.initial, jit.constant(new_row)
        table.mark_impossible(pairs)
        jit.overwrite(self, table)
        return positions.ravel()


def _index_each(indexer: Indexer, rows: np.ndarray) -> None:
    for state in range(len(rows)):
        rows[state] = indexer.index(state)

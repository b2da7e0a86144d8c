"""Tables: the value functions that hold a number for each state and column."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.core.random import Random, argmax, break_tie, find_best, top_two
from hrl.core.sparse import SparseIndex
from hrl.core.steps import Clock, State
from hrl.options.columns import OWN


class NoSuchEntry(IndexError):
    """Raised with a state and an option."""

    def __str__(self) -> str:
        return f"The table has no entry for state {self.args[0]} and option {self.args[1]}"


class Table:
    """A `ValueFunction`. Write it only by `set` and `move_towards`, which check their arguments.

    Attributes:
        columns: what its columns stand for, as in `hrl.options.columns`.
        initial: the value that every entry began with, or NaN if they differed.
    """

    __slots__ = ()
    clock: Clock
    values: np.ndarray
    visits: np.ndarray
    columns: str
    initial: float

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def best_value(self, state: State) -> float:
        raise NotImplementedError

    def value(self, state: State, option: int) -> float:
        position = self.find(state, option)
        return self.values[position] if position >= 0 else -math.inf

    def greedy(self, state: State, rng: Random) -> int:
        options, values = self.row(state)
        return options[argmax(values, rng)]

    def set(self, state: State, option: int, value: float) -> None:
        self.write(state, option, self.position(state, option), finite(value))

    def move_towards(self, state: State, option: int, target: float, alpha: Any) -> None:
        position = self.position(state, option)
        self.write(state, option, position, self.moved(position, target, alpha))

    def moved(self, position: int, target: float, alpha: Any) -> float:
        """Count a visit, and return the value after that step towards the target."""
        self.visits[position] += 1
        rate, old = jit.value_at(alpha, self.clock, self.visits[position]), self.values[position]
        return finite(old + rate * (target - old))

    def position(self, state: State, option: int) -> int:
        position = self.find(state, option)
        if position < 0:
            raise NoSuchEntry(state, option)
        return position

    def find(self, state: State, option: int) -> int:
        """The place of a value in `values`, or -1."""
        raise NotImplementedError

    def row_of(self, state: State) -> int:
        raise NotImplementedError

    def write(self, state: State, option: int, position: int, value: float) -> None:
        self.values[position] = value

    def arrays(self) -> dict[str, np.ndarray]:
        """`values` and `visits`, each (rows, columns). What does not exist is −∞, and 0."""
        raise NotImplementedError

    def layout(self) -> dict[str, Any]:
        """The `shape` of the dense array, and the value that `fill`s the rest: None for −∞."""
        raise NotImplementedError

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, columns and values, for results. These may be its own arrays."""
        raise NotImplementedError

    def restore(self, dense: np.ndarray) -> None:
        """Take the values of a dense array."""
        raise NotImplementedError

    def take(self, other: Any) -> None:
        """Become a copy of a table of the same class, from another run."""
        raise NotImplementedError

    def rearrange(self, pairs: Any, columns: np.ndarray, initial: np.ndarray) -> np.ndarray:
        """Move each column to a new place, or drop it at -1, and give each position's new one.

        New entries take the `initial` value of their column. In an MDP, `pairs` are those that
        exist from now on.
        """
        raise NotImplementedError

    def column_of_each(self) -> np.ndarray:
        """For each position."""
        raise NotImplementedError

    def make_room(self) -> None:
        """Follow an indexer that has grown."""

    def values_over(self, pairs: SparseIndex) -> np.ndarray | None:
        """Its values, if they are for just these pairs of an MDP."""
        return None


def finite(value: float) -> float:
    if not abs(value) < math.inf:
        raise FloatingPointError("A learned value became infinite or NaN")
    return value


@attrs.frozen(eq=False)
class SparseTable(Table):
    """A value for each of some (state, column) pairs of an MDP. `states` has each one's state."""

    pairs: SparseIndex
    states: np.ndarray
    clock: Clock
    values: np.ndarray
    visits: np.ndarray
    columns: str = attrs.field(metadata=PYTHON_ONLY)
    initial: float = attrs.field(metadata=PYTHON_ONLY)

    @classmethod
    def filled(cls, pairs: SparseIndex, clock: Clock, values: Any, columns: str) -> Any:
        """`values` is a number, or has one for each pair."""
        size, initial = len(pairs.column), math.nan if np.ndim(values) else float(values)
        learned = np.full(size, values, np.float64), np.zeros(size, np.int64)
        table = cls(pairs, jit.constant(pairs.rows()), clock, *learned, columns, initial)
        table.refresh_all()
        return table

    def refresh_all(self) -> None:
        """Bring what follows from the values up to date."""

    def row_of(self, state: int) -> int:
        if not 0 <= state < self.pairs.n_rows:
            raise NoSuchEntry(state, 0)
        return state

    def find(self, state: int, option: int) -> int:
        if not 0 <= option < self.pairs.n_columns:
            raise NoSuchEntry(state, option)
        return self.pairs.find(self.row_of(state), option)

    def row(self, state: int) -> tuple[np.ndarray, np.ndarray]:
        begin, length = self.pairs.span(self.row_of(state))
        return jit.part(self.pairs.column, begin, length), jit.part(self.values, begin, length)

    def best_value(self, state: int) -> float:
        _, values = self.row(state)
        return top_two(values)[0] if len(values) else 0.0

    def arrays(self) -> dict[str, np.ndarray]:
        return {"values": self.pairs.dense(self.values), "visits": self.pairs.dense(self.visits, 0)}

    def layout(self) -> dict[str, Any]:
        return {"shape": [self.pairs.n_rows, self.pairs.n_columns], "fill": None}

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.states, self.pairs.column, self.values

    def restore(self, dense: np.ndarray) -> None:
        self.values[:] = dense[self.states, self.pairs.column]
        self.refresh_all()

    def take(self, other: SparseTable) -> None:
        is_alike = np.array_equal(self.states, other.states) and np.array_equal(
            self.pairs.column, other.pairs.column
        )
        if self.columns == OWN and not is_alike:
            raise ValueError("it has values for other pairs of states and options")
        pairs = self.pairs if is_alike else other.pairs
        self._become(pairs, other.values, other.visits)

    def rearrange(self, pairs: SparseIndex, columns: np.ndarray, initial: np.ndarray) -> np.ndarray:
        column = columns[self.pairs.column]
        positions, kept = np.full(len(column), -1), column >= 0
        positions[kept] = pairs.find_all(self.states[kept], column[kept])
        values, visits = initial[pairs.column], np.zeros(len(pairs.column), np.int64)
        kept = positions >= 0
        values[positions[kept]], visits[positions[kept]] = self.values[kept], self.visits[kept]
        self._become(pairs, values, visits)
        return positions

    def column_of_each(self) -> np.ndarray:
        return self.pairs.column

    def _become(self, pairs: SparseIndex, values: np.ndarray, visits: np.ndarray) -> None:
        table = self.filled(pairs, self.clock, values, self.columns)
        table.visits[:] = visits
        jit.overwrite(self, attrs.evolve(table, initial=self.initial))

    def values_over(self, pairs: SparseIndex) -> np.ndarray | None:
        return self.values if self.pairs.column is pairs.column else None


def _by_row(dtype: type) -> Any:
    return attrs.Factory(lambda table: np.zeros(table.pairs.n_rows, dtype), takes_self=True)


@attrs.frozen(eq=False)
class StateTable(SparseTable):
    """Q over an MDP's own states, with only the options that can start in each.

    It keeps each row's best value and option, so a choice waits on one load and most updates
    need not look at the rest of the row.

    Attributes:
        second: each row's second largest value.
        best_option: each row's best option or, where several tie, minus their number.
    """

    best: np.ndarray = _by_row(np.float64)
    second: np.ndarray = _by_row(np.float64)
    best_option: np.ndarray = _by_row(np.int32)

    def refresh_all(self) -> None:
        jit.call(StateTable.refresh_each, self)

    def refresh_each(self) -> None:
        for state in range(len(self.best)):
            if self.pairs.span(state)[1]:
                self.refresh(state)

    def refresh(self, state: int) -> None:
        options, values = self.row(state)
        best, second = top_two(values)
        found = find_best(values, best, second)
        self.best[state], self.second[state] = best, second
        self.best_option[state] = options[found] if found >= 0 else found

    def best_value(self, state: int) -> float:
        return self.best[self.row_of(state)]

    def greedy(self, state: int, rng: Random) -> int:
        option = self.best_option[self.row_of(state)]
        if option >= 0:
            return option
        options, values = self.row(state)
        return options[break_tie(values, self.best[state], -option, rng)]

    def write(self, state: int, option: int, position: int, value: float) -> None:
        old, self.values[position] = self.values[position], value
        if option == self.best_option[state] and value > self.second[state]:
            self.best[state] = value
        elif value != old:
            self.refresh(state)

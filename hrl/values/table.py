"""The table of a value for each state and each option that can start there."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random, argmax, break_tie, find_best, top_two
from hrl.core.sparse import SparseIndex
from hrl.core.steps import Clock, State


class NoSuchEntry(IndexError):
    """Raised with a state and an option."""

    def __str__(self) -> str:
        return f"The table has no entry for state {self.args[0]} and option {self.args[1]}"


class Table:
    """Q(s, o). Write it only through `set` and `move_towards`, which check their arguments."""

    __slots__ = ()
    clock: Clock
    values: np.ndarray
    visits: np.ndarray

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The options that can start in a state, and their values, until the next call."""
        raise NotImplementedError

    def value(self, state: State, option: int) -> float:
        """Q(s, o), or −∞ if the option cannot start there."""
        position = self.find(state, option)
        return self.values[position] if position >= 0 else -math.inf

    def best_value(self, state: State) -> float:
        """max Q(s, ·) over the options that can start; 0 in a terminal state that has none."""
        raise NotImplementedError

    def greedy(self, state: State, rng: Random) -> int:
        """A best option, uniform among ties."""
        options, values = self.row(state)
        return options[argmax(values, rng)]

    def set(self, state: State, option: int, value: float) -> None:
        self.write(state, option, self.position(state, option), _finite(value))

    def move_towards(self, state: State, option: int, target: float, alpha: Any) -> None:
        """Q(s, o) += α (target − Q(s, o)), with α a number or a schedule."""
        position = self.position(state, option)
        self.write(state, option, position, self.moved(position, target, alpha))

    def moved(self, position: int, target: float, alpha: Any) -> float:
        """Count a visit, and return the value after that step towards the target."""
        self.visits[position] += 1
        rate, old = jit.value_at(alpha, self.clock, self.visits[position]), self.values[position]
        return _finite(old + rate * (target - old))

    def position(self, state: State, option: int) -> int:
        position = self.find(state, option)
        if position < 0:
            raise NoSuchEntry(state, option)
        return position

    def find(self, state: State, option: int) -> int:
        """The place of a value in `values`, or -1."""
        raise NotImplementedError

    def write(self, state: State, option: int, position: int, value: float) -> None:
        self.values[position] = value

    def layout(self) -> dict[str, Any]:
        """The `shape` of the dense array, and the value that `fill`s the rest: None for −∞."""
        raise NotImplementedError

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, options and values, to keep."""
        raise NotImplementedError

    def restore(self, dense: np.ndarray) -> None:
        """Take the values of a dense array."""
        raise NotImplementedError


def _finite(value: float) -> float:
    if not abs(value) < math.inf:
        raise FloatingPointError("A learned value became infinite or NaN")
    return value


@attrs.frozen(eq=False)
class PairTable(Table):
    """A value for each of some (state, option) pairs of an MDP."""

    pairs: SparseIndex
    clock: Clock
    values: np.ndarray
    visits: np.ndarray

    def checked(self, state: int) -> int:
        if not 0 <= state < self.pairs.n_rows:
            raise NoSuchEntry(state, 0)
        return state

    def find(self, state: int, option: int) -> int:
        if not 0 <= option < self.pairs.n_columns:
            raise NoSuchEntry(state, option)
        return self.pairs.find(self.checked(state), option)


@attrs.frozen(eq=False)
class StateTable(PairTable):
    """Over an MDP's own states, with only the options that can start in each.

    It keeps each row's best value and option, so a choice waits on one load and most updates
    need not look at the rest of the row.
    """

    best: np.ndarray
    second: np.ndarray
    """Each row's second largest value."""
    best_option: np.ndarray
    """Each row's best option or, where several tie, minus their number."""

    states: np.ndarray
    """The state of each position."""

    @classmethod
    def filled(cls, pairs: SparseIndex, clock: Clock, values: Any) -> "StateTable":
        """`values` is a number, or has one per position."""
        n_pairs = len(pairs.column)
        by_position = np.full(n_pairs, values, np.float64), np.zeros(n_pairs, np.int64)
        by_row = np.zeros(pairs.n_rows), np.zeros(pairs.n_rows), np.zeros(pairs.n_rows, np.int32)
        table = cls(pairs, clock, *by_position, *by_row, jit.constant(pairs.rows()))
        jit.call(StateTable.refresh_all, table)
        return table

    def refresh_all(self) -> None:
        for state in range(len(self.best)):
            if self.pairs.span(state)[1]:
                self.refresh(state)

    def refresh(self, state: int) -> None:
        options, values = self.row(state)
        best, second = top_two(values)
        found = find_best(values, best, second)
        self.best[state], self.second[state] = best, second
        self.best_option[state] = options[found] if found >= 0 else found

    def row(self, state: int) -> tuple[np.ndarray, np.ndarray]:
        begin, length = self.pairs.span(self.checked(state))
        return jit.part(self.pairs.column, begin, length), jit.part(self.values, begin, length)

    def best_value(self, state: int) -> float:
        return self.best[self.checked(state)]

    def greedy(self, state: int, rng: Random) -> int:
        best_option = self.best_option[self.checked(state)]
        if best_option >= 0:
            return best_option
        options, values = self.row(state)
        return options[break_tie(values, self.best[state], -best_option, rng)]

    def write(self, state: int, option: int, position: int, value: float) -> None:
        old, self.values[position] = self.values[position], value
        if option == self.best_option[state] and value > self.second[state]:
            self.best[state] = value
        elif value != old:
            self.refresh(state)

    def layout(self) -> dict[str, Any]:
        return {"shape": [self.pairs.n_rows, self.pairs.n_columns], "fill": None}

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.states, self.pairs.column, self.values.copy()

    def restore(self, dense: np.ndarray) -> None:
        self.values[:] = dense[self.states, self.pairs.column]
        jit.call(StateTable.refresh_all, self)

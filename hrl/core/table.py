"""The table of a value for each state and each option that can start there."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.ragged import Pairs
from hrl.core.random import Random, break_tie, find_best, top_two
from hrl.core.world import Clock


class NoSuchEntry(IndexError):
    """Raised with a state and an option."""

    def __str__(self) -> str:
        return f"The table has no entry for state {self.args[0]} and option {self.args[1]}"


@attrs.frozen(eq=False)
class Table:
    """Write only through `set` and `move_towards`.

    It keeps each row's best value and option, so a choice waits on one load and most updates
    need not look at the rest of the row.
    """

    pairs: Pairs
    clock: Clock
    values: np.ndarray
    visits: np.ndarray
    best: np.ndarray
    rival: np.ndarray
    """Each row's second largest value."""
    favourite: np.ndarray
    """Each row's best option or, where several tie, minus their number."""

    @classmethod
    def filled(cls, pairs: Pairs, clock: Clock, values: Any) -> "Table":
        """`values` is a number, or has one per slot."""
        n_slots = len(pairs.column)
        by_slot = np.full(n_slots, values, np.float64), np.zeros(n_slots, np.int64)
        table = cls(
            pairs,
            clock,
            *by_slot,
            np.zeros(pairs.n_rows),
            np.zeros(pairs.n_rows),
            np.zeros(pairs.n_rows, np.int32),
        )
        jit.call(Table.refresh_all, table)
        return table

    def refresh_all(self) -> None:
        for state in range(len(self.best)):
            if self.pairs.span(state)[1]:
                self.refresh(state)

    def refresh(self, state: int) -> None:
        options, values = self.row(state)
        best, rival = top_two(values)
        found = find_best(values, best, rival)
        self.best[state], self.rival[state] = best, rival
        self.favourite[state] = options[found] if found >= 0 else found

    def checked(self, state: int) -> int:
        if not 0 <= state < len(self.best):
            raise NoSuchEntry(state, 0)
        return state

    def find(self, state: int, option: int) -> int:
        if not 0 <= option < self.pairs.n_columns:
            raise NoSuchEntry(state, option)
        return self.pairs.find(self.checked(state), option)

    def slot(self, state: int, option: int) -> int:
        slot = self.find(state, option)
        if slot < 0:
            raise NoSuchEntry(state, option)
        return slot

    def row(self, state: int) -> tuple[np.ndarray, np.ndarray]:
        """The options that can start in a state, and their values."""
        begin, length = self.pairs.span(self.checked(state))
        return jit.part(self.pairs.column, begin, length), jit.part(self.values, begin, length)

    def value(self, state: int, option: int) -> float:
        """Q(s, o), or −∞ if the option cannot start there."""
        slot = self.find(state, option)
        return self.values[slot] if slot >= 0 else -math.inf

    def best_value(self, state: int) -> float:
        """max Q(s, ·) over the options that can start; 0 in a terminal state that has none."""
        return self.best[self.checked(state)]

    def greedy(self, state: int, rng: Random) -> int:
        """A best option, uniform among ties."""
        favourite = self.favourite[self.checked(state)]
        if favourite >= 0:
            return favourite
        options, values = self.row(state)
        return options[break_tie(values, self.best[state], -favourite, rng)]

    def set(self, state: int, option: int, value: float) -> None:
        self.write(state, option, self.slot(state, option), value)

    def move_towards(self, state: int, option: int, target: float, alpha: Any) -> None:
        """Q(s, o) += α (target − Q(s, o)), with α a number or a schedule."""
        slot = self.slot(state, option)
        self.visits[slot] += 1
        rate, old = jit.value_at(alpha, self.clock, self.visits[slot]), self.values[slot]
        self.write(state, option, slot, old + rate * (target - old))

    def write(self, state: int, option: int, slot: int, value: float) -> None:
        if not abs(value) < math.inf:
            raise FloatingPointError("A learned value became infinite or NaN")
        old, self.values[slot] = self.values[slot], value
        if option == self.favourite[state] and value > self.rival[state]:
            self.best[state] = value
        elif value != old:
            self.refresh(state)

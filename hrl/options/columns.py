"""What the columns of a table stand for, and where they go when the options are revised."""

from typing import NamedTuple

import numpy as np

from hrl.core.sparse import MAX_ENTRIES
from hrl.options.calls import NONE, Calls

OPTIONS = "options"
CALLS = "calls"
ACTIONS = "actions"
"""Each action, under each extended call in turn."""
OWN = "own"
"""Whatever the agent means by them. Revising the options leaves these alone."""


class Columns(NamedTuple):
    """A run of `repeat` columns for each of these `calls`."""

    calls: np.ndarray
    repeat: int

    @classmethod
    def of(cls, kind: str, calls: Calls, n_actions: int) -> Columns:
        if kind != ACTIONS:
            return cls(np.arange(calls.n_options if kind == OPTIONS else len(calls.root)), 1)
        if len(calls.extended) * n_actions > MAX_ENTRIES:
            raise ValueError(f"Options times actions is over the limit of {MAX_ENTRIES:,}")
        return cls(calls.extended, n_actions)

    @property
    def width(self) -> int:
        return len(self.calls) * self.repeat

    def spread(self, by_call: np.ndarray) -> np.ndarray:
        """From an entry for each call, along the last axis, to one for each column."""
        return np.repeat(by_call[..., self.calls], self.repeat, axis=-1)

    def among(self, later: Columns, numbers: np.ndarray) -> np.ndarray:
        """Each column's place among `later`, or NONE, from the new number of each call."""
        place = np.full(max(numbers.max(), later.calls.max(initial=0)) + 2, NONE)
        place[later.calls] = np.arange(len(later.calls))
        begin = self.spread(place[numbers])
        return np.where(
            begin == NONE, NONE, begin * self.repeat + np.arange(self.width) % self.repeat
        )

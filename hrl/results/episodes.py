"""One run's episodes, and the mean of a metric over any stretch of its steps.

Cutting a run by steps favours long episodes, since they are the likeliest to be under way at the
cut. So a stretch takes the episodes that lie wholly within it or, if none does, the latest that has
ended. For independent episodes that is unbiased, however they compare with the stretch in length.
"""

from typing import NamedTuple

import numpy as np

_RECENT = 20
_CHANCE = 1e-3


class Episodes(NamedTuple):
    """Episode i runs from step `edges[i]` to step `edges[i + 1]`, and has the metric `values[i]`.

    Attributes:
        is_cut: whether the budget ran out during the last one.
    """

    edges: np.ndarray
    values: np.ndarray
    is_cut: bool

    def patience(self) -> float:
        """The steps after which the last episode is taken to be stuck, and not merely long.

        It must outlast every other, and the recent ones by more than chance would allow: of n + 1
        exponential times, the last is over c times the others' sum with probability (1 + c)⁻ⁿ.
        """
        earlier = np.diff(self.edges[:-1])
        if not len(earlier):
            return 0.0
        recent = earlier[-_RECENT:]
        return max(earlier.max(), recent.sum() * (_CHANCE ** (-1 / len(recent)) - 1))

    def is_stuck(self) -> bool:
        return self.is_cut and self.edges[-1] - self.edges[-2] > self.patience()

    def counted(self) -> np.ndarray:
        """The values of the episodes that ended, and of one that is stuck."""
        return self.values[:-1] if self.is_cut and not self.is_stuck() else self.values

    def means(self, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The mean in each stretch. Before any episode has ended, it is the first one's value."""
        values = self.counted()
        stop = self.edges[2 : len(values) + 1].searchsorted(ends, "right") + 1
        if self.is_stuck():
            stop[ends > self.edges[-2] + self.patience()] = len(values)
        start = np.minimum(self.edges.searchsorted(begins), stop - 1)
        bounds = np.array([start, stop]).ravel("F")
        return np.add.reduceat(np.concatenate([values, [0.0]]), bounds)[::2] / (stop - start)

    def rates(self, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The amount per step in each stretch, with each episode's spread over its steps."""
        totals = np.append(0, np.cumsum(self.values))
        begins, ends = np.minimum([begins, ends], self.edges[-1])
        earned = np.interp(ends, self.edges, totals) - np.interp(begins, self.edges, totals)
        with np.errstate(invalid="ignore"):
            return earned / (ends - begins)

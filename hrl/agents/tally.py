"""Extra columns of the curves: sums over each episode, or each window."""

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from hrl.core import checks


@attrs.frozen(eq=False)
class Tally:
    names: list[str] = attrs.field(metadata=checks.PYTHON_ONLY)
    sums: np.ndarray
    minimised: list[str] = attrs.field(factory=list, metadata=checks.PYTHON_ONLY)

    def __attrs_post_init__(self) -> None:
        if not all(isinstance(name, str) and name for name in self.names):
            raise TypeError(f"A tally's columns are named by strings, not {self.names}")
        if np.shape(self.sums) != (len(set(self.names)),) or len(self.sums) != len(self.names):
            raise ValueError(f"A tally needs a different name for each column, not {self.names}")

    @classmethod
    def of(cls, names: str | Iterable[str], *, minimised: str | Iterable[str] = ()) -> Tally:
        """`minimised` are those of the names for which less is better."""
        names, minimised = ([x] if isinstance(x, str) else list(x) for x in (names, minimised))
        minimised = [checks.one_of("A minimised column", name, names) for name in minimised]
        return cls(names, np.zeros(len(names)), minimised)

    def add(self, column: int, amount: float) -> None:
        if not 0 <= column < len(self.sums):
            raise IndexError("The tally has no such column")
        self.sums[column] += amount

    def add_all(self, amounts: Any) -> None:
        for column in range(len(amounts)):
            self.add(column, amounts[column])

    def write(self, log: Any) -> None:
        for column in range(len(self.sums)):
            log.add(self.sums[column])

    def clear(self) -> None:
        for column in range(len(self.sums)):
            self.sums[column] = 0.0


@attrs.frozen(eq=False)
class NoTally:
    """Compiles to nothing."""

    names: list[str] = attrs.field(factory=list, metadata=checks.PYTHON_ONLY)
    minimised: list[str] = attrs.field(factory=list, metadata=checks.PYTHON_ONLY)

    def add_all(self, amounts: Any) -> None:
        pass

    def write(self, log: Any) -> None:
        pass

    def clear(self) -> None:
        pass

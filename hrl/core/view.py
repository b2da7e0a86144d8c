"""Views: state abstraction, as a function from a state to a small integer."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.labels import Labels
from hrl.core.steps import State


class ViewOutOfRange(IndexError):
    """Raised with an index, a size and a state."""

    def __str__(self) -> str:
        index, size, state = self.args
        return f"A view of size {size} gave the index {index}, for the state {state}"


@attrs.frozen(eq=False)
class View:
    """What a learner, an option or a module sees of the state.

    Attributes:
        function: from a state to an index below `size`. For an MDP it takes the label, or it is
            an array (S,).
        size: needed in a simulator. For an MDP it may be left out: the function may then give
            anything hashable, and those values are numbered in the order of the states.
    """

    function: Any = checks.converted(lambda f: f if callable(f) else jit.constant(np.array(f)))
    size: int | None = checks.setting(None, checks.whole)
    compiles: ClassVar[bool] = False

    @classmethod
    def of(cls, value: Any) -> View:
        return value if isinstance(value, View) else cls(value)

    def __repr__(self) -> str:
        return f"View({getattr(self.function, '__qualname__', 'array')}, size={self.size})"

    def tabulate(self, labels: Sequence[Any]) -> tuple[np.ndarray, int]:
        """The index of each of an MDP's states, and the number of indices."""
        seen = list(map(self.function, labels)) if callable(self.function) else self.function
        if len(seen) != len(labels):
            raise ValueError(f"A view needs an entry for each of {len(labels)} states: {len(seen)}")
        are_numbers = all(isinstance(x, int | np.integer | np.bool_) for x in seen)
        if (
            self.size is None
            and callable(self.function)
            and not (are_numbers and 0 <= min(seen) <= max(seen) < len(seen))
        ):
            numbers: dict[Any, int] = {}
            seen = [numbers.setdefault(value, len(numbers)) for value in seen]
        elif not are_numbers:
            odd = next(x for x in seen if not isinstance(x, int | np.integer | np.bool_))
            raise TypeError(f"A view with a size, or an array, must give integers, not {odd!r}")
        index = np.array(seen, np.int64)
        size = self.size or int(index.max()) + 1
        if (s := checks.first_true((index < 0) | (index >= size))) is not None:
            raise ViewOutOfRange(index[s], size, labels[s])
        return index, size


@attrs.frozen(eq=False)
class Lookup:
    values: np.ndarray

    def at(self, index: int) -> Any:
        if not 0 <= index < len(self.values):
            raise IndexError("A state's number is out of range")
        return self.values[index]


class Indexer(Protocol):
    """Gives each state a row of a table, always checked."""

    __slots__ = ()

    @property
    def size(self) -> int: ...

    def index(self, state: State) -> int: ...

    @property
    def meaning(self) -> str:
        """In an MDP, a digest of which states share which rows."""
        return ""

    def names(self, rows: np.ndarray) -> np.ndarray:
        """What results call these rows."""
        return rows

    def used(self) -> range:
        """The rows that stand for something."""
        return range(self.size)

    def n_names(self) -> int | None:
        """How many such names there are, or None if they are not numbers."""
        return self.size

    def labels(self) -> Labels | None:
        """In a live environment, the observations that its rows after the first stand for."""
        return None

    def match(self, size: int) -> None:
        """Have as many rows as a table that is carried over."""
        if size != self.size:
            raise ValueError(f"A table of {size:,} rows does not fit a view of {self.size:,}")


@attrs.frozen(eq=False)
class ViewIndexer(Indexer):
    """A view, as compiled code uses it."""

    function: Any
    size: int
    meaning: str = attrs.field(default="", metadata=checks.PYTHON_ONLY)

    def index(self, state: State) -> int:
        index = self.function(state)
        if not 0 <= index < self.size or index != int(index):
            raise ViewOutOfRange(index, self.size, state)
        return int(index)


@attrs.define(eq=False)
class Counter(Indexer):
    """For states that are their own rows, and may become more."""

    size: int

    def index(self, state: int) -> int:
        if not 0 <= state < self.size:
            raise ViewOutOfRange(state, self.size, state)
        return state

    def match(self, size: int) -> None:
        self.size = max(self.size, size)

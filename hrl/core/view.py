"""Views: state abstraction, as a function from a state to a small integer."""

from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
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
    def of(cls, value: Any) -> "View":
        return value if isinstance(value, View) else cls(value)

    def __repr__(self) -> str:
        return f"View({getattr(self.function, '__qualname__', 'array')}, size={self.size})"

    def tabulate(self, mdp: Any) -> tuple[np.ndarray, int]:
        """Each state's index, and the number of indices."""
        seen = list(map(self.function, mdp.labels)) if callable(self.function) else self.function
        if len(seen) != mdp.n_states:
            raise ValueError(
                f"A view needs an entry for each of {mdp.n_states} states: {len(seen)}"
            )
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
            raise ViewOutOfRange(index[s], size, mdp.labels[s])
        return index, size

    def on_mdp(self, mdp: Any) -> "Indexer":
        index, size = self.tabulate(mdp)
        return Indexer(Lookup(jit.constant(index)).at, size)

    def on_simulator(self) -> "Indexer":
        if self.size is None or not callable(self.function):
            raise TypeError("In a simulator a view needs a function and its size: View(f, size)")
        return Indexer(self.function, self.size)


@attrs.frozen(eq=False)
class Lookup:
    values: np.ndarray

    def at(self, index: int) -> Any:
        if not 0 <= index < len(self.values):
            raise IndexError("A state's number is out of range")
        return self.values[index]


@attrs.define(eq=False)
class Indexer:
    """A view as compiled code uses it, always checked."""

    function: Any
    size: int

    def index(self, state: State) -> int:
        index = self.function(state)
        if not 0 <= index < self.size or index != int(index):
            raise ViewOutOfRange(index, self.size, state)
        return int(index)

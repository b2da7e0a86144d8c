"""All that an agent sees of a world, of a set of options and of a value function.

The first methods of each are compiled. Those after the line "In Python" never are.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Protocol

import attrs
import numpy as np

from hrl import jit
from hrl.core.digests import object_digest
from hrl.core.labels import Labels
from hrl.core.random import Random, own_randomness
from hrl.core.sparse import SparseIndex
from hrl.core.steps import Outcome, State
from hrl.core.view import Indexer, View


@attrs.frozen(eq=False, kw_only=True)
class Traits:
    """What a run must know of a world before it begins.

    Attributes:
        given: the world as the user gave it.
        model: the MDP, if its outcomes are listed. States are then numbers among its labels.
        numbering: what two worlds share if an agent's states and actions mean the same in both.
        some_state: any state, to show compiled code their type.
        reward_parts: the names of the reward's parts.
        can_end: whether the world ends or cuts any episode.
        can_cut: whether it can cut an episode while values go on.
        changes: whether its episodes begin in other ways as the run goes on.
        actions_vary: whether some state lacks an action.
        is_live: whether it runs in Python, on one thread, and only forward.
        observations: a live environment's labels, if they can be listed.
        patience: the steps after which an episode with no time limit is taken to be endless.
    """

    given: Any
    actions: Labels
    model: Any = None
    numbering: str = ""
    some_state: State = 0
    reward_parts: tuple[str, ...] = ()
    max_episode_steps: int | None = None
    can_end: bool = True
    can_cut: bool = False
    changes: bool = False
    actions_vary: bool = False
    is_live: bool = False
    observations: Labels | None = None
    usual_metric: str = "reward"
    patience: int = 10**9
    compiles: ClassVar[bool] = False


class World(Protocol):
    """An MDP, a simulator or a live environment, opened for a run."""

    __slots__ = ()
    is_stored: ClassVar[bool] = False

    @property
    def gamma(self) -> float: ...

    def reset(self, rng: Random) -> State: ...

    def next_episode(self, last: State, finished: int, rng: Random) -> State:
        return self.reset(rng)

    def step(self, state: State, action: int, rng: Random) -> Outcome: ...

    def allows(self, state: State, action: int) -> bool: ...

    def is_full(self) -> bool:
        """Whether so many states have been met that `grow` is due."""
        return False

    # In Python.

    @property
    def traits(self) -> Traits: ...

    def label(self, state: State) -> Any:
        """What a user's functions are shown of a state."""
        return state

    def state_of(self, label: Any) -> State:
        """The state to search from, for a label that a user gives."""
        raise TypeError("A live environment cannot be put in a state")

    def bind(self, function: Callable[[Any], Any]) -> Callable[[State], Any]:
        """A user's function from a label to a number, as compiled code calls it on a state."""
        return function

    def indexer(self, view: View | None) -> Indexer:
        """The rows of a table that sees this view; by default, all that the world offers."""
        raise TypeError("This world holds no tables")

    def usual_view(self, view: View | None) -> View | None:
        """This view or, in place of None, the world's own."""
        return view

    def modules(self) -> list[Any]:
        return []

    def digest(self) -> str:
        """The same for two worlds that behave alike."""
        return object_digest(self)

    def guard(self) -> AbstractContextManager[None]:
        """Under this, a user's code runs in the interpreter."""
        return own_randomness()

    def grow(self) -> None:
        """Give its indexer more rows."""
        return

    def for_evaluation(self) -> World:
        """The same world, where stepping cannot disturb a run."""
        return self

    def repeat(self, last: State, finished: int) -> None:
        """In evaluation, begin every episode as the one after that many began."""
        return

    def memory(self, is_whole: bool = False) -> Any:
        """What a seed has left in the world, outside its fields. A whole one is not a copy."""
        return None

    def examined(self) -> Any:
        """All that decides how it behaves, even if it must be tried out to tell."""
        return self.traits.given

    def hidden_state(self) -> Any:
        """All that `recall` must bring back, if a run is to go on as though it had not stopped."""
        return None

    def recall(self, memory: Any, goes_on: bool) -> bool:
        """Begin a seed, from a `memory` or None. If its episode should go on, say if it can."""
        return goes_on


class OptionSet(Protocol):
    """Some options in one world. A *call* is an option, or one that it calls: see `Calls`."""

    __slots__ = ()
    is_stored: ClassVar[bool] = False
    is_learned: ClassVar[bool] = False
    """Whether π and β change at every step."""

    @property
    def calls(self) -> Any: ...

    def can_start(self, state: State, option: int) -> bool: ...

    def startable(self, state: State, scratch: np.ndarray) -> np.ndarray:
        """The options that can start, in order. They may be written in `scratch`."""
        count = 0
        for option in range(self.calls.n_options):
            scratch[count] = option
            count += int(self.can_start(state, option))
        return jit.part(scratch, 0, count)

    def can_call(self, state: State, call: int) -> bool:
        """`can_start`, for an option that another has picked."""
        return True

    def act(self, state: State, call: int, rng: Random) -> int:
        """Draw from π: an action or, for an option over options, a place among those."""

    def termination(self, state: State, call: int) -> float:
        """β."""

    def distribution(self, state: State, call: int, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        """What an extended option may pick, and the chances. If π `is_drawn`, that is one draw."""
        raise TypeError("These options can only be executed")

    def is_drawn(self, call: int) -> bool:
        """Whether π is a function that draws from `rng`, and so cannot give its chances."""
        return False

    def under_way(self, state: State, scratch: np.ndarray) -> np.ndarray:
        """The calls, other than of primitives, that can be under way in a state."""
        return self.calls.extended

    def probability(self, state: State, call: int, action: int, rng: Random) -> float:
        """π(a | s), for an option that gives its chances and picks only actions or primitives."""
        if self.calls.primitive[call] >= 0:
            return float(self.calls.primitive[call] == action)
        if self.is_drawn(call):
            raise ValueError("A policy that draws from rng cannot give an action's probability")
        total = 0.0
        choices, chances = self.distribution(state, call, rng)
        for i in range(len(choices)):
            picked = self.calls.action_of(call, choices[i])
            if picked < 0 <= choices[i]:
                raise ValueError("An option that calls another here has no action's probability")
            total += chances[i] if picked == action else 0.0
        return total

    def is_consistent(self, state: State, call: int, action: int, rng: Random) -> bool:
        """Whether an extended option may take an action here, other than through another such."""
        if self.is_drawn(call):
            return True
        for choice in self.distribution(state, call, rng)[0]:
            if self.calls.action_of(call, choice) == action:
                return True
        return False

    # In Python.

    def listed(self) -> list[Any]:
        """As ordinary options, which any world with the same labels takes."""
        return self.calls.options[: self.calls.n_options]

    def revised(self, calls: Any, numbers: np.ndarray) -> OptionSet:
        """Over other calls. `numbers` has the new number of each old one that is unchanged."""
        raise TypeError("These options cannot be revised")

    def pairs(self, columns: str) -> SparseIndex | None:
        """Which (state, column) pairs exist in a table with these `Columns`, if that is known."""
        return None


class Ranking(Protocol):
    """As much of a value function as exploring needs."""

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The options that can start in a state, and their values, until the next call."""

    def greedy(self, state: State, rng: Random) -> int:
        """A best option, uniform among ties."""


class ValueFunction(Ranking, Protocol):
    """Q(s, o)."""

    def value(self, state: State, option: int) -> float:
        """Q(s, o), or −∞ if the option cannot start there."""

    def best_value(self, state: State) -> float:
        """max Q(s, ·) over the options that can start; 0 in a terminal state that has none."""

    def move_towards(self, state: State, option: int, target: float, alpha: Any) -> None:
        """Q(s, o) += α (target − Q(s, o)), with α a number or a schedule."""

    # In Python.

    def arrays(self) -> dict[str, np.ndarray]:
        """All that it has learned, by name."""

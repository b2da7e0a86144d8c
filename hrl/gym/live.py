"""A Gymnasium environment as a world that can only go forward, with states met on the fly."""

import contextlib
import copy
import functools
from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.steps import Dynamics, Outcome
from hrl.core.view import Indexer, View
from hrl.gym.environments import open_env, time_limit, values_of
from hrl.gym.observed import ObservedOption, Spaces, frozen, rewritten
from hrl.options.option import Option
from hrl.options.scripted import OptionFunctions
from hrl.values.table import Table

MOST_STATES = 20_000_000
_FIRST_ROWS = 256
_RESET = -1
_DRAW_BITS = 30


def live(id: Any, *, gamma: float = 0.99, view: Any = None, **settings: Any) -> "Live":
    """Learn from the `step` of a Gymnasium environment with discrete actions.

    Args:
        id: its id, or a function that makes it, with `settings`; or an environment, which is
            copied for each seed.
        view: a function from an observation to anything hashable, which then stands for it. It
            runs in Python. Continuous observations need one.
    """
    env = open_env(id, settings)
    name = env.spec.id if env.spec else type(env.unwrapped).__name__
    if (actions := values_of(env.action_space)) is None:
        raise TypeError(f"{name} has the actions {env.action_space}, but tables need Discrete ones")
    if view is None and _is_continuous(env.observation_space):
        raise TypeError(
            f"{name} has continuous observations, so no state would be met twice. Give view=, a"
            " function that maps an observation to something discrete, such as a tuple of bins"
        )
    view = view.function if isinstance(view, View) else view
    observations = values_of(env.observation_space) if view is None else None
    make = functools.partial(open_env, id if isinstance(id, str) or callable(id) else env, settings)
    return Live(name, make, view, actions, observations, time_limit(env), gamma)


def _is_continuous(space: Any) -> bool:
    if hasattr(space, "spaces"):
        inner = space.spaces
        return any(map(_is_continuous, inner.values() if isinstance(inner, dict) else inner))
    return space.dtype is not None and np.issubdtype(space.dtype, np.floating)


@attrs.frozen(eq=False, repr=False)
class Live:
    """Made by `live`. Options' parts and agents' views take an observation, or its view."""

    name: str
    make: Callable[[], Any]
    view: Any
    actions: range
    observations: range | None
    max_episode_steps: int | None
    gamma: float = checks.setting(attrs.NOTHING, checks.number, 0, 1)
    compiles: ClassVar[bool] = False

    def __repr__(self) -> str:
        return f"Live({self.name!r}, gamma={self.gamma})"

    @property
    def n_observations(self) -> int | None:
        """How many there are, if they can serve as the numbers of a table's rows."""
        seen = self.observations
        return len(seen) if seen and seen.start == 0 and len(seen) <= 10**6 else None

    def task(self, options: list[Option] | None) -> "LiveTask":
        return LiveTask(self, options)


class _Session:
    """One environment. State 0 stands for whatever evaluation meets that training has not."""

    def __init__(self, world: Live, numbers: dict[Any, int], seen: list[Any], learns: bool) -> None:
        self.world, self.numbers, self.seen, self.learns = world, numbers, seen, learns
        self.view, self.first_action = world.view, world.actions.start
        self.news = np.zeros(3, np.int64)
        self._write = self.news.data
        self.env: Any = None

    def advance(self, action: int) -> float:
        """Step or, for a negative action, reset. `news` gets the state, the end and the count."""
        if action >= 0:
            seen, reward, terminated, truncated, _ = self.env.step(action + self.first_action)
            self._write[1] = 1 if terminated else 2 if truncated else 0
        else:
            seen, reward = self._reset(action), 0
        if self.view is not None:
            seen = self.view(seen)
        try:
            self._write[0] = self.numbers[seen]
        except (KeyError, TypeError):
            self._write[0] = self._number(seen)
        return float(reward)

    def _reset(self, code: int) -> Any:
        """Gymnasium's rule is to seed the first reset and no other."""
        if code == _RESET:
            return self.env.reset()[0]
        if self.learns:
            self.numbers.clear()
            del self.seen[1:]
        if self.env is not None:
            self.env.close()
        self.env = self.world.make()
        return self.env.reset(seed=_RESET - 1 - code)[0]

    def _number(self, seen: Any) -> int:
        label = frozen(seen)
        if label in self.numbers:
            return self.numbers[label]
        if not self.learns:
            self.seen[0] = seen
            return 0
        if len(self.seen) > MOST_STATES:
            raise ValueError(
                f"{self.world.name} has shown over {MOST_STATES:,} states: use a coarser view"
            )
        self.numbers[label] = self._write[2] = len(self.seen)
        self.seen.append(copy.deepcopy(seen))
        return self.numbers[label]


@attrs.define(eq=False)
class _LiveDynamics(Dynamics):
    gamma: float
    n_actions: int
    advance: jit.Callback
    news: np.ndarray
    rows: int = _FIRST_ROWS
    is_seeded: bool = False

    def restart(self) -> None:
        self.is_seeded = False

    def reset(self, rng: Random) -> int:
        self.advance.call(_RESET if self.is_seeded else _RESET - 1 - rng.integers(2**31))
        self.is_seeded = True
        return self.news[0]

    def allows(self, state: int, action: int) -> bool:
        return 0 <= action < self.n_actions

    def step(self, state: int, action: int, rng: Random) -> Outcome:
        reward = self.advance.call(action)
        if not abs(reward) < np.inf:
            raise ValueError("The environment gave a reward that is infinite or NaN")
        return Outcome(self.news[0], reward, self.news[1] == 1, self.news[1] == 2, (reward,))

    def is_full(self) -> bool:
        """A step, and the reset after it, can each meet a new state."""
        return self.is_seeded and self.news[2] + 3 > self.rows

    def grow(self, tables: Any) -> None:
        self.rows *= 2
        for table in tables:
            if table.indexer.function is _itself:
                table.grow(self.rows)


def _itself(state: int) -> int:
    return state


@attrs.frozen(eq=False)
class _Policy:
    """Passes the state and a uniform draw to Python in one integer."""

    callback: jit.Callback

    def act(self, state: int, rng: Random) -> float:
        return self.callback.call((int(state) << _DRAW_BITS) + rng.integers(2**_DRAW_BITS))


class LiveTask(Task):
    can_rewind = False
    patience = 10**7
    most_workers = 1

    def __init__(self, world: Live, options: list[Option] | None) -> None:
        super().__init__(world, options)
        self.can_cut = True
        self.numbers: dict[Any, int] = {}
        self.seen: list[Any] = [None]
        self.dynamics = self._dynamics(learns=True)
        bridged = rewritten(
            self.option_list, Spaces(world.actions, world.observations), self._bridge
        )
        self.options = OptionFunctions.of(self.dynamics, world.actions, bridged)

    def _dynamics(self, learns: bool) -> _LiveDynamics:
        session = _Session(self.world, self.numbers, self.seen, learns)
        # Read-only, so that every copy of the dynamics reads the session's own array.
        shared = jit.Callback(session.advance), jit.constant(session.news)
        return _LiveDynamics(self.world.gamma, len(self.world.actions), *shared)

    def _asking(self, function: Callable[[Any], Any]) -> Any:
        return jit.Callback(lambda state: float(function(self.seen[state]))).call

    def _bridge(self, option: ObservedOption) -> tuple[Any, Any, Any]:
        def act(packed: int) -> float:
            state, draw = divmod(packed, 2**_DRAW_BITS)
            return float(option.action(self.seen[state], draw / 2**_DRAW_BITS))

        return (
            self._asking(option.can_start),
            _Policy(jit.Callback(act)).act,
            self._asking(option.termination),
        )

    def own_randomness(self) -> contextlib.AbstractContextManager[None]:
        """Some environments draw from NumPy's global generator, which their users cannot help."""
        return contextlib.nullcontext()

    def for_evaluation(self) -> Task:
        twin = copy.copy(self)
        twin.dynamics = self._dynamics(learns=False)
        return twin

    def table(self, initial: Any = 0.0, view: Any = None, *, columns: int | None = None) -> Table:
        if np.ndim(initial) and view is None:
            raise ValueError("In a live environment initial_q must be a number")
        return super().table(initial, view, columns=columns)

    def indexer(self, view: View | None) -> Indexer:
        if view is None:
            return Indexer(_itself, _FIRST_ROWS)
        if view.size is None or not callable(view.function):
            raise TypeError(
                "Give this view a size, or give its function to hrl.envs.live(view=...)"
            )
        return Indexer(self._asking(view.function), view.size)

    def entries(self, table: Any) -> tuple[np.ndarray, ...]:
        rows, options, values = table.entries()
        if table.indexer.function is _itself:
            labels = [0, *self.numbers]
            is_numbered = self.world.n_observations is not None
            rows = np.array(
                labels if is_numbered else list(map(repr, labels)), None if is_numbered else object
            )[rows]
        return rows, options, values

    def layout(self, table: Any) -> dict[str, Any]:
        layout = table.layout()
        if table.indexer.function is _itself:
            layout["shape"][0] = self.world.n_observations
        return layout

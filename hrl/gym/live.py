"""A Gymnasium environment as a world that can only go forward, with states met on the fly."""

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.code import text_digest
from hrl.core.digests import contents_digest
from hrl.core.labels import Labels
from hrl.core.protocols import Traits, World
from hrl.core.random import Random
from hrl.core.steps import Outcome
from hrl.core.view import Counter, Indexer, View, ViewIndexer
from hrl.gym.environments import layers, open_env, time_limit, values_of
from hrl.gym.holdings import is_data, probe, sharing, state_of
from hrl.gym.session import COUNT, ENDING, STATE, TERMINATED, TRUNCATED, Recollection, Session
from hrl.worlds.opening import open_world

_FIRST_ROWS = 256


def live(id: Any, *, gamma: float = 0.99, view: Any = None, **settings: Any) -> Live:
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
    numbering = _spelled((env.observation_space, env.action_space) if view is None else actions)
    known_by = numbering, _digest(env), tuple(map(type, layers(env)))
    return Live(name, make, view, actions, observations, time_limit(env), *known_by, gamma)


def _spelled(thing: Any) -> str:
    text = re.sub(r" at 0x\w+", "", repr(thing))
    return text_digest(text)


def _digest(env: Any) -> str:
    """Of its wrappers, its settings, and those of its attributes that are plain data."""
    own = {name: x for name, x in vars(env.unwrapped).items() if not name.startswith("_")}
    plain = {name: x for name, x in own.items() if is_data(x) and x is not None}
    return _spelled((str(env), env.spec and env.spec.kwargs, contents_digest(plain)))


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
    numbering: str
    digest: str
    classes: tuple[type, ...]
    gamma: float = checks.setting(attrs.NOTHING, checks.number, 0, 1)
    compiles: ClassVar[bool] = False
    is_stored: ClassVar[bool] = False

    def as_identity(self) -> Any:
        return self.view, self.gamma, self.classes, self.digest

    def __repr__(self) -> str:
        return f"Live({self.name!r}, gamma={self.gamma})"


@attrs.define(eq=False)
class _Rows(Counter):
    """A row for each state that training has met. The first is for all that it has not.

    Attributes:
        seen: the label of each state, from 1.
        count: how many observations there are, if they are the numbers from 0.
    """

    seen: list[Any] = attrs.field(metadata=checks.PYTHON_ONLY)
    count: int | None = attrs.field(metadata=checks.PYTHON_ONLY)

    def index(self, state: int) -> int:
        return Counter.index(self, max(state, 0))

    def used(self) -> range:
        return range(1, len(self.seen) + 1)

    def labels(self) -> Labels:
        return Labels(self.seen)

    def names(self, rows: np.ndarray) -> np.ndarray:
        if self.count is None:
            return np.array(["", *map(repr, self.seen)], object)[rows]
        return np.array([0, *self.seen])[rows]

    def n_names(self) -> int | None:
        return self.count


@attrs.frozen(eq=False)
class LiveWorld(World):
    """States are numbered from 1 as training meets them."""

    traits: Traits
    gamma: float
    n_actions: int
    session: Session = attrs.field(metadata=checks.PYTHON_ONLY)
    advance: jit.Callback
    latest: np.ndarray = attrs.field(metadata=jit.SCRATCH)
    rows: _Rows

    @classmethod
    def of(cls, given: Live) -> LiveWorld:
        actions, seen = Labels(given.actions), given.observations
        traits = Traits(
            given=given,
            actions=actions,
            numbering=f"live-{given.numbering}",
            max_episode_steps=given.max_episode_steps,
            can_cut=True,
            is_live=True,
            observations=seen and Labels(seen),  # type: ignore[arg-type]
            patience=10**7,
        )
        count = len(seen) if seen and seen.start == 0 and len(seen) <= 10**6 else None
        return cls._with(traits, Session(given), _Rows(_FIRST_ROWS, [], count))

    @classmethod
    def _with(cls, traits: Traits, session: Session, rows: _Rows) -> LiveWorld:
        # Read-only, so that every copy reads the array that the session writes.
        shared = jit.Callback(session.advance), jit.constant(session.latest)
        return cls(traits, traits.given.gamma, len(traits.actions), session, *shared, rows)

    def reset(self, rng: Random) -> int:
        self.advance.call(-1 - rng.integers(2**31))
        return self.latest[STATE]

    def allows(self, state: int, action: int) -> bool:
        return 0 <= action < self.n_actions

    def step(self, state: int, action: int, rng: Random) -> Outcome:
        reward = self.advance.call(action)
        if not abs(reward) < np.inf:
            raise ValueError("The environment gave a reward that is infinite or NaN")
        after, ending = self.latest[STATE], self.latest[ENDING]
        return Outcome(after, reward, ending == TERMINATED, ending == TRUNCATED, (reward,))

    def is_full(self) -> bool:
        """A step, and the reset after it, can each meet a new state."""
        return self.latest[COUNT] + 3 > self.rows.size

    def grow(self) -> None:
        self.rows.size *= 2

    def label(self, state: int) -> Any:
        return self.session.observation(state)

    def bind(self, function: Callable[[Any], Any]) -> Callable[[int], Any]:
        observation = self.session.observation
        return jit.Callback(lambda state: float(function(observation(state)))).call

    def indexer(self, view: View | None) -> Indexer:
        if view is None:
            return self.rows
        if view.size is None or not callable(view.function):
            raise TypeError(
                "Give this view a size, or give its function to hrl.envs.live(view=...)"
            )
        return ViewIndexer(self.bind(view.function), view.size)

    def digest(self) -> str:
        return _spelled((self.traits.given.digest, self.gamma))

    def guard(self) -> contextlib.AbstractContextManager[None]:
        """Some environments draw from NumPy's global generator, which their users cannot help."""
        return contextlib.nullcontext()

    def for_evaluation(self) -> World:
        return self._with(self.traits, self.session.for_evaluation(), self.rows)

    def memory(self, is_whole: bool = False) -> Recollection:
        return self.session.memory(is_whole)

    def examined(self) -> Any:
        given = self.traits.given
        return given.view, given.gamma, probe(given.make, given.actions)

    def hidden_state(self) -> Any:
        state = state_of(self.session.env)
        return state, sharing(state)

    def recall(self, memory: Recollection | None, goes_on: bool) -> bool:
        goes_on = self.session.recall(memory, goes_on)
        self.rows.seen = self.session.states.labels
        return goes_on


open_world.register(Live, LiveWorld.of)

"""`Option(I, π, β)`, and primitive actions as options."""

from collections.abc import Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.fields import HELD_ELSEWHERE
from hrl.core.labels import Labels
from hrl.core.view import View


def own_copy(part: Any) -> Any:
    """A copy of an array or a collection, which later changes to the original cannot reach."""
    if isinstance(part, np.ndarray):
        return jit.constant(part.copy()) if part.ndim else part.item()
    return part.copy() if isinstance(part, list | set | dict) else part


@attrs.frozen(eq=False, repr=False)
class Option:
    """A way of acting for a while (Sutton, Precup and Singh 1999, section 2).

    Arrays are indexed by the number of a state and hold the numbers of actions. Sets, dicts and
    functions work with labels. An option acts once before β is tested, and β is read in the state
    arrived in.

    Attributes:
        initiation: I, where it can start. A mask (S,), a set, a function, or None for everywhere.
        policy: π. Actions (S,), with -1 for none; probabilities (S, A); one action; or a dict or
            function that gives an action, or a dict of actions' probabilities.
        termination: β. Probabilities (S,), one number, the set where it stops, a function, or a
            dict, in which a state left out has 0.
        view: if given, the three parts see only this: where they would take a state, or its
            number, they take the view's index.
        over: if given, π picks among these options, by place or by name, and not among actions.
            The one picked runs until it stops, and only then is β tested.
        subgoal: the numbers of the states that it heads for, if it was made for that.
        labels, actions: the states that its arrays are indexed by, and the actions that they hold.
            With these it can be carried to any world that has the states where it acts. Options
            that hrl makes have them.

    In a simulator, functions take the state and give an action's number, and are compiled. A
    policy may take a second argument, `rng`.
    """

    initiation: Any = attrs.field(converter=own_copy)
    policy: Any = attrs.field(converter=own_copy)
    termination: Any = attrs.field(converter=own_copy)
    name: str = attrs.field(default="", converter=str)
    view: View | None = checks.converted(View.of, None)
    over: Sequence[Option] = checks.converted(
        lambda options: tuple(option_list(options)) if options else (), ()
    )
    subgoal: tuple[int, ...] = ()
    labels: Labels | None = checks.converted(Labels.of, None, kw_only=True)
    actions: Labels | None = checks.converted(Labels.of, None, kw_only=True)
    _source: Option | None = attrs.field(init=False, default=None, metadata=HELD_ELSEWHERE)
    depth: int = attrs.field(init=False, default=0)
    compiles: ClassVar[bool] = False

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "depth", max((1 + o.depth for o in self.over), default=0))
        if self.depth > checks.MAX_DEPTH:
            raise ValueError(f"{self!r} nests options over the limit of {checks.MAX_DEPTH} deep")
        if isinstance(self.termination, int | float) and not isinstance(self.termination, bool):
            checks.number(f"The termination of {self!r}", self.termination, 0, 1)

    @property
    def parts(self) -> tuple[Any, Any, Any]:
        return self.initiation, self.policy, self.termination

    @property
    def source(self) -> Option:
        """The option that a user gave, of which this may be a fixed copy."""
        return self._source or self

    def standing_for(self, source: Option) -> Option:
        if source is not self:
            object.__setattr__(self, "_source", source.source)
        return self

    def __repr__(self) -> str:
        return f"Option({self.name!r})"

    def __add__(self, others: Any) -> list[Option]:
        return [self, *option_list(others)]

    def __radd__(self, others: Any) -> list[Option]:
        return [*others, self]


@attrs.frozen(eq=False, repr=False)
class Primitive(Option):
    """One step of the action of this `name`, wherever that action exists."""


def primitives(world: Any) -> list[Option]:
    """A one-step option for each of the world's actions."""
    return [Primitive(None, a, True, name) for a, name in enumerate(world.actions)]


def option_list(options: Any) -> list[Option]:
    """Check that this is a non-empty sequence of options."""
    if isinstance(options, Option):
        return [options]
    if not np.iterable(options) or isinstance(options, str | set | frozenset):
        raise TypeError(f"options must be a list of Option objects, not {options!r}")
    options = list(options)
    for option in options:
        if not isinstance(option, Option):
            raise TypeError(f"options holds {option!r}, which is not an Option")
    if not options:
        raise ValueError("options is empty: an agent needs at least one to choose")
    return options


def names_of(options: list[Option]) -> list[str]:
    return [option.name or f"option {o}" for o, option in enumerate(options)]


@attrs.frozen(eq=False)
class Local:
    """An array (S,) that differs from `elsewhere` only in a few sorted `states`.

    It serves as any part of an option, so that a thousand small options do not cost a thousand
    whole arrays. Index it, or pass it to `numpy.asarray`.
    """

    n_states: int
    states: np.ndarray
    values: np.ndarray
    elsewhere: Any
    compiles: ClassVar[bool] = False

    @property
    def shape(self) -> tuple[int]:
        return (self.n_states,)

    def __len__(self) -> int:
        return self.n_states

    def __getitem__(self, states: Any) -> Any:
        if isinstance(states, slice) or np.asarray(states).dtype == bool:
            states = np.arange(self.n_states)[states]
        if not len(self.states):
            return np.full(np.shape(states), self.elsewhere)[()]
        place = np.minimum(np.searchsorted(self.states, states), len(self.states) - 1)
        return np.where(self.states[place] == states, self.values[place], self.elsewhere)[()]

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

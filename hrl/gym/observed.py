"""Observations of a Gymnasium environment as labels, and options as functions of those."""

import functools
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hrl.core import checks
from hrl.core.labels import Labels, numbering
from hrl.options.option import Option, Primitive, names_of


def frozen(observation: Any) -> Any:
    """A hashable equal of an observation, made of Python's own types."""
    if isinstance(observation, np.ndarray | np.generic):
        observation = observation.ravel().tolist() if observation.ndim else observation.item()
    if isinstance(observation, Mapping):
        observation = [observation[key] for key in sorted(observation)]
    return tuple(map(frozen, observation)) if isinstance(observation, list | tuple) else observation


class Spaces(NamedTuple):
    """An environment's actions, and its observations if they are `Discrete`."""

    actions: range
    observations: range | None


def _reader(part: Any, first: int, missing: Any = None) -> Callable[[Any], Any]:
    """`first` is the observation that the first entry of an array is for."""
    if isinstance(part, Set):
        return lambda seen: frozen(seen) in part
    if isinstance(part, Mapping):
        return lambda seen: part.get(frozen(seen), missing)
    if callable(part):
        return part
    if not np.shape(part):
        return lambda _: part

    def entry(seen: Any) -> Any:
        if not isinstance(seen, int | np.integer):
            return part[seen]
        if not 0 <= seen - first < len(part):
            raise IndexError(f"An option's array of {len(part)} entries has none for {seen}")
        return part[seen - first]

    return entry


class ObservedOption:
    """An option's parts, read in Python from whatever the option is shown.

    As in an MDP, arrays hold the numbers of actions, from 0, and all else the actions themselves.
    """

    def __init__(self, option: Option, name: str, spaces: Spaces) -> None:
        states, actions = Labels(spaces.observations or ()), Labels(spaces.actions)
        option.check_numbering(option.numbering and numbering(states, actions))
        first = (spaces.observations or range(1)).start
        self.see = _reader(option.view.function, first) if option.view else lambda seen: seen
        first = 0 if option.view else first
        initiation = True if option.initiation is None else option.initiation
        self.initiation, self.policy = _reader(initiation, first), _reader(option.policy, first)
        self.beta, self.name = _reader(option.termination, first, missing=0), name
        self.count = len(option.over or actions)
        are_numbers = option.over or (not callable(option.policy) and np.shape(option.policy))
        self.numbers: dict[Any, int] = {
            choice: i for i, choice in enumerate(range(self.count) if are_numbers else actions)
        }
        for choices in (option.over, names_of(list(option.over))):
            self.numbers |= {choice: i for i, choice in enumerate(choices)}

    def can_start(self, seen: Any) -> bool:
        return bool(self.initiation(self.see(seen)))

    def termination(self, seen: Any) -> float:
        beta = self.beta(self.see(seen))
        return checks.number(f"The termination of '{self.name}' at {seen!r}", 1.0 * beta, 0, 1)

    def action(self, seen: Any, uniform: float) -> int:
        """The number of an action, or of an option that this one calls."""
        answer = self.policy(self.see(seen))
        if isinstance(answer, Mapping) or not np.ndim(answer):
            given = answer if isinstance(answer, Mapping) else {frozen(answer): 1.0}
            chances = {self.numbers.get(choice, -1): p for choice, p in given.items()}
        else:
            chances = dict(enumerate(answer))
        is_valid = all(0 <= a < self.count and p >= 0 for a, p in chances.items())
        if not is_valid or abs(sum(chances.values()) - 1) > checks.SUM_TOLERANCE:
            raise ValueError(
                f"Option '{self.name}' gives {answer!r} at {seen!r}, which is no action"
            )
        for action, chance in chances.items():
            if chance and (uniform := uniform - chance) < 0:
                return action
        return max(chances, key=chances.__getitem__)


def rewritten(options: list[Option], spaces: Spaces, rewrite: Any) -> list[Option]:
    """Each option but the primitives, as `rewrite` makes it from its `ObservedOption`."""

    @functools.cache
    def each(option: Option, name: str) -> Option:
        if isinstance(option, Primitive):
            return option
        over = list(map(each, option.over, names_of(list(option.over))))
        initiation, policy, termination = rewrite(ObservedOption(option, name, spaces))
        return Option(initiation, policy, termination, name, over=over)

    return list(map(each, options, names_of(options)))

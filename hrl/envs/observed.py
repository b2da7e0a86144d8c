"""Observations of a Gymnasium environment as labels, and options as functions of those."""

import functools
from collections.abc import Callable, Mapping, Set
from typing import Any

import numpy as np

from hrl.core import checks
from hrl.core.option import Option, Primitive, names_of


def frozen(observation: Any) -> Any:
    """A hashable equal of an observation, made of Python's own types."""
    if isinstance(observation, np.ndarray | np.generic):
        observation = observation.ravel().tolist() if observation.ndim else observation.item()
    if isinstance(observation, Mapping):
        observation = [observation[key] for key in sorted(observation)]
    return tuple(map(frozen, observation)) if isinstance(observation, list | tuple) else observation


def _reader(part: Any) -> Callable[[Any], Any]:
    if isinstance(part, Set):
        return part.__contains__
    if isinstance(part, Mapping):
        return part.get
    return part if callable(part) else part.__getitem__ if np.ndim(part) else lambda _: part


class ObservedOption:
    """An option's parts, read in Python from whatever the option is shown."""

    def __init__(self, option: Option, name: str, n_actions: int) -> None:
        initiation = True if option.initiation is None else option.initiation
        self.parts = [_reader(p) for p in (initiation, option.policy, option.termination)]
        self.see = _reader(option.view.function) if option.view else lambda seen: seen
        self.name, self.n_actions = name, n_actions

    def can_start(self, seen: Any) -> bool:
        return bool(self.parts[0](self.see(seen)))

    def termination(self, seen: Any) -> float:
        beta = self.parts[2](self.see(seen))
        return checks.number(f"The termination of '{self.name}' at {seen!r}", 1.0 * beta, 0, 1)

    def action(self, seen: Any, uniform: float) -> int:
        answer = self.parts[1](self.see(seen))
        chances = (
            answer
            if isinstance(answer, Mapping)
            else dict(enumerate(answer))
            if np.ndim(answer)
            else {answer: 1.0}
        )
        is_valid = all(a in range(self.n_actions) and p >= 0 for a, p in chances.items())
        if not is_valid or abs(sum(chances.values()) - 1) > checks.SUM_TOLERANCE:
            raise ValueError(
                f"Option '{self.name}' gives {answer!r} at {seen!r}, which is no action"
            )
        for action, chance in chances.items():
            if chance and (uniform := uniform - chance) < 0:
                return int(action)
        return int(max(chances, key=chances.__getitem__))


def rewritten(
    options: list[Option], names: list[str], n_actions: int, rewrite: Any
) -> list[Option]:
    """Each option but the primitives, as `rewrite` makes it from its `ObservedOption`."""

    @functools.cache
    def each(option: Option, name: str) -> Option:
        if isinstance(option, Primitive):
            return option
        over = [
            each(*child) for child in zip(option.over, names_of(list(option.over)), strict=True)
        ]
        initiation, policy, termination = rewrite(
            ObservedOption(option, name, len(over) or n_actions)
        )
        return Option(initiation, policy, termination, name, over=over)

    return list(map(each, options, names))

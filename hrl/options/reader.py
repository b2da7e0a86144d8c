"""The one reader of an option's I, π and β, in all their forms. It refuses what is wrong."""

import functools
from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hrl.core.checks import SUM_TOLERANCE, first_true, floats
from hrl.core.labels import Labels, as_label
from hrl.options.carrying import ELSEWHERE, PARTS, carried, is_array
from hrl.options.option import Local, Option, names_of

INITIATION, POLICY, TERMINATION = range(3)
_ROUNDING = 1e-14
"""Chances that sum this near to 1 stay as they are, so that reading twice changes nothing."""
_LEFT_OUT = (False, None, 0)
"""What a dict means for a state that it does not list."""


class Choices(NamedTuple):
    """π in some states: in the state at `place[i]`, it picks `choice[i]` with `probability[i]`."""

    place: np.ndarray
    choice: np.ndarray
    probability: np.ndarray


def _hashable(label: Any) -> Any:
    try:
        hash(label)
    except TypeError:
        return as_label(label)
    return label


class Reader:
    """Reads an option in many of some `states` at once, by number, or at one label.

    For an option with a view, the states are the view's indices. Functions are asked only about
    the states that are read.
    """

    def __init__(self, option: Option, name: str, states: Any, actions: Labels) -> None:
        self.option = carried(option, states, actions)
        self.name, self.states = name, states
        self.choices = Labels(names_of(list(option.over))) if option.over else actions
        is_foreign = not option.over and not is_array(self.option.policy) and option.actions
        self.named: Any = (
            option.actions if is_foreign and option.actions != actions else self.choices
        )
        """What π's answers are among, which may be another world's actions."""
        self.parts: list[Any] = [True if self.option.initiation is None else self.option.initiation]
        self.parts += [self.option.policy, self.option.termination]
        if np.isscalar(can_start := self.parts[INITIATION]) and can_start not in (0, 1):
            raise self.refusal(f"has the initiation {can_start!r}. To list states, use a set")
        self.answer = [self._reading(which) for which in range(3)]
        self._holds_numbers = is_array(self.parts[POLICY])
        self._checked: set[int] = set()

    def refusal(self, problem: str, state: int | None = None) -> ValueError:
        return self._refusal(problem, *(() if state is None else [self.states[state]]))

    def _refusal(self, problem: str, *label: Any) -> ValueError:
        place = " at index {!r} of its view" if self.option.view else " in state {!r}"
        where = place.format(*label) if label else ""
        return ValueError(f"Option '{self.name}' {problem.replace('{here}', where)}")

    # The forms of a part.

    def _reading(self, which: int) -> Callable[[Any], Any]:
        """The function that gives what one part says at a label."""
        part = self.parts[which]
        if callable(part):
            return part
        if isinstance(part, Set):
            return lambda label: _hashable(label) in part
        if isinstance(part, Mapping):
            return lambda label: part.get(_hashable(label), _LEFT_OUT[which])
        return (
            functools.partial(self._entry, which) if is_array(self.parts[which]) else lambda _: part
        )

    def _entry(self, which: int, label: Any) -> Any:
        part, labels = self.parts[which], None if self.option.view else self.option.labels
        if (states := labels or self.states) is None:
            return part[label]
        if (state := states.find(_hashable(label))) < 0 and labels:
            return ELSEWHERE[which]
        if not 0 <= state < len(part):
            hint = "To list states, use a set"
            raise IndexError(
                f"An option's array of {len(part)} entries has none for {label}. {hint}"
            )
        return part[state]

    def _answers(self, which: int, states: np.ndarray) -> Any:
        """`answer` in many states: an array, or else a list."""
        if which not in self._checked:
            self._check_form(which)
        part = self.parts[which]
        if isinstance(part, np.ndarray | Local):
            return part[states]
        if isinstance(part, list):
            return [part[state] for state in states.tolist()]
        if not callable(part) and not isinstance(part, Set | Mapping):
            return [part] * len(states) if which == POLICY else np.full(len(states), part)
        return [self.answer[which](self.states[state]) for state in states.tolist()]

    def _check_form(self, which: int) -> None:
        part, what, n = self.parts[which], PARTS[which], len(self.states)
        self._checked.add(which)
        for label in part if isinstance(part, Set | Mapping) else ():
            if label not in self.states:
                raise self.refusal(f"has the unknown state {label!r} in its {what}")
        if not is_array(self.parts[which]):
            return
        names_choices = isinstance(part, list) and len(part) == n and isinstance(part[0], str)
        if not isinstance(part, Local) and not (which == POLICY and names_choices):
            part = self.parts[which] = floats(f"The {what} of option '{self.name}'", part)
        shapes = [(n,), (n, len(self.choices))] if which == POLICY else [(n,)]
        if np.shape(part) not in shapes:
            expected = " or ".join(map(str, shapes))
            hint = "" if which == POLICY else ". To list states, use a set"
            raise self.refusal(f"needs a {what} of shape {expected}, not {np.shape(part)}{hint}")
        if which == TERMINATION and isinstance(part, np.ndarray):
            self.termination(np.arange(n))

    # What they mean, in many states.

    def initiation(self) -> np.ndarray:
        """The sorted states where it can start."""
        self._check_form(INITIATION)
        part = self.parts[INITIATION]
        if isinstance(part, Local) and not part.elsewhere:
            return part.states[part.values != 0]
        if isinstance(part, Set):
            return np.unique(np.array(list(map(self.states.find, part)), np.int64))
        mask = self._answers(INITIATION, np.arange(len(self.states)))
        if isinstance(mask, list):
            return np.flatnonzero(list(map(bool, mask)))
        if (s := first_true((mask != 0) & (mask != 1))) is not None:
            raise self.refusal(f"has {mask[s]} in its initiation mask{{here}}", s)
        return np.flatnonzero(mask)

    def termination(self, states: np.ndarray) -> np.ndarray:
        answers = self._answers(TERMINATION, states)
        beta = floats(f"The termination of option '{self.name}'", answers)
        if (i := first_true(~((beta >= 0) & (beta <= 1)))) is not None:
            self._checked_beta(beta[i], self.states[states[i]])
        return beta

    def policy(self, states: np.ndarray) -> Choices:
        """Sorted by place, and then by choice. A state where π is not defined has none."""
        answers = self._answers(POLICY, states)
        if isinstance(answers, list):
            labels = (self.states[state] for state in states.tolist())
            rows = enumerate(map(self._chances, answers, labels, strict=True))
            triples = [(i, *pair) for i, chances in rows for pair in chances]
            place, choice, chance = np.array(triples, float).reshape(-1, 3).T
            return Choices(place.astype(np.int64), choice.astype(np.int32), chance)
        if answers.ndim == 2:
            place, choice = np.nonzero(answers)
            chance, sums = answers[place, choice], answers.sum(axis=1)
            is_bad = ~(answers >= 0).all(axis=1) | (abs(sums - 1) > SUM_TOLERANCE)
            if (i := first_true(is_bad & answers.any(axis=1))) is not None:
                self._chances(answers[i], self.states[states[i]])
            sums[abs(sums - 1) < _ROUNDING] = 1
            return Choices(place, choice.astype(np.int32), chance / sums[place])
        place = np.flatnonzero(answers != -1)
        choice = answers[place]
        is_known = (choice >= 0) & (choice < len(self.choices)) & (choice == np.floor(choice))
        if (i := first_true(~is_known)) is not None:
            problem = f"picks {choice[i]:g}{{here}}, which is not 0 to {len(self.choices) - 1}"
            raise self.refusal(problem, states[place[i]])
        return Choices(place, choice.astype(np.int32), np.ones(len(place)))

    # The same, at one label.

    def can_start_at(self, label: Any) -> bool:
        return bool(self.answer[INITIATION](label))

    def termination_at(self, label: Any) -> float:
        return self._checked_beta(float(self.answer[TERMINATION](label)), label)

    def policy_at(self, label: Any) -> list[tuple[int, float]]:
        answer = self.answer[POLICY](label)
        if self._holds_numbers and not np.ndim(answer) and not isinstance(answer, str):
            is_choice = answer in range(len(self.choices))
            return [(int(answer), 1.0)] if is_choice else []
        return self._chances(answer, label)

    def _checked_beta(self, beta: float, label: Any) -> float:
        if not 0 <= beta <= 1:
            raise self._refusal(f"has termination {beta}{{here}}: β must lie in [0, 1]", label)
        return beta

    def _chances(self, answer: Any, label: Any) -> list[tuple[int, float]]:
        """One answer of π, as the numbers of its choices, in order, and their chances."""
        if answer is None:
            return []
        if isinstance(answer, list | np.ndarray) and np.shape(answer) == (len(self.named),):
            pairs = sorted((self.here(i, label), p) for i, p in enumerate(answer) if p != 0)
        elif isinstance(answer, Mapping):
            pairs = sorted((self._number(choice, label), p) for choice, p in answer.items())
        else:
            return [(self._number(answer, label), 1.0)]
        for _, chance in pairs:
            if not isinstance(chance, int | float | np.number | np.bool_) or not chance >= 0:
                raise self._refusal(f"has the action probability {chance}{{here}}", label)
        total = sum(chance for _, chance in pairs)
        if total and abs(total - 1) > SUM_TOLERANCE:
            raise self._refusal(f"has probabilities that sum to {total:.9g}{{here}}", label)
        total = 1 if abs(total - 1) < _ROUNDING else total
        return [(choice, chance / total) for choice, chance in pairs if chance]

    def _number(self, choice: Any, label: Any) -> int:
        over = [o.source for o in self.option.over] if isinstance(choice, Option) else []
        is_option = bool(over) and choice.source in over
        number = over.index(choice.source) if is_option else self.named.number(_hashable(choice))
        if number < 0:
            raise self._refusal(f"picks {choice!r}{{here}}, but it can pick {self.named!r}", label)
        return self.here(number, label)

    def here(self, number: int, label: Any) -> int:
        """This world's number for one of π's choices."""
        found = number if self.named is self.choices else self.choices.number(self.named[number])
        if found < 0:
            problem = f"picks the action {self.named[number]!r}{{here}}, which this world lacks"
            raise self._refusal(problem, label)
        return found


def read_through_view(option: Option, name: str, size: int, actions: Labels) -> Option:
    """An option with a view, in arrays over the view's indices, with π as probabilities."""
    reader, indices = Reader(option, name, Labels(range(size)), actions), np.arange(size)
    can_start, beta = np.isin(indices, reader.initiation()), reader.termination(indices)
    acts = np.flatnonzero(can_start | (beta < 1))
    place, choice, probability = reader.policy(acts)
    if (i := first_true(np.bincount(place, minlength=len(acts)) == 0)) is not None:
        raise reader.refusal("has no action{here}", acts[i])
    policy = np.zeros((size, len(reader.choices)))
    policy[acts[place], choice] = probability
    return Option(can_start, policy, beta, option.name, over=option.over)

"""An MDP from a function that lists outcomes, by a breadth-first walk from the start."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from hrl.core.checks import whole
from hrl.core.labels import Labels
from hrl.worlds.outcomes import Listing

MAX_STATES = 2_000_000
_OUTCOMES_PER_STATE = 32


def function(outcomes: Callable, start: Any, actions: Any, max_states: int) -> Listing:
    walk = _Walk(outcomes, actions, whole("max_states", max_states))
    starts = start if isinstance(start, Mapping) else {_hashable(start): 1.0}
    for label in starts:
        walk.meet(label, goes_on=True)
    while walk.pending:
        walk.expand(walk.pending.popleft())
    return walk.listing(list(starts.values()))


def _hashable(start: Any) -> Any:
    try:
        hash(start)
    except TypeError:
        raise TypeError(
            f"start must be a hashable state, or a dict from states to probabilities: {start!r}"
        ) from None
    return start


def _ordered(actions: Iterable[Any]) -> list[Any]:
    # A set of strings comes in another order in every process.
    return sorted(actions, key=repr) if isinstance(actions, set | frozenset) else list(actions)


class _Walk:
    def __init__(self, outcomes: Callable, actions: Any, max_states: int) -> None:
        self.outcomes, self.max_states = outcomes, max_states
        self.fixed_actions = [] if callable(actions) else _ordered(actions)
        self.actions_in = actions if callable(actions) else lambda _: self.fixed_actions
        self.actions = {action: a for a, action in enumerate(dict.fromkeys(self.fixed_actions))}
        self.states: dict[Any, int] = {}
        self.pending: deque[Any] = deque()
        self.lives = bytearray()
        self.rows, self.next_state, self.ending = array("i"), array("i"), array("b")
        self.probability, self.reward, self.parts = array("d"), array("d"), array("d")
        self.part_names: tuple[str, ...] = ()

    def meet(self, label: Any, goes_on: bool) -> int:
        state = self.states.setdefault(label, len(self.states))
        if state == len(self.lives):
            self.lives.append(False)
        if goes_on and not self.lives[state]:
            self.lives[state] = True
            self.pending.append(label)
        return state

    def expand(self, label: Any) -> None:
        state, most = self.states[label], _OUTCOMES_PER_STATE * max(self.max_states, MAX_STATES)
        for action in _ordered(self.actions_in(label)):
            before, listed = len(self.reward), self.outcomes(label, action)
            if listed is None:
                raise TypeError(f"outcomes({label!r}, {action!r}) gave None, not outcomes")
            for outcome in _ordered(listed) if isinstance(listed, set | frozenset) else listed:
                self.add(outcome, label, action)
                if len(self.lives) > self.max_states or len(self.reward) > most:
                    raise ValueError(
                        f"The world has over {self.max_states:,} states or {most:,} outcomes, and"
                        f" may be endless (the walk had come to {label!r}). Raise max_states, or"
                        " write it as a Simulator"
                    )
            number = self.actions.setdefault(action, len(self.actions))
            self.rows.extend((state, number, len(self.reward) - before))

    def add(self, outcome: Any, label: Any, action: Any) -> None:
        try:
            probability, after, reward, terminated = outcome
            if probability != 0:
                self.probability.append(probability)
                self.reward.append(
                    self.total(reward)
                    if self.part_names or type(reward) not in (int, float)
                    else reward
                )
                self.ending.append(bool(terminated))
                self.next_state.append(self.meet(after, not terminated))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"An outcome of state {label!r}, action {action!r} is {outcome!r}, not"
                f" (probability, hashable next state, reward, terminated): {error}"
            ) from None

    def total(self, reward: Any) -> float:
        """A reward may be a dict, or a named tuple, of the same parts every time."""
        parts = reward._asdict() if hasattr(reward, "_asdict") else reward
        names = tuple(parts) if isinstance(parts, Mapping) else ()
        self.part_names = self.part_names if self.reward else names
        if set(names) != set(self.part_names):
            raise ValueError(f"every reward must have the parts of the first, {self.part_names}")
        self.parts.extend(parts[name] for name in self.part_names)
        return sum(parts.values()) if names else reward

    def listing(self, start: list[float]) -> Listing:
        terminal = ~np.array(self.lives, bool)
        for ended in np.flatnonzero(terminal).tolist():
            for number in range(len(self.fixed_actions)):
                self.rows.extend((ended, number, 0))
        state, action, count = np.array(self.rows, np.int32).reshape(-1, 3).T.copy()
        return Listing(
            labels=Labels(self.states),
            actions=Labels(self.actions),
            state=state,
            action=action,
            count=count,
            probability=np.array(self.probability),
            next_state=np.array(self.next_state),
            reward=np.array(self.reward),
            ending=np.array(self.ending),
            parts=np.array(self.parts).reshape(len(self.reward), -1) if self.part_names else None,
            part_names=self.part_names,
            terminal=terminal,
            start=start + [0.0] * (len(terminal) - len(start)),
        )

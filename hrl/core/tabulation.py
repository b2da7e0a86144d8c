"""Reads an option's I, π and β in every state where it can be, and refuses what is wrong."""

from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from hrl.core.checks import SUM_TOLERANCE, first_true, floats
from hrl.core.mdp import MDP
from hrl.core.option import Local, Option
from hrl.core.outcomes import TERMINATED
from hrl.core.ragged import entries_of


class Tabulated(NamedTuple):
    """An option where it can be: `count[i]` of `action` and `probability` are π in `state[i]`."""

    state: np.ndarray
    can_start: np.ndarray
    beta: np.ndarray
    count: np.ndarray
    action: np.ndarray
    probability: np.ndarray


class OptionReader:
    """Functions are asked only about states that the option reaches, and only once about each."""

    def __init__(self, mdp: MDP, option: Option, name: str) -> None:
        self.mdp, self.option, self.name = mdp, option, name
        self.policy = self._policy_reader(option.policy)
        self.beta = self._termination_reader(option.termination)

    def tabulate(self, seen: np.ndarray) -> Tabulated:
        """`seen` is an all-false scratch mask (S,), and is left so."""
        states = self._initiation(self.option.initiation)
        beta, layers, met = self._checked_beta(states), [], [states]
        seen[states] = True
        while not layers or len(states):
            count, action, probability, rows = self._checked_policy(states)
            can_start = np.full(len(states), not layers)
            layers.append((states, can_start, beta, count, action, probability))
            outcomes, _ = entries_of(self.mdp.outcomes.first, rows)
            goes_on = self.mdp.outcomes.ending[outcomes] != TERMINATED
            after = self.mdp.outcomes.next_state[outcomes[goes_on]]
            states = np.unique(after[~seen[after]])
            seen[states] = True
            met.append(states)
            beta = self._checked_beta(states)
            states, beta = states[beta < 1], beta[beta < 1]
        seen[np.concatenate(met)] = False
        return Tabulated(*map(np.concatenate, zip(*layers, strict=True)))

    def _refuse(self, problem: str, state: int | None = None) -> ValueError:
        where = "" if state is None else f" in state {self.mdp.labels[state]!r}"
        return ValueError(f"Option '{self.name}' {problem.replace('{here}', where)}")

    def _array(self, what: str, part: Any, *shapes: tuple[int, ...]) -> Any:
        if not isinstance(part, Local):
            part = floats(f"The {what} of option '{self.name}'", part)
        if part.shape not in shapes:
            expected = " or ".join(map(str, shapes))
            hint = "" if what == "policy" else ". To list states, use a set"
            raise self._refuse(f"needs a {what} of shape {expected}, not {part.shape}{hint}")
        return part

    def _numbers(self, what: str, labels: Any) -> np.ndarray:
        for label in labels:
            if label not in self.mdp.labels:
                raise self._refuse(f"has the unknown state {label!r} in its {what}")
        return np.unique(np.array([self.mdp.labels.find(x) for x in labels], np.int64))

    def _ask(self, function: Callable[[Any], Any], states: Any) -> list[Any]:
        return [function(self.mdp.labels[state]) for state in states.tolist()]

    def _initiation(self, part: Any) -> np.ndarray:
        if part is None or part is True:
            part = np.ones(self.mdp.n_states, bool)
        elif callable(part):
            part = [bool(part(label)) for label in self.mdp.labels]
        if isinstance(part, Set):
            states = self._numbers("initiation set", part)
        elif isinstance(part := self._array("initiation mask", part, (self.mdp.n_states,)), Local):
            states = np.flatnonzero(part) if part.elsewhere else part.states[part.values != 0]
        elif (s := first_true((part != 0) & (part != 1))) is not None:
            raise self._refuse(f"has {part[s]:g} in its initiation mask{{here}}", s)
        else:
            states = np.flatnonzero(part)
        if not len(states):
            raise self._refuse("has an empty initiation set")
        return states[self.mdp.choices.first[states] < self.mdp.choices.first[states + 1]]

    def _termination_reader(self, part: Any) -> Callable[[np.ndarray], Any]:
        if callable(part):
            return lambda states: self._ask(part, states)
        if isinstance(part, Set):
            stops = self._numbers("termination set", part)
            return lambda states: np.isin(states, stops)
        array = self._array("termination", part, (), (self.mdp.n_states,))
        if isinstance(array, np.ndarray) and array.ndim:
            self._check_range(array, np.arange(len(array)))
        return lambda states: array[states] if array.shape else np.full(len(states), array)

    def _checked_beta(self, states: np.ndarray) -> np.ndarray:
        beta = floats(f"The termination of option '{self.name}'", self.beta(states))
        self._check_range(beta, states)
        return beta

    def _check_range(self, beta: np.ndarray, states: np.ndarray) -> None:
        if (i := first_true(~((beta >= 0) & (beta <= 1)))) is not None:
            raise self._refuse(
                f"has termination {beta[i]}{{here}}: β must lie in [0, 1]", states[i]
            )

    def _policy_reader(self, part: Any) -> Callable[[np.ndarray], Any]:
        """A function from states to triples: position among them, action and probability."""
        if isinstance(part, Mapping):
            self._numbers("policy", part)
            part = part.get
        if callable(part):
            return lambda states: self._triples(states, self._ask(part, states))
        if (isinstance(part, tuple) and part in self.mdp.actions) or not np.shape(part):
            return lambda states: self._triples(states, [part] * len(states))
        S, A = self.mdp.n_states, self.mdp.n_actions
        if isinstance(part, list) and len(part) == S and isinstance(part[0], str):
            return lambda states: self._triples(states, [part[s] for s in states])
        array = self._array("policy", part, (S,), (S, A))

        def read(states: np.ndarray) -> Any:
            rows = array[states]
            if rows.ndim == 2:
                return *np.nonzero(rows), rows[rows != 0]
            acts = np.flatnonzero(rows != -1)
            return acts, rows[acts], np.ones(len(acts))

        return read

    def _triples(self, states: np.ndarray, answers: list[Any]) -> Any:
        triples = []
        for i, answer in enumerate(answers):
            if isinstance(answer, list | np.ndarray) and len(answer) == self.mdp.n_actions:
                answer = dict(zip(self.mdp.actions, answer, strict=True))
            elif not isinstance(answer, Mapping):
                answer = {} if answer is None else {answer: 1.0}
            for action, probability in answer.items():
                if (number := self.mdp.action_number(action)) < 0:
                    raise self._refuse(
                        f"picks {action!r}{{here}}, but the actions are {self.mdp.actions!r}",
                        states[i],
                    )
                triples += [(i, number, probability)] if probability != 0 else []
        return floats(f"The policy of option '{self.name}'", triples).reshape(-1, 3).T

    def _policy_with_ends(self, states: np.ndarray) -> tuple[np.ndarray, ...]:
        """π is not asked about terminal states, where any action does nothing."""
        is_end = self.mdp.terminal[states]
        live, ends = np.flatnonzero(~is_end), np.flatnonzero(is_end)
        position, action, probability = self.policy(states[live])
        position = np.concatenate([live[position.astype(np.int64)], ends])
        action = np.append(action, self.mdp.choices.column[self.mdp.choices.first[states[ends]]])
        order = np.argsort(position, kind="stable")
        return position[order], action[order], np.append(probability, np.ones(len(ends)))[order]

    def _checked_policy(self, states: np.ndarray) -> tuple[np.ndarray, ...]:
        position, action, probability = self._policy_with_ends(states)
        state, count = states[position], np.bincount(position, minlength=len(states))
        if (i := first_true(count == 0)) is not None:
            raise self._refuse("has no action{here}, which it can reach", states[i])
        if (i := first_true(~(probability > 0))) is not None:
            raise self._refuse(f"has the action probability {probability[i]}{{here}}", state[i])
        sums = np.bincount(position, probability, len(states))
        if (i := first_true(abs(sums - 1) > SUM_TOLERANCE)) is not None:
            raise self._refuse(f"has probabilities that sum to {sums[i]:.9g}{{here}}", states[i])
        known = (action >= 0) & (action < self.mdp.n_actions) & (action == np.floor(action))
        if (i := first_true(~known)) is not None:
            last = self.mdp.n_actions - 1
            raise self._refuse(
                f"picks {action[i]:g}{{here}}, but actions run 0 to {last}", state[i]
            )
        action = action.astype(np.int32)
        rows = self.mdp.choices.find_all(state, action)
        if (i := first_true(rows < 0)) is not None:
            missing = self.mdp.actions[action[i]]
            raise self._refuse(f"picks action {missing!r}{{here}}, which lacks it", state[i])
        return count, action, probability / sums[position], rows

"""Reads an option's I, π and β in every state where it can be, and refuses what is wrong."""

from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl.core.checks import SUM_TOLERANCE, first_true, floats
from hrl.core.labels import Labels
from hrl.core.sparse import entries_of
from hrl.options.option import Local, Option, Primitive, names_of
from hrl.options.viewed_option import over_view
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import TERMINATED


class Tabulated(NamedTuple):
    """An option where it can be: `width[i]` of `action` and `probability` are π in `state[i]`."""

    state: np.ndarray
    beta: np.ndarray
    width: np.ndarray
    action: np.ndarray
    probability: np.ndarray


NOTHING = Tabulated(*(np.empty(0, kind) for kind in (int, float, int, np.int32, float)))
IDLE = -1
"""What an option over options picks in a terminal state."""
_HAS_ENTRY, _HAS_ARRIVED = 1, 2


class OptionReader:
    """Follows an option from where it is started. Functions are asked only about states it reaches.

    `seen` is scratch (S,) of zeros, which `tabulated` leaves so. `children` read what it calls.
    """

    def __init__(
        self, mdp: MDP, option: Option, name: str, seen: np.ndarray, children: list[Any]
    ) -> None:
        self.mdp, self.name, self.seen, self.children = mdp, name, seen, children
        option.check_numbering(mdp.numbering)
        self.option = option = without_view(mdp, option, name)
        self.choices = Labels(names_of(list(option.over))) if option.over else mdp.actions
        self.policy = self._policy_reader(option.policy)
        self.beta = self._termination_reader(option.termination)
        self.starts = self._initiation(option.initiation)
        self.layers: list[tuple[np.ndarray, ...]] = []
        self.met: list[np.ndarray] = []

    def _new(self, states: np.ndarray, mark: int) -> np.ndarray:
        states = np.unique(states[self.seen[states] & mark == 0])
        self.seen[states] |= mark
        self.met.append(states)
        return states

    def follow(self, states: np.ndarray) -> np.ndarray:
        """Start it in these states, and return where it can then stop, if not returned before."""
        stops = [states[:0]]
        while len(states := self._new(states, _HAS_ENTRY)):
            count, choice, probability, after = self._checked_policy(states)
            self.layers.append((states, self._checked_beta(states), count, choice, probability))
            after = self._new(after, _HAS_ARRIVED)
            beta = self._checked_beta(after)
            states = after[beta < 1]
            stops.append(after[beta > 0])
        return np.concatenate(stops)

    def tabulated(self) -> Tabulated:
        for states in self.met:
            self.seen[states] = 0
        return Tabulated(*map(np.concatenate, zip(NOTHING, *self.layers, strict=True)))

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
        return states[self.mdp.choices.indptr[states] < self.mdp.choices.indptr[states + 1]]

    def _termination_reader(self, part: Any) -> Callable[[np.ndarray], Any]:
        if isinstance(part, Mapping):
            self._numbers("termination", part)
            return lambda states: self._ask(lambda label: part.get(label, 0), states)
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
        if (isinstance(part, tuple) and part in self.choices) or not np.shape(part):
            return lambda states: self._triples(states, [part] * len(states))
        S, A = self.mdp.n_states, len(self.choices)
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
            if isinstance(answer, list | np.ndarray) and len(answer) == len(self.choices):
                answer = dict(
                    enumerate(answer) if self.children else zip(self.choices, answer, strict=True)
                )
            elif not isinstance(answer, Mapping):
                answer = {} if answer is None else {answer: 1.0}
            for action, probability in answer.items():
                if (number := self._choice_number(action)) < 0:
                    raise self._refuse(
                        f"picks {action!r}{{here}}, but it can pick {self.choices!r}",
                        states[i],
                    )
                triples += [(i, number, probability)] if probability != 0 else []
        return floats(f"The policy of option '{self.name}'", triples).reshape(-1, 3).T

    def _choice_number(self, choice: Any) -> int:
        if not self.children:
            return self.mdp.action_number(choice)
        if isinstance(choice, Option):
            return self.option.over.index(choice) if choice in self.option.over else -1
        return int(choice) if choice in range(len(self.choices)) else self.choices.find(choice)

    def _policy_with_ends(self, states: np.ndarray) -> tuple[np.ndarray, ...]:
        """π is not asked about terminal states, where any action does nothing."""
        is_end = self.mdp.terminal[states]
        live, ends = np.flatnonzero(~is_end), np.flatnonzero(is_end)
        position, action, probability = self.policy(states[live])
        position = np.concatenate([live[position.astype(np.int64)], ends])
        idle = self.mdp.choices.column[self.mdp.choices.indptr[states[ends]]]
        action = np.append(action, np.full(len(ends), IDLE) if self.children else idle)
        order = np.lexsort((action, position))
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
        known = (action >= 0) & (action < len(self.choices)) & (action == np.floor(action))
        if (i := first_true(~known & ~self.mdp.terminal[state])) is not None:
            last = len(self.choices) - 1
            raise self._refuse(f"picks {action[i]:g}{{here}}, which is not 0 to {last}", state[i])
        action = action.astype(np.int32)
        after = (self._after_options if self.children else self._after_actions)(state, action)
        return count, action, probability / sums[position], after

    def _after_actions(self, state: np.ndarray, action: np.ndarray) -> np.ndarray:
        rows, o = self.mdp.choices.find_all(state, action), self.mdp.outcomes
        if (i := first_true(rows < 0)) is not None:
            missing = self.mdp.actions[action[i]]
            raise self._refuse(f"picks action {missing!r}{{here}}, which lacks it", state[i])
        outcomes, _ = entries_of(o.indptr, rows)
        return o.next_state[outcomes[o.ending[outcomes] != TERMINATED]]

    def _after_options(self, state: np.ndarray, choice: np.ndarray) -> np.ndarray:
        after = [state[:0]]
        for place in np.unique(choice[choice != IDLE]):
            child, states = self.children[place], state[choice == place]
            if isinstance(child, Primitive):
                after.append(self._after_actions(states, np.full(len(states), child.policy)))
            elif (i := first_true(~np.isin(states, child.starts))) is not None:
                raise self._refuse(
                    f"picks '{child.name}'{{here}}, where that cannot start", states[i]
                )
            else:
                after.append(child.follow(states))
        return np.concatenate(after)


def without_view(mdp: MDP, option: Option, name: str) -> Option:
    if option.view is None:
        return option
    index, size = option.view.tabulate(mdp)
    if isinstance(action := option.policy, int | np.integer):  # One action is a label.
        option = attrs.evolve(option, policy=lambda _: action)
    can_start, policy, beta = over_view(option, name, size, mdp.actions)
    return Option(
        can_start[index],
        policy[index],
        beta[index],
        option.name,
        over=option.over,
        numbering=mdp.numbering,
    )

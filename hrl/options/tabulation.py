"""Follows an option through an MDP, to list it in every state where it can be."""

from typing import NamedTuple

import attrs
import numpy as np

from hrl.core.checks import first_true
from hrl.core.sparse import distinct, entries_of
from hrl.options.calls import Calls
from hrl.options.option import Option
from hrl.options.reader import Choices, Reader, read_through_view
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import TERMINATED

IDLE = -1
"""What an option over options picks in a terminal state."""
_HAS_ENTRY, _HAS_ARRIVED = 1, 2


class Entries(NamedTuple):
    """Calls where they can be. `width[i]` of `choice` and `probability` are π at entry i."""

    state: np.ndarray
    call: np.ndarray
    beta: np.ndarray
    width: np.ndarray
    choice: np.ndarray
    probability: np.ndarray

    @classmethod
    def joined(cls, pieces: list[Entries]) -> Entries:
        empty = [np.empty(0, kind) for kind in (int, int, float, int, np.int32, float)]
        return cls(*map(np.concatenate, zip(empty, *pieces, strict=True)))


def tabulate(mdp: MDP, calls: Calls, option: int, seen: np.ndarray) -> tuple[np.ndarray, Entries]:
    """Where an option can start, and the entries of it and of all that it calls.

    `seen` is scratch (S,) of zeros, and is left so.
    """
    pieces: list[Entries] = []
    follower = _Follower(mdp, calls, option, seen, pieces)
    follower.follow(follower.starts)
    for states in follower.met:
        seen[states] = 0
    return follower.starts, Entries.joined(pieces)


class _Follower:
    """Follows one call from where it is started, and adds its entries to `pieces`."""

    def __init__(
        self, mdp: MDP, calls: Calls, call: int, seen: np.ndarray, pieces: list[Entries]
    ) -> None:
        self.mdp, self.calls, self.call, self.seen, self.pieces = mdp, calls, call, seen, pieces
        self.met: list[np.ndarray] = []
        option, name = calls.options[call], calls.names[call]
        self.reader = Reader(without_view(mdp, option, name), name, mdp.labels, mdp.actions)
        if not len(starts := self.reader.initiation()):
            raise self.reader.refusal("has an empty initiation set")
        self.starts = starts[mdp.choices.indptr[starts] < mdp.choices.indptr[starts + 1]]
        below = range(calls.first_child[call], calls.first_child[call] + calls.n_children[call])
        self.children = {
            child: _Follower(mdp, calls, child, np.zeros(mdp.n_states, np.uint8), pieces)
            for child in below
            if calls.primitive[child] < 0
        }

    def follow(self, states: np.ndarray) -> np.ndarray:
        """Start it in these states, and return where it can then stop, if not returned before."""
        stops = [states[:0]]
        while len(states := self._unmarked(states, _HAS_ENTRY)):
            place, choice, probability = self._policy(states)
            width, beta = np.bincount(place), self.reader.termination(states)
            call = np.full(len(states), self.call)
            self.pieces.append(Entries(states, call, beta, width, choice, probability))
            after = self._unmarked(self._after(states[place], choice), _HAS_ARRIVED)
            beta = self.reader.termination(after)
            states = after[beta < 1]
            stops.append(after[beta > 0])
        return np.concatenate(stops)

    def _unmarked(self, states: np.ndarray, mark: int) -> np.ndarray:
        """Those of these states that lack a mark, which they then get."""
        states = distinct(states[self.seen[states] & mark == 0])
        self.seen[states] |= mark
        self.met.append(states)
        return states

    def _policy(self, states: np.ndarray) -> Choices:
        """π is not asked about terminal states, where any action does nothing."""
        is_terminal, actions = self.mdp.terminal[states], self.mdp.choices
        live, ends = np.flatnonzero(~is_terminal), np.flatnonzero(is_terminal)
        asked = self.reader.policy(states[live])
        if (i := first_true(np.bincount(asked.place, minlength=len(live)) == 0)) is not None:
            raise self.reader.refusal("has no action{here}, which it can reach", states[live[i]])
        idle = actions.column[actions.indptr[states[ends]]]
        if self.calls.n_children[self.call]:
            idle = np.full(len(ends), IDLE, np.int32)
        place = np.append(live[asked.place], ends)
        order = np.argsort(place, kind="stable")
        probability = np.append(asked.probability, np.ones(len(ends)))
        return Choices(place[order], np.append(asked.choice, idle)[order], probability[order])

    def _after(self, state: np.ndarray, choice: np.ndarray) -> np.ndarray:
        """Where these choices can hand back to this call."""
        if not self.calls.n_children[self.call]:
            return self._after_actions(state, choice)
        after = [state[:0]]
        for place in np.unique(choice[choice != IDLE]):
            call, states = self.calls.first_child[self.call] + place, state[choice == place]
            if call not in self.children:
                actions = np.full(len(states), self.calls.primitive[call])
                after.append(self._after_actions(states, actions))
            elif (i := first_true(~np.isin(states, self.children[call].starts))) is not None:
                problem = f"picks '{self.calls.names[call]}'{{here}}, where that cannot start"
                raise self.reader.refusal(problem, states[i])
            else:
                after.append(self.children[call].follow(states))
        return np.concatenate(after)

    def _after_actions(self, state: np.ndarray, action: np.ndarray) -> np.ndarray:
        rows, o = self.mdp.choices.find_all(state, action), self.mdp.outcomes
        if (i := first_true(rows < 0)) is not None:
            problem = f"picks action {self.mdp.actions[action[i]]!r}{{here}}, which lacks it"
            raise self.reader.refusal(problem, state[i])
        outcomes, _ = entries_of(o.indptr, rows)
        return o.next_state[outcomes[o.ending[outcomes] != TERMINATED]]


def without_view(mdp: MDP, option: Option, name: str) -> Option:
    if option.view is None:
        return option
    index, size = option.view.tabulate(mdp.labels)
    by_index = read_through_view(option, name, size, mdp.actions)
    can_start, policy, beta = (part[index] for part in by_index.parts)
    plain = attrs.evolve(by_index, initiation=can_start, policy=policy, termination=beta)
    return attrs.evolve(plain, labels=mdp.labels, actions=mdp.actions)

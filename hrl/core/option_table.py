"""A set of options on an MDP, in the sparse arrays that learning, planning and search share."""

import attrs
import numpy as np

from hrl import jit
from hrl.core.mdp import MDP
from hrl.core.option import Option, Primitive, names_of
from hrl.core.ragged import Lottery, Pairs, entries_of, row_starts
from hrl.core.random import Random
from hrl.core.tabulation import OptionReader, Tabulated
from hrl.core.viewed_option import over_view

_NOTHING = Tabulated(*(np.empty(0, t) for t in (int, bool, float, int, np.int32, float)))


@attrs.frozen(eq=False)
class OptionTable:
    """An *entry* is a state and an option, not a primitive one, that can be there.

    Attributes:
        starts: the (state, option) pairs where the option can start.
        primitive: each option's action if it is primitive, else -1.
        entries: numbers the entries. An option stops in any state where it has none.
        beta: β at each entry.
        sure_action: π at each entry, or -1 where it is random.
        policy: draws among an entry's `action`s, which have those `probability`s.
    """

    starts: Pairs
    primitive: np.ndarray
    entries: Pairs
    beta: np.ndarray
    sure_action: np.ndarray
    policy: Lottery
    action: np.ndarray
    probability: np.ndarray

    @classmethod
    def of(cls, mdp: MDP, options: list[Option]) -> "OptionTable":
        primitive, seen = primitive_actions(options, mdp.n_actions), np.zeros(mdp.n_states, bool)
        names, extended = names_of(options), np.flatnonzero(primitive < 0)
        parts = [
            OptionReader(mdp, _without_view(mdp, options[o], names[o]), names[o]).tabulate(seen)
            for o in extended
        ]
        option = np.repeat(extended, [len(part.state) for part in parts])
        t = Tabulated(*map(np.concatenate, zip(_NOTHING, *parts, strict=True)))
        order = np.argsort(t.state, kind="stable")
        choices, count = entries_of(row_starts(t.count), order)
        first, action, probability = row_starts(count), t.action[choices], t.probability[choices]
        return cls(
            _starts(mdp, primitive, t.state[t.can_start], option[t.can_start]),
            primitive,
            Pairs.of(t.state[order], option[order], (mdp.n_states, len(options))),
            jit.constant(t.beta[order]),
            jit.constant(np.where(count == 1, action[first[:-1]], -1), np.int32),
            Lottery.of(first, probability),
            jit.constant(action),
            jit.constant(probability),
        )

    def can_start(self, state: int, option: int) -> bool:
        return 0 <= option < len(self.primitive) and self.starts.find(state, option) >= 0

    def startable(self, state: int, scratch: np.ndarray) -> np.ndarray:
        """The options that can start, in order. They may be written in `scratch`."""
        begin, length = self.starts.span(state)
        return jit.part(self.starts.column, begin, length)

    def act(self, state: int, option: int, rng: Random) -> int:
        """Draw from π."""
        action = self.primitive[option]
        if action < 0:
            entry = self.entries.find(state, option)
            action = self.sure_action[entry]
            if action < 0:
                action = self.action[self.policy.draw(entry, rng)]
        return action

    def termination(self, state: int, option: int) -> float:
        """β."""
        if self.primitive[option] >= 0:
            return 1.0
        entry = self.entries.find(state, option)
        return self.beta[entry] if entry >= 0 else 1.0


def _without_view(mdp: MDP, option: Option, name: str) -> Option:
    if option.view is None:
        return option
    index, size = option.view.tabulate(mdp)
    return Option(*(part[index] for part in over_view(option, name, size, mdp.actions)))


def primitive_actions(options: list[Option], n_actions: int) -> np.ndarray:
    actions = [option.policy if isinstance(option, Primitive) else -1 for option in options]
    if max(actions) >= n_actions:
        stranger = options[int(np.argmax(actions))]
        raise ValueError(f"{stranger!r} is a primitive of another world, with more actions")
    return jit.constant(actions, np.int32)


def _starts(mdp: MDP, primitive: np.ndarray, state: np.ndarray, option: np.ndarray) -> Pairs:
    """The given pairs, and each primitive option wherever its action exists."""
    if np.array_equal(primitive, np.arange(mdp.n_actions)):
        return mdp.choices
    is_primitive = np.flatnonzero(primitive >= 0)
    by_action = is_primitive[np.argsort(primitive[is_primitive], kind="stable")]
    first = row_starts(np.bincount(primitive[is_primitive], minlength=mdp.n_actions))
    positions, copies = entries_of(first, mdp.choices.column)
    states = np.concatenate([np.repeat(mdp.choices.rows(), copies), state], dtype=np.int64)
    keys = states * len(primitive) + np.concatenate([by_action[positions], option])
    keys.sort(kind="stable")
    return Pairs.of(*np.divmod(keys, len(primitive)), (mdp.n_states, len(primitive)))

"""A set of options on an MDP, in the sparse arrays that learning, planning and search share."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random, own_randomness
from hrl.core.sparse import AliasSampler, SparseIndex, entries_of, row_starts
from hrl.options.calls import Calls
from hrl.options.option import Option, Primitive
from hrl.options.tabulation import NOTHING, OptionReader, Tabulated
from hrl.worlds.mdp import MDP


@attrs.frozen(eq=False)
class OptionTable:
    """An *entry* is a state and a call, not of a primitive, that can be there.

    Without nesting, the calls are just the options.

    Attributes:
        starts: the (state, option) pairs where the option can start.
        primitive: each call's action if it is primitive, else -1.
        entries: numbers the entries. An option stops in any state where it has none.
        beta: β at each entry.
        sure_action: π at each entry, or -1 where it is random.
        policy: draws among an entry's `action`s, which have those `probability`s.
    """

    starts: SparseIndex
    calls: Calls
    primitive: np.ndarray
    entries: SparseIndex
    beta: np.ndarray
    sure_action: np.ndarray
    policy: AliasSampler
    action: np.ndarray
    probability: np.ndarray

    @classmethod
    @own_randomness()
    def of(cls, mdp: MDP, options: list[Option]) -> "OptionTable":
        calls = Calls.of(options)
        primitive, n = calls.primitive_actions(mdp.actions), len(options)
        shared = np.zeros(mdp.n_states, np.uint8)
        parts, starts = dict[int, Tabulated](), dict[int, np.ndarray]()
        for o in np.flatnonzero(primitive[:n] < 0).tolist():
            readers: dict[int, OptionReader] = {}
            starts[o] = _reader(mdp, calls, o, shared, readers).starts
            readers[o].follow(starts[o])
            parts |= {call: reader.tabulated() for call, reader in readers.items()}
        call = np.repeat(np.array(list(parts), int), [len(part.state) for part in parts.values()])
        t = Tabulated(*map(np.concatenate, zip(NOTHING, *parts.values(), strict=True)))
        order = np.lexsort((call, t.state))
        choices, count = entries_of(row_starts(t.width), order)
        indptr, action, probability = row_starts(count), t.action[choices], t.probability[choices]
        starter = np.repeat(np.array(list(starts), int), list(map(len, starts.values())))
        return cls(
            _starts(mdp, primitive[:n], np.concatenate([NOTHING.state, *starts.values()]), starter),
            calls,
            primitive,
            SparseIndex.of(t.state[order], call[order], (mdp.n_states, len(primitive))),
            jit.constant(t.beta[order]),
            jit.constant(np.where(count == 1, action[indptr[:-1]], -1), np.int32),
            AliasSampler.of(indptr, probability),
            jit.constant(action),
            jit.constant(probability),
        )

    def can_start(self, state: int, option: int) -> bool:
        return 0 <= option < self.starts.n_columns and self.starts.find(state, option) >= 0

    def startable(self, state: int, scratch: np.ndarray) -> np.ndarray:
        """The options that can start, in order. They may be written in `scratch`."""
        return self.starting(state)

    def starting(self, state: int) -> np.ndarray:
        begin, length = self.starts.span(state)
        return jit.part(self.starts.column, begin, length)

    def can_call(self, state: int, call: int) -> bool:
        """Tabulation has seen to that."""
        return True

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


def _reader(mdp: MDP, calls: Calls, call: int, seen: np.ndarray, readers: dict[int, Any]) -> Any:
    """The reader of a call, which is added to `readers` with all those below it."""
    option, indptr = calls.options[call], calls.first_child[call]
    if isinstance(option, Primitive):
        return option
    below = range(indptr, indptr + len(option.over))
    children = [_reader(mdp, calls, c, np.zeros(mdp.n_states, np.uint8), readers) for c in below]
    readers[call] = OptionReader(mdp, option, calls.names[call], seen, children)
    return readers[call]


def _starts(mdp: MDP, primitive: np.ndarray, state: np.ndarray, option: np.ndarray) -> SparseIndex:
    """The given pairs, and each primitive option wherever its action exists."""
    if np.array_equal(primitive, np.arange(mdp.n_actions)):
        return mdp.choices
    is_primitive = np.flatnonzero(primitive >= 0)
    by_action = is_primitive[np.argsort(primitive[is_primitive], kind="stable")]
    indptr = row_starts(np.bincount(primitive[is_primitive], minlength=mdp.n_actions))
    positions, copies = entries_of(indptr, mdp.choices.column)
    states = np.concatenate([np.repeat(mdp.choices.rows(), copies), state], dtype=np.int64)
    keys = states * len(primitive) + np.concatenate([by_action[positions], option])
    keys.sort(kind="stable")
    rows, columns = np.divmod(keys, len(primitive))
    return SparseIndex.of(rows, columns, (mdp.n_states, len(primitive)))

"""A set of options on an MDP, in the sparse arrays that learning, planning and search share."""

import contextlib
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.core.protocols import OptionSet
from hrl.core.random import Random, own_randomness
from hrl.core.sparse import AliasSampler, SparseIndex, entries_of, row_of_entries, row_starts
from hrl.options import columns as kinds
from hrl.options.calls import NONE, Calls
from hrl.options.carrying import carried, labelled
from hrl.options.option import Local, Option
from hrl.options.reader import Reader
from hrl.options.tabulation import IDLE, Entries, tabulate, without_view
from hrl.worlds.mdp import MDP


@attrs.frozen(eq=False)
class TabulatedOptions(OptionSet):
    """An *entry* is a state and a call, not of a primitive, that can be there.

    Attributes:
        starts: the (state, option) pairs where the option can start.
        entries: numbers the entries. An option stops in any state where it has none.
        beta: β at each entry.
        sure_choice: π at each entry, or NONE where it is random.
        policy: draws among an entry's `choice`s, which have those `chance`s.
        are_actions: whether each option is the primitive of its own number. It only saves time.
    """

    mdp: MDP = attrs.field(metadata=PYTHON_ONLY)
    calls: Calls
    starts: SparseIndex
    entries: SparseIndex
    beta: np.ndarray
    sure_choice: np.ndarray
    policy: AliasSampler
    choice: np.ndarray
    chance: np.ndarray
    are_actions: bool = attrs.field(metadata=jit.SHAPE | jit.SCRATCH)

    @classmethod
    def of(cls, mdp: MDP, options: list[Option]) -> TabulatedOptions:
        return cls._of_calls(mdp, Calls.of(options, mdp.actions), {}, [])

    def revised(self, calls: Calls, numbers: np.ndarray) -> TabulatedOptions:
        kept = np.flatnonzero(numbers[self.entries.column] != NONE)
        choices, width = entries_of(self.policy.indptr, kept)
        state, call = self.entries.rows()[kept], numbers[self.entries.column[kept]]
        known = Entries(
            state, call, self.beta[kept], width, self.choice[choices], self.chance[choices]
        )
        rows, option = self.starts.rows(), numbers[self.starts.column]
        extended = self.calls.extended[self.calls.extended < self.calls.n_options]
        starts = {new: rows[option == new] for new in numbers[extended].tolist() if new != NONE}
        return self._of_calls(self.mdp, calls, starts, [known])

    @classmethod
    @own_randomness()
    def _of_calls(
        cls, mdp: MDP, calls: Calls, known: dict[int, np.ndarray], pieces: list[Entries]
    ) -> TabulatedOptions:
        """`known` says where each option starts whose entries are among the `pieces` already."""
        seen, starts = np.zeros(mdp.n_states, np.uint8), {}
        for option in calls.extended[calls.extended < calls.n_options].tolist():
            if option in known:
                starts[option] = known[option]
            else:
                starts[option], entries = tabulate(mdp, calls, option, seen)
                pieces.append(entries)
        e = Entries.joined(pieces)
        order = np.lexsort((e.call, e.state))
        choices, width = entries_of(row_starts(e.width), order)
        indptr, choice, chance = row_starts(width), e.choice[choices], e.probability[choices]
        return cls(
            mdp=mdp,
            calls=calls,
            starts=_starts(mdp, calls.primitive[: calls.n_options], starts),
            entries=SparseIndex.of(e.state[order], e.call[order], (mdp.n_states, len(calls.root))),
            beta=jit.constant(e.beta[order]),
            sure_choice=jit.constant(np.where(width == 1, choice[indptr[:-1]], NONE), np.int32),
            policy=AliasSampler.of(indptr, chance),
            choice=jit.constant(choice),
            chance=jit.constant(chance),
            are_actions=np.array_equal(calls.primitive, np.arange(len(calls.primitive))),
        )

    def can_start(self, state: int, option: int) -> bool:
        return 0 <= option < self.starts.n_columns and self.starts.find(state, option) >= 0

    def startable(self, state: int, scratch: np.ndarray) -> np.ndarray:
        return self.starts.columns_of(state)

    def under_way(self, state: int, scratch: np.ndarray) -> np.ndarray:
        return self.entries.columns_of(state)

    def act(self, state: int, call: int, rng: Random) -> int:
        if self.are_actions:
            return call
        choice = self.calls.primitive[call]
        if choice == NONE:
            entry = self.entries.find(state, call)
            choice = self.sure_choice[entry]
            if choice == NONE:
                choice = self.choice[self.policy.draw(entry, rng)]
        return choice

    def distribution(self, state: int, call: int, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        entry = self.entries.find(state, call)
        begin, length = self.policy.span(entry) if entry >= 0 else (0, 0)
        return jit.part(self.choice, begin, length), jit.part(self.chance, begin, length)

    def termination(self, state: int, call: int) -> float:
        if self.are_actions or self.calls.primitive[call] >= 0:
            return 1.0
        entry = self.entries.find(state, call)
        return self.beta[entry] if entry >= 0 else 1.0

    def listed(self) -> list[Option]:
        mdp, options = self.mdp, self.calls.options[: self.calls.n_options]
        # A view that is an array is by this world's numbers too.
        options = [without_functions(o, mdp) if _has_numbered_view(o) else o for o in options]
        return [labelled(option, mdp.labels, mdp.actions) for option in options]

    def pairs(self, columns: str) -> SparseIndex:
        if columns != kinds.ACTIONS:
            return self.starts if columns == kinds.OPTIONS else self.entries
        calls, n_actions = self.calls, self.mdp.n_actions
        entry = row_of_entries(self.policy.indptr)
        call, action = self.entries.column[entry], self.choice.astype(np.int64)
        picks = (calls.n_children[call] > 0) & (action != IDLE)
        action[picks] = calls.primitive[calls.first_child[call[picks]] + action[picks]]
        width = kinds.Columns.of(columns, calls, n_actions).width
        keys = self.entries.rows()[entry] * np.int64(width) + calls.place[call] * n_actions + action
        rows, column = np.divmod(np.unique(keys[action >= 0]), max(width, 1))
        return SparseIndex.of(rows, column, (self.mdp.n_states, width))

    def first_in_arrays(self) -> Option:
        """The first option, with no function in it, defined wherever it can be."""
        option, mdp = self.calls.options[0], self.mdp
        own = np.flatnonzero(self.entries.column == 0)
        states = self.entries.rows()[own]
        is_live = ~mdp.terminal[states]
        policy: Any = Local(mdp.n_states, states[is_live], self.sure_choice[own[is_live]], NONE)
        if (policy.values == NONE).any():
            choices, width = entries_of(self.policy.indptr, own[is_live])
            policy = np.zeros((mdp.n_states, len(option.over) or mdp.n_actions))
            policy[np.repeat(states[is_live], width), self.choice[choices]] = self.chance[choices]
        can_start = self.starts.find_all(states, np.zeros(len(own), int)) >= 0
        return Option(
            Local(mdp.n_states, states, can_start, False),
            policy,
            Local(mdp.n_states, states, self.beta[own], 1.0),
            option.name,
            over=[without_functions(child, mdp) for child in option.over],
            subgoal=carried(option, mdp.labels, mdp.actions).subgoal,
            labels=mdp.labels,
            actions=mdp.actions,
        )


def without_functions(option: Option, mdp: MDP) -> Option:
    """The option in arrays, which never change and can be stored, if it has a function or view."""
    if not _has_functions(option):
        return option
    # If it has an action where the goals are, it can be carried to a world with other goals.
    endless = attrs.evolve(mdp, terminal=np.zeros(mdp.n_states, bool))
    worlds = [world for world in (mdp.without_goals(), endless) if not world.terminal.any()]
    for tabulated in (_wherever_it_goes_on, _wherever_it_comes):
        for world in [*worlds, mdp]:
            with contextlib.suppress(Exception):
                return tabulated(option, world)
    return _wherever_it_comes(option, mdp)


def _wherever_it_comes(option: Option, mdp: MDP) -> Option:
    return TabulatedOptions.of(mdp, [option]).first_in_arrays()


def _wherever_it_goes_on(option: Option, mdp: MDP) -> Option:
    """Also where only other dynamics would take it."""
    plain = without_view(mdp, option, option.name)
    reader, states = Reader(plain, option.name, mdp.labels, mdp.actions), np.arange(mdp.n_states)
    can_start = np.isin(states, reader.initiation())
    acts = can_start | (reader.termination(states) < 1)
    wider = _wherever_it_comes(attrs.evolve(reader.option, initiation=acts), mdp)
    starts = np.flatnonzero(can_start)
    return attrs.evolve(wider, initiation=Local(mdp.n_states, starts, can_start[starts], False))


def _has_functions(option: Option) -> bool:
    is_coded = option.view is not None or any(map(callable, option.parts))
    return is_coded or any(map(_has_functions, option.over))


def _has_numbered_view(option: Option) -> bool:
    is_own = option.view is not None and not callable(option.view.function)
    return is_own or any(map(_has_numbered_view, option.over))


def _starts(mdp: MDP, primitive: np.ndarray, extended: dict[int, np.ndarray]) -> SparseIndex:
    """Each extended option in its states, and each primitive wherever its action exists."""
    if np.array_equal(primitive, np.arange(mdp.n_actions)):
        return mdp.choices
    primitives = np.flatnonzero(primitive != NONE)
    by_action = primitives[np.argsort(primitive[primitives], kind="stable")]
    indptr = row_starts(np.bincount(primitive[primitives], minlength=mdp.n_actions))
    positions, copies = entries_of(indptr, mdp.choices.column)
    states = np.concatenate([np.repeat(mdp.choices.rows(), copies), *extended.values()], dtype=int)
    options = np.repeat(np.array(list(extended), int), list(map(len, extended.values())))
    keys = states * len(primitive) + np.append(by_action[positions], options)
    keys.sort(kind="stable")
    rows, columns = np.divmod(keys, len(primitive))
    return SparseIndex.of(rows, columns, (mdp.n_states, len(primitive)))

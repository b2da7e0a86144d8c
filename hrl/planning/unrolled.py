"""Options unrolled into single steps between *nodes*, which makes an SMDP an ordinary MDP.

Node s, for s < S, is a decision due in state s. It has a row for each option that can start
there, in the order of `TabulatedOptions.starts`. Node S + e is entry e of the option table: that
option is under way in that state. It has the one row of going on.
"""

from typing import Any

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl import jit
from hrl.core.checks import first_true
from hrl.core.sparse import MAX_ENTRIES, SparseIndex
from hrl.options.tabulated import TabulatedOptions
from hrl.options.tabulation import IDLE
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import CUT, TERMINATED, Outcomes


@attrs.frozen(eq=False)
class Unrolled:
    """What one step does from each row. Probabilities are not discounted.

    Attributes:
        first_row: where each node's rows begin.
        moves: sparse (rows, nodes), which leaves out the chance of terminating.
        reward: each row's expected reward.
        terminates: each row's chance of terminating.
        ends: whether a row can terminate or cut the episode.
    """

    first_row: np.ndarray
    moves: Any
    reward: np.ndarray
    terminates: np.ndarray
    ends: np.ndarray


def single_steps(mdp: MDP, options: TabulatedOptions, *, merged: bool = False) -> Unrolled:
    """With `merged`, each node has one row: the sum of those that it would have."""
    n_pairs, n_entries = len(options.starts.column), len(options.beta)
    first_row = np.concatenate([options.starts.indptr, n_pairs + 1 + np.arange(n_entries)])
    n_nodes = len(first_row) - 1
    groups = first_row if merged else np.arange(n_pairs + n_entries + 1)
    state = np.concatenate([options.starts.rows(), options.entries.rows()])
    option = np.concatenate([options.starts.column, options.entries.column])
    writer = _Writer.empty(mdp, options, len(groups) - 1, n_nodes)
    write = jit.Compiled(_Writer.write, writer, groups, state, option)
    while not write():
        writer.grow()
    for array in (writer.weight, writer.node):
        array.resize(writer.size, refcheck=False)  # SciPy would copy a slice.
    moves = sparse.csr_array(
        (writer.weight, writer.node, writer.indptr), (len(groups) - 1, n_nodes)
    )
    first_row = np.arange(n_nodes + 1) if merged else first_row
    return Unrolled(first_row, moves, writer.reward, writer.terminates, writer.ends)


@attrs.define(eq=False)
class _Writer:
    choices: SparseIndex
    outcomes: Outcomes
    options: TabulatedOptions
    indptr: np.ndarray
    reward: np.ndarray
    terminates: np.ndarray
    ends: np.ndarray
    place: np.ndarray
    """Where each node was last written, so that a row names it once."""
    node: np.ndarray
    weight: np.ndarray
    pending: np.ndarray
    chance: np.ndarray
    row: int = 0
    size: int = 0

    @classmethod
    def empty(cls, mdp: MDP, options: TabulatedOptions, n_rows: int, n_nodes: int) -> _Writer:
        # Pages that are never written cost nothing.
        room = min(2 * len(mdp.outcomes.reward) + 8 * len(options.choice) + n_nodes, MAX_ENTRIES)
        by_row = np.zeros(n_rows), np.zeros(n_rows), np.zeros(n_rows, bool)
        indptr, place = np.zeros(n_rows + 1, np.int32), np.full(n_nodes, -1, np.int32)
        scratch = place, np.empty(room, np.int32), np.empty(room)
        stack = (
            np.zeros(len(options.calls.primitive), np.int64),
            np.zeros(len(options.calls.primitive)),
        )
        return cls(mdp.choices, mdp.outcomes, options, indptr, *by_row, *scratch, *stack)

    def grow(self) -> None:
        if len(self.node) == MAX_ENTRIES:
            raise ValueError(f"These options make more than {MAX_ENTRIES:,} transitions")
        room = min(2 * len(self.node), MAX_ENTRIES)
        self.node, self.weight = (np.pad(x, (0, room - len(x))) for x in (self.node, self.weight))

    def write(self, groups: np.ndarray, state: np.ndarray, option: np.ndarray) -> bool:
        """Write rows until all are done, which returns True, or the next might not fit."""
        while self.row < len(groups) - 1:
            if self.size + len(self.place) > len(self.node):
                return False
            for i in range(groups[self.row], groups[self.row + 1]):
                self.add_option(state[i], option[i])
            self.row += 1
            self.indptr[self.row] = self.size
        return True

    def add_option(self, state: int, option: int) -> None:
        """Follow π down through the calls that it makes, to actions."""
        table, depth = self.options, 1
        self.pending[0], self.chance[0] = option, 1.0
        while depth > 0:
            depth -= 1
            call, chance = self.pending[depth], self.chance[depth]
            if table.calls.primitive[call] >= 0:
                self.add_action(state, call, table.calls.primitive[call], chance)
                continue
            entry = table.entries.find(state, call)
            for i in range(table.policy.indptr[entry], table.policy.indptr[entry + 1]):
                if table.calls.n_children[call] == 0:
                    self.add_action(state, call, table.choice[i], chance * table.chance[i])
                elif table.choice[i] == IDLE:
                    self.terminates[self.row], self.ends[self.row] = 1.0, True
                else:
                    self.pending[depth] = table.calls.first_child[call] + table.choice[i]
                    self.chance[depth] = chance * table.chance[i]
                    depth += 1

    def add_action(self, state: int, call: int, action: int, chance: float) -> None:
        o, row = self.outcomes, self.choices.find(state, action)
        for i in range(o.indptr[row], o.indptr[row + 1]):
            p = chance * o.probability[i]
            self.reward[self.row] += p * o.reward[i]
            self.ends[self.row] |= o.ending[i] in (TERMINATED, CUT)
            if o.ending[i] == TERMINATED:
                self.terminates[self.row] += p
            else:
                self.add_arrival(o.next_state[i], call, p)

    def add_arrival(self, state: int, call: int, p: float) -> None:
        """Each call goes on, or stops and hands back to its caller."""
        while call >= 0 and p > 0:
            beta = self.options.termination(state, call)
            if beta < 1:
                entry = self.options.entries.find(state, call)
                self.add(self.choices.n_rows + entry, p * (1 - beta))
            call, p = self.options.calls.parent[call], p * beta
        if p > 0:
            self.add(state, p)

    def add(self, node: int, weight: float) -> None:
        if self.place[node] < self.indptr[self.row]:
            self.place[node], self.node[self.size], self.weight[self.size] = self.size, node, 0.0
            self.size += 1
        self.weight[self.place[node]] += weight


def search_order(graph: Any, sources: np.ndarray) -> np.ndarray:
    """The nodes that a sparse graph leads to from a mask of sources, nearest first."""
    n, graph = graph.shape[0], sparse.csr_array(graph)
    roots = np.flatnonzero(sources).astype(graph.indices.dtype)
    edges = np.concatenate([graph.indices, roots])
    indptr = np.concatenate([graph.indptr, [len(edges)]], dtype=graph.indptr.dtype)
    rooted = sparse.csr_array((np.broadcast_to(1.0, len(edges)), edges, indptr), (n + 1, n + 1))
    return csgraph.breadth_first_order(rooted, n, return_predecessors=False)[1:]


def reachable(graph: Any, sources: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(sources), bool)
    mask[search_order(graph, sources)] = True
    return mask


def check_decisions(mdp: MDP, options: TabulatedOptions, due: np.ndarray) -> None:
    """Refuse a state among the nodes marked `due` where no option can start."""
    stuck = due[: mdp.n_states] & (np.diff(options.starts.indptr) == 0) & ~mdp.terminal
    if (s := first_true(stuck)) is not None:
        raise ValueError(
            f"No option can start in state {mdp.labels[s]!r}, where a decision can fall due. Add"
            " the primitives, or widen an initiation set"
        )


def find_trap(mdp: MDP, options: TabulatedOptions) -> int | None:
    """A node that a run can come to, and from which no episode ends. It checks decisions too."""
    steps = single_steps(mdp, options, merged=True)
    moves, ends = steps.moves, steps.ends
    del steps
    moves.data = np.ones(moves.nnz, bool)  # Which is far less to hold, and to transpose.
    met = reachable(moves, np.pad(mdp.start > 0, (0, len(options.beta))))
    check_decisions(mdp, options, met)
    return first_true(met & ~reachable(moves.T, ends))


def describe_node(mdp: MDP, options: TabulatedOptions, node: int) -> str:
    if node < mdp.n_states:
        return f"state {mdp.labels[node]!r}"
    entry = node - mdp.n_states
    state, option = options.entries.rows()[entry], options.entries.column[entry]
    return f"state {mdp.labels[state]!r} under option '{options.calls.names[option]}'"

"""The one form that every solver reads: V(n) = max over n's rows of r + γ Σ p V(n′)."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np
from scipy import sparse

from hrl import jit
from hrl.core import checks
from hrl.core.sparse import row_of_entries, row_starts
from hrl.options.tabulated import TabulatedOptions
from hrl.planning import linear, unrolled
from hrl.worlds.mdp import MDP


def _indices(values: Any) -> np.ndarray:
    return jit.constant(values, np.int32)


class NeverEnds(ValueError):
    """At γ = 1, a policy that goes on for ever, or a value without bound."""


@attrs.frozen(eq=False, slots=False)
class Problem:
    """Nodes with rows to choose among. Values have one more entry, always 0, for termination.

    Attributes:
        first_row: where each node's rows begin. A node without rows is worth 0.
        indptr: where each row's `successor`s and `probability`s begin.
        terminates: each row's chance of terminating.
        describe: names a node, for messages.
    """

    first_row: np.ndarray = attrs.field(converter=_indices)
    indptr: np.ndarray = attrs.field(converter=_indices)
    successor: np.ndarray = attrs.field(converter=_indices)
    probability: np.ndarray = attrs.field(converter=jit.constant)
    reward: np.ndarray = attrs.field(converter=jit.constant)
    terminates: np.ndarray = attrs.field(converter=jit.constant)
    gamma: float
    describe: Callable[[int], str] = attrs.field(metadata=checks.PYTHON_ONLY)

    @classmethod
    def of_actions(cls, mdp: MDP) -> Problem:
        """The MDP's own arrays, uncopied."""
        o = mdp.outcomes
        rows = o.indptr, o.onward, o.probability, o.mean_reward, o.terminates
        return cls(mdp.choices.indptr, *rows, mdp.gamma, lambda s: f"state {mdp.labels[s]!r}")

    @classmethod
    def of_options(cls, mdp: MDP, options: TabulatedOptions) -> Problem:
        """Over the nodes and rows of `hrl.planning.unrolled`."""
        if options.starts is mdp.choices:
            return cls.of_actions(mdp)
        steps = unrolled.single_steps(mdp, options)
        return cls(
            first_row=steps.first_row,
            indptr=steps.moves.indptr,
            successor=steps.moves.indices,
            probability=steps.moves.data,
            reward=steps.reward,
            terminates=steps.terminates,
            gamma=mdp.gamma,
            describe=lambda node: unrolled.describe_node(mdp, options, node),
        )

    @property
    def n_nodes(self) -> int:
        return len(self.first_row) - 1

    def node_of_rows(self) -> np.ndarray:
        return row_of_entries(self.first_row)

    def moves(self) -> Any:
        """The probabilities as a sparse array (rows, nodes + 1)."""
        parts = self.probability, self.successor, self.indptr
        return sparse.csr_array(parts, (len(self.reward), self.n_nodes + 1))

    def graph(self) -> Any:
        """Which nodes can follow which, as a sparse array (nodes + 1, nodes + 1)."""
        indptr = np.pad(self.indptr[self.first_row], (0, 1), "edge")
        edges = np.ones(len(self.successor), bool), self.successor, indptr
        return sparse.csr_array(edges, (self.n_nodes + 1, self.n_nodes + 1))

    def with_rows(self, rows: np.ndarray, per_node: np.ndarray) -> Problem:
        """These rows, the first `per_node[0]` of them for node 0, and so on."""
        size = int((self.indptr[rows + 1] - self.indptr[rows]).sum())
        copy = Rows.room_for(len(rows), size)
        jit.call(Rows.fill, copy, self, rows.astype(np.int32))
        return copy.problem(row_starts(per_node), self.terminates[rows], self)

    def within(self, nodes: np.ndarray) -> Problem:
        """The same, with no rows outside a mask of nodes."""
        if nodes.all():
            return self
        rows = np.flatnonzero(nodes[self.node_of_rows()])
        return self.with_rows(rows, np.diff(self.first_row) * nodes)

    def mixed(self, weights: np.ndarray) -> Problem:
        """A policy's chain: each node has one row, its own rows mixed by these weights."""
        shape = self.n_nodes, len(weights)
        mix = sparse.csr_array((weights, np.arange(len(weights)), self.first_row), shape, copy=True)
        mix.eliminate_zeros()
        acts = np.diff(mix.indptr) > 0
        mix = mix[acts]
        moves = mix @ self.moves()
        return Problem(
            first_row=row_starts(acts),
            indptr=moves.indptr,
            successor=moves.indices,
            probability=moves.data,
            reward=mix @ self.reward,
            terminates=mix @ self.terminates,
            gamma=self.gamma,
            describe=self.describe,
        )

    def row_value(self, row: int, values: np.ndarray) -> float:
        total = 0.0
        for i in range(self.indptr[row], self.indptr[row + 1]):
            total += self.probability[i] * values[self.successor[i]]
        return self.reward[row] + self.gamma * total

    def best_row(self, node: int, values: np.ndarray) -> tuple[int, float]:
        """A node's best row and its value; -1 and 0 if it has none."""
        chosen, best = -1, -np.inf
        for row in range(self.first_row[node], self.first_row[node + 1]):
            q = self.row_value(row, values)
            chosen = row if q > best else chosen
            best = q if q > best else best
        return chosen, best if chosen >= 0 else 0.0

    def row_values(self, values: np.ndarray) -> np.ndarray:
        return self.reward + self.gamma * (self.moves() @ values)

    def back_up(
        self, values: np.ndarray, into: np.ndarray, chosen: np.ndarray
    ) -> tuple[float, float]:
        """The Bellman backup of every node. Returns the least and the greatest change."""
        least, greatest = np.inf, -np.inf
        for node in range(len(chosen)):
            chosen[node], into[node] = self.best_row(node, values)
            change = into[node] - values[node]
            least, greatest = min(least, change), max(greatest, change)
        return least, greatest

    def evaluate(self, chosen: np.ndarray, rewards: np.ndarray) -> np.ndarray:
        """The values of taking these rows, where -1 is none, for rewards given by row."""
        acts = np.flatnonzero(chosen >= 0)
        values = np.zeros((self.n_nodes + 1, *rewards.shape[1:]))
        system = linear.System(self.gamma * self.moves()[chosen[acts]][:, acts])
        values[acts] = system.solve(rewards[chosen[acts]])
        return values

    def rounding(self, values: np.ndarray) -> float:
        """A bound on the floating-point error of one backup."""
        size = max(values.max(), -values.min()) + self._largest_reward
        return (self.longest_row + 3) * 2.0**-53 * float(size)

    @functools.cached_property
    def longest_row(self) -> int:
        return int(np.diff(self.indptr).max(initial=0))

    @functools.cached_property
    def _largest_reward(self) -> float:
        return float(max(self.reward.max(initial=0), -self.reward.min(initial=0)))


@attrs.frozen(eq=False)
class Rows:
    """Room for a copy of some of a problem's rows."""

    indptr: np.ndarray
    successor: np.ndarray
    probability: np.ndarray
    reward: np.ndarray

    @classmethod
    def room_for(cls, n_rows: int, size: int) -> Rows:
        indices = np.zeros(n_rows + 1, np.int32), np.empty(size, np.int32)
        return cls(*indices, np.empty(size), np.empty(n_rows))

    def fill(self, source: Problem, rows: np.ndarray) -> None:
        size = 0
        for i in range(len(rows)):
            for k in range(source.indptr[rows[i]], source.indptr[rows[i] + 1]):
                self.successor[size] = source.successor[k]
                self.probability[size] = source.probability[k]
                size += 1
            self.indptr[i + 1], self.reward[i] = size, source.reward[rows[i]]

    def problem(self, first_row: np.ndarray, terminates: np.ndarray, like: Problem) -> Problem:
        """A view of these rows, which follows them if they are filled again."""
        rows = self.indptr, self.successor, self.probability, self.reward, terminates
        return Problem(first_row, *rows, like.gamma, like.describe)


class Solved(NamedTuple):
    values: np.ndarray
    chosen: np.ndarray
    """Each node's best row, or -1."""
    error_bound: float

"""An MDP with options, as a `Problem`, and the way back from its nodes and rows to states."""

import functools
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from hrl.core import checks
from hrl.core.sparse import entries_of, row_sums
from hrl.options.option import option_list, primitives
from hrl.options.tabulated import TabulatedOptions
from hrl.planning import unrolled
from hrl.planning.discounted import solve_discounted
from hrl.planning.episodic import solve_episodic
from hrl.planning.problem import NeverEnds, Problem, Solved
from hrl.worlds.mdp import MDP


def optimise(problem: Problem, tol: float) -> Solved:
    return solve_discounted(problem, tol) if problem.gamma < 1 else solve_episodic(problem, tol)


class SMDP:
    """`starts` holds the (state, option) pairs that can start, which are the first rows."""

    def __init__(self, mdp: MDP, options: Any, table: TabulatedOptions | None = None) -> None:
        if not isinstance(mdp, MDP):
            raise TypeError(f"Exact answers need an hrl.MDP, whose outcomes are listed: {mdp!r}")
        self.mdp, self._given = mdp, options
        if table is not None or options is not None:
            self.table = table or TabulatedOptions.of(mdp, self.options)
            self.starts = self.table.starts
            self.problem = Problem.of_options(mdp, self.table)
        else:
            self.starts, self.problem = mdp.choices, Problem.of_actions(mdp)
        self.n_pairs = len(self.starts.column)

    @functools.cached_property
    def options(self) -> list[Any]:
        return primitives(self.mdp) if self._given is None else option_list(self._given)

    @functools.cached_property
    def table(self) -> TabulatedOptions:
        return TabulatedOptions.of(self.mdp, self.options)

    def start(self) -> np.ndarray:
        """The start distribution, over nodes."""
        return np.pad(self.mdp.start, (0, self.problem.n_nodes - self.mdp.n_states))

    def start_value(self, values: np.ndarray, policy: str = "even the best") -> float:
        """The mean of the nodes' values over the start distribution."""
        starts = np.flatnonzero(self.mdp.start)
        if (i := checks.first_true(values[starts] == -np.inf)) is not None:
            raise NeverEnds(
                f"At gamma = 1 {policy} policy never ends from {self.problem.describe(starts[i])},"
                " or not surely, so it has no value. Mark the terminal states, or use gamma < 1"
            )
        return float(self.mdp.start[starts] @ values[starts])

    def due(self, problem: Problem) -> np.ndarray:
        """The mask of states where a decision can fall due, in a problem over the same nodes."""
        due = np.append(self.start() > 0, False)
        due[problem.successor] = True
        return due[: self.mdp.n_states] & ~self.mdp.terminal

    def check_decisions(self) -> None:
        if self.starts is not self.mdp.choices:
            unrolled.check_decisions(self.mdp, self.table, self.due(self.problem))

    def weights(self, policy: Any) -> np.ndarray:
        """A policy, as options (S,) or probabilities (S, O), as a weight for each row."""
        (S, O), starts = (self.starts.n_rows, self.starts.n_columns), self.starts
        policy = checks.floats("policy", policy)
        if policy.shape not in [(S,), (S, O)]:
            raise ValueError(f"policy must have shape ({S},) or {S, O}, not {policy.shape}")
        if policy.ndim == 1:
            weights, total = 1.0 * (policy[starts.rows()] == starts.column), 1.0 * (policy != -1)
        else:
            weights, total = policy[starts.rows(), starts.column], abs(policy).sum(axis=1)
        sums, live = row_sums(starts.indptr, weights), ~self.mdp.terminal
        for problem, bad in [
            (
                "picks an option that cannot start, or a probability below 0,",
                ~np.isclose(sums, total, 0, 1e-9),
            ),
            (
                "has probabilities that do not sum to 1",
                (total > 0) & (abs(total - 1) > checks.SUM_TOLERANCE),
            ),
        ]:
            if (s := checks.first_true(bad & live)) is not None:
                raise ValueError(f"The policy {problem} in state {self.mdp.labels[s]!r}")
        usable = (live & (sums > 0))[starts.rows()]
        weights = np.divide(weights, sums[starts.rows()], out=np.zeros(self.n_pairs), where=usable)
        weights = np.pad(weights, (0, len(self.problem.reward) - self.n_pairs), constant_values=1)
        chain = self.problem.mixed(weights)
        met = unrolled.reachable(
            chain.graph(),
            np.append((self.start() > 0), False) | np.pad(sums > 0, (0, chain.n_nodes + 1 - S)),
        )
        if (s := checks.first_true(met[:S] & live & (sums == 0))) is not None:
            raise ValueError(
                f"The policy picks nothing in state {self.mdp.labels[s]!r}, which it reaches"
            )
        return weights

    def interruptible(self, where: np.ndarray | None = None) -> Problem:
        """The problem in which an option under way may also give way to any that can start.

        `where` is a mask of the entries at which it may; by default all.
        """
        state, S = self.table.entries.rows(), self.mdp.n_states
        where = np.ones(len(state), bool) if where is None else where
        others, widths = entries_of(self.starts.indptr, state[where])
        counts = np.zeros(len(state), int)
        counts[where] = widths
        own = self.n_pairs + np.arange(len(state))
        rows = np.append(
            np.arange(self.n_pairs), np.insert(others, np.cumsum(counts) - counts, own)
        )
        return self.problem.with_rows(
            rows, np.append(np.diff(self.starts.indptr[: S + 1]), counts + 1)
        )

    def interrupted_with(self, chances: np.ndarray) -> Problem:
        """The problem in which an option that arrives at each entry stops with that chance."""
        problem, state, n = self.problem, self.table.entries.rows(), self.problem.n_nodes + 1
        chances = chances * (np.diff(self.starts.indptr)[state] > 0)
        entry = self.mdp.n_states + np.arange(len(state))
        shifts = np.append(-chances, chances), (np.tile(entry, 2), np.append(entry, state))
        moves = problem.moves() @ (sparse.eye_array(n) + sparse.csr_array(shifts, (n, n)))
        return attrs.evolve(
            problem, indptr=moves.indptr, successor=moves.indices, probability=moves.data
        )

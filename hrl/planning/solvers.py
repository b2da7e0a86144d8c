"""Optimal values, the values of a policy, and interruption, all with proven error bounds."""

import functools
import warnings
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from hrl.core import checks
from hrl.core.labels import Labels
from hrl.core.sparse import row_of_entries
from hrl.options.carrying import carried
from hrl.options.option import Local, Option
from hrl.options.tabulation import without_view
from hrl.planning.problem import Solved
from hrl.planning.smdp import SMDP, optimise
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import Listing


class Solution:
    """Values that are all within `error_bound` of the truth.

    Attributes:
        V: (S,). It is 0 in a terminal state, and −∞ in any other where nothing is chosen, or
            at γ = 1 where no policy is sure to end.
        Q: (S, O), −∞ where the option cannot start.
        policy: (S,), the option with the highest Q, or -1 where none can start.
        value: V averaged over the start distribution.
    """

    def __init__(self, smdp: SMDP, solved: Solved) -> None:
        self._starts, self._problem, self._values = smdp.starts, smdp.problem, solved.values
        mdp, self.error_bound = smdp.mdp, solved.error_bound
        self._chosen = solved.chosen[: mdp.n_states]
        has_value = (self._chosen >= 0) | mdp.terminal
        self.V = np.where(has_value, solved.values[: mdp.n_states], -np.inf)
        self.value = smdp.start_value(solved.values)

    def __getstate__(self) -> dict[str, Any]:
        """Its numbers, without the world and the options, which may hold any function."""
        return {**vars(self), "q_by_pair": self.q_by_pair, "_problem": None}

    def __repr__(self) -> str:
        return f"Solution(value={self.value:.10g}, error_bound={self.error_bound:.2g})"

    @functools.cached_property
    def q_by_pair(self) -> np.ndarray:
        return self._problem.row_values(self._values)[: len(self._starts.column)]

    @functools.cached_property
    def Q(self) -> np.ndarray:
        return self._starts.dense(self.q_by_pair)

    @functools.cached_property
    def policy(self) -> np.ndarray:
        return np.where(self._chosen >= 0, self._starts.column[self._chosen], -1)


def _within(solved: Solved, tol: float) -> Solved:
    if solved.error_bound > tol:
        warnings.warn(
            f"Rounding limits the error bound to {solved.error_bound:.2g}, above tol={tol:g}",
            stacklevel=3,
        )
    return solved


def solve(mdp: MDP, options: Any = None, *, tol: float = 1e-8, interrupt: bool = False) -> Solution:
    """V(s) = max over o of R(s, o) + Σ F(s, o, s′) V(s′); by default over the primitives.

    With `interrupt`, an option under way may be dropped for another after any step. At γ = 1 the
    maximum is over policies that end. `NeverEnds` is raised if that is not the best, or if none
    ends from the start.
    """
    smdp, tol = SMDP(mdp, options), checks.number("tol", tol, 0, above=True)
    smdp.check_decisions()
    problem = smdp.interruptible() if interrupt else smdp.problem
    return Solution(smdp, _within(optimise(problem, tol), tol))


def evaluate(
    mdp: MDP, policy: Any, options: Any = None, *, tol: float = 1e-8, interrupt: bool = False
) -> Solution:
    """The values of a policy over options: their numbers (S,), or probabilities (S, O).

    With `interrupt`, the policy runs over its `interrupted` options. The result's `policy` is the
    likeliest option in each state.
    """
    if interrupt:
        options = interrupted(mdp, policy, options, tol=tol)
    smdp, tol = SMDP(mdp, options), checks.number("tol", tol, 0, above=True)
    weights = smdp.weights(policy)
    solved = _within(optimise(smdp.problem.mixed(weights), tol), tol)
    smdp.start_value(solved.values, "this")
    order = np.lexsort((-weights, smdp.problem.node_of_rows()))
    acts = solved.chosen >= 0
    solved.chosen[acts] = order[smdp.problem.first_row[:-1][acts]]
    return Solution(smdp, solved)


def interrupted(mdp: MDP, policy: Any, options: Any, *, tol: float = 1e-8) -> list[Option]:
    """The options, each made to stop wherever going on is worth less than the policy's V there.

    The policy is worth at least as much over these (Sutton, Precup and Singh 1999, theorem 2).
    """
    smdp, S = SMDP(mdp, options), mdp.n_states
    values, chosen, bound = optimise(smdp.problem.mixed(smdp.weights(policy)), tol)
    state, option = smdp.table.entries.rows(), smdp.table.entries.column
    worse = (
        (option < len(smdp.options))
        & (chosen[state] >= 0)
        & (values[S:-1] < values[state] - 2 * bound)
    )
    beta, result = np.where(worse, 1.0, smdp.table.beta), list(smdp.options)
    order = np.argsort(option, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(option[order])) + 1):
        if worse[own].any():
            o = option[own[0]]
            plain = carried(without_view(mdp, result[o], result[o].name), mdp.labels, mdp.actions)
            stops = Local(S, state[own], beta[own], 1.0)
            result[o] = attrs.evolve(
                plain, termination=stops, labels=mdp.labels, actions=mdp.actions
            )
    return result


def unroll(mdp: MDP, policy: Any, options: Any = None) -> MDP:
    """A policy over options as a Markov chain: an MDP with one action.

    Its labels are (state, option number), for that option about to act in that state, and its
    value there is Q(s, o). Rewards are each step's expected one. A last state, None, is the end.
    """
    smdp = SMDP(mdp, options)
    problem, starts, entries, weights = (
        smdp.problem,
        smdp.starts,
        smdp.table.entries,
        smdp.weights(policy),
    )
    state, option = (
        np.append(starts.rows(), entries.rows()),
        np.append(starts.column, entries.column),
    )
    # A pair that can both start and be under way has two equal rows, of which one is kept.
    _, rows, pair = np.unique(
        state.astype(np.int64) * len(smdp.table.calls.primitive) + option, True, True
    )
    into_pairs = sparse.csr_array(
        (weights, (problem.node_of_rows(), pair)), (problem.n_nodes + 1, len(rows))
    )
    moves = problem.moves()[rows] @ into_pairs
    ends = np.append(np.maximum(1 - moves.sum(axis=1), 0) * (problem.terminates[rows] > 0), 1)
    moves.resize(len(rows) + 1, len(rows))
    moves = sparse.hstack([moves, ends[:, None]], format="csr")
    n = len(rows) + 1
    listing = Listing(
        labels=Labels([*((mdp.labels[state[r]], int(option[r])) for r in rows), None]),
        actions=Labels(["step"]),
        state=np.arange(n),
        action=np.zeros(n, np.int32),
        count=np.diff(moves.indptr),
        probability=moves.data,
        next_state=moves.indices,
        reward=np.append(problem.reward[rows], 0)[row_of_entries(moves.indptr)],
        terminal=np.arange(n) == n - 1,
        start=np.append(np.append(smdp.start(), 0) @ into_pairs, 0),
    )
    return MDP.from_listing(listing, mdp.gamma)

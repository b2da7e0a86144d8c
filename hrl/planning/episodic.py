"""Policy iteration for γ = 1, over the policies that surely end, with a proven bound.

The bound comes from two certificates. Charging ε a step gives L ≤ r + P L under the policy found,
so L ≤ V*. Paying ε a step gives U ≥ r + P U for every row, so U ≥ V*. Rows that can circle for
ever at no reward go unpaid, and U is made constant on each such circle.
"""

import math

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl import jit
from hrl.core.checks import first_true
from hrl.core.sparse import entries_of, row_of_entries, row_sums
from hrl.planning.ordering import outward
from hrl.planning.problem import NeverEnds, Problem, Solved
from hrl.planning.unrolled import reachable


def solve_episodic(problem: Problem, tol: float) -> Solved:
    """A node from which no policy is sure to end is worth −∞."""
    doomed, safe = _doomed(problem)
    if not doomed.any():
        return _solve_ending(problem, tol)
    _check_avoided(problem, doomed)
    rows = np.flatnonzero(safe)
    per_node = np.bincount(problem.node_of_rows()[rows], minlength=problem.n_nodes)
    values, chosen, bound = _solve_ending(problem.with_rows(rows, per_node), tol)
    values[:-1][doomed] = -np.inf
    chosen[chosen >= 0] = rows[chosen[chosen >= 0]]
    return Solved(values, chosen, bound)


def _doomed(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The mask of nodes from which no policy surely ends, and of rows that keep clear of them."""
    node, n = problem.node_of_rows(), problem.n_nodes
    doomed, safe, left = np.zeros(n, bool), np.ones(len(node), bool), problem
    while True:
        is_cut_off = np.ones(n, bool)
        is_cut_off[outward(left, _ending_nodes(left) & ~doomed)[0]] = False
        if not (is_cut_off & ~doomed).any():
            return doomed, safe
        safe = _closed(problem, safe & ~is_cut_off[node], is_cut_off)
        per_node = np.bincount(node[safe], minlength=n)
        doomed = (per_node == 0) & (np.diff(problem.first_row) > 0)
        left = problem.with_rows(np.flatnonzero(safe), per_node)


def _closed(problem: Problem, rows: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """A mask of rows, less those that can lead to a lost node. A node left with none is lost."""
    rows, node, incoming = rows.copy(), problem.node_of_rows(), problem.moves().tocsc()
    left, lost = np.bincount(node[rows], minlength=problem.n_nodes), np.flatnonzero(lost)
    while len(lost):
        dropped = np.unique(incoming.indices[entries_of(incoming.indptr, lost)[0]])
        dropped = dropped[rows[dropped]]
        rows[dropped] = False
        np.subtract.at(left, node[dropped], 1)
        lost = np.unique(node[dropped][left[node[dropped]] == 0])
    return rows


def _check_avoided(problem: Problem, doomed: np.ndarray) -> None:
    """Other nodes are right to avoid the doomed ones only if going on for ever there costs."""
    node = problem.node_of_rows()
    is_met = reachable(problem.graph(), np.append(~doomed, False))[:-1]
    endless = (doomed & is_met)[node] & (problem.terminates == 0)
    paying = _circles(problem, endless)[0] & (problem.reward > 0)
    free = _circles(problem, endless & (problem.reward == 0))[0]
    if (row := first_true(paying | free)) is not None:
        raise NeverEnds(
            f"At gamma = 1 an episode never ends from {problem.describe(node[row])}, and can circle"
            " there at no cost. Mark the terminal states, or use gamma < 1"
        )


def _solve_ending(problem: Problem, tol: float) -> Solved:
    values, chosen = _iterate(problem, _towards_the_end(problem))
    free, circle = _circles(problem, (problem.reward == 0) & (problem.terminates == 0))
    for margin in (16 * problem.rounding(values) + 1e-300) * 100.0 ** np.arange(4):
        lower, upper = _floor(problem, chosen, margin), _best_prize(problem)
        if (upper - values)[:-1][chosen >= 0].max(initial=0) > tol:
            upper = np.minimum(upper, _ceiling(problem, chosen, free, circle, margin))
        bound = np.maximum(upper - values, values - lower)[:-1][chosen >= 0].max(initial=0)
        if (node := first_true((circle >= 0) & (upper[:-1] < 0))) is not None:
            raise NeverEnds(
                f"At gamma = 1 the best policy never ends: from {problem.describe(node)} it can"
                " circle at no cost, while ending costs. Use gamma < 1"
            )
        if bound < np.inf:
            return Solved(values, chosen, float(bound))
    raise ArithmeticError("At gamma = 1 these episodes are too long for the values to be trusted")


def _ending_nodes(problem: Problem) -> np.ndarray:
    """The nodes that can end in one step, or have no row."""
    ends = np.diff(problem.first_row) == 0
    ends[problem.node_of_rows()[problem.terminates > 0]] = True
    return ends


def _distances(problem: Problem) -> np.ndarray:
    """The fewest steps from each node to one that can end, or -1."""
    order, distance = outward(problem, _ending_nodes(problem))
    distances = np.full(problem.n_nodes + 1, -1)
    distances[order] = distance
    return distances


def _towards_the_end(problem: Problem) -> np.ndarray:
    """In each node, the row that is likeliest to come nearer the end."""
    distance = _distances(problem)
    node = problem.node_of_rows()
    after = distance[problem.successor]
    nearer = (after >= 0) & (after < distance[node[row_of_entries(problem.indptr)]])
    progress = problem.terminates + row_sums(problem.indptr, problem.probability * nearer)
    chosen, order = np.full(problem.n_nodes, -1, np.int32), np.lexsort((-progress, node))
    acts = np.diff(problem.first_row) > 0
    chosen[acts] = order[problem.first_row[:-1][acts]]
    return chosen


def _iterate(problem: Problem, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row is replaced only by a clearly better one, so ties neither flip nor form circles."""
    acts, best, latest = chosen >= 0, np.empty_like(chosen), None
    while True:
        values = problem.evaluate(chosen, problem.reward)
        values += problem.evaluate(chosen, _gains(problem, values))
        # Values rise at every turn, unless episodes are so long that rounding has taken over.
        if latest is not None and not math.fsum(values) > math.fsum(latest[0]):
            return latest
        latest, chosen = (values, chosen), chosen.copy()
        gains = _gains(problem, values)
        jit.call(Problem.back_up, problem, values, np.empty_like(values), best)
        noise = 4 * problem.rounding(values) + 2 * abs(gains[chosen[acts]]).max(initial=0)
        better = np.flatnonzero(acts)[gains[best[acts]] > noise]
        if not len(better):
            return latest
        chosen[better] = best[better]
        distance = _distances(problem.with_rows(chosen[acts], acts))
        if (node := first_true(distance[:-1] < 0)) is not None:
            raise NeverEnds(
                f"At gamma = 1 the value of {problem.describe(node)} is unbounded or undefined: a"
                " policy that never ends can circle, with rewards, at no loss. Use gamma < 1"
            )


def _gains(problem: Problem, values: np.ndarray) -> np.ndarray:
    return problem.row_values(values) - values[problem.node_of_rows()]


def _floor(problem: Problem, chosen: np.ndarray, margin: float) -> np.ndarray | float:
    lower = problem.evaluate(chosen, problem.reward - margin)
    holds = _gains(problem, lower)[chosen[chosen >= 0]] >= problem.rounding(lower)
    return lower if holds.all() else -np.inf


def _ceiling(
    problem: Problem, chosen: np.ndarray, free: np.ndarray, circle: np.ndarray, margin: float
) -> np.ndarray | float:
    upper, _ = _iterate(attrs.evolve(problem, reward=problem.reward + margin * ~free), chosen)
    inside, tops = np.flatnonzero(circle >= 0), np.full(problem.n_nodes, -np.inf)
    np.maximum.at(tops, circle[inside], upper[inside])
    upper[inside] = tops[circle[inside]]
    return upper if (_gains(problem, upper)[~free] <= -problem.rounding(upper)).all() else np.inf


def _best_prize(problem: Problem) -> np.ndarray:
    """A U that is constant wherever a reward can still be had: tight if one prize is sure."""
    pays, upper = problem.reward > 0, np.zeros(problem.n_nodes + 1)
    hopeful, _ = outward(problem, np.isin(np.arange(problem.n_nodes), problem.node_of_rows()[pays]))
    with np.errstate(divide="ignore"):
        upper[hopeful] = (problem.reward[pays] / problem.terminates[pays]).max(initial=0)
    return upper


def _circles(problem: Problem, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The maximal end components within some rows: a mask of theirs, and each node's, or -1."""
    node, row, n = problem.node_of_rows(), row_of_entries(problem.indptr), problem.n_nodes
    while True:
        rows = _closed(problem, rows, np.bincount(node[rows], minlength=n) == 0)
        kept = rows[row]
        edges = node[row[kept]], problem.successor[kept]
        graph = sparse.csr_array((np.ones(len(edges[0])), edges), (n, n))
        circle = csgraph.connected_components(graph, connection="strong")[1]
        leaving = row[kept][circle[edges[0]] != circle[edges[1]]]
        if not len(leaving):
            return rows, np.where(np.bincount(node[rows], minlength=n) > 0, circle, -1)
        rows[leaving] = False

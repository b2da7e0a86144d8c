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
from hrl.core.ragged import entries_of, row_of_entries, row_sums
from hrl.planning.ordering import outward
from hrl.planning.problem import NeverEnds, Problem, Solved


def solve_episodic(problem: Problem, tol: float) -> Solved:
    values, chosen = _iterate(problem, _towards_the_end(problem))
    free, circle = _free_circles(problem)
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


def _distances(problem: Problem, complaint: str) -> np.ndarray:
    """The fewest steps from each node to one that can end."""
    order, distance = outward(problem, _ending_nodes(problem))
    distances = np.full(problem.n_nodes + 1, -1)
    distances[order] = distance
    if (node := first_true(distances[:-1] < 0)) is not None:
        raise NeverEnds("At gamma = 1 " + complaint.format(problem.describe(node)))
    return distances


def _towards_the_end(problem: Problem) -> np.ndarray:
    """In each node, the row that is likeliest to come nearer the end."""
    has_choice = (np.diff(problem.first_row) > 1).any()
    distance = _distances(
        problem,
        "no policy ends from {}. Mark the terminal states, or use gamma < 1"
        if has_choice
        else "this policy never ends from {}, so it has no value",
    )
    node = problem.node_of_rows()
    after = distance[problem.successor]
    nearer = (after >= 0) & (after < distance[node[row_of_entries(problem.first)]])
    progress = problem.terminates + row_sums(problem.first, problem.probability * nearer)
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
        _distances(
            problem.with_rows(chosen[acts], acts),
            "the value of {} is unbounded or undefined: a policy that never ends can circle, with"
            " rewards, at no loss. Use gamma < 1",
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


def _free_circles(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The maximal end components without reward: a mask of their rows, and each node's, or -1."""
    free, node = (problem.reward == 0) & (problem.terminates == 0), problem.node_of_rows()
    row, incoming, n = row_of_entries(problem.first), problem.moves().tocsc(), problem.n_nodes
    while True:
        left = np.bincount(node[free], minlength=n)
        lost = np.flatnonzero(left == 0)
        while len(lost):
            rows = np.unique(incoming.indices[entries_of(incoming.indptr, lost)[0]])
            rows = rows[free[rows]]
            free[rows] = False
            np.subtract.at(left, node[rows], 1)
            lost = np.unique(node[rows][left[node[rows]] == 0])
        kept = free[row]
        edges = node[row[kept]], problem.successor[kept]
        graph = sparse.csr_array((np.ones(len(edges[0])), edges), (n, n))
        circle = csgraph.connected_components(graph, connection="strong")[1]
        leaving = row[kept][circle[edges[0]] != circle[edges[1]]]
        if not len(leaving):
            return free, np.where(left > 0, circle, -1)
        free[leaving] = False

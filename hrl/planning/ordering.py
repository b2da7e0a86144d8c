"""Orders nodes outward from where value comes from, so that one sweep carries it a long way."""

import numpy as np

from hrl import jit
from hrl.planning.problem import Problem


def outward(problem: Problem, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that can reach a mask of sources, nearest first, and how far each of them is."""
    n = problem.n_nodes
    indptr, latest = np.zeros(n + 3, np.int32), np.full(n + 1, -1, np.int32)
    jit.call(_predecessors, problem, indptr, latest, np.empty(0, np.int32))
    np.cumsum(indptr, out=indptr)
    before = np.empty(indptr[-1] + 1, np.int32)
    latest[:] = -1
    jit.call(_predecessors, problem, indptr, latest, before)
    order, distance = np.empty(n + 1, np.int32), np.append(sources - 1, 0)
    count = np.count_nonzero(sources)
    order[:count] = np.flatnonzero(sources)
    order = order[: jit.call(_search, indptr, before, order, distance, count)]
    return order, distance[order]


def _predecessors(
    problem: Problem, indptr: np.ndarray, latest: np.ndarray, before: np.ndarray
) -> None:
    """Count each node's distinct predecessors or, given room for them, list them."""
    for node in range(problem.n_nodes):
        rows = problem.first_row[node], problem.first_row[node + 1]
        for i in range(problem.indptr[rows[0]], problem.indptr[rows[1]]):
            after = problem.successor[i]
            if latest[after] != node:
                latest[after] = node
                if len(before):
                    before[indptr[after + 1]] = node
                indptr[after + 1 + (len(before) == 0)] += 1


def _search(
    indptr: np.ndarray, before: np.ndarray, order: np.ndarray, distance: np.ndarray, count: int
) -> int:
    done = 0
    while done < count:
        node = order[done]
        for i in range(indptr[node], indptr[node + 1]):
            if distance[before[i]] < 0:
                order[count], distance[before[i]] = before[i], distance[node] + 1
                count += 1
        done += 1
    return count

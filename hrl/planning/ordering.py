"""Orders nodes outward from where value comes from, so that one sweep carries it a long way."""

import numpy as np

from hrl import jit
from hrl.planning.problem import Problem


def outward(problem: Problem, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that can reach a mask of sources, nearest first, and how far each of them is."""
    n = problem.n_nodes
    first, latest = np.zeros(n + 3, np.int32), np.full(n + 1, -1, np.int32)
    jit.call(_predecessors, problem, first, latest, np.empty(0, np.int32))
    np.cumsum(first, out=first)
    before = np.empty(first[-1] + 1, np.int32)
    latest[:] = -1
    jit.call(_predecessors, problem, first, latest, before)
    order, distance = np.empty(n + 1, np.int32), np.append(sources - 1, 0)
    count = np.count_nonzero(sources)
    order[:count] = np.flatnonzero(sources)
    order = order[: jit.call(_search, first, before, order, distance, count)]
    return order, distance[order]


def _predecessors(
    problem: Problem, first: np.ndarray, latest: np.ndarray, before: np.ndarray
) -> None:
    """Count each node's distinct predecessors or, given room for them, list them."""
    for node in range(problem.n_nodes):
        rows = problem.first_row[node], problem.first_row[node + 1]
        for i in range(problem.first[rows[0]], problem.first[rows[1]]):
            after = problem.successor[i]
            if latest[after] != node:
                latest[after] = node
                if len(before):
                    before[first[after + 1]] = node
                first[after + 1 + (len(before) == 0)] += 1


def _search(
    first: np.ndarray, before: np.ndarray, order: np.ndarray, distance: np.ndarray, count: int
) -> int:
    done = 0
    while done < count:
        node = order[done]
        for i in range(first[node], first[node + 1]):
            if distance[before[i]] < 0:
                order[count], distance[before[i]] = before[i], distance[node] + 1
                count += 1
        done += 1
    return count

"""The local maxima of betweenness, by Brandes's (2001) algorithm."""

import functools
from typing import Any

import attrs
import numpy as np

from hrl import jit

_EDGE_VISITS = 10**9
_LEAST_SAMPLE = 16
_TIE = 1e-9
_SHARES = 8


def peaks(graph: Any, seed: int) -> np.ndarray:
    """The states whose betweenness no neighbour's exceeds, highest first.

    In a graph too large to search from every state, two samples of them are taken. Each has false
    peaks of its own, so only those of both are kept.
    """
    n, affordable = graph.shape[0], max(_EDGE_VISITS // max(graph.nnz, 1), 2 * _LEAST_SAMPLE)
    samples = [np.arange(n)]
    if affordable < n:
        samples = np.array_split(np.random.default_rng(seed).permutation(n)[:affordable], 2)
    total, is_peak = np.zeros(n), np.ones(n, bool)
    for sources in samples:
        score = _betweenness(graph, sources)
        highest_neighbour = graph.multiply(score).max(axis=1).toarray().ravel()
        is_peak &= (score > 0) & (score * (1 + _TIE) >= highest_neighbour)
        total += score
    found = np.flatnonzero(is_peak)
    return found[np.argsort(-np.round(total[found] / max(total.max(), 1) / _TIE), kind="stable")]


def _betweenness(graph: Any, sources: np.ndarray) -> np.ndarray:
    """Sources are shared out in the same way on any machine, so that the sum rounds alike."""
    shares = np.array_split(sources, _SHARES)
    score = np.sum(jit.in_parallel(functools.partial(_score, graph), shares), axis=0)
    if not np.isfinite(score).all():
        raise ValueError("This graph has over 10³⁰⁸ shortest paths between two states")
    return score


def _score(graph: Any, sources: np.ndarray) -> np.ndarray:
    n = graph.shape[0]
    counter = _Counter(
        indptr=jit.constant(graph.indptr, np.int32),
        neighbour=jit.constant(graph.indices, np.int32),
        order=np.zeros(n, np.int32),
        distance=np.zeros(n, np.int32),
        first_onward=np.zeros(n + 1, np.int32),
        onward=np.zeros(graph.nnz, np.int32),
        paths=np.zeros(n),
        share=np.zeros(n),
        score=np.zeros(n),
    )
    jit.call(_Counter.add_sources, counter, jit.constant(sources))
    return counter.score


@attrs.define(eq=False)
class _Counter:
    """Adds to each state's `score` its share of the shortest paths from some sources.

    Attributes:
        order, distance, paths: a breadth-first search, and the shortest paths to each state.
        first_onward, onward: in CSR form, by place in the order, the neighbours one step further.
        share: what each shortest path to a state earns for the states along it.
    """

    indptr: np.ndarray
    neighbour: np.ndarray
    order: np.ndarray
    distance: np.ndarray
    first_onward: np.ndarray
    onward: np.ndarray
    paths: np.ndarray
    share: np.ndarray
    score: np.ndarray
    visits: int = 0

    def add_sources(self, sources: np.ndarray) -> None:
        for source in sources:
            for place in range(self.search(source) - 1, 0, -1):
                state, beyond = self.order[place], 0.0
                for i in range(self.first_onward[place], self.first_onward[place + 1]):
                    beyond += self.share[self.onward[i]]
                self.score[state] += self.paths[state] * beyond
                self.share[state] = 1 / self.paths[state] + beyond
                self.visits += 1
                jit.listen(self.visits)

    def search(self, source: int) -> int:
        for state in range(len(self.distance)):
            self.distance[state], self.paths[state] = -1, 0.0
        self.order[0], self.distance[source], self.paths[source] = source, 0, 1.0
        done, count, n_onward = 0, 1, 0
        while done < count:
            state = self.order[done]
            further, paths = self.distance[state] + 1, self.paths[state]
            for i in range(self.indptr[state], self.indptr[state + 1]):
                after = self.neighbour[i]
                if self.distance[after] < 0:
                    self.order[count], self.distance[after] = after, further
                    count += 1
                if self.distance[after] == further:
                    self.paths[after] += paths
                    self.onward[n_onward] = after
                    n_onward += 1
            done += 1
            self.first_onward[done] = n_onward
        return count

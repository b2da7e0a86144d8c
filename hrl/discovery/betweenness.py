"""The local maxima of betweenness, by Brandes's (2001) algorithm."""

from typing import Any

import attrs
import numpy as np

from hrl import jit

_EDGE_VISITS = 10**9
_LEAST_SAMPLE = 16
_TIE = 1e-9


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
    n = graph.shape[0]
    indptr, neighbour = (jit.constant(x, np.int32) for x in (graph.indptr, graph.indices))
    order, distance = np.zeros(n, np.int32), np.zeros(n, np.int32)
    counter = _Counter(indptr, neighbour, order, distance, np.zeros(n), np.zeros(n), np.zeros(n))
    count = jit.Compiled(_Counter.add_source, counter)
    for source in sources.tolist():
        counter.source = source
        count()
    if not np.isfinite(counter.score).all():
        raise ValueError("This graph has over 10³⁰⁸ shortest paths between two states")
    return counter.score


@attrs.define(eq=False)
class _Counter:
    """Adds to each state's `score` its share of the shortest paths from `source`.

    Attributes:
        order, distance, paths: a breadth-first search, and the shortest paths to each state.
        share: what each shortest path to a state earns for the states along it.
    """

    indptr: np.ndarray
    neighbour: np.ndarray
    order: np.ndarray
    distance: np.ndarray
    paths: np.ndarray
    share: np.ndarray
    score: np.ndarray
    source: int = 0

    def add_source(self) -> None:
        for place in range(self.search() - 1, 0, -1):
            state, beyond = self.order[place], 0.0
            for i in range(self.indptr[state], self.indptr[state + 1]):
                after = self.neighbour[i]
                beyond += self.share[after] if self.distance[after] > self.distance[state] else 0.0
            self.score[state] += self.paths[state] * beyond
            self.share[state] = 1 / self.paths[state] + beyond

    def search(self) -> int:
        for state in range(len(self.distance)):
            self.distance[state], self.paths[state] = -1, 0.0
        self.order[0], self.distance[self.source], self.paths[self.source] = self.source, 0, 1.0
        done, count = 0, 1
        while done < count:
            state = self.order[done]
            for i in range(self.indptr[state], self.indptr[state + 1]):
                after = self.neighbour[i]
                if self.distance[after] < 0:
                    self.order[count], self.distance[after] = after, self.distance[state] + 1
                    count += 1
                if self.distance[after] > self.distance[state]:
                    self.paths[after] += self.paths[state]
            done += 1
        return count

"""Options from the eigenvectors of the state graph's Laplacian."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl import jit
from hrl.core import checks
from hrl.core.sparse import row_means
from hrl.discovery.eigenvectors import TIE, first_largest, lowest
from hrl.discovery.graph import adjacency, moves, plain, stopping_option
from hrl.options.carrying import carried
from hrl.options.option import Option
from hrl.planning.subgoals import Subgoal, heading_for
from hrl.planning.unrolled import reachable
from hrl.worlds.mdp import MDP

Pair = tuple[int, int]
_BATCH = 8


def eigenoptions(mdp: MDP, count: int = 8, *, gamma: float = 0.9, seed: int = 0) -> list[Option]:
    """Machado, Bellemare and Bowling (2017): each option climbs one eigenvector, or descends it.

    The vectors are the normalized Laplacian's, smallest first. An option earns e(s′) − e(s), and
    starts and goes on where some action is worth more than stopping. `seed` only starts the
    eigensolver, and does not change the options.
    """
    mdp, count, options = plain(mdp), checks.whole("count", count), list[Option]()
    gamma, o = checks.number("gamma", gamma, 0, 0.9999), mdp.outcomes

    def rewards() -> Iterator[tuple[np.ndarray, str]]:
        for i, e in enumerate(_vectors(mdp, (count + 1) // 2 + 1, checks.whole("seed", seed, 0))):
            rise = row_means(o.indptr, o.probability, e[o.next_state]) - e[mdp.choices.rows()]
            if abs(rise).max() > TIE:
                yield from [(rise, f"eigenvector {i}+"), (-rise, f"eigenvector {i}-")]

    def option(task: tuple[np.ndarray, str]) -> Option | None:
        return stopping_option(mdp, task[0], np.zeros(mdp.n_states), gamma, task[1])

    tasks = rewards()
    while batch := list(itertools.islice(tasks, min(count - len(options), _BATCH))):
        options += filter(None, jit.in_parallel(option, batch))
    return options


def _vectors(mdp: MDP, count: int, seed: int) -> Iterator[np.ndarray]:
    """All of them in order, found `count` at first, since some give no option."""
    graph, done = adjacency(mdp), 0
    while done < mdp.n_states:
        yield from lowest(graph, count, seed, normed=True)[1][done:]
        done, count = count, 2 * count


def covering_options(mdp: MDP, count: int = 8, *, seed: int = 0) -> list[Option]:
    """Jinnai et al. (2019): a pair of point options joins the Fiedler vector's extremes; repeat.

    The graph is that of the states that a run can meet. If it is in pieces, each pair goes to the
    piece whose λ₂ is lowest. Where the world is one-way, only the options that can arrive are made,
    and a small world may have fewer than `count`.
    """
    mdp, count, options = plain(mdp), checks.whole("count", count), list[Option]()
    directed, joined = moves(mdp), set[Pair]()
    met = np.flatnonzero(reachable(directed, mdp.start > 0))
    graph = adjacency(mdp)[met][:, met]
    piece = csgraph.connected_components(graph)[1]
    pieces = [
        _Piece(met[own], graph[own][:, own], checks.whole("seed", seed, 0))
        for own in np.split(np.argsort(piece, kind="stable"), np.cumsum(np.bincount(piece))[:-1])
        if len(own) > 1
    ]
    while pieces and len(options) < count:
        worst = pieces[first_largest(-np.array([each.connectivity for each in pieces]))]
        pairs = worst.widest(directed, joined)
        options += [_point_option(mdp, *pair) for pair in pairs]
        joined.update(pairs)
        if pairs:
            worst.join(*pairs[0])
        else:
            pieces.remove(worst)
    return options[:count]


def _point_option(mdp: MDP, source: int, target: int) -> Option:
    name = f"{mdp.labels[source]} to {mdp.labels[target]}"
    inside = np.delete(np.arange(mdp.n_states), target)
    return heading_for(mdp, [Subgoal(np.array([target]), inside, np.array([source]), name)])[0]


class _Piece:
    """Some states whose graph is connected, with its λ₂ and its Fiedler vector."""

    def __init__(self, states: np.ndarray, graph: Any, seed: int) -> None:
        self.states, self.graph, self.seed = states, graph, seed
        self._solve()

    def _solve(self) -> None:
        values, vectors = lowest(self.graph, 2, self.seed, normed=False)
        self.connectivity, self.fiedler = values[1], vectors[1]

    def join(self, source: int, target: int) -> None:
        ends = np.searchsorted(self.states, [source, target])
        edge = sparse.csr_array((np.ones(2), (ends, ends[::-1])), self.graph.shape)
        self.graph = self.graph.maximum(edge)
        self._solve()

    def widest(self, directed: Any, joined: set[Pair]) -> list[Pair]:
        """The new way between an extreme and the state farthest from it; and back, if possible."""
        gaps: dict[Pair, float] = {}
        for end in (first_largest(-self.fiedler), first_largest(self.fiedler)):
            state, gap = int(self.states[end]), abs(self.fiedler - self.fiedler[end])
            for outward in (True, False):
                graph = directed if outward else directed.T
                can = reachable(graph, np.arange(graph.shape[0]) == state)[self.states]
                taken = [pair[outward] for pair in joined if pair[not outward] == state]
                can &= ~np.isin(self.states, [state, *taken])
                if can.any():
                    far = first_largest(np.where(can, gap, -1.0))
                    other = int(self.states[far])
                    gaps[(state, other) if outward else (other, state)] = gap[far]
        if not gaps:
            return []
        pair = list(gaps)[first_largest(np.array(list(gaps.values())))]
        return [way for way in (pair, pair[::-1]) if way in gaps]


def algebraic_connectivity(mdp: MDP, options: Any = ()) -> float:
    """λ₂ of D − W, with an edge from where each subgoal option starts to its subgoal."""
    graph = adjacency(plain(mdp)).tolil()
    for option in (carried(option, mdp.labels, mdp.actions) for option in options):
        for target in option.subgoal:
            starts = np.flatnonzero(option.initiation)
            graph[starts, target] = graph[target, starts] = 1
    return float(lowest(graph.tocsr(), 2, 0, normed=False)[0][1])

"""Options from the eigenvectors of the state graph's Laplacian."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from hrl.core import checks
from hrl.core.mdp import MDP
from hrl.core.option import Option
from hrl.core.ragged import row_means
from hrl.core.subgoals import heading_for
from hrl.discovery.graph import adjacency, plain, stopping_option


def _lowest(graph: Any, count: int, seed: int, *, normed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The Laplacian's smallest eigenvalues, and their vectors as rows, each largest at +1."""
    laplacian, n = sparse.csc_array(csgraph.laplacian(graph, normed=normed)), graph.shape[0]
    if count >= n - 1:
        values, vectors = np.linalg.eigh(laplacian.toarray())
    else:
        start = np.random.default_rng(checks.whole("seed", seed, 0)).normal(size=n)
        values, vectors = linalg.eigsh(laplacian, count, sigma=-0.01 / n, v0=start, rng=seed)
    order = np.argsort(values)[:count]
    vectors = vectors.T[order]
    peaks = vectors[np.arange(len(order)), abs(vectors).round(10).argmax(axis=1)]
    return values[order], vectors / peaks[:, None]


def eigenoptions(mdp: MDP, count: int = 8, *, gamma: float = 0.9, seed: int = 0) -> list[Option]:
    """Machado, Bellemare and Bowling (2017): each option climbs one eigenvector, or descends it.

    The vectors are the normalized Laplacian's, smallest first. An option earns e(s′) − e(s), and
    starts and goes on where some action is worth more than stopping.
    """
    mdp, count, options = plain(mdp), checks.whole("count", count), list[Option]()
    o, nothing = mdp.outcomes, np.zeros(mdp.n_states)
    _, vectors = _lowest(adjacency(mdp), (count + 1) // 2 + 1, seed, normed=True)
    for i, e in enumerate(vectors):
        rise = row_means(o.first, o.probability, e[o.next_state]) - e[mdp.choices.rows()]
        for sign in (1, -1) if np.ptp(e) > 1e-9 else ():
            if len(options) < count:
                name = f"eigenvector {i}{'+' if sign > 0 else '-'}"
                option = stopping_option(
                    mdp, sign * rise, nothing, checks.number("gamma", gamma, 0, 0.9999), name
                )
                options += [option] if option else []
    return options


def covering_options(mdp: MDP, count: int = 8, *, seed: int = 0) -> list[Option]:
    """Jinnai et al. (2019): a pair of point options joins the Fiedler vector's extremes; repeat."""
    mdp, options = plain(mdp), list[Option]()
    graph, everywhere = adjacency(mdp), np.arange(mdp.n_states)
    if csgraph.connected_components(graph)[0] > 1:
        raise ValueError("Covering options need a state graph in one piece")
    while len(options) < checks.whole("count", count):
        fiedler = _lowest(graph, 2, seed, normed=False)[1][1].round(10)
        ends = np.array([fiedler.argmin(), fiedler.argmax()])
        for source, target in (ends, ends[::-1]):
            name, inside = (
                f"{mdp.labels[source]} to {mdp.labels[target]}",
                everywhere[everywhere != target],
            )
            options.append(
                heading_for(mdp, np.array([target]), inside, np.array([source]), None, name)
            )
        graph = graph.maximum(sparse.csr_array((np.ones(2), (ends, ends[::-1])), graph.shape))
    return options[:count]


def algebraic_connectivity(mdp: MDP, options: Any = ()) -> float:
    """λ₂ of D − W, with an edge from where each subgoal option starts to its subgoal."""
    graph = adjacency(plain(mdp)).tolil()
    for option in options:
        for target in option.subgoal:
            starts = np.flatnonzero(option.initiation)
            graph[starts, target] = graph[target, starts] = 1
    return float(_lowest(graph.tocsr(), 2, 0, normed=False)[0][1])

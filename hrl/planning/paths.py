"""The routes that a greedy agent can take."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
lazy import networkx as nx

from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import CUT, TERMINATED


def best_paths(mdp: MDP, q: Any, start: Any, *, most: int = 1000) -> list[list[Any]]:
    """Every path from `start` to a goal that takes only best actions and meets no state twice.

    `q` is (S, A). Values within rounding of each other tie, and an action leads to its most likely
    outcomes. A goal is where the episode terminates, or where any action would cut it.
    """
    q = np.asarray(q)
    if q.shape != (mdp.n_states, mdp.n_actions):
        raise ValueError(
            f"Paths need the values of primitives, {mdp.n_states, mdp.n_actions}, not {q.shape}"
        )
    graph = nx.DiGraph(list(_greedy_moves(mdp, q)))
    graph.add_nodes_from([mdp.index(start), "end"])
    useful = graph.subgraph(nx.ancestors(graph, "end") | {"end", mdp.index(start)})
    paths = islice(nx.all_simple_paths(useful, mdp.index(start), "end"), most)
    return sorted(([mdp.labels[s % mdp.n_states] for s in path[:-1]] for path in paths), key=len)


def _greedy_moves(mdp: MDP, q: np.ndarray) -> Iterator[tuple[Any, Any]]:
    """State s + S stands for s as the last of an episode."""
    o, states = mdp.outcomes, mdp.choices.rows()
    values = q[states, mdp.choices.column]
    best = np.full(mdp.n_states, -np.inf)
    np.maximum.at(best, states, values)
    for row in np.flatnonzero(np.isclose(values, best[states], rtol=1e-9, atol=0)):
        listed, state = np.arange(o.indptr[row], o.indptr[row + 1]), int(states[row])
        for i in listed[o.probability[listed] == o.probability[listed].max()]:
            after = int(o.next_state[i])
            if o.ending[i] == TERMINATED:
                yield from [(state, after + mdp.n_states), (after + mdp.n_states, "end")]
            else:
                yield state, "end" if o.ending[i] == CUT else after

"""The Louvain hierarchy of skills (Evans and Şimşek 2023)."""

from collections import defaultdict
from typing import Any

import numpy as np
lazy import networkx as nx

from hrl.core import checks
from hrl.core.sparse import distinct
from hrl.discovery.graph import adjacency, plain
from hrl.options.option import Local, Option
from hrl.planning.subgoals import Subgoal, where_possible
from hrl.worlds.mdp import MDP


def louvain_options(mdp: MDP, *, resolution: float = 0.05, seed: int = 0) -> list[Option]:
    """An option from each cluster to each neighbour, at every level but the lowest.

    The first of those levels takes actions. Each later one calls the options of the level below,
    along a shortest chain of its clusters.
    """
    mdp, options = plain(mdp), list[Option]()
    graph, resolution = (
        adjacency(mdp).tocoo(),
        checks.number("resolution", resolution, 0, above=True),
    )
    partitions = list(
        nx.community.louvain_partitions(
            nx.from_scipy_sparse_array(graph), resolution=resolution, seed=seed
        )
    )
    below: Any = None
    for depth, partition in enumerate(partitions[1:] or partitions, 1):
        members = sorted((np.array(sorted(part)) for part in partition), key=min)
        cluster = np.zeros(mdp.n_states, int)
        cluster[np.concatenate(members)] = np.repeat(
            np.arange(len(members)), list(map(len, members))
        )
        keys = distinct(cluster[graph.row] * len(members) + cluster[graph.col])
        pairs = [(a, b) for a, b in (divmod(k, len(members)) for k in keys.tolist()) if a != b]
        subgoals = [
            Subgoal(members[b], members[a], members[a], f"level {depth}: cluster {a} to {b}")
            for a, b in pairs
        ]
        # The graph has no directions, but the world may be one-way.
        made = (
            [_calling(mdp, x, below) for x in subgoals] if below else where_possible(mdp, subgoals)
        )
        level = {pair: option for pair, option in zip(pairs, made, strict=True) if option}
        incoming = defaultdict(list)
        for (a, b), option in level.items():
            incoming[b].append((a, option))
        below = cluster, incoming
        options += level.values()
    if not options:
        raise ValueError(f"At resolution {resolution} the graph is one cluster: raise it")
    return options


def _calling(mdp: MDP, subgoal: Subgoal, below: Any) -> Option | None:
    target, source, _, name = subgoal
    (cluster, incoming), S = below, mdp.n_states
    left, frontier, children = (
        set(cluster[source].tolist()),
        np.unique(cluster[target]).tolist(),
        [],
    )
    for reached in frontier:
        for before, option in incoming[reached]:
            if before in left:
                left.remove(before)
                frontier.append(before)
                children.append(option)
    if not children:
        return None
    starts = [child.initiation.states[child.initiation.values] for child in children]
    states, place = (
        np.concatenate(starts),
        np.repeat(np.arange(len(starts)), list(map(len, starts))),
    )
    states, place, yes = np.sort(states), place[np.argsort(states)], np.ones(len(states), bool)
    parts = (
        Local(S, states, yes, False),
        Local(S, states, place, -1),
        Local(S, states, 0.0 * yes, 1.0),
    )
    return Option(*parts, name, over=children, labels=mdp.labels, actions=mdp.actions)

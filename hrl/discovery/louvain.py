"""The Louvain hierarchy of skills (Evans and Şimşek 2023)."""

from collections import defaultdict
from typing import Any

import numpy as np

from hrl.core import checks
from hrl.discovery.graph import adjacency, plain
from hrl.options.option import Local, Option
from hrl.planning.subgoals import heading_for
from hrl.worlds.mdp import MDP

Level = dict[tuple[int, int], Option]


def louvain_options(mdp: MDP, *, resolution: float = 0.05, seed: int = 0) -> list[Option]:
    """An option from each cluster to each neighbour, at every level but the lowest.

    The first of those levels takes actions. Each later one calls the options of the level below,
    along a shortest chain of its clusters.
    """
    import networkx as nx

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
        level: Level = {}
        for a, b in np.unique(
            np.stack([cluster[graph.row], cluster[graph.col]], 1), axis=0
        ).tolist():
            name = f"level {depth}: cluster {a} to {b}"
            if a != b and (option := _between(mdp, members[a], members[b], below, name)):
                level[a, b] = option
        incoming = defaultdict(list)
        for (a, b), option in level.items():
            incoming[b].append((a, option))
        below = cluster, incoming
        options += level.values()
    if not options:
        raise ValueError(f"At resolution {resolution} the graph is one cluster: raise it")
    return options


def _between(
    mdp: MDP, source: np.ndarray, target: np.ndarray, below: Any, name: str
) -> Option | None:
    if below is None:
        try:
            return heading_for(mdp, target, source, source, None, name)
        except ValueError:  # The graph has no directions, but the world may be one-way here.
            return None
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

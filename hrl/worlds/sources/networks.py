"""MDPs to and from NetworkX graphs."""

import ast
from typing import Any

import numpy as np
lazy import networkx as nx

from hrl.core.checks import floats
from hrl.core.labels import Labels
from hrl.core.sparse import row_of_entries
from hrl.worlds.outcomes import CUT, TERMINATED, Listing
from hrl.worlds.sources.edges import edges_with_actions, plain_edges


def network(graph: Any) -> Listing:
    graph = graph if graph.is_directed() else graph.to_directed(as_view=True)
    labels, usual = Labels(graph), graph.graph.get("edge_default", {})
    edges = [
        (a, b, {str(key).lower(): x for key, x in (usual | data).items()})
        for a, b, data in graph.edges(data=True)
    ]
    source, target = (np.array([labels.find(e[end]) for e in edges], np.int32) for end in (0, 1))
    keys = {key for *_, data in edges for key in data}

    def column(name: str, default: float | None) -> np.ndarray:
        """With None for a default, every edge must have it."""
        for a, b, _ in (edge for edge in edges if default is None and name not in edge[2]):
            raise ValueError(f"The edge from {a!r} to {b!r} has no {name}, but others have")
        return floats(f"The edges' {name}", [data.get(name, default) for *_, data in edges])

    is_weighted = "weight" in keys and "reward" not in keys
    reward = column("weight", None) if is_weighted else column("reward", 0)
    probability = column(next((k for k in ("probability", "prob", "p") if k in keys), "p"), 1)
    ending = np.where(column("terminated", 0), TERMINATED, CUT * column("truncated", 0))
    if "action" in keys:
        actions, action = _actions(graph, edges)
        by_edge = {"probability": probability, "reward": reward, "ending": ending}
        listing = edges_with_actions(labels, actions, source, action, next_state=target, **by_edge)
    else:
        listing = plain_edges(labels, source, target, reward)
        listing.probability, listing.ending = probability, ending
    nodes = [graph.graph.get("node_default", {}) | data for _, data in graph.nodes(data=True)]
    chances = [data.get("start", 0) for data in nodes]
    listing.start = chances if any(chances) else None
    listing.terminal = np.array([data.get("terminal", False) for data in nodes], bool)
    listing.max_episode_steps = graph.graph.get("max_episode_steps")
    return listing


def _actions(graph: Any, edges: list[Any]) -> tuple[Labels, np.ndarray]:
    """Their labels, in the order that the graph lists them or else as met, and each edge's."""
    for a, b, _ in (edge for edge in edges if "action" not in edge[2]):
        raise ValueError(f"The edge from {a!r} to {b!r} has no action, but others have")
    listed = graph.graph.get("actions", ())
    if isinstance(listed, str):
        try:
            listed = ast.literal_eval(listed)
        except ValueError, SyntaxError:
            listed = ()
    labels = {_plain(action): action for action in listed}
    taken = [labels.get(data["action"], data["action"]) for *_, data in edges]
    actions = Labels(dict.fromkeys([*listed, *taken]))
    return actions, np.array(list(map(actions.find, taken)))


def _plain(label: Any) -> Any:
    """A number or a string, which is all that a graph's file can hold."""
    label = _literal(label)
    return label if isinstance(label, int | float | str) else repr(label)


def _literal(label: Any) -> Any:
    """A label that `ast.literal_eval` reads back; for an object of any other kind, its name."""
    if isinstance(label, tuple):
        return tuple(map(_literal, label))
    label = label.item() if isinstance(label, np.generic) else label
    return label if type(label) in (bool, int, float, str, type(None)) else str(label)


def as_network(mdp: Any) -> Any:
    labels, actions, o = list(mdp.labels), list(map(_plain, mdp.actions)), mdp.outcomes
    graph = nx.MultiDiGraph(actions=repr(list(map(_literal, mdp.actions))))
    if mdp.max_episode_steps is not None:
        graph.graph["max_episode_steps"] = mdp.max_episode_steps
    for label, start, terminal in zip(
        labels, mdp.start.tolist(), mdp.terminal.tolist(), strict=True
    ):
        graph.add_node(label, start=start, terminal=terminal)
    row = row_of_entries(o.indptr)
    columns = (
        mdp.choices.rows()[row],
        mdp.choices.column[row],
        o.next_state,
        o.probability,
        o.reward,
        o.ending,
    )
    for s, a, after, p, reward, ending in zip(*(c.tolist() for c in columns), strict=True):
        ends = {"terminated": ending == TERMINATED, "truncated": ending == CUT}
        graph.add_edge(
            labels[s], labels[after], action=actions[a], probability=p, reward=reward, **ends
        )
    return graph

"""MDPs to and from NetworkX graphs."""

from typing import Any

import numpy as np

from hrl.core.checks import floats
from hrl.core.labels import Labels
from hrl.core.outcomes import CUT, TERMINATED, Listing
from hrl.core.ragged import row_of_entries
from hrl.core.sources.edges import edges_with_actions, plain_edges, with_goals


def network(graph: Any, goal: Any, at_goal: str, start: Any) -> Listing:
    graph = graph if graph.is_directed() else graph.to_directed(as_view=True)
    labels, edges = Labels(graph), list(graph.edges(data=True))
    source, target = (np.array([labels.find(e[end]) for e in edges], np.int32) for end in (0, 1))

    def column(name: str, default: float) -> np.ndarray:
        return floats(f"The edges' {name}", [data.get(name, default) for *_, data in edges])

    if any("action" in data for *_, data in edges):
        for a, b, _ in (edge for edge in edges if "action" not in edge[2]):
            raise ValueError(f"The edge from {a!r} to {b!r} has no action, but others have")
        actions = Labels(
            dict.fromkeys([*graph.graph.get("actions", ()), *(e[2]["action"] for e in edges)])
        )
        action = np.array([actions.find(data["action"]) for *_, data in edges])
        ending = np.where(column("terminated", 0), TERMINATED, CUT * column("truncated", 0))
        by_edge = {"probability": column("probability", 1), "reward": column("reward", 0)}
        listing = edges_with_actions(
            labels, actions, source, action, next_state=target, ending=ending, **by_edge
        )
    else:
        listing = plain_edges(labels, source, target, column("reward", 0))
        listing.probability = column("probability", 1)
    chances = [chance for _, chance in graph.nodes(data="start", default=0)]
    listing.start = chances if any(chances) else None
    listing.terminal = np.array(
        [flag for _, flag in graph.nodes(data="terminal", default=False)], bool
    )
    return with_goals(listing, goal, at_goal, start)


def as_network(mdp: Any) -> Any:
    import networkx as nx

    graph, labels, o = nx.MultiDiGraph(actions=list(mdp.actions)), list(mdp.labels), mdp.outcomes
    for label, start, terminal in zip(
        labels, mdp.start.tolist(), mdp.terminal.tolist(), strict=True
    ):
        graph.add_node(label, start=start, terminal=terminal)
    row = row_of_entries(o.first)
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
            labels[s], labels[after], action=mdp.actions[a], probability=p, reward=reward, **ends
        )
    return graph

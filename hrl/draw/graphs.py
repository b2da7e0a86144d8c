"""Drawings of small graphs."""

from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

from hrl.core.sparse import row_of_entries
from hrl.results import canvas
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import CUT

MOST_STATES = 200


@canvas.styled
def graph(mdp: MDP, q: Any = None, *, title: str = "", path: Any = None) -> Figure:
    """States and transitions, labelled with rewards or with `q` (S, A), best actions in colour."""
    if mdp.n_states > MOST_STATES:
        raise ValueError(f"A drawing holds {MOST_STATES} states, not {mdp.n_states:,}")
    o, row = mdp.outcomes, row_of_entries(mdp.outcomes.indptr)
    state, action = mdp.choices.rows()[row], mdp.choices.column[row]
    if q is not None and np.shape(q) != (mdp.n_states, mdp.n_actions):
        raise ValueError(f"q must have the shape {mdp.n_states, mdp.n_actions}, not {np.shape(q)}")
    shown = o.reward if q is None else np.asarray(q)[state, action]
    network = nx.DiGraph()
    network.add_nodes_from(range(mdp.n_states))
    for i in np.argsort(shown)[~mdp.terminal[state[np.argsort(shown)]]]:
        best = q is not None and np.isclose(shown[i], shown[state == state[i]].max(), 1e-9, 0)
        network.add_edge(int(state[i]), int(o.next_state[i]), value=shown[i], best=best)
    is_goal = mdp.terminal | np.isin(np.arange(mdp.n_states), state[o.ending == CUT])
    side = max(canvas.COLUMN, 1.3 * mdp.n_states**0.5)
    figure, (axes,) = canvas.panels(1, path, width=side, height=side)
    place, bend = nx.kamada_kawai_layout(network.to_undirected(), weight=None), "arc3,rad=0.22"
    nx.draw_networkx(
        network,
        place,
        ax=axes,
        labels={s: canvas.text(label) for s, label in enumerate(mdp.labels)},
        font_size=8,
        node_color=np.where(is_goal, canvas.COLOURS[4], "#DDDDDD"),
        edge_color=[
            canvas.COLOURS[0] if best else "#AAAAAA" for *_, best in network.edges(data="best")
        ],
        connectionstyle=bend,
    )
    values = {(a, b): f"{value:.4g}" for a, b, value in network.edges(data="value")}
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    nx.draw_networkx_edge_labels(
        network, place, values, ax=axes, font_size=7, rotate=False, bbox=box, connectionstyle=bend
    )
    key = "Rewards" if q is None else "Q; best actions in blue"
    axes.set_title(f"{canvas.text(title)}\n{key}".strip())
    axes.margins(0.05)
    axes.set_axis_off()
    return canvas.finish(figure, path)

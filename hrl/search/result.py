"""What one search found."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hrl.search.uct import Search


class SearchResult:
    """The root's estimates, and the whole tree as tables.

    Attributes:
        choice: the number of the option with the highest Q.
        q: (O,), −∞ for an option that cannot start or was never tried.
        visits: (O,).
        value: the highest Q.
        simulations, steps: what the search spent; steps of the simulator.
    """

    def __init__(
        self, search: Search, choice: int, names: list[str], labels: Sequence[Any] | None
    ) -> None:
        tree = search.tree
        self._nodes = _copy(tree.nodes, tree.n_nodes)
        self._edges = _copy(tree.edges, tree.n_edges)
        self.option_names, self._labels = names, labels
        root = self._edges[: self._nodes["width"][0]]
        option, tries, q = root["option"], root["visits"], root["q"]
        self.q, self.visits = np.full(len(names), -np.inf), np.zeros(len(names), np.int64)
        self.q[option], self.visits[option] = np.where(tries > 0, q, -np.inf), tries
        self.choice, self.value = int(choice), float(self.q[choice])
        self.simulations, self.steps = int(tries.sum()), search.steps

    def __repr__(self) -> str:
        name = self.option_names[self.choice]
        return f"SearchResult({name!r}, value={self.value:.4g}, simulations={self.simulations})"

    @functools.cached_property
    def nodes(self) -> pd.DataFrame:
        """A row per node, the root first: the `edge` that led to it, that option's `steps`, whether
        the episode `ended`, its `visits` and `value`, and in an MDP its `state`."""
        n = self._nodes
        columns = {"edge": n["parent"], "steps": abs(n["span"]), "ended": n["span"] < 0}
        table = pd.DataFrame({**columns, "visits": n["visits"], "value": n["value"]})
        if self._labels is not None:
            table["state"] = [self._labels[s] for s in n["key"].tolist()]
        return table

    @functools.cached_property
    def edges(self) -> pd.DataFrame:
        """A row per edge: its `node`, `option`, `visits` and `q`."""
        n, e = self._nodes, self._edges
        expanded = np.flatnonzero(n["width"])
        expanded = expanded[np.argsort(n["first_edge"][expanded])]
        columns = {"node": np.repeat(expanded, n["width"][expanded]), "option": e["option"]}
        return pd.DataFrame(
            {**columns, "visits": e["visits"], "q": np.where(e["visits"] > 0, e["q"], np.nan)}
        )


def _copy(records: Any, count: int) -> np.ndarray:
    """As bytes, since NumPy copies records field by field."""
    return np.frombuffer(np.asarray(records)[:count].tobytes(), records.dtype)

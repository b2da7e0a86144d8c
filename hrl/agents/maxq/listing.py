"""The situations of a task graph in an MDP, listed for every state before the run."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Edge, Graph
from hrl.agents.maxq.situations import NoChild, NoSuchPlace, Packing, RootEnds, Situations
from hrl.core import checks
from hrl.core.protocols import World
from hrl.core.view import Counter, Indexer, View
from hrl.options.calls import NONE


def listed(graph: Graph, views: list[Any], env: World) -> tuple[Situations, Packing, Packing]:
    """With the packings of the completion values and of the rewards. `views` are the actions'."""
    return _Listing(graph, env).result(views)


@attrs.frozen(eq=False)
class _Listed:
    whole: Indexer

    def locate(self, situations: Situations, state: int, terminated: bool) -> int:
        return state


class _Listing:
    """Asks each function about just the states where its answer matters."""

    def __init__(self, graph: Graph, env: World) -> None:
        self.graph, self.mdp = graph, env.traits.model
        self.labels, choices = list(self.mdp.labels), self.mdp.choices
        self.done = list(choices.dense(np.zeros(len(choices.column), bool), True).T)
        self.pseudo_reward = [np.zeros(len(self.labels))] * graph.n_actions
        self.child: list[np.ndarray] = []
        for node in range(graph.n_actions, graph.root + 1):
            self._add(graph.subtasks[node], graph.edges[node])
        if (s := checks.first_true(self.done[-1] & ~self.mdp.terminal)) is not None:
            raise RootEnds(self.labels[s])

    def _ask(self, function: Any, where: np.ndarray, dtype: type) -> np.ndarray:
        answers: np.ndarray = np.zeros(len(self.labels), dtype)
        if function:
            answers[where] = [function(self.labels[s]) for s in np.flatnonzero(where)]
        return answers

    def _add(self, task: Any, edges: list[Edge]) -> None:
        done = self._ask(task.done, ~self.mdp.terminal, bool) | self.mdp.terminal
        called = [self._called(edge, ~done) for edge in edges]
        is_stuck = ~done & (np.max(called, axis=0, initial=NONE) == NONE)
        if (s := checks.first_true(is_stuck)) is not None:
            raise NoChild(self.labels[s], f"Subtask '{task.name}'")
        self.child += called
        self.done.append(done)
        self.pseudo_reward.append(self._ask(task.pseudo_reward, done, float))

    def _called(self, edge: Edge, is_live: np.ndarray) -> np.ndarray:
        place, called = self._ask(edge.pick, is_live, int), np.full(len(is_live), NONE)
        if (
            s := checks.first_true(is_live & ((place < 0) | (place >= len(edge.nodes))))
        ) is not None:
            raise NoSuchPlace(place[s], self.labels[s])
        for i, node in enumerate(edge.nodes):
            called[is_live & (place == i) & ~self.done[node]] = node
        return called

    def _rows(self, view: Any, where: np.ndarray) -> tuple[np.ndarray, Any]:
        """Each state's row, and how many there are. A function's rows are those that it gives."""
        if view is None:
            return np.arange(len(where)), len(where)
        if isinstance(view, View) and (view.size is None or not callable(view.function)):
            return view.tabulate(self.mdp.labels)
        if isinstance(view, View):
            rows = np.zeros(len(where), int)
            rows[where] = view.tabulate([self.labels[s] for s in np.flatnonzero(where)])[0]
            return rows, view.size
        seen: dict[Any, int] = {}
        rows = self._ask(lambda label: seen.setdefault(view(label), len(seen)), where, int)
        return rows, len(seen)

    def _positions(self, rows: list[tuple[np.ndarray, Any]]) -> tuple[np.ndarray, Packing]:
        packing = Packing.of([size for _, size in rows])
        return np.transpose([packing.position(i, r) for i, (r, _) in enumerate(rows)]), packing  # type: ignore[arg-type]

    def result(self, views: list[Any]) -> tuple[Situations, Packing, Packing]:
        edges = [edge for edges in self.graph.edges for edge in edges]
        nowhere = np.zeros(len(self.labels), int), 0
        pairs = zip(edges, self.child, strict=True)
        rows = [nowhere if e.final else self._rows(e.view, child != NONE) for e, child in pairs]
        completion, of_edges = self._positions(rows)
        completion[:, [edge.final for edge in edges]] = NONE
        reward, of_actions = self._positions(list(map(self._rows, views, np.invert(self.done))))
        child, done, pseudo_reward = map(np.transpose, (self.child, self.done, self.pseudo_reward))
        arrays = map(jit.constant, (child, completion, reward, done, pseudo_reward))
        return Situations(*arrays, _Listed(Counter(0))), of_edges, of_actions  # type: ignore[call-arg]

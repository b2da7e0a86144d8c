"""The situations of a task graph in an MDP, listed for every state before the run."""

import functools
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Graph
from hrl.agents.maxq.rules import Rules
from hrl.agents.maxq.situations import NoChild, NoSuchPlace, Packing, RootEnds, Situations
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


@attrs.frozen(eq=False)
class _InPython:
    """Functions of a label, which need not compile. Where there is none, the answer is 0."""

    callback: jit.Callback
    is_given: np.ndarray

    @classmethod
    def of(cls, labels: list[Any], functions: list[Any], kind: type) -> _InPython:
        def answer(question: int) -> float:
            state, which = divmod(question, len(functions))
            return float(kind(functions[which](labels[state])))

        return cls(jit.Callback(answer), jit.constant(list(map(bool, functions))))

    def at(self, which: int, state: int) -> float:
        if not self.is_given[which]:
            return 0.0
        return self.callback.call(state * len(self.is_given) + which)


def _apply_to_each(rules: Rules, into: Situations, terminal: np.ndarray) -> None:
    for state in range(len(terminal)):
        rules.apply(into, state, state, terminal[state])


class _Listing:
    def __init__(self, graph: Graph, env: World) -> None:
        self.graph, self.mdp = graph, env.traits.model
        self.labels, choices = list(self.mdp.labels), self.mdp.choices
        rules = Rules.of(graph, env, functools.partial(_InPython.of, self.labels))
        self.rows = Situations.blank(graph, len(self.labels), _Listed(Counter(0)))
        self.rows.done[:, : graph.n_actions] = choices.dense(
            np.zeros(len(choices.column), bool), True
        )
        try:
            jit.call(_apply_to_each, rules, self.rows, self.mdp.terminal)
        except NoChild as error:
            state, node = error.args
            raise NoChild(self.labels[state], str(graph.subtasks[node].name)) from None
        except (RootEnds, NoSuchPlace) as error:
            raise type(error)(*error.args[:-1], self.labels[error.args[-1]]) from None

    def _rows(self, view: Any, where: np.ndarray) -> tuple[np.ndarray, Any]:
        """Each state's row, and how many there are. A function's rows are those that it gives."""
        if view is None:
            return np.arange(len(where)), len(where)
        if isinstance(view, View) and (view.size is None or not callable(view.function)):
            return view.tabulate(self.mdp.labels)
        rows = np.zeros(len(where), int)
        if isinstance(view, View):
            rows[where] = view.tabulate([self.labels[s] for s in np.flatnonzero(where)])[0]
            return rows, view.size
        seen: dict[Any, int] = {}
        keys = (view(self.labels[s]) for s in np.flatnonzero(where))
        rows[where] = [seen.setdefault(key, len(seen)) for key in keys]
        return rows, len(seen)

    def _positions(self, rows: list[tuple[np.ndarray, Any]]) -> tuple[np.ndarray, Packing]:
        packing = Packing.of([size for _, size in rows])
        return np.transpose([packing.position(i, r) for i, (r, _) in enumerate(rows)]), packing  # type: ignore[arg-type]

    def result(self, views: list[Any]) -> tuple[Situations, Packing, Packing]:
        edges = [edge for edges in self.graph.edges for edge in edges]
        nowhere = np.zeros(len(self.labels), int), 0
        pairs = zip(edges, self.rows.child.T, strict=True)
        rows = [nowhere if e.final else self._rows(e.view, child != NONE) for e, child in pairs]
        completion, of_edges = self._positions(rows)
        completion[:, [edge.final for edge in edges]] = NONE
        child, done, pseudo_reward = self.rows.child, self.rows.done, self.rows.pseudo_reward
        reward, of_actions = self._positions(
            [self._rows(v, ~done[:, a]) for a, v in enumerate(views)]
        )
        arrays = map(jit.constant, (child, completion, reward, done, pseudo_reward))
        return Situations(*arrays, self.rows.source), of_edges, of_actions  # type: ignore[call-arg]

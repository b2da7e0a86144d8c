"""The situations of a task graph where states are not listed: each is asked for when met."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Graph
from hrl.agents.maxq.rules import Rules
from hrl.agents.maxq.situations import Packing, Situations
from hrl.core.protocols import World
from hrl.core.states import key_of
from hrl.core.steps import State
from hrl.core.view import Counter, Indexer, View
from hrl.options.calls import NONE


@attrs.frozen(eq=False)
class _Function:
    function: Any

    def at(self, state: State) -> float:
        return float(self.function(state))


def _zero(state: State) -> float:
    return 0.0


def _switch(functions: list[Any]) -> Any:
    return jit.Switch([_Function(function or _zero) for function in functions], ("at",))


@attrs.define(eq=False)
class _Asking(Rules):
    """Keeps the two latest situations. Each switch has a function for each node, edge or action.

    Attributes:
        keys, is_known: each row's state, if it has one.
    """

    whole: Indexer
    is_final: np.ndarray
    edge_view: Any
    action_view: Any
    of_edges: Packing
    of_actions: Packing
    keys: np.ndarray = attrs.Factory(lambda: np.zeros(2, np.int64))
    is_known: np.ndarray = attrs.Factory(lambda: np.zeros(2, bool))
    latest: int = 0

    def locate(self, situations: Situations, state: State, terminated: bool) -> int:
        key = key_of(state)
        if terminated or not (self.is_known[self.latest] and self.keys[self.latest] == key):
            row = self.latest = 1 - self.latest
            if terminated or not (self.is_known[row] and self.keys[row] == key):
                self.describe(situations, row, state, terminated)
                self.keys[row], self.is_known[row] = key, not terminated
        return self.latest

    @jit.large
    def describe(self, into: Situations, row: int, state: State, terminated: bool) -> None:
        self.apply(into, row, state, terminated)
        for a in range(0 if terminated else into.reward.shape[1]):
            if not into.done[row, a]:
                index = int(self.action_view.at(a, state))
                into.reward[row, a] = self.of_actions.position(a, index)
        for edge in range(len(self.is_final)):
            into.completion[row, edge] = NONE
            if into.child[row, edge] != NONE and not self.is_final[edge]:
                index = int(self.edge_view.at(edge, state))
                into.completion[row, edge] = self.of_edges.position(edge, index)


def asked(graph: Graph, views: list[Any], env: World) -> tuple[Situations, Packing, Packing]:
    """As `listed` gives them for an MDP."""
    edges = [edge for edges in graph.edges for edge in edges]
    edge_views = [edge.view for edge in edges if not edge.final]
    whole = env.indexer(None) if None in edge_views + views else Counter(0)

    def asker(functions: list[Any], kind: type) -> Any:
        return _switch([function and env.bind(function) for function in functions])

    def viewed(views: list[Any], is_final: list[bool]) -> tuple[Any, Packing]:
        indexers = [env.indexer(View.of(view)) if view else whole for view in views]
        sizes = [
            0 if final else None if i is whole else i.size
            for i, final in zip(indexers, is_final, strict=True)
        ]
        return _switch([indexer.index for indexer in indexers]), Packing.of(sizes)

    is_final = [edge.final for edge in edges]
    edge_view, of_edges = viewed([None if edge.final else edge.view for edge in edges], is_final)
    action_view, of_actions = viewed(views, [False] * len(views))
    source = _Asking.of(
        graph,
        env,
        asker,
        whole=whole,
        is_final=jit.constant(is_final),
        edge_view=edge_view,
        action_view=action_view,
        of_edges=of_edges,
        of_actions=of_actions,
    )
    return Situations.blank(graph, 2, source), of_edges, of_actions

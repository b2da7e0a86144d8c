"""The situations of a task graph where states are not listed: each is asked for when met."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Graph
from hrl.agents.maxq.situations import NoChild, NoSuchPlace, Packing, RootEnds, Situations
from hrl.core.protocols import World
from hrl.core.sparse import row_starts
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
class _Asking:
    """Keeps the two latest situations. Each switch has a function for each node, edge or action.

    Attributes:
        first_node, nodes: in CSR form, what each edge may call.
        keys, is_known: each row's state, if it has one.
    """

    world: World
    whole: Indexer
    first_edge: np.ndarray
    first_node: np.ndarray
    nodes: np.ndarray
    is_final: np.ndarray
    done: Any
    pseudo_reward: Any
    pick: Any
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
        n_actions, root = into.reward.shape[1], into.done.shape[1] - 1
        for a in range(0 if terminated else n_actions):
            into.done[row, a] = not self.world.allows(state, a)
            if not into.done[row, a]:
                into.reward[row, a] = self.of_actions.position(
                    a, int(self.action_view.at(a, state))
                )
        for node in range(n_actions, root + 1):
            is_done = into.done[row, node] = terminated or self.done.at(node, state) != 0
            into.pseudo_reward[row, node] = self.pseudo_reward.at(node, state) if is_done else 0.0
            has_child = False
            for edge in range(self.first_edge[node], self.first_edge[node + 1]):
                into.child[row, edge] = into.completion[row, edge] = NONE
                if not is_done:
                    self.describe_edge(into, row, state, edge)
                    has_child = has_child or into.child[row, edge] != NONE
            if not is_done and not has_child:
                raise NoChild(state, "A subtask")
        if into.done[row, root] and not terminated:
            raise RootEnds(state)

    def describe_edge(self, into: Situations, row: int, state: State, edge: int) -> None:
        place = int(self.pick.at(edge, state))
        if not 0 <= place < self.first_node[edge + 1] - self.first_node[edge]:
            raise NoSuchPlace(place, state)
        child = self.nodes[self.first_node[edge] + place]
        if not into.done[row, child]:
            into.child[row, edge] = child
            if not self.is_final[edge]:
                index = int(self.edge_view.at(edge, state))
                into.completion[row, edge] = self.of_edges.position(edge, index)


def asked(graph: Graph, views: list[Any], env: World) -> tuple[Situations, Packing, Packing]:
    """As `listed` gives them for an MDP."""
    edges = [edge for edges in graph.edges for edge in edges]
    edge_views = [edge.view for edge in edges if not edge.final]
    whole = env.indexer(None) if None in edge_views + views else Counter(0)

    def bound(function: Any) -> Any:
        return function and env.bind(function)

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
    source = _Asking(
        world=env,
        whole=whole,
        first_edge=graph.first_edge,
        first_node=row_starts(np.array([len(edge.nodes) for edge in edges])),
        nodes=jit.constant([node for edge in edges for node in edge.nodes]),
        is_final=jit.constant(is_final),
        done=_switch([task and bound(task.done) for task in graph.subtasks]),
        pseudo_reward=_switch([task and bound(task.pseudo_reward) for task in graph.subtasks]),
        pick=_switch([bound(edge.pick) for edge in edges]),
        edge_view=edge_view,
        action_view=action_view,
        of_edges=of_edges,
        of_actions=of_actions,
    )
    rows = Situations(
        child=np.zeros((2, len(edges)), int),
        completion=np.zeros((2, len(edges)), int),
        reward=np.zeros((2, graph.n_actions), int),
        done=np.zeros((2, graph.root + 1), bool),
        pseudo_reward=np.zeros((2, graph.root + 1)),
        source=source,
    )
    return rows, of_edges, of_actions

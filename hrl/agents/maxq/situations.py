"""What a task graph's functions say in each state: listed ahead in an MDP, and else when met."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Edge, Graph
from hrl.core import checks
from hrl.core.protocols import World
from hrl.core.sparse import row_starts
from hrl.core.states import key_of
from hrl.core.steps import State
from hrl.core.view import Counter, Indexer, View
from hrl.options.calls import NONE


@attrs.frozen(eq=False)
class Situations:
    """Each array has a row for each situation, which `locate` finds.

    Attributes:
        child: for each edge, the node that it calls, or NONE if that cannot run.
        completion: for each edge, its position in the table of C, or NONE.
        reward: for each action, its position in the table of rewards.
        done, pseudo_reward: for each node. An action is done where it does not exist.
    """

    child: np.ndarray
    completion: np.ndarray
    reward: np.ndarray
    done: np.ndarray
    pseudo_reward: np.ndarray
    source: Any

    def locate(self, state: State, terminated: bool) -> int:
        """A row, which holds until two other states have been located."""
        return self.source.locate(self, state, terminated)


@attrs.frozen(eq=False)
class Packing:
    """Where the values of several views stand in one table.

    Those that see whole states come last, and take turns, so that the table can grow with a live
    environment's states.
    """

    offset: np.ndarray
    stride: np.ndarray
    n_viewed: int
    n_whole: int

    @classmethod
    def of(cls, sizes: list[int | None]) -> "Packing":
        """None is the size of a view of whole states."""
        is_whole = np.array([size is None for size in sizes])
        begins, n_whole = row_starts(np.array([size or 0 for size in sizes])), int(is_whole.sum())
        offset = np.where(is_whole, begins[-1] + np.cumsum(is_whole) - 1, begins[:-1])
        stride = np.where(is_whole, n_whole, 1)
        return cls(jit.constant(offset), jit.constant(stride), int(begins[-1]), n_whole)

    def size(self, n_states: int) -> int:
        return self.n_viewed + self.n_whole * n_states

    def position(self, view: int, index: int) -> int:
        return self.offset[view] + self.stride[view] * index


def situations(graph: Graph, views: list[Any], env: World) -> tuple[Situations, Packing, Packing]:
    """With the packings of the completion values and of the rewards. `views` are the actions'."""
    return _Listing(graph, env).result(views) if env.traits.model else _asking(graph, views, env)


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


class RootEnds(ValueError):
    """Raised with a state."""

    def __str__(self) -> str:
        return f"The root must last as long as the episode, but ends in {self.args[0]!r}"


class NoChild(ValueError):
    """Raised with a state, and who it is that has none."""

    def __str__(self) -> str:
        return f"{self.args[1]} has no child that can run in {self.args[0]!r}"


class NoSuchPlace(IndexError):
    """Raised with a place and a state."""

    def __str__(self) -> str:
        return f"A Child's pick gave {self.args[0]} in {self.args[1]!r}, which is outside its list"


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


def _asking(graph: Graph, views: list[Any], env: World) -> tuple[Situations, Packing, Packing]:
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

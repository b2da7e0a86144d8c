"""MAXQ's task graph, numbered. Nodes are the actions, then each subtask after its children."""

from typing import Any, NamedTuple

import numpy as np

from hrl.agents.maxq.hierarchy import Child, Subtask
from hrl.core import checks
from hrl.core.protocols import Traits
from hrl.core.sparse import row_starts
from hrl.options.calls import Calls
from hrl.options.option import Option, primitives


class Edge(NamedTuple):
    """`pick` is None, or a function from a label to a place among the nodes that it may call."""

    nodes: list[int]
    pick: Any
    view: Any
    final: bool


class Graph:
    """The last node is the root. `subtasks` and `edges` have an entry for each node."""

    def __init__(self, root: Subtask, traits: Traits) -> None:
        self.traits, self.n_actions = traits, len(traits.actions)
        self.subtasks: list[Any] = [None] * self.n_actions
        self.edges: list[list[Edge]] = [[] for _ in traits.actions]
        self._nodes: dict[Subtask, int] = {}
        self.root = self.node(root)
        self.first_edge = row_starts(np.array(list(map(len, self.edges))))

    def node(self, task: Any, above: tuple[Subtask, ...] = ()) -> int:
        if not isinstance(task, Subtask):
            if (action := self.traits.actions.number(task)) < 0:
                raise ValueError(
                    f"{task!r} is no Subtask, and none of the actions {self.traits.actions!r}"
                )
            return action
        if task in above:
            raise ValueError(f"Subtask '{task.name}' calls itself")
        if len(above) >= checks.MAX_DEPTH:
            raise ValueError(f"Subtask '{task.name}' is over the limit of {checks.MAX_DEPTH} deep")
        if task not in self._nodes:
            edges = [self._edge(child, (*above, task)) for child in task.children]
            self._nodes[task] = len(self.edges)
            self.subtasks.append(task)
            self.edges.append(edges)
        return self._nodes[task]

    def _edge(self, child: Child, path: tuple[Subtask, ...]) -> Edge:
        tasks, pick = child.task if child.pick else [child.task], child.pick
        if callable(child.task):
            tasks = self._tasks_named_by(child.task, path[-1])
            pick = lambda label: tasks.index(child.task(label))  # noqa: E731
        nodes = [self.node(task, path) for task in tasks]
        return Edge(nodes, pick, child.view or path[-1].view, child.final)

    def _tasks_named_by(self, function: Any, parent: Subtask) -> list[Any]:
        if (mdp := self.traits.model) is None:
            raise TypeError(
                f"A child of '{parent.name}' is a function, and only an MDP can list what that may"
                " give. Write Child([the tasks], pick=a function that gives a place among them)"
            )
        labels = (label for label, ends in zip(mdp.labels, mdp.terminal, strict=True) if not ends)
        live = (label for label in labels if not (parent.done and parent.done(label)))
        return list(dict.fromkeys(map(function, live)))

    def lowest(self) -> list[int]:
        """For each subtask the first subtask below it, or else itself."""
        lowest: list[int] = []
        for node, edges in enumerate(self.edges):
            below = [lowest[c] for edge in edges for c in edge.nodes if c >= self.n_actions]
            lowest.append(min([node, *below]))
        return lowest

    def calls(self) -> tuple[Calls, np.ndarray, np.ndarray]:
        """Every chain of subtasks down from the root; each one's last node, and the edge to it."""
        options = primitives(self.traits)
        children = [
            [
                (node, self.first_edge[parent] + e)
                for e, edge in enumerate(edges)
                for node in edge.nodes
            ]
            for parent, edges in enumerate(self.edges)
        ]
        for node in range(self.n_actions, self.root + 1):
            over = [options[child] for child, _ in children[node]]
            options.append(Option(None, 0, 0, self.subtasks[node].name, over=over))
        calls, chains = Calls.of(list(options[-1].over), self.traits.actions), children[self.root]
        for node, _ in chains:
            chains += children[node]
        last_node, edge = np.array(chains).T
        return calls, last_node, edge

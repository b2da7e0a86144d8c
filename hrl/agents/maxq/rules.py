"""Which of a task graph's nodes are done in a state, and which child each edge calls there."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.maxq.graph import Graph
from hrl.agents.maxq.situations import NoChild, NoSuchPlace, RootEnds, Situations
from hrl.core.protocols import World
from hrl.core.sparse import row_starts
from hrl.core.steps import State
from hrl.options.calls import NONE


@attrs.define(eq=False)
class Rules:
    """It asks each function only where its answer matters.

    Attributes:
        first_node, nodes: in CSR form, what each edge may call.
        done, pseudo_reward, pick: `at(i, state)` asks the function of node or edge i.
    """

    world: World
    first_edge: np.ndarray
    first_node: np.ndarray
    nodes: np.ndarray
    done: Any
    pseudo_reward: Any
    pick: Any

    @classmethod
    def of(
        cls, graph: Graph, env: World, asker: Callable[[list[Any], type], Any], **more: Any
    ) -> Any:
        """`asker` makes something with `at` out of functions or Nones, and their answers' type."""
        edges = [edge for edges in graph.edges for edge in edges]
        return cls(
            world=env,
            first_edge=graph.first_edge,
            first_node=row_starts(np.array([len(edge.nodes) for edge in edges])),
            nodes=jit.constant([node for edge in edges for node in edge.nodes]),
            done=asker([task and task.done for task in graph.subtasks], bool),
            pseudo_reward=asker(
                [task and task.pseudo_reward for task in graph.subtasks], np.float64
            ),
            pick=asker([edge.pick for edge in edges], int),
            **more,
        )

    def apply(self, into: Situations, row: int, state: State, terminated: bool) -> None:
        """Fill a row's `done`, `pseudo_reward` and `child`."""
        n_actions, root = into.reward.shape[1], into.done.shape[1] - 1
        for a in range(0 if terminated else n_actions):
            into.done[row, a] = not self.world.allows(state, a)
        for node in range(n_actions, root + 1):
            is_done = into.done[row, node] = terminated or self.done.at(node, state) != 0
            into.pseudo_reward[row, node] = self.pseudo_reward.at(node, state) if is_done else 0.0
            has_child = False
            for edge in range(self.first_edge[node], self.first_edge[node + 1]):
                into.child[row, edge] = NONE if is_done else self.called(into, row, state, edge)
                has_child = has_child or into.child[row, edge] != NONE
            if not is_done and not has_child:
                raise NoChild(state, node)
        if into.done[row, root] and not terminated:
            raise RootEnds(state)

    def called(self, into: Situations, row: int, state: State, edge: int) -> int:
        place = int(self.pick.at(edge, state))
        if not 0 <= place < self.first_node[edge + 1] - self.first_node[edge]:
            raise NoSuchPlace(place, state)
        child = self.nodes[self.first_node[edge] + place]
        return NONE if into.done[row, child] else child

"""A search tree in preallocated arrays. A node is a decision, and an edge an option tried there.

An edge has a child for each distinct outcome: the state arrived in, the steps taken, and whether
the episode ended. One child to an edge would be wrong wherever outcomes are random.
"""

from typing import Any

import attrs
import numpy as np

from hrl.core.states import mixed

NONE = -1

# Records keep a node in one cache line, and its edges side by side.
NODE = np.dtype(
    [
        ("key", "i8"),  # Of its state.
        ("parent", "i4"),  # The edge that leads to it.
        ("span", "i4"),  # That option's steps, negated if the episode ended.
        ("first_edge", "i4"),
        ("width", "i4"),  # How many edges; none until it is expanded.
        ("slot", "i8"),  # Its place in the hash table, or NONE.
        ("visits", "i8"),
        ("value", "f8"),  # The estimate of V.
        ("low", "f8"),  # The least return seen from it,
        ("high", "f8"),  # and the greatest.
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("option", "i4"),
        ("first_child", "i4"),
        ("visits", "i8"),
        ("total", "f8"),  # Q × visits.
        ("q", "f8"),
        ("novelty", "f8"),  # 1 / √visits.
    ],
    align=True,
)


@attrs.define(eq=False)
class Tree:
    """Node 0 is the root. `slots` is a hash table of all the children but each edge's first."""

    nodes: Any
    edges: Any
    slots: np.ndarray
    n_nodes: int = 0
    n_edges: int = 0

    @classmethod
    def with_room(cls, nodes: int, edges: int) -> Tree:
        records = np.zeros(nodes, NODE).view(np.recarray), np.zeros(edges, EDGE).view(np.recarray)
        return cls(*records, np.zeros(2 << nodes.bit_length(), np.int32))

    def reset(self, key: int) -> None:
        for node in range(self.n_nodes):
            if self.nodes[node].slot != NONE:
                self.slots[self.nodes[node].slot] = 0
        self.n_nodes = self.n_edges = 0
        self.add_node(NONE, key, 0, NONE)

    def add_node(self, edge: int, key: int, span: int, slot: int) -> int:
        node = self.nodes[self.n_nodes]
        node.parent, node.key, node.span, node.slot = edge, key, span, slot
        node.visits, node.width, node.value, node.low, node.high = 0, 0, 0.0, np.inf, -np.inf
        self.n_nodes += 1
        return self.n_nodes - 1

    def child(self, edge: int, key: int, span: int) -> int:
        """The node for this outcome, made if it is new; NONE if there is no room for it."""
        found, slot, mask = int(self.edges[edge].first_child), NONE, len(self.slots) - 1
        while found:
            node = self.nodes[found]
            if node.key == key and node.span == span and node.parent == edge:
                return found
            hashed = mixed(mixed(key) ^ (int(edge) << 20) ^ span) >> 36
            slot = (hashed if slot == NONE else slot + 1) & mask
            found = int(self.slots[slot])
        if self.n_nodes == len(self.nodes):
            return NONE
        if slot == NONE:
            self.edges[edge].first_child = self.n_nodes
        else:
            self.slots[slot] = self.n_nodes
        return self.add_node(edge, key, span, slot)

    def add_edges(self, node: Any, options: np.ndarray) -> bool:
        """False if there is no room for them."""
        if self.n_edges + len(options) > len(self.edges):
            return False
        node.first_edge, node.width = self.n_edges, len(options)
        for option in options:
            edge = self.edges[self.n_edges]
            edge.option, edge.first_child, edge.visits = option, 0, 0
            edge.total, edge.q, edge.novelty = 0.0, 0.0, np.inf
            self.n_edges += 1
        return True

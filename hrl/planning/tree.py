"""A search tree in preallocated arrays. A node is a decision, and an edge an option tried there.

An edge has a child for each distinct outcome: the state arrived in, the steps taken, and whether
the episode ended. One child to an edge would be wrong wherever outcomes are random.
"""

from typing import Any

import attrs
import numpy as np

from hrl import jit

NONE = -1
_GOLDEN = -0x61C8864680B583EB


def _mixed(number: int) -> int:
    """Spreads every bit over the others, without loss."""
    number = jit.wrapping_multiply(number ^ ((number >> 32) & 0xFFFFFFFF), _GOLDEN)
    return jit.wrapping_multiply(number ^ ((number >> 29) & 0x7FFFFFFFF), _GOLDEN)


def key_of(state: Any) -> int:
    """A number is its own key. A tuple's is a 64-bit hash, which is as good as unique."""
    words = jit.words(state)
    key = words[0]
    for i in range(1, len(words)):
        key = jit.wrapping_add(_mixed(key ^ _GOLDEN), words[i])
    return key


@attrs.define(eq=False)
class Tree:
    """Node 0 is the root.

    Attributes:
        parent, key, span: a node's edge, its state's key, and that option's steps (negated if the
            episode ended).
        visits, value: a node's simulations, and its estimate of V.
        low, high: the least and the greatest return seen from a node.
        first_edge, width: a node's edges; none until it is expanded.
        option, tries, total: an edge's option, its simulations, and Q times that.
        q, novelty: Q, and 1/√tries.
        slots, slot: a hash table of the nodes by parent, key and span, and each node's place in it.
    """

    parent: np.ndarray
    key: np.ndarray
    span: np.ndarray
    visits: np.ndarray
    first_edge: np.ndarray
    width: np.ndarray
    slot: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    option: np.ndarray
    tries: np.ndarray
    total: np.ndarray
    q: np.ndarray
    novelty: np.ndarray
    slots: np.ndarray
    n_nodes: int = 0
    n_edges: int = 0

    @classmethod
    def with_room(cls, nodes: int, edges: int) -> "Tree":
        by_node = [np.zeros(nodes, np.int64) for _ in range(7)] + [
            np.zeros(nodes) for _ in range(3)
        ]
        by_edge = [np.zeros(edges, np.int32), np.zeros(edges, np.int64)]
        by_edge += [np.zeros(edges) for _ in range(3)]
        return cls(*by_node, *by_edge, np.zeros(2 << nodes.bit_length(), np.int32))  # type: ignore[arg-type]

    def reset(self, key: int) -> None:
        for node in range(self.n_nodes):
            self.slots[self.slot[node]] = 0
        self.n_nodes = self.n_edges = 0
        self.add_node(NONE, key, 0, 0)

    def add_node(self, edge: int, key: int, span: int, slot: int) -> int:
        node, self.n_nodes = self.n_nodes, self.n_nodes + 1
        self.parent[node], self.key[node], self.span[node], self.slot[node] = edge, key, span, slot
        self.visits[node], self.width[node], self.value[node] = 0, 0, 0.0
        self.low[node], self.high[node] = np.inf, -np.inf
        return node

    def child(self, edge: int, key: int, span: int) -> int:
        """The node for this outcome, made if it is new; NONE if there is no room for it."""
        mask, edge = len(self.slots) - 1, int(edge)
        slot = (jit.wrapping_multiply(_mixed(key) ^ (edge << 20) ^ span, _GOLDEN) >> 36) & mask
        while self.slots[slot]:
            node = int(self.slots[slot])
            if self.parent[node] == edge and self.key[node] == key and self.span[node] == span:
                return node
            slot = (slot + 1) & mask
        if self.n_nodes == len(self.parent):
            return NONE
        self.slots[slot] = self.n_nodes
        return self.add_node(edge, key, span, slot)

    def add_edges(self, node: int, options: np.ndarray) -> bool:
        """False if there is no room for them."""
        first = self.n_edges
        if first + len(options) > len(self.option):
            return False
        self.first_edge[node], self.width[node] = first, len(options)
        self.n_edges += len(options)
        for i in range(len(options)):
            self.option[first + i], self.tries[first + i] = options[i], 0
            self.total[first + i], self.q[first + i], self.novelty[first + i] = 0.0, 0.0, np.inf
        return True

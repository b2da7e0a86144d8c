"""Monte Carlo tree search over options: UCT (Kocsis and Szepesvári 2006) with R and γᵏ."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.execution import Execution, NothingCanStart
from hrl.core.random import Random, argmax
from hrl.core.world import State
from hrl.planning.rollouts import Rollouts
from hrl.planning.tree import NONE, Tree, key_of


@attrs.define(eq=False)
class Search:
    """Every simulation steps the world again from the root, so the tree keeps no states.

    Attributes:
        depth: the horizon, in primitive steps. It cuts short an option that would go past it.
        is_bellman: whether a node is worth its best edge, and not its mean return.
        nodes, edges, rewards, discounts: the path of the current simulation, `length` edges long.
        elapsed: the primitive steps along it.
        steps: the simulator steps of this search so far.
    """

    tree: Tree
    run: Execution
    rollouts: Rollouts
    rng: Random
    depth: int
    exploration: float
    is_bellman: bool
    root: State
    scratch: np.ndarray
    scores: np.ndarray
    nodes: np.ndarray
    edges: np.ndarray
    rewards: np.ndarray
    discounts: np.ndarray
    length: int = 0
    elapsed: int = 0
    steps: int = 0

    @classmethod
    def of(
        cls, tree: Tree, run: Execution, rollouts: Rollouts, n_options: int, **settings: Any
    ) -> "Search":
        longest = min(settings["depth"], len(tree.parent)) + 1
        return cls(
            *(tree, run, rollouts, run.option_rng),
            **settings,
            root=run.state,
            scratch=np.zeros(n_options, np.int32),
            scores=np.zeros(n_options),
            nodes=np.zeros(longest, np.int64),
            edges=np.zeros(longest, np.int64),
            rewards=np.zeros(longest),
            discounts=np.zeros(longest),
        )

    def begin(self, state: State) -> None:
        self.tree.reset(key_of(state))
        self.root, self.steps = state, 0

    def run_simulation(self) -> None:
        self.run.state, self.length, self.elapsed, node, goes_on = self.root, 0, 0, 0, True
        while goes_on and self.elapsed < self.depth and self.expand(node):
            node = self.descend(node, self.select(node))
            goes_on = self.run.discount > 0
        self.steps += self.elapsed
        self.back_up(node, self.simulate() if goes_on else 0.0)

    def select(self, node: int) -> int:
        """The edge with the largest Q + 2c (range of returns here) √(ln N / n); untried ones first."""
        tree = self.tree
        first, width = tree.first_edge[node], tree.width[node]
        spread = tree.high[node] - tree.low[node]
        spread = spread if spread > 0 else 1.0
        scale = max(
            2 * self.exploration * spread * math.sqrt(math.log(max(tree.visits[node], 2))), 1e-300
        )
        for i in range(width):
            self.scores[i] = tree.q[first + i] + scale * tree.novelty[first + i]
        return first + argmax(jit.part(self.scores, 0, width), self.rng)

    def expand(self, node: int) -> bool:
        """Give a node its edges on its second visit, and return whether it has them."""
        tree = self.tree
        if node == NONE or (node > 0 and tree.visits[node] == 0):
            return False
        if tree.width[node] > 0:
            return True
        options = self.run.options.startable(self.run.state, self.scratch)
        if len(options) == 0:
            raise NothingCanStart(self.run.state)
        return tree.add_edges(node, options)

    def descend(self, node: int, edge: int) -> int:
        """Execute an edge's option, and return the node of its outcome."""
        run, i = self.run, self.length
        run.begin(self.tree.option[edge])
        while run.running and self.elapsed + run.steps < self.depth:
            run.step()
        self.nodes[i], self.edges[i] = node, edge
        self.rewards[i], self.discounts[i] = run.reward, run.discount
        self.length, self.elapsed = i + 1, self.elapsed + run.steps
        return self.tree.child(edge, key_of(run.state), run.steps if run.discount else -run.steps)

    def simulate(self) -> float:
        """Estimate the value of where the tree ends."""
        value, steps = self.rollouts.value(self.run.state, self.depth - self.elapsed)
        self.steps += steps
        return value

    def back_up(self, leaf: int, value: float) -> None:
        """Pass a return up the path: G ← R + γᵏ G.

        Under the Bellman backup an edge holds the sum over its children of visits × (R + γᵏ V), so
        what passes up is the change in visits × V.
        """
        tree, change = self.tree, value
        if leaf != NONE:
            self.visit(leaf, value)
            tree.value[leaf] += (value - tree.value[leaf]) / tree.visits[leaf]
        for i in range(self.length - 1, -1, -1):
            node, edge = self.nodes[i], self.edges[i]
            value = self.rewards[i] + self.discounts[i] * value
            tree.total[edge] += self.rewards[i] + self.discounts[i] * change
            tree.tries[edge] += 1
            tree.q[edge] = tree.total[edge] / tree.tries[edge]
            tree.novelty[edge] = 1 / math.sqrt(tree.tries[edge])
            self.visit(node, value)
            old, visits = tree.value[node], tree.visits[node]
            tree.value[node] = (
                self.best_q(node) if self.is_bellman else old + (value - old) / visits
            )
            change = old + visits * (tree.value[node] - old) if self.is_bellman else value

    def visit(self, node: int, value: float) -> None:
        tree = self.tree
        tree.visits[node] += 1
        tree.low[node], tree.high[node] = min(tree.low[node], value), max(tree.high[node], value)

    def tried_q(self, edge: int) -> float:
        return self.tree.q[edge] if self.tree.tries[edge] else -math.inf

    def best_q(self, node: int) -> float:
        best, first = -math.inf, self.tree.first_edge[node]
        for edge in range(first, first + self.tree.width[node]):
            best = max(best, self.tried_q(edge))
        return best

    def choice(self) -> int:
        """The root's option with the highest Q."""
        width = self.tree.width[0]
        for edge in range(width):
            self.scores[edge] = self.tried_q(edge)
        return self.tree.option[argmax(jit.part(self.scores, 0, width), self.rng)]

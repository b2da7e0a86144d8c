"""Monte Carlo tree search over options: UCT (Kocsis and Szepesvári 2006) with R and γᵏ."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random, argmax, top_two
from hrl.core.states import key_of
from hrl.core.steps import NothingCanStart, State
from hrl.options.execution import Execution
from hrl.search.rollouts import Rollouts
from hrl.search.tree import NONE, Tree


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

    tree: Tree = attrs.field(metadata=jit.SCRATCH)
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
    ) -> Search:
        longest = min(settings["depth"], len(tree.nodes)) + 1
        return cls(
            tree=tree,
            run=run,
            rollouts=rollouts,
            rng=run.option_rng,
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

    def select(self, at: int) -> int:
        """The edge with the largest Q + 2c (range of returns) √(ln N / n); untried ones first."""
        node = self.tree.nodes[at]
        spread = node.high - node.low if node.high > node.low else 1.0
        scale = 2 * self.exploration * spread * math.sqrt(math.log(max(node.visits, 2))) + 1e-300
        for i in range(node.width):
            edge = self.tree.edges[node.first_edge + i]
            self.scores[i] = edge.q + scale * edge.novelty
        return node.first_edge + argmax(jit.part(self.scores, 0, node.width), self.rng)

    def expand(self, at: int) -> bool:
        """Give a node its edges on its second visit, and return whether it has them."""
        if at == NONE or (at > 0 and self.tree.nodes[at].visits == 0):
            return False
        if self.tree.nodes[at].width > 0:
            return True
        options = self.run.options.startable(self.run.state, self.scratch)
        if len(options) == 0:
            raise NothingCanStart(self.run.state)
        return self.tree.add_edges(self.tree.nodes[at], options)

    def descend(self, node: int, edge: int) -> int:
        """Execute an edge's option, and return the node of its outcome."""
        run, i = self.run, self.length
        run.begin(int(self.tree.edges[edge].option))
        while run.running and self.elapsed + run.steps < self.depth:
            run.step()
            jit.listen(run.steps)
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
        change = value
        if leaf != NONE:
            _visit(self.tree.nodes[leaf], value)
        for i in range(self.length - 1, -1, -1):
            node, edge = self.tree.nodes[self.nodes[i]], self.tree.edges[self.edges[i]]
            edge.visits += 1
            edge.total += self.rewards[i] + self.discounts[i] * change
            edge.q, edge.novelty = edge.total / edge.visits, 1 / math.sqrt(edge.visits)
            change = value = self.rewards[i] + self.discounts[i] * value
            old = node.value
            _visit(node, value)
            if self.is_bellman:
                node.value = top_two(self.tried_values(node))[0]
                change = old + node.visits * (node.value - old)

    def tried_values(self, node: Any) -> np.ndarray:
        for i in range(node.width):
            edge = self.tree.edges[node.first_edge + i]
            self.scores[i] = edge.q if edge.visits else -math.inf
        return jit.part(self.scores, 0, node.width)

    def choice(self) -> int:
        """The root's option with the highest Q."""
        return self.tree.edges[argmax(self.tried_values(self.tree.nodes[0]), self.rng)].option


def _visit(node: Any, value: float) -> None:
    node.visits += 1
    node.value += (value - node.value) / node.visits
    node.low, node.high = min(node.low, value), max(node.high, value)

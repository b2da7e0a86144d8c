"""MAXQ-Q (Dietterich 2000): Q(i, s, a) = V(a, s) + C(i, s, a), learned for a whole task graph."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Explorer, prepared
from hrl.agents.exploration import softmax_draw
from hrl.agents.maxq.hierarchy import NONE, Graph, GraphBuilder, Hierarchy
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import top_two
from hrl.core.sparse import SparseIndex
from hrl.options.execution import Transition
from hrl.options.tabulated import OptionTable
from hrl.values.table import StateTable, Table


@attrs.define(kw_only=True)
class MAXQ(Explorer):
    """An action's V moves to r. When child a of i ends in s′, then for each state s that it went
    through, N steps before, C(i, s, a) moves to γᴺ [C(i, s′, a*) + V(a*, s′)].

    With pseudo-rewards a second table C̃ adds them, and decides a* and the choices, while parents
    see only C. The limit is recursively optimal. Checkpoints evaluate the greedy policy that
    decides afresh from the root at every step.

    Attributes:
        hierarchy: the top `Subtask`, or a `Hierarchy`, which adds views for the actions.
    """

    options: None = attrs.field(default=None, init=False, repr=False, metadata=checks.PYTHON_ONLY)
    hierarchy: Hierarchy = checks.converted(Hierarchy.of)
    graph: Graph = prepared()
    actions: OptionTable = prepared()
    rewards: StateTable = prepared()
    completion: StateTable = prepared()
    inner: StateTable = prepared()
    has_pseudo_rewards: bool = prepared()
    gamma: float = prepared()
    chance: Any = prepared()
    heat: Any = prepared()
    cooled: np.ndarray = prepared()
    values: np.ndarray = prepared()
    wanted: np.ndarray = prepared()
    scores: np.ndarray = prepared()
    stack: np.ndarray = prepared()
    """For each level under way: its node, its edge, and where on the `trail` that edge began."""
    trail: np.ndarray = prepared()
    depth: int = attrs.field(default=0, init=False, repr=False)
    length: int = attrs.field(default=0, init=False, repr=False)

    def prepare(self, task: Task) -> None:
        task.require_listed(self)
        super().prepare(task)
        built = GraphBuilder(task.world, self.hierarchy.root, self.hierarchy.action_views)
        self.graph, self.actions, self.gamma = built.graph(), task.options, task.world.gamma
        initial, nodes = checks.number("initial_q", self.initial_q), len(self.graph.lowest)

        def table(rows: int) -> StateTable:
            return StateTable.filled(SparseIndex.full(rows, 1), self.clock, initial)

        self.rewards, self.completion = table(built.n_rewards), table(built.n_completions)
        self.has_pseudo_rewards = bool(self.graph.pseudo_reward.any())
        self.inner = table(built.n_completions) if self.has_pseudo_rewards else self.completion
        self.chance, self.heat = self.epsilon or 0.0, self.temperature or 0.0
        self.cooled, self.values = np.ones(len(self.graph.cooling)), np.zeros(nodes)
        self.wanted = np.zeros(nodes, bool)
        self.scores = np.zeros(max(*built.widths, task.n_options))
        self.stack, self.trail = np.zeros((nodes, 3), np.int64), np.zeros(1024, np.int64)

    def tables(self) -> dict[str, Table]:
        inner = {"inner_completion": self.inner} if self.has_pseudo_rewards else {}
        return {"reward": self.rewards, "completion": self.completion, **inner}

    def completing(self, table: StateTable, state: int, edge: int) -> float:
        row = self.graph.completion[state, edge]
        return table.values[row] if row != NONE else 0.0

    def worth(self, node: int, state: int) -> float:
        """V(node, s), where subtasks have been through `evaluate`."""
        is_action = node < self.graph.leaf.shape[1]
        return self.rewards.values[self.graph.leaf[state, node]] if is_action else self.values[node]

    def rate(self, node: int, state: int) -> np.ndarray:
        """V + C̃ for each of a node's edges; −∞ for one that cannot run."""
        first, last = self.graph.first_edge[node], self.graph.first_edge[node + 1]
        for edge in range(first, last):
            child, score = self.graph.child[state, edge], -math.inf
            if child != NONE:
                score = self.worth(child, state) + self.completing(self.inner, state, edge)
            self.scores[edge - first] = score
        return jit.part(self.scores, 0, last - first)

    def evaluate(self, node: int, state: int) -> tuple[float, float]:
        """A node's V, and the same with C̃. It fills `values` for it and the subtasks below."""
        inner = 0.0
        for each in range(self.graph.lowest[node], node + 1):
            if not self.graph.done[state, each]:
                scores = self.rate(each, state)
                k = scores.argmax()
                edge, inner = self.graph.first_edge[each] + k, scores[k]
                below = self.worth(self.graph.child[state, edge], state)
                self.values[each] = below + self.completing(self.completion, state, edge)
        return self.values[node], inner

    def pick(self, node: int, state: int) -> int:
        if self.graph.lowest[node] < node:
            self.evaluate(node, state)
        scores, heat = self.rate(node, state), jit.value_at(self.heat, self.clock, 0)
        if heat == 0 and self.rng.random() < jit.value_at(self.chance, self.clock, 0):
            for k in range(len(scores)):
                scores[k] = 0.0 if scores[k] > -math.inf else scores[k]
        k = softmax_draw(scores, heat * self.cooled[self.graph.family[node]], self.rng)
        return self.graph.first_edge[node] + k

    def choose(self, state: int) -> int:
        node = self.stack[self.depth, 0] if self.length else len(self.values) - 1
        while node >= self.graph.leaf.shape[1]:
            level, edge = self.stack[self.depth], self.pick(node, state)
            level[0], level[1], level[2] = node, edge, self.length
            node, self.depth = self.graph.child[state, edge], self.depth + 1
        self.stack[self.depth, 0] = node
        return node

    def learn_from_option(self, t: Transition) -> None:
        self.rewards.move_towards(self.graph.leaf[t.state, t.option], 0, t.reward, self.alpha)
        self.trail[self.length], self.length = t.state, self.length + 1
        is_over = t.discount == 0 and (self.gamma > 0 or t.last)
        highest, child_ended = self.depth, True
        for level in range(self.depth - 1, -1, -1):
            highest = (
                level if is_over or self.graph.done[t.next_state, self.stack[level, 0]] else highest
            )
        for level in range(self.depth - 1, max(highest - 1, 0) - 1, -1):
            node = self.stack[level, 0]
            ended = is_over or self.graph.done[t.next_state, node]
            if child_ended or ended:
                self.complete(level, t.next_state, ended)
            if ended and self.graph.pseudo_reward[t.next_state, node] >= 0:
                family = self.graph.family[node]
                cooled = self.cooled[family] * self.graph.cooling[family]
                self.cooled[family] = cooled if cooled > 1e-100 else 0.0
            child_ended = ended
        for level in range(highest - 1 if t.last else 0):
            self.complete_unfinished(level, t.next_state)
        self.depth = 0 if t.last else max(highest - 1, 0)
        self.length *= self.depth > 0

    def complete(self, level: int, after: int, ended: bool) -> None:
        node = self.stack[level, 0]
        outer, inner = 0.0, self.graph.pseudo_reward[after, node]
        if not ended:
            outer, inner = self.evaluate(node, after)
        self.move_back(level, outer, inner)

    def complete_unfinished(self, level: int, after: int) -> None:
        """A time limit has cut this level's child, so what follows that child is C(i, s′, a)."""
        edge = self.stack[level, 1]
        if self.graph.child[after, edge] == self.stack[level + 1, 0]:
            outer = self.completing(self.completion, after, edge)
            self.move_back(level, outer, self.completing(self.inner, after, edge))

    def move_back(self, level: int, outer: float, inner: float) -> None:
        """Move C and C̃ in each state that this level's child went through."""
        edge, began = self.stack[level, 1], self.stack[level, 2]
        for i in range(self.length - 1, began - 1, -1):
            state, outer, inner = self.trail[i], self.gamma * outer, self.gamma * inner
            row = self.graph.completion[state, edge]
            # An edge such as Navigate(destination) may have meant another subtask back then.
            if row != NONE and self.graph.child[state, edge] == self.stack[level + 1, 0]:
                self.completion.move_towards(row, 0, outer, self.alpha)
                if self.has_pseudo_rewards:
                    self.inner.move_towards(row, 0, inner, self.alpha)

    def preferences(self, state: int) -> tuple[np.ndarray, np.ndarray]:
        """1 for each action that some chain of best children leads to."""
        graph, root, options = self.graph, len(self.values) - 1, self.actions.starting(state)
        self.evaluate(root, state)
        for node in range(root + 1):
            self.wanted[node] = node == root
        for node in range(root, graph.leaf.shape[1] - 1, -1):
            if self.wanted[node] and not graph.done[state, node]:
                scores = self.rate(node, state)
                for k in range(len(scores)):
                    if scores[k] == top_two(scores)[0]:
                        self.wanted[graph.child[state, graph.first_edge[node] + k]] = True
        for k in range(len(options)):
            self.scores[k] = self.wanted[options[k]]
        return options, jit.part(self.scores, 0, len(options))

    def is_full(self) -> bool:
        return self.length == len(self.trail)

    def grow(self) -> None:
        self.trail = np.resize(self.trail, 2 * self.length)

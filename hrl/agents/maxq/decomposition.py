"""Q(i, s, a) = V(a, s) + C(i, s, a), and the subtasks as options that choose by it."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.exploration import softmax_draw
from hrl.agents.maxq.situations import Situations
from hrl.core.protocols import OptionSet
from hrl.core.random import Random
from hrl.core.steps import Clock, State
from hrl.options.calls import NONE, Calls
from hrl.values.table import Table


@attrs.frozen(eq=False)
class Decomposition:
    """`at` is a row of `situations` throughout.

    Attributes:
        rewards: V of the actions.
        completion, inner: C, and C̃, which adds the pseudo-rewards. Without any they are one.
        lowest: each subtask's first subtask below it, or else itself.
        subtask_values: V of the subtasks that `evaluate` last went through.
    """

    situations: Situations = attrs.field(metadata=jit.SCRATCH)
    first_edge: np.ndarray
    lowest: np.ndarray
    rewards: Table
    completion: Table
    inner: Table
    subtask_values: np.ndarray
    scores: np.ndarray

    def is_action(self, node: int) -> bool:
        return node < self.situations.reward.shape[1]

    def value(self, node: int, at: int) -> float:
        """V(node, s)."""
        if self.is_action(node):
            return self.rewards.values[self.situations.reward[at, node]]
        return self.subtask_values[node]

    def completion_value(self, table: Table, edge: int, at: int) -> float:
        position = self.situations.completion[at, edge]
        return table.values[position] if position != NONE else 0.0

    def q_values(self, node: int, at: int) -> np.ndarray:
        """V + C̃ for each of a node's edges; −∞ for one that cannot run."""
        first, end = self.first_edge[node], self.first_edge[node + 1]
        for edge in range(first, end):
            child, q = self.situations.child[at, edge], -math.inf
            if child != NONE:
                q = self.value(child, at) + self.completion_value(self.inner, edge, at)
            self.scores[edge - first] = q
        return jit.part(self.scores, 0, end - first)

    def evaluate(self, node: int, at: int) -> tuple[float, float]:
        """A subtask's V, and the same with C̃, by way of all the subtasks below it."""
        inner = 0.0
        for each in range(self.lowest[node], node + 1):
            if not self.situations.done[at, each]:
                q = self.q_values(each, at)
                best = q.argmax()
                edge, inner = self.first_edge[each] + best, q[best]
                below = self.value(self.situations.child[at, edge], at)
                self.subtask_values[each] = below + self.completion_value(self.completion, edge, at)
        return self.subtask_values[node], inner


@attrs.frozen(eq=False)
class Subtasks(OptionSet):
    """The root's children as nested options, which the loop runs as it would any others.

    Attributes:
        node, edge: each call's node, and the edge by which it is called.
        temperature_scale: what cooling has left, for each `family` of subtasks of one name.
    """

    values: Decomposition
    calls: Calls
    node: np.ndarray
    edge: np.ndarray
    epsilon: Any
    temperature: Any
    clock: Clock
    family: np.ndarray
    temperature_scale: np.ndarray

    def can_start(self, state: State, option: int) -> bool:
        if not 0 <= option < self.calls.n_options:
            return False
        situations = self.values.situations
        return (
            situations.child[situations.locate(state, False), self.edge[option]]
            == self.node[option]
        )

    def act(self, state: State, call: int, rng: Random) -> int:
        if self.calls.primitive[call] != NONE:
            return self.calls.primitive[call]
        return self.pick(state, self.node[call], self.calls.first_child[call], rng)

    def pick(self, state: State, node: int, first_call: int, rng: Random) -> int:
        """Explore among a subtask's children, and give the place of one among its calls."""
        values, at = self.values, self.values.situations.locate(state, False)
        if values.lowest[node] < node:
            values.evaluate(node, at)
        q, temperature = values.q_values(node, at), jit.value_at(self.temperature, self.clock, 0)
        if temperature == 0 and rng.random() < jit.value_at(self.epsilon, self.clock, 0):
            for k in range(len(q)):
                q[k] = 0.0 if q[k] > -math.inf else q[k]
        temperature *= self.temperature_scale[self.family[node]]
        edge = values.first_edge[node] + softmax_draw(q, temperature, rng)
        child, call = values.situations.child[at, edge], first_call
        while self.edge[call] != edge or self.node[call] != child:
            call += 1
        return call - first_call

    def termination(self, state: State, call: int) -> float:
        """A subtask ends when it is done, or when one above it is."""
        if self.calls.primitive[call] != NONE:
            return 1.0
        situations = self.values.situations
        at = situations.locate(state, False)
        while call != NONE:
            if situations.done[at, self.node[call]]:
                return 1.0
            call = self.calls.parent[call]
        return 0.0

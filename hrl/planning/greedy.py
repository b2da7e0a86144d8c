"""The exact value of an agent's greedy policy, fast enough to take at every checkpoint."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import top_two
from hrl.planning.problem import NeverEnds, Problem
from hrl.planning.smdp import SMDP, optimise

_ROOM = 2**18
_TOO_LARGE = -math.inf


class GreedyValue:
    """Ties are shared equally. The value is NaN if, at γ = 1, the policy may never end."""

    def __init__(self, smdp: SMDP, agent: Any) -> None:
        problem, entries, start = smdp.problem, smdp.table.entries, smdp.start()
        self.start, n = start, problem.n_nodes
        self.chain = _Chain(
            problem,
            agent,
            jit.constant(entries.rows()),
            jit.constant(smdp.table.calls.root[entries.column]),
            jit.constant(np.flatnonzero(start)),
            jit.constant(start),
            weight=np.zeros(len(problem.reward)),
            **{k: np.zeros(n + 1, int) for k in ("acting", "order", "place", "lowest", "begin")},
            **{k: np.zeros(n + 1) for k in ("work", "leak", "known")},
            upper=np.zeros(_ROOM),
        )
        self._eliminate = jit.Compiled(_Chain.value, self.chain)

    def __call__(self) -> float:
        value, chain = self._eliminate(), self.chain
        if value != _TOO_LARGE:
            return value
        met = chain.place[:-1] >= 0
        mixed = chain.problem.mixed(chain.weight)
        rows = mixed.first_row[chain.acting[:-1]]
        acts = met & (rows < mixed.first_row[chain.acting[:-1] + 1])
        try:
            return float(
                self.start @ optimise(mixed.with_rows(rows[acts], acts), 1e-11).values[:-1]
            )
        except NeverEnds:
            return math.nan


@attrs.frozen(eq=False)
class _Chain:
    """Gaussian elimination over the nodes that the policy meets, in microseconds for small ones.

    Pivots are sums of what leaves a node (Grassmann, Taksar and Heyman 1985), so nothing cancels,
    and a pivot is 0 just when the policy can be trapped.

    Attributes:
        weight: the policy's weight on each row.
        acting: for each node, the node whose rows it uses: itself, unless it is interrupted.
        order, place: the nodes met, breadth first, and each node's place among them, or -1.
        lowest, begin, upper: eliminated row i has weights on places lowest[i] to i − 1, which
            stand in `upper` from begin[i].
    """

    problem: Problem
    agent: Any
    entry_state: np.ndarray
    entry_option: np.ndarray
    starts: np.ndarray
    start: np.ndarray
    weight: np.ndarray
    acting: np.ndarray
    order: np.ndarray
    place: np.ndarray
    lowest: np.ndarray
    begin: np.ndarray
    work: np.ndarray
    leak: np.ndarray
    known: np.ndarray
    upper: np.ndarray

    def value(self) -> float:
        n, size = self.explore(), 0
        for i in range(n - 1, -1, -1):
            if size + i > len(self.upper):
                return _TOO_LARGE
            self.begin[i] = size
            if not self.eliminate(i):
                return math.nan
            size += i - self.lowest[i]
        for i in range(n):
            shift = self.begin[i] - self.lowest[i]
            total = self.known[i]
            for j in range(self.lowest[i], i):
                total += self.upper[shift + j] * self.known[j]
            self.known[i] = total
        total = 0.0
        for node in self.starts:
            total += self.start[node] * self.known[self.place[node]]
        return total

    def explore(self) -> int:
        p, count = self.problem, len(self.starts)
        for node in range(p.n_nodes):
            self.place[node] = -1
        for i in range(count):
            self.order[i], self.place[self.starts[i]] = self.starts[i], i
        done = 0
        while done < count:
            node = self.decide(self.order[done])
            done += 1
            for row in range(p.first_row[node], p.first_row[node + 1]):
                for i in range(p.first[row], p.first[row + 1] if self.weight[row] else 0):
                    after = p.successor[i]
                    if after < p.n_nodes and self.place[after] < 0:
                        self.order[count], self.place[after] = after, count
                        count += 1
        return count

    def decide(self, node: int) -> int:
        """Set the weights that a node uses, and return the node that owns those rows."""
        n_states, acting = self.problem.n_nodes - len(self.entry_state), node
        if node >= n_states:
            state = self.entry_state[node - n_states]
            self.weight[self.problem.first_row[node]] = 1.0
            if self.agent.interrupts(state, self.entry_option[node - n_states]):
                acting = state
        if acting < n_states:
            _, scores = self.agent.preferences(acting)
            best, ties = top_two(scores)[0], 0
            for score in scores:
                ties += int(score == best)
            for k in range(len(scores)):
                self.weight[self.problem.first_row[acting] + k] = (scores[k] == best) / ties
        self.acting[node] = acting
        return acting

    def eliminate(self, i: int) -> bool:
        """Write V(i) in terms of earlier places alone. False if nothing ever leaves it."""
        p, work, node = self.problem, self.work, self.acting[self.order[i]]
        low, high, known, leak = i, i, 0.0, 1 - p.gamma
        for row in range(p.first_row[node], p.first_row[node + 1]):
            if self.weight[row]:
                known += self.weight[row] * p.reward[row]
                leak += self.weight[row] * p.gamma * p.terminates[row]
                for k in range(p.first[row], p.first[row + 1]):
                    if p.successor[k] < p.n_nodes:
                        j = self.place[p.successor[k]]
                        work[j] += self.weight[row] * p.gamma * p.probability[k]
                        low, high = min(low, j), max(high, j)
        for j in range(high, i, -1):
            factor, work[j] = work[j], 0.0
            if factor:
                known, leak = known + factor * self.known[j], leak + factor * self.leak[j]
                low, length = min(low, self.lowest[j]), j - self.lowest[j]
                source = jit.part(self.upper, self.begin[j], length)
                target = jit.part(work, self.lowest[j], length)
                for k in range(length):
                    target[k] += factor * source[k]
        pivot, work[i] = leak, 0.0
        for j in range(low, i):
            pivot += work[j]
        scale = 1 / pivot if pivot else 0.0
        for j in range(low, i):
            self.upper[self.begin[i] + j - low], work[j] = work[j] * scale, 0.0
        self.lowest[i], self.known[i], self.leak[i] = low, known * scale, leak * scale
        return pivot > 0

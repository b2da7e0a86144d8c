"""The exact value of an agent's greedy policy, fast enough to take at every checkpoint."""

import functools
import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import best_score
from hrl.planning.problem import NeverEnds, Problem
from hrl.planning.smdp import SMDP, optimise

_ROOM = 2**18
_TOO_LARGE = -math.inf
_DRAWS = 1000


class GreedyValue:
    """Ties are shared equally. The value is NaN if, at γ = 1, the policy may never end.

    Where the agent draws at random to rank its options, or to interrupt one, the chances of its
    choices are the shares in 1,000 draws.
    """

    def __init__(self, smdp: SMDP, agent: Any, may_interrupt: bool) -> None:
        problem = smdp.interruptible() if may_interrupt else smdp.problem
        self.smdp, entries, start, n = smdp, smdp.table.entries, smdp.start(), problem.n_nodes
        self.chain = _Chain(
            problem,
            agent,
            jit.constant(entries.rows()),
            jit.constant(smdp.table.calls.root[entries.column]),
            jit.constant(np.flatnonzero(start)),
            jit.constant(start),
            weight=np.zeros(len(problem.reward)),
            **{k: np.zeros(n + 1, int) for k in ("order", "place", "lowest", "begin")},
            **{k: np.zeros(n + 1) for k in ("work", "leak", "known")},
            upper=np.zeros(_ROOM),
        )
        self._eliminate = jit.Compiled(_Chain.value, self.chain)

    def __call__(self) -> float:
        value, chain = self._eliminate(), self.chain
        if value != _TOO_LARGE:
            return value
        is_met = (chain.place[:-1] >= 0)[chain.problem.node_of_rows()]
        try:
            solved = optimise(chain.problem.mixed(chain.weight * is_met), 1e-11)
            return self.smdp.start_value(solved.values)
        except NeverEnds:
            return math.nan

    @functools.cached_property
    def _ask_everywhere(self) -> jit.Compiled:
        return jit.Compiled(
            _Chain.list_interruptions, self.chain, np.zeros(len(self.smdp.table.beta))
        )

    def chances_of_interruption(self) -> np.ndarray:
        """For each entry of the option table."""
        self._ask_everywhere()
        return self._ask_everywhere.arguments[1]


@attrs.frozen(eq=False)
class _Chain:
    """Gaussian elimination over the nodes that the policy meets, in microseconds for small ones.

    Pivots are sums of what leaves a node (Grassmann, Taksar and Heyman 1985), so nothing cancels,
    and a pivot is 0 just when the policy can be trapped.

    Attributes:
        weight: the policy's weight on each row.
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
            node = self.order[done]
            self.decide(node)
            done += 1
            for row in range(p.first_row[node], p.first_row[node + 1]):
                for i in range(p.indptr[row], p.indptr[row + 1] if self.weight[row] else 0):
                    after = p.successor[i]
                    if after < p.n_nodes and self.place[after] < 0:
                        self.order[count], self.place[after] = after, count
                        count += 1
        return count

    def decide(self, node: int) -> None:
        """Weigh a node's rows. An option under way has one to go on, and then the state's own."""
        first, end = self.problem.first_row[node], self.problem.first_row[node + 1]
        entry = node - (self.problem.n_nodes - len(self.entry_state))
        state, chance = node, 1.0
        if entry >= 0:
            state = self.entry_state[entry]
            chance = self.chance_of_interruption(entry) if end - first > 1 else 0.0
            self.weight[first] = 1 - chance
            first += 1
        weights = jit.part(self.weight, first, end - first)
        for k in range(len(weights)):
            weights[k] = 0.0
        if chance > 0 and len(weights):
            self.choose(state, weights, chance)

    def choose(self, state: int, weights: np.ndarray, chance: float) -> None:
        drawn, draws, done = self.agent.rng.count, 1, 0
        while done < draws:
            _, scores = self.agent.preferences(state)
            if len(scores) != len(weights):
                raise IndexError("preferences must give a score for each option that can start")
            draws = _DRAWS if self.agent.rng.count != drawn else 1
            best, ties = best_score(scores), 0
            for score in scores:
                ties += int(score == best)
            for k in range(len(scores)):
                weights[k] += chance / (draws * ties) if scores[k] == best else 0.0
            done += 1

    def chance_of_interruption(self, entry: int) -> float:
        drawn, draws, done, count = self.agent.rng.count, 1, 0, 0
        while done < draws:
            count += (
                1 if self.agent.interrupts(self.entry_state[entry], self.entry_option[entry]) else 0
            )
            draws = _DRAWS if self.agent.rng.count != drawn else 1
            done += 1
        return count / draws

    def list_interruptions(self, chances: np.ndarray) -> None:
        for entry in range(len(chances)):
            chances[entry] = self.chance_of_interruption(entry)

    def eliminate(self, i: int) -> bool:
        """Write V(i) in terms of earlier places alone. False if nothing ever leaves it."""
        p, work, node = self.problem, self.work, self.order[i]
        low, high, known, leak = i, i, 0.0, 1 - p.gamma
        for row in range(p.first_row[node], p.first_row[node + 1]):
            if self.weight[row]:
                known += self.weight[row] * p.reward[row]
                leak += self.weight[row] * p.gamma * p.terminates[row]
                for k in range(p.indptr[row], p.indptr[row + 1]):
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

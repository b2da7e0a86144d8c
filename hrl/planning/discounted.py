"""Modified policy iteration for γ < 1, with a proven bound.

If a Bellman backup changes every value by between a and b, and rows go on with discounted
probability ρ, then V* exceeds the new values by between aρ/(1 − ρ) and bρ/(1 − ρ) (MacQueen 1966).
That holds however the values were found. Between backups come three kinds of work, each tried for
as long as it pays:

1. Synchronous sweeps of the greedy policy. They suit problems that mix fast, where only a
   constant error is slow to fade, and the bound takes that away.
2. In-place sweeps of a window that slides outward from the rewards. They suit problems with long
   paths, where sweeping everything wastes its time on what has converged or cannot yet.
3. A linear solver, which makes this policy iteration, and so sure to end.
"""

import math
from collections.abc import Iterator

import attrs
import numpy as np

from hrl import jit
from hrl.core.sparse import row_starts
from hrl.planning.ordering import outward
from hrl.planning.problem import Problem, Rows, Solved

_POLICY_SWEEPS = 4
_WINDOW_LAYERS = 40
_MOST_ITERATIONS = 10_000


def solve_discounted(problem: Problem, tol: float) -> Solved:
    """The bound exceeds `tol` only if rounding allows no better."""
    state = _Iteration(problem, tol)
    for stage in (state.synchronous, state.sliding, state.exact):
        for _ in stage():
            if state.check():
                return state.solved()
    raise ArithmeticError(f"The values did not converge: their error bound is {state.bound:.3g}")


class _Iteration:
    def __init__(self, problem: Problem, tol: float) -> None:
        self.problem, self.tol, n = problem, tol, problem.n_nodes
        self.acts = np.diff(problem.first_row) > 0
        self.values, self.next, self.chosen = (
            np.zeros(n + 1),
            np.zeros(n + 1),
            np.zeros(n, np.int32),
        )
        self.back_up = jit.Compiled(Problem.back_up, problem, self.values, self.next, self.chosen)
        # Starting below V*, the values only rise.
        self.values[:-1] = self.acts * problem.reward.min(initial=0) / (1 - problem.gamma)
        stops = problem.terminates.max(initial=0) if self.acts.all() else 1.0
        self.factors = [
            rho / (1 - rho) for rho in (problem.gamma * max(1 - stops, 0), problem.gamma)
        ]
        self.bound, self.shift = math.inf, 0.0

    def check(self) -> bool:
        """Back up into `next`, bound its error, and return whether it is as good as it can be."""
        least, greatest = self.back_up()
        noise = self.problem.rounding(self.next)
        low, high = min(f * least for f in self.factors), max(f * greatest for f in self.factors)
        # The least shift that the bounds demand leaves values that are nearly 0 their meaning.
        self.shift = min(max(low, 0.0), high)
        self.bound = max(high - self.shift, self.shift - low) + noise * (1 + self.factors[1])
        return self.bound <= self.tol or max(greatest, -least) <= 2 * noise

    def solved(self) -> Solved:
        self.next[:-1] += self.shift
        return Solved(self.next, self.chosen, self.bound)

    def synchronous(self) -> Iterator[None]:
        if self.factors[0] < self.factors[1]:
            return
        problem, n = self.problem, self.problem.n_nodes
        rows = Rows.room_for(n, min(n * problem.longest_row, len(problem.successor)))
        chain = rows.problem(np.arange(n + 1), problem.terminates[:n], problem)
        enough = self.tol / (4 * self.factors[1] + 1)
        arguments = problem, rows, chain, self.values, self.next, self.chosen, enough
        follow, previous = jit.Compiled(_follow_policy, *arguments), math.inf
        # All values begin equal, so the first backup need not look at the outcomes.
        myopic = attrs.evolve(problem, indptr=np.zeros(len(problem.indptr), np.int32))
        jit.call(Problem.back_up, myopic, self.values, self.next, self.chosen)
        self.next += problem.gamma * self.values
        while self.bound <= previous / 2:
            previous = self.bound
            follow()
            yield

    def sliding(self) -> Iterator[None]:
        problem, n = self.problem, self.problem.n_nodes
        best = problem.reward.max(initial=-np.inf)
        prizes = problem.reward == best if best > 0 else problem.terminates > 0
        sources = np.zeros(n, bool)
        sources[np.searchsorted(problem.first_row, np.flatnonzero(prizes), "right") - 1] = True
        order, distance = outward(problem, sources)
        rest = np.ones(n, bool)
        rest[order] = False
        order = np.append(order, np.flatnonzero(rest)).astype(np.int32)
        layers = row_starts(np.append(np.bincount(distance), n - len(distance)))
        patience = 4 + 2 * min(len(layers), _WINDOW_LAYERS)
        # Where value also flows inward it takes one layer of everything, which is best swept in
        # the order of memory.
        whole = np.arange(n, dtype=np.int32), row_starts(np.array([n]))
        is_paid_all_over = 4 * np.count_nonzero(problem.reward > 0) > len(problem.reward)
        for route in [whole] if is_paid_all_over else [(order, layers), whole]:
            scale = max(abs(self.values).max(), abs(best))
            enough = max(self.tol * (1 - problem.gamma) / 2, 2.0**-50 * scale)
            settled = jit.call(_slide, problem, self.values, self.chosen, *route, enough, patience)
            yield
            if not settled:
                return

    def exact(self) -> Iterator[None]:
        for _ in range(_MOST_ITERATIONS):
            # Solving for the correction also mends the linear solver's own error.
            gains = np.zeros(len(self.problem.reward))
            gains[self.chosen[self.acts]] = (self.next - self.values)[:-1][self.acts]
            self.values += self.problem.evaluate(self.chosen, gains)
            yield


def _follow_policy(
    problem: Problem,
    rows: Rows,
    chain: Problem,
    values: np.ndarray,
    latest: np.ndarray,
    chosen: np.ndarray,
    enough: float,
) -> None:
    """Sweep the chosen rows from `latest`, and end in `values`. Later policies get more sweeps."""
    rows.fill(problem, chosen)
    least, greatest = chain.back_up(latest, values, chosen)
    spread = greatest - least
    goal = max(enough, spread * min(0.3, 30 * spread / (abs(least) + abs(greatest) + enough)))
    for _ in range(_POLICY_SWEEPS):
        if greatest - least > goal:
            chain.back_up(values, latest, chosen)
            least, greatest = chain.back_up(latest, values, chosen)


def _slide(
    problem: Problem,
    values: np.ndarray,
    chosen: np.ndarray,
    order: np.ndarray,
    layers: np.ndarray,
    enough: float,
    patience: int,
) -> bool:
    """Sweep the layers from the first that still changes. False if that takes too many sweeps."""
    layer, work = 0, 0
    while layer < len(layers) - 1:
        begin, end = layers[layer], layers[min(layer + _WINDOW_LAYERS, len(layers) - 1)]
        changing = end
        for i in range(begin, end):
            node = order[i]
            chosen[node], value = problem.best_row(node, values)
            changing = min(changing, i if abs(value - values[node]) > enough else end)
            values[node] = value
        for sweep in range(_POLICY_SWEEPS):
            # In a single layer value may flow either way, so sweeps take turns.
            is_back = len(layers) == 2 and sweep % 2 == 0
            for i in range(changing, end):
                node = order[changing + end - 1 - i if is_back else i]
                if chosen[node] >= 0:
                    values[node] = problem.row_value(chosen[node], values)
        work += end - begin
        if work > patience * end:
            return False
        while layer < len(layers) - 1 and layers[layer + 1] <= changing:
            layer += 1
    return True

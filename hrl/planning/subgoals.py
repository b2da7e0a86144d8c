"""Options that head for a subgoal."""

import math
from collections.abc import Set
from typing import Any

import attrs
import numpy as np
from scipy import sparse

from hrl import jit
from hrl.core import checks
from hrl.core.sparse import entries_of, row_starts
from hrl.options.option import Local, Option
from hrl.planning.unrolled import search_order
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import TERMINATED
from hrl.worlds.sources.edges import mask_of

_TOLERANCE = 1e-13
_NEGLIGIBLE = 1e-16
_FAR_SWEEPS = 12
_BITS = 256


def subgoal_option(
    mdp: MDP,
    subgoal: Any,
    *,
    region: Any = None,
    initiation: Any = None,
    gamma: float | None = None,
    name: str | None = None,
) -> Option:
    """The option that best reaches a subgoal, worth 1, where any other way out is worth 0.

    The world's rewards play no part. States from which the subgoal cannot be reached are left out.

    Args:
        subgoal: a label, or a list or set of labels.
        region: where it keeps going; by default everywhere. A set, a mask or a function.
        initiation: where it can start, in the same forms; by default the region.
        gamma: the discount that makes it hurry; by default the world's, held to [0.5, 0.99].
    """
    targets = np.flatnonzero(mask_of(mdp.labels, subgoal, "subgoal"))
    inside = np.setdiff1d(_states(mdp, region, "region"), targets)
    starts = inside if initiation is None else _states(mdp, initiation, "initiation")
    return heading_for(mdp, targets, inside, starts, gamma, name or f"to {subgoal}")


def _states(mdp: MDP, chosen: Any, name: str) -> np.ndarray:
    if chosen is None:
        return np.arange(mdp.n_states)
    if callable(chosen):
        chosen = np.array([bool(chosen(label)) for label in mdp.labels])
    if isinstance(chosen, Set) or np.asarray(chosen).dtype != bool:
        chosen = mask_of(mdp.labels, list(chosen), f"{name} state")
    if np.shape(chosen) != (mdp.n_states,):
        raise ValueError(f"The {name} mask needs shape ({mdp.n_states},), not {np.shape(chosen)}")
    return np.flatnonzero(chosen)


def heading_for(
    mdp: MDP,
    targets: np.ndarray,
    inside: np.ndarray,
    starts: np.ndarray,
    gamma: float | None,
    name: str,
) -> Option:
    """`subgoal_option` over sorted state numbers, in time that follows the size of the region."""
    gamma = min(max(mdp.gamma, 0.5), 0.99) if gamma is None else gamma
    if checks.number("A subgoal's gamma", gamma, 1e-6, 1) == 1:
        raise ValueError("A subgoal's gamma must be below 1, or dawdling would cost nothing")
    states = np.union1d(inside, starts)
    states = states[~mdp.terminal[states]]
    goes_on = np.isin(states, inside)
    problem, rows = _Reaching.of(mdp, states, goes_on, targets, gamma)
    sweep, sweeps = jit.Compiled(_Reaching.sweep, problem), 0
    while sweep() > _TOLERANCE * (1 - gamma) or sweeps < _FAR_SWEEPS:
        sweeps += 1
        problem.floor = _NEGLIGIBLE if sweeps >= _FAR_SWEEPS else 0.0
    able = np.sort(problem.order)
    if not np.isin(states[able], starts).any():
        raise ValueError(f"Option '{name}' cannot reach its subgoal from anywhere it may start")
    states, action = states[able], mdp.choices.column[rows[problem.choice[able]]]
    return Option(
        Local(mdp.n_states, states, np.isin(states, starts), False),
        Local(mdp.n_states, states, action, -1),
        Local(mdp.n_states, states, 1.0 - goes_on[able], 1.0),
        name,
        subgoal=tuple(targets.tolist()),
        labels=mdp.labels,
        actions=mdp.actions,
    )


@attrs.define(eq=False)
class _Reaching:
    """In-place value iteration, nearest the subgoal first, on V = value × 2^(−256 level).

    Far away γ^distance underflows a float, and all actions would tie. Since V only rises from 0,
    the greedy policy reaches the subgoal after any number of sweeps; so once a few have shaped
    the values that are below `floor`, only the others are swept to convergence.
    """

    first_row: np.ndarray
    indptr: np.ndarray
    weight: np.ndarray
    successor: np.ndarray
    order: np.ndarray
    value: np.ndarray
    level: np.ndarray
    choice: np.ndarray
    floor: float = 0.0

    @classmethod
    def of(
        cls, mdp: MDP, states: np.ndarray, goes_on: np.ndarray, targets: np.ndarray, gamma: float
    ) -> tuple["_Reaching", np.ndarray]:
        """Number `states` from 0, then the subgoal as n, then every other way out as n + 1."""
        n, o = len(states), mdp.outcomes
        rows, n_rows = entries_of(mdp.choices.indptr, states)
        outcomes, n_outcomes = entries_of(o.indptr, rows)
        after = o.next_state[outcomes]
        local = Local(
            mdp.n_states,
            np.append(states, mdp.n_states),
            np.append(np.where(goes_on, np.arange(n), n + 1), 0),
            n + 1,
        )
        successor = np.where(o.ending[outcomes] == TERMINATED, n + 1, local[after]).astype(np.int32)
        successor[np.isin(after, targets)] = n
        first_row, indptr = row_starts(n_rows), row_starts(n_outcomes)
        edges = np.ones(len(successor), bool), successor, np.pad(indptr[first_row], (0, 2), "edge")
        is_subgoal = np.arange(n + 2) == n
        order = search_order(sparse.csr_array(edges, (n + 2, n + 2)).T, is_subgoal)[1:]
        level = np.where(is_subgoal, 0, 2**40)
        weight, choice = gamma * o.probability[outcomes], np.zeros(n, np.int64)
        return cls(
            first_row, indptr, weight, successor, order, 1.0 * is_subgoal, level, choice
        ), rows

    def sweep(self) -> float:
        """Back up each state once, and return the largest change."""
        change = 0.0
        for state in self.order:
            old = self.value[state] if self.level[state] == 0 else 0.0
            if old >= self.floor:
                self.back_up(state)
                change = max(change, self.value[state] - old if self.level[state] == 0 else 0.0)
        return change

    def back_up(self, state: int) -> None:
        rows = range(self.first_row[state], self.first_row[state + 1])
        level, best = self.level[state], 0.0
        for i in range(self.indptr[rows.start], self.indptr[rows.stop]):
            level = min(level, self.level[self.successor[i]])
        for row in rows:
            q = 0.0
            for i in range(self.indptr[row], self.indptr[row + 1]):
                after = self.successor[i]
                lower = self.level[after] - level
                scale = 1.0 if lower == 0 else 2.0**-_BITS if lower == 1 else 0.0
                q += self.weight[i] * self.value[after] * scale
            # Rounding must not decide between actions that are equally good.
            if q > best * (1 + 1e-12):
                best, self.choice[state] = q, row
        while 0 < best < 2.0**-_BITS:
            best, level = math.ldexp(best, _BITS), level + 1
        self.value[state], self.level[state] = best, level

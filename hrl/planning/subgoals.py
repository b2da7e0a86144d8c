"""Options that head for a subgoal."""

import functools
import itertools
import math
from collections.abc import Set
from typing import Any, NamedTuple

import attrs
import numpy as np
from scipy import sparse

from hrl import jit
from hrl.core import checks
from hrl.core.sparse import distinct, entries_of, row_starts
from hrl.options.option import Local, Option
from hrl.planning.unrolled import search_order
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import TERMINATED
from hrl.worlds.sources.edges import mask_of

_TOLERANCE = 1e-13
_NEGLIGIBLE = 1e-16
_FAR_SWEEPS = 12
_BITS = 256
_BATCH_STATES = 5000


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
    return heading_for(mdp, [Subgoal(targets, inside, starts, name or f"to {subgoal}")], gamma)[0]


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


class Subgoal(NamedTuple):
    """The numbers of the states that an option heads for, goes on in, and starts in."""

    targets: np.ndarray
    inside: np.ndarray
    starts: np.ndarray
    name: str


def heading_for(mdp: MDP, subgoals: list[Subgoal], gamma: float | None = None) -> list[Option]:
    """`subgoal_option` for each, in time that follows the sizes of their regions."""
    options = where_possible(mdp, subgoals, gamma)
    for subgoal in (x for x, option in zip(subgoals, options, strict=True) if option is None):
        raise ValueError(
            f"Option '{subgoal.name}' cannot reach its subgoal from anywhere it may start"
        )
    return options


def where_possible(mdp: MDP, subgoals: list[Subgoal], gamma: float | None = None) -> list[Any]:
    """The same, with None for a subgoal that cannot be reached."""
    gamma = min(max(mdp.gamma, 0.5), 0.99) if gamma is None else gamma
    if checks.number("A subgoal's gamma", gamma, 1e-6, 1) == 1:
        raise ValueError("A subgoal's gamma must be below 1, or dawdling would cost nothing")
    batches: dict[int, list[Subgoal]] = {}
    size = 0
    for subgoal in subgoals:
        batches.setdefault(size // _BATCH_STATES, []).append(subgoal)
        size += len(subgoal.inside) + 1
    solved = jit.in_parallel(functools.partial(_options, mdp, gamma), list(batches.values()))
    return [option for batch in solved for option in batch]


def _options(mdp: MDP, gamma: float, subgoals: list[Subgoal]) -> list[Option | None]:
    """One problem holds them all. Its *key* for a state under subgoal i is i S + the state."""
    S, keys = mdp.n_states, []
    for part in list(zip(*subgoals, strict=True))[:3]:
        keys.append(
            np.concatenate(part) + S * np.repeat(np.arange(len(part)), list(map(len, part)))
        )
    targets, inside, starts = keys
    nodes = distinct(np.append(inside, starts))
    nodes = nodes[~mdp.terminal[nodes % S]]
    goes_on, can_start = np.isin(nodes, inside), np.isin(nodes, starts)
    problem, rows = _Reaching.of(mdp, nodes, goes_on, targets, gamma)
    jit.call(_Reaching.solve, problem, _TOLERANCE * (1 - gamma))
    able = np.sort(problem.order)
    states, action = nodes[able] % S, mdp.choices.column[rows[problem.choice[able]]]
    can_start, beta = can_start[able], 1.0 - goes_on[able]
    bounds = np.searchsorted(nodes[able], S * np.arange(len(subgoals) + 1)).tolist()

    def option(subgoal: Subgoal, own: slice) -> Option | None:
        if not can_start[own].any():
            return None
        return Option(
            Local(S, states[own], can_start[own], False),
            Local(S, states[own], action[own], -1),
            Local(S, states[own], beta[own], 1.0),
            subgoal.name,
            subgoal=tuple(subgoal.targets.tolist()),
            labels=mdp.labels,
            actions=mdp.actions,
        )

    return list(
        map(option, subgoals, itertools.starmap(slice, itertools.pairwise(bounds)), strict=True)
    )


@attrs.define(eq=False)
class _Reaching:
    """In-place value iteration, nearest the subgoal first, on V = value × 2^(−256 level).

    Far away γ^distance underflows a float, and all actions would tie. Since V only rises from 0,
    the greedy policy reaches the subgoal after any number of sweeps; so once a few have shaped
    the values that are negligible, only the others are swept to convergence.

    Attributes:
        order, bounds: the nodes that can reach their subgoal, and where each subgoal's begin.
    """

    first_row: np.ndarray
    indptr: np.ndarray
    weight: np.ndarray
    successor: np.ndarray
    order: np.ndarray
    bounds: np.ndarray
    value: np.ndarray
    level: np.ndarray
    choice: np.ndarray
    backups: int = 0

    @classmethod
    def of(
        cls, mdp: MDP, nodes: np.ndarray, goes_on: np.ndarray, targets: np.ndarray, gamma: float
    ) -> tuple[_Reaching, np.ndarray]:
        """Number the `nodes` from 0, then any subgoal as n, then every other way out as n + 1."""
        n, o, (owner, states) = len(nodes), mdp.outcomes, np.divmod(nodes, mdp.n_states)
        rows, n_rows = entries_of(mdp.choices.indptr, states)
        outcomes, n_outcomes = entries_of(o.indptr, rows)
        first_row, indptr = row_starts(n_rows), row_starts(n_outcomes)
        after = np.repeat(nodes - states, np.diff(indptr[first_row])) + o.next_state[outcomes]
        successor = _numbers(after, targets, nodes[goes_on], np.flatnonzero(goes_on), n)
        successor[(o.ending[outcomes] == TERMINATED) & (successor != n)] = n + 1
        edges = np.ones(len(successor), bool), successor, np.pad(indptr[first_row], (0, 2), "edge")
        is_subgoal = np.arange(n + 2) == n
        order = search_order(sparse.csr_array(edges, (n + 2, n + 2)).T, is_subgoal)[1:]
        order = order[np.argsort(owner[order], kind="stable")]
        bounds = row_starts(np.bincount(owner[order]))
        learned = 1.0 * is_subgoal, np.where(is_subgoal, 0, 2**40), np.zeros(n, np.int64)
        weight = gamma * o.probability[outcomes]
        return cls(first_row, indptr, weight, successor, order, bounds, *learned), rows

    def solve(self, enough: float) -> None:
        for i in range(len(self.bounds) - 1):
            sweeps = 0
            while True:
                floor = _NEGLIGIBLE if sweeps >= _FAR_SWEEPS else 0.0
                change = self.sweep(self.bounds[i], self.bounds[i + 1], floor)
                if change <= enough and sweeps >= _FAR_SWEEPS:
                    break
                sweeps += 1

    def sweep(self, begin: int, end: int, floor: float) -> float:
        """Back up each of these in the order once, and return the largest change."""
        change = 0.0
        for place in range(begin, end):
            state = self.order[place]
            old = self.value[state] if self.level[state] == 0 else 0.0
            self.backups += 1
            jit.listen(self.backups)
            if old >= floor:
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


def _numbers(
    keys: np.ndarray, targets: np.ndarray, inside: np.ndarray, numbers: np.ndarray, n: int
) -> np.ndarray:
    """For each key: n if it is a target, else its number if it is inside, else n + 1."""
    known = np.concatenate([targets, inside, [np.iinfo(np.int64).max]])
    answers = np.concatenate([np.full(len(targets), n), numbers, [n + 1]], dtype=np.int32)
    order = np.argsort(known, kind="stable")
    known, answers = known[order], answers[order]
    place = known.searchsorted(keys)
    return np.where(known[place] == keys, answers[place], n + 1)

"""Exact models of options (Sutton, Precup and Singh 1999, section 3), and value iteration on them.

With C the chance of taking a step and going on, and B that of taking a step and stopping,
R = r + γ C R and F = γ B + γ C F.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl.core import checks
from hrl.core.sparse import row_starts
from hrl.options.option import Option
from hrl.planning.linear import System
from hrl.planning.problem import NeverEnds
from hrl.planning.smdp import SMDP
from hrl.planning.unrolled import reachable
from hrl.worlds.mdp import MDP

MOST_WORK = 2 * 10**9
_BLOCK = 2**22


@attrs.frozen(eq=False)
class OptionModel:
    """Each is 0 in a state where the option can neither start nor be under way.

    Attributes:
        R: E[r₁ + γr₂ + … + γᵏ⁻¹rₖ], (S,).
        F: E[γᵏ 1{sₖ = s′}], sparse (S, S). An episode that terminates adds nothing to it.
        duration: E[k], (S,); infinite if the option may never stop.
        can_start: the mask of its initiation set.
    """

    R: np.ndarray
    F: Any
    duration: np.ndarray
    can_start: np.ndarray


def option_model(mdp: MDP, option: Option) -> OptionModel:
    smdp, S = SMDP(mdp, [option]), mdp.n_states
    R, F, duration = row_models(smdp)
    # Entries cover the states where it can start, too; a primitive has none.
    states = np.append(smdp.starts.rows(), smdp.table.entries.rows())
    own = np.flatnonzero(np.append(smdp.starts.column, smdp.table.entries.column) == 0)
    states, indptr = np.unique(states[own], return_index=True)
    rows = own[indptr]
    spread = sparse.csr_array((np.ones(len(rows)), (states, rows)), (S, len(R)))
    return OptionModel(spread @ R, spread @ F, spread @ duration, np.diff(smdp.starts.indptr) > 0)


def row_models(smdp: SMDP) -> tuple[np.ndarray, Any, np.ndarray]:
    """R, F and the duration of every row of the unrolled problem."""
    problem, S, gamma = smdp.problem, smdp.mdp.n_states, smdp.mdp.gamma
    moves = problem.moves()
    going = np.unique(moves.indices[(moves.indices >= S) & (moves.indices < problem.n_nodes)])
    rows, stop, go_on = problem.first_row[going], moves[:, :S], moves[:, going]
    C, B, reward = go_on[rows], stop[rows], problem.reward[rows]
    stuck = ~reachable(C.T, (np.diff(B.indptr) > 0) | (problem.terminates[rows] > 0))
    if gamma == 1 and (i := checks.first_true(stuck & (reward != 0))) is not None:
        raise NeverEnds(
            f"At gamma = 1 an option that never stops has no R: {problem.describe(going[i])}"
        )
    undiscounted = System(sparse.diags_array(1.0 * ~stuck) @ C)
    discounted = undiscounted if gamma == 1 else System(gamma * C)
    steps = np.where(reachable(C.T, stuck), np.inf, undiscounted.solve(np.ones(len(rows))))
    R = problem.reward + gamma * (go_on @ discounted.solve(reward))
    F = sparse.csr_array(gamma * (stop + go_on @ _solve_sparse(discounted, C, gamma * B)))
    F.eliminate_zeros()
    return R, F, 1 + go_on @ steps


def _solve_sparse(system: System, C: Any, B: Any) -> Any:
    """(I − γC)⁻¹ B. Parts of C that do not touch share the columns of one dense solve."""
    n, S = B.shape
    if not B.nnz:
        return B
    n_parts, part = csgraph.connected_components(C, directed=False)
    B = B.tocoo()
    exits, which = np.unique(part[B.row].astype(np.int64) * S + B.col, return_inverse=True)
    counts = np.bincount(exits // S, minlength=n_parts)
    if (size := int(counts[part].sum())) > MOST_WORK:
        raise ValueError(
            f"F could have {size:,} entries, over the limit of {MOST_WORK:,}. solve and evaluate"
            " do not need it"
        )
    indptr = row_starts(counts)
    packed = sparse.csc_array((B.data, (B.row, which - indptr[part[B.row]])))
    packed.resize(n, counts.max())
    pieces, width = [], max(1, _BLOCK // n)
    for begin in range(0, counts.max(), width):
        block = system.solve(packed[:, begin : begin + width].toarray())
        row, column = np.nonzero(block > 0)
        pieces.append((block[row, column], row, exits[indptr[part[row]] + begin + column] % S))
    values, row, column = map(np.concatenate, zip(*pieces, strict=True))
    return sparse.csr_array((values, (row, column)), (n, S))


def value_iteration(
    mdp: MDP, options: Any = None, *, sweeps: int, fixed: Mapping[Any, float] | None = None
) -> np.ndarray:
    """V after 0, 1, ..., `sweeps` synchronous backups of V ← max(R + F V), as (sweeps + 1, S).

    V starts at 0, except in the states of `fixed`, which keep the values given there.
    """
    smdp, S = SMDP(mdp, options), mdp.n_states
    smdp.check_decisions()
    R, F, _ = row_models(smdp)
    R, F, acts = R[: smdp.n_pairs], F[: smdp.n_pairs], np.diff(smdp.starts.indptr) > 0
    held = [mdp.index(label) for label in fixed or {}]
    values = np.zeros((checks.whole("sweeps", sweeps, 0) + 1, S))
    values[:, held] = [checks.number("A fixed value", v) for v in (fixed or {}).values()]
    for before, after in itertools.pairwise(values):
        after[acts] = np.maximum.reduceat(R + F @ before, smdp.starts.indptr[:-1][acts])
        after[held] = before[held]
    return values

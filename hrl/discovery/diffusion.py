"""How well a set of options explores."""

from typing import Any

import attrs
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hrl.discovery.graph import plain
from hrl.planning.models import row_models
from hrl.planning.smdp import SMDP
from hrl.worlds.mdp import MDP

MOST_STATES = 20_000
_BLOCK = 128


def diffusion_time(mdp: MDP, options: Any = None) -> float:
    """The expected number of uniformly random decisions from one state to another.

    It is exact, averaged over ordered pairs of different states, in the world without goals, and
    infinite if some state cannot be come to. A state that an option passes through is not counted.
    """
    mdp = attrs.evolve(plain(mdp), gamma=1.0)
    if not 2 <= (S := mdp.n_states) <= MOST_STATES:
        raise ValueError(f"Diffusion time takes 2 to {MOST_STATES:,} states, not {S:,}")
    smdp = SMDP(mdp, options)
    state, counts = smdp.starts.rows(), np.diff(smdp.starts.indptr)
    uniform = sparse.csr_array((1 / counts[state], (state, np.arange(len(state)))), (S, len(state)))
    chain = uniform @ row_models(smdp)[1][: smdp.n_pairs]
    if (
        csgraph.connected_components(chain, connection="strong")[0] > 1
        or abs(chain.sum(axis=1) - 1).max() > 1e-9
    ):
        return np.inf
    # The last column is the time of each step, and the last row is where the walks begin.
    walk = np.ones((S + 1, S + 1))
    walk[:S, :S], walk[S, S] = chain.toarray(), 0
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        total = _total_time(walk)
    return float(total / (S * (S - 1))) if total < np.inf else np.inf


def _total_time(walk: np.ndarray) -> float:
    """The time from the beginning until each state is come to, summed over the states.

    Half of them are eliminated to find the times to the others. Nothing is ever subtracted
    (Grassmann, Taksar and Heyman 1985), so times of 10¹⁸ are as accurate as small ones.
    """
    n = len(walk) - 1
    if n == 1:
        return walk[1, 1]
    half = n // 2
    swapped = np.r_[half:n, :half, n]
    total = _total_time(_without_first(walk[np.ix_(swapped, swapped)], n - half))
    return total + _total_time(_without_first(walk, half))


def _without_first(walk: np.ndarray, count: int) -> np.ndarray:
    """The walk as it is seen in all but its first states. It is changed in place."""
    while count > 0:
        k = min(count, _BLOCK)
        passed = _visits(walk[:k, :k], walk[:k, k:-1].sum(axis=1)) @ walk[:k, k:]
        for begin in range(k, len(walk), _BLOCK):
            walk[begin : begin + _BLOCK, k:] += walk[begin : begin + _BLOCK, :k] @ passed
        walk, count = walk[k:, k:], count - k
    return walk


def _visits(within: np.ndarray, leaving: np.ndarray) -> np.ndarray:
    """(I − P)⁻¹ among some states, given each one's chance of leaving them."""
    k = len(within)
    rows = np.hstack([within, leaving[:, None], np.eye(k)])
    for i in range(k):
        rows[i, i] = 0
        rows[i] /= rows[i, : k + 1].sum()
        shares, rows[:, i] = rows[:, i].copy(), 0
        rows += np.outer(shares, rows[i])
    return rows[:, k + 1 :]

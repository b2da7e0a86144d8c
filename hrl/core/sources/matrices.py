"""An MDP from the arrays P and R."""

from typing import Any

import numpy as np
from scipy import sparse

from hrl.core.checks import floats
from hrl.core.labels import Labels
from hrl.core.outcomes import Listing


def arrays(P: Any, R: Any, start: Any, terminal: Any, available: Any) -> Listing:
    P, n_states, n_actions = _transitions(P)
    exists = np.ones((n_states, n_actions), bool) if available is None else np.asarray(available)
    if exists.shape != (n_states, n_actions):
        raise ValueError(f"available must have shape {n_states, n_actions}, not {exists.shape}")
    rows = np.flatnonzero(exists)
    P = P[rows]  # Always a copy, which the listing may change.
    count = np.diff(P.indptr)
    return Listing(
        labels=Labels(range(n_states)),
        actions=Labels(range(n_actions)),
        state=rows // n_actions,
        action=rows % n_actions,
        count=count,
        probability=P.data,
        next_state=P.indices,
        reward=_rewards(R, np.repeat(rows, count), P.indices, n_states, n_actions),
        terminal=_terminal(terminal, n_states),
        start=start,
    )


def _transitions(P: Any) -> tuple[Any, int, int]:
    if sparse.issparse(P):
        if P.ndim != 2 or not P.shape[1] or P.shape[0] % P.shape[1]:
            raise ValueError(f"A sparse P must have shape (S·A, S), not {P.shape}")
        return sparse.csr_array(P, dtype=np.float64), P.shape[1], P.shape[0] // P.shape[1]
    P = floats("P", P)
    if P.ndim != 3 or P.shape[0] != P.shape[2] or not P.size:
        raise ValueError(f"P must have shape (S, A, S), or be sparse (S·A, S), not {P.shape}")
    return sparse.csr_array(P.reshape(-1, len(P))), len(P), P.shape[1]


def _rewards(R: Any, rows: np.ndarray, next_state: np.ndarray, S: int, A: int) -> np.ndarray:
    R = sparse.csr_array(R, dtype=np.float64) if sparse.issparse(R) else floats("R", R)
    if R.shape == (S, A):
        return R[rows // A, rows % A]
    if R.shape in [(S, A, S), (S * A, S)]:
        return R.reshape(S * A, S)[rows, next_state]
    raise ValueError(f"R must have shape (S, A) = {S, A}, or the shape of P, not {R.shape}")


def _terminal(states: Any, n_states: int) -> np.ndarray:
    states = np.atleast_1d(list(states) if np.iterable(states) else states)
    if states.dtype == bool and states.shape == (n_states,):
        return states.copy()
    known = np.isin(states, np.arange(n_states)) & (states.dtype != bool)
    if not known.all():
        raise ValueError(
            f"terminal holds {states[~known][0]}, but the states are 0 to {n_states - 1}"
        )
    return np.isin(np.arange(n_states), states)

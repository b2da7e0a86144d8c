"""An MDP from the arrays P and R."""

from typing import Any

import numpy as np
from scipy import sparse

from hrl.core.checks import floats
from hrl.core.labels import Labels
from hrl.worlds.outcomes import Listing


def arrays(P: Any, R: Any, start: Any, terminal: Any, available: Any) -> Listing:
    is_by_action = _is_by_action(P)
    P, n_states, n_actions = _transitions(_by_state(P) if is_by_action else P)
    R = _reward_array(R, n_states, n_actions, is_by_action)
    exists = np.ones((n_states, n_actions), bool) if available is None else np.asarray(available)
    if exists.shape != (n_states, n_actions):
        raise ValueError(f"available must have shape {n_states, n_actions}, not {exists.shape}")
    if isinstance(R, np.ndarray) and R.shape == exists.shape:
        exists = np.logical_and(exists, -np.inf != R)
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


def _has_sparse_items(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.object_
    return is_list and any(map(sparse.issparse, value))


def _is_by_action(P: Any) -> bool:
    """Whether it can only be a matrix (S, S) for each action."""
    if sparse.issparse(P):
        return False
    if _has_sparse_items(P):
        return True
    shape = floats("P", P).shape
    return len(shape) == 3 and shape[0] != shape[1] == shape[2]


def _by_state(matrices: Any) -> Any:
    """A matrix for each action, as one sparse array (S·A, S)."""
    each = [sparse.csr_array(matrix, dtype=np.float64) for matrix in matrices]
    if len({matrix.shape for matrix in each}) > 1 or each[0].shape != (each[0].shape[0],) * 2:
        raise ValueError(f"Each action needs a matrix (S, S), not {[m.shape for m in each]}")
    rows = np.arange(len(each) * each[0].shape[0]).reshape(len(each), -1)
    return sparse.vstack(each, format="csr")[rows.T.ravel()]


def _reward_array(R: Any, S: int, A: int, is_by_action: bool) -> Any:
    if sparse.issparse(R):
        return sparse.csr_array(R, dtype=np.float64)
    if _has_sparse_items(R):
        return _by_state(R)
    R = floats("R", R)
    if is_by_action and R.shape == (A, S, S):
        return R.swapaxes(0, 1)
    return np.broadcast_to(R[:, None], (S, A)) if R.shape == (S,) else R


def _transitions(P: Any) -> tuple[Any, int, int]:
    if sparse.issparse(P):
        if P.ndim != 2 or not P.shape[1] or P.shape[0] % P.shape[1]:
            raise ValueError(f"A sparse P must have shape (S·A, S), not {P.shape}")
        return sparse.csr_array(P, dtype=np.float64), P.shape[1], P.shape[0] // P.shape[1]
    P = floats("P", P)
    if P.ndim != 3 or P.shape[0] != P.shape[2] or not P.size:
        raise ValueError(
            f"P must have shape (S, A, S) or (A, S, S), or be sparse (S·A, S), not {P.shape}"
        )
    return sparse.csr_array(P.reshape(-1, len(P))), len(P), P.shape[1]


def _rewards(R: Any, rows: np.ndarray, next_state: np.ndarray, S: int, A: int) -> np.ndarray:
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

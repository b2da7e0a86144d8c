"""Rules that turn several modules' values into one score for each action; higher is better.

`q` is (modules, actions). An action that any module values at −∞ is unavailable: it scores −∞,
and no module counts it as its best. A rule of your own is any function like these.
"""

import numpy as np

from hrl.core.random import Random, argmax


def _masked(q: np.ndarray) -> np.ndarray:
    """A copy in which each unavailable action is −∞ for every module."""
    masked = np.asarray(q).astype(np.float64)
    if masked.ndim != 2 or masked.size == 0:
        raise ValueError("q must be a 2-D array of shape (modules, actions)")
    for i, action in np.ndindex(masked.shape):
        if np.isnan(masked[i, action]):
            raise ValueError("q holds NaN. Mark an unavailable action with -inf")
        if masked[i, action] == -np.inf:
            masked[:, action] = -np.inf
    return masked


def greatest_mass(q: np.ndarray) -> np.ndarray:
    """Σᵢ Qᵢ(a) (Karlsson 1997). It can pick an action that is best for no module."""
    masked = _masked(q)
    scores = np.zeros(masked.shape[1])
    for i, action in np.ndindex(masked.shape):
        scores[action] += masked[i, action]
    return scores


def top_q(q: np.ndarray) -> np.ndarray:
    """maxᵢ Qᵢ(a) (Humphrys 1996). A module that values everything highly dictates."""
    masked = _masked(q)
    scores = np.full(masked.shape[1], -np.inf)
    for i, action in np.ndindex(masked.shape):
        scores[action] = max(scores[action], masked[i, action])
    return scores


def minimize_loss(q: np.ndarray) -> np.ndarray:
    """−maxᵢ [max Qᵢ − Qᵢ(a)] (Humphrys 1996). Like the others, it assumes comparable scales."""
    masked = _masked(q)
    scores = np.zeros(masked.shape[1])
    for values in masked:
        best = values.max()
        for action, value in enumerate(values):
            scores[action] = min(scores[action], value - best if value > -np.inf else value)
    return scores


def negotiated_w(q: np.ndarray, rng: Random) -> np.ndarray:
    """Negotiated W-learning (Humphrys 1996): 1 for the last leader's action, and 0 for the rest.

    A random module leads with W = 0. The one that would lose most from the leader's favourite
    action takes over, with that loss as its W, as long as that exceeds the leader's W.
    """
    masked = _masked(q)
    losses, action, w = np.zeros(len(masked)), argmax(masked[rng.integers(len(masked))], rng), 0.0
    while masked[0, action] > -np.inf:
        for i in range(len(masked)):
            losses[i] = masked[i].max() - masked[i, action]
        if losses.max() <= w:
            break
        action, w = argmax(masked[argmax(losses, rng)], rng), losses.max()
    scores = np.where(masked[0] > -np.inf, 0.0, -np.inf)
    scores[action] += 1
    return scores

"""Rules that turn several modules' values into one score for each action; higher is better.

`q` is (modules, actions). An action that any module values at −∞ is unavailable: it scores −∞,
and no module counts it as its best. A rule of your own is any function like these.
"""

import numpy as np

from hrl.core.random import Random, argmax, top_two


def _checked(q: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`q` as an array, and scores to begin with: 0, or −∞ for each unavailable action."""
    values = np.asarray(q, np.float64)
    if values.ndim != 2 or values.size == 0:
        raise ValueError("q must be a 2-D array of shape (modules, actions)")
    scores = np.zeros(values.shape[1])
    for i in range(len(values)):
        for action in range(len(scores)):
            if not values[i, action] > -np.inf:
                if np.isnan(values[i, action]):
                    raise ValueError("q holds NaN. Mark an unavailable action with -inf")
                scores[action] = -np.inf
    return values, scores


def _best(values: np.ndarray, i: int, scores: np.ndarray) -> float:
    """A module's highest value among the available actions."""
    best = -np.inf
    for action in range(len(scores)):
        best = max(best, values[i, action] if scores[action] > -np.inf else -np.inf)
    return best


def greatest_mass(q: np.ndarray) -> np.ndarray:
    """Σᵢ Qᵢ(a) (Karlsson 1997). It can pick an action that is best for no module."""
    values, scores = _checked(q)
    for i in range(len(values)):
        for action in range(len(scores)):
            scores[action] += values[i, action]
    return scores


def top_q(q: np.ndarray) -> np.ndarray:
    """maxᵢ Qᵢ(a) (Humphrys 1996). A module that values everything highly dictates."""
    values, scores = _checked(q)
    for action in range(len(scores)):
        top = -np.inf
        for i in range(len(values)):
            top = max(top, values[i, action])
        scores[action] += top
    return scores


def minimize_loss(q: np.ndarray) -> np.ndarray:
    """−maxᵢ [max Qᵢ − Qᵢ(a)] (Humphrys 1996). Like the others, it assumes comparable scales."""
    values, scores = _checked(q)
    for i in range(len(values)):
        best = _best(values, i, scores)
        for action in range(len(scores)):
            if scores[action] > -np.inf:
                scores[action] = min(scores[action], values[i, action] - best)
    return scores


def negotiated_w(q: np.ndarray, rng: Random) -> np.ndarray:
    """Negotiated W-learning (Humphrys 1996): 1 for the last leader's action, and 0 for the rest.

    A random module leads with W = 0. The one that would lose most from the leader's preferred
    action takes over, with that loss as its W, as long as that exceeds the leader's W.
    """
    values, scores = _checked(q)
    losses, offers = np.zeros(len(values)), np.zeros(len(scores))
    leader, w = rng.integers(len(values)), 0.0
    while True:
        for action in range(len(scores)):
            offers[action] = values[leader, action] + scores[action]
        preferred = argmax(offers, rng)
        for i in range(len(values)):
            losses[i] = _best(values, i, scores) - values[i, preferred]
        if not top_two(losses)[0] > w:
            scores[preferred] += 1
            return scores
        leader = argmax(losses, rng)
        w = losses[leader]

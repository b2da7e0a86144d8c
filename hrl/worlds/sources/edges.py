"""An MDP from a graph with a reward on each edge, and some goals."""

from typing import Any

import numpy as np

from hrl.core.checks import floats, one_of
from hrl.core.labels import Labels
from hrl.worlds.outcomes import CUT, GOES_ON, Listing


def reward_matrix(rows: Any, goal: Any, at_goal: str, start: Any) -> Listing:
    matrix = floats("The reward matrix", rows)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"The reward matrix must be square, but its shape is {matrix.shape}")
    source, target = np.nonzero(~np.isnan(matrix))
    labels = Labels(range(len(matrix)))
    return with_goals(
        plain_edges(labels, source, target, matrix[source, target]), goal, at_goal, start
    )


def plain_edges(
    labels: Labels, source: np.ndarray, target: np.ndarray, reward: np.ndarray
) -> Listing:
    """Each edge is an action, named by the state to which it surely leads."""
    return Listing(
        labels=labels,
        actions=labels,
        state=source,
        action=target,
        count=np.ones(len(source), np.int32),
        probability=np.ones(len(source)),
        next_state=target.astype(np.int32),
        reward=np.array(reward, np.float64),
    )


def edges_with_actions(
    labels: Labels, actions: Labels, source: np.ndarray, action: np.ndarray, **by_edge: np.ndarray
) -> Listing:
    """Edges with one source and action are its outcomes. `by_edge` are `Listing`'s such arrays."""
    key = source.astype(np.int64) * len(actions) + action
    (rows, count), order = np.unique(key, return_counts=True), np.argsort(key, kind="stable")
    state, action = np.divmod(rows, max(len(actions), 1))
    outcomes: Any = {name: values[order] for name, values in by_edge.items()}
    return Listing(
        labels=labels, actions=actions, state=state, action=action, count=count, **outcomes
    )


def with_goals(listing: Listing, goal: Any, at_goal: str, start: Any) -> Listing:
    is_goal = mask_of(listing.labels, goal, "goal")
    if one_of("at_goal", at_goal, ["terminate", "continue"]) == "terminate":
        listing.terminal = is_goal if listing.terminal is None else is_goal | listing.terminal
    else:
        given = GOES_ON if listing.ending is None else listing.ending
        listing.ending = np.where(np.repeat(is_goal[listing.state], listing.count), CUT, given)
    if start is not None:
        is_start = mask_of(listing.labels, start, "start")
        listing.start = is_start / max(is_start.sum(), 1)
    return listing


def mask_of(labels: Labels, chosen: Any, name: str) -> np.ndarray:
    """The mask of one label, of a collection of labels, or of None."""
    mask = np.zeros(len(labels), bool)
    is_one = chosen in labels or isinstance(chosen, str) or not np.iterable(chosen)
    for label in [] if chosen is None else [chosen] if is_one else chosen:
        if label not in labels:
            shown = label if np.ndim(label) or not isinstance(labels[0], tuple) else chosen
            raise ValueError(f"The {name} {shown!r} is not a state. The states are {labels!r}")
        mask[labels.find(label)] = True
    return mask

"""The state graph, and the option that is best at a task which it may stop at will."""

from typing import Any

import numpy as np
from scipy import sparse

from hrl.core.sparse import row_of_entries
from hrl.options.option import Local, Option
from hrl.planning.problem import Problem
from hrl.planning.smdp import optimise
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import TERMINATED

_CLEARLY = 1e-7


def plain(mdp: MDP) -> MDP:
    if not isinstance(mdp, MDP):
        raise TypeError(f"Option discovery needs an hrl.MDP, whose outcomes are listed: {mdp!r}")
    return mdp.without_goals()


def _edges(mdp: MDP, kept: Any) -> Any:
    state, after = mdp.choices.rows()[row_of_entries(mdp.outcomes.indptr)], mdp.outcomes.next_state
    kept = kept & (state != after)
    return sparse.csr_array(
        (np.ones(kept.sum(), bool), (state[kept], after[kept])), (mdp.n_states,) * 2
    )


def adjacency(mdp: MDP) -> Any:
    """1 between two different states if one step can lead from either to the other."""
    graph = _edges(mdp, True)
    return (graph + graph.T).astype(np.float64)


def moves(mdp: MDP) -> Any:
    """Which state can follow which, on a way that goes on, or that ends in a terminal state."""
    o = mdp.outcomes
    return _edges(mdp, (o.ending != TERMINATED) | mdp.terminal[o.next_state])


def stopping_option(
    mdp: MDP, reward: np.ndarray, stop: np.ndarray, gamma: float, name: str
) -> Option | None:
    """It earns `reward` (by row of the MDP), and `stop` (S,) where it stops.

    It starts and goes on just where that is clearly better than stopping; None if that is nowhere.
    """
    actions, S = Problem.of_actions(mdp), mdp.n_states
    with_stops = Problem(
        first_row=actions.first_row,
        indptr=np.pad(actions.indptr, (0, S), "edge"),
        successor=actions.successor,
        probability=actions.probability,
        reward=np.append(reward, stop),
        terminates=np.append(actions.terminates, np.ones(S)),
        gamma=gamma,
        describe=actions.describe,
    )
    rows = np.insert(np.arange(len(reward)), actions.first_row[1:], len(reward) + np.arange(S))
    problem = with_stops.with_rows(rows, np.diff(actions.first_row) + 1)
    scale = float(np.max([abs(reward).max(), abs(stop).max(), 1e-300]))
    # Actions this close are tied, and the first is taken, so that rounding decides nothing.
    tie = _CLEARLY * scale * (1 - gamma) / 10
    values, chosen, bound = optimise(problem, tie / 4 or _CLEARLY * scale)
    if gamma < 1:  # At γ = 1 a tied action may go round in a circle.
        is_best = problem.row_values(values) >= values[problem.node_of_rows()] - max(tie, 2 * bound)
        places = np.where(is_best, np.arange(len(rows)), len(rows))
        chosen = np.minimum.reduceat(places, problem.first_row[:-1])
    states = np.flatnonzero(values[:-1] > stop + max(_CLEARLY * scale, 4 * bound))
    if not len(states):
        return None
    action, yes = mdp.choices.column[rows[chosen[states]]], np.ones(len(states), bool)
    parts = (
        Local(S, states, yes, False),
        Local(S, states, action, -1),
        Local(S, states, 0.0 * yes, 1.0),
    )
    return Option(*parts, name, labels=mdp.labels, actions=mdp.actions)

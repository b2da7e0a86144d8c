"""Options to single states: bottlenecks, random ones, and ones reached with the rewards in mind."""

from typing import Any

import numpy as np
from scipy.sparse import csgraph

from hrl import jit
from hrl.core import checks
from hrl.discovery import betweenness
from hrl.discovery.graph import adjacency, plain, stopping_option
from hrl.options.option import Option
from hrl.planning.problem import Problem
from hrl.planning.subgoals import Subgoal, heading_for
from hrl.worlds.mdp import MDP
from hrl.worlds.sources.edges import mask_of


def _bottlenecks(mdp: MDP, count: int | None, seed: int) -> np.ndarray:
    found = betweenness.peaks(adjacency(mdp), checks.whole("seed", seed, 0))
    return found if count is None else found[: checks.whole("count", count)]


def _nearby(mdp: MDP, subgoals: np.ndarray, reach: int | None) -> list[Option]:
    """Options that could start anywhere would keep a random agent from ever getting far."""
    graph, wanted = Problem.of_actions(mdp).graph().T.tocsr(), []
    reach = checks.whole("reach", reach or max(2 * mdp.n_states // max(len(subgoals), 1), 1))
    for s in subgoals:
        nearest = csgraph.breadth_first_order(graph, s, return_predecessors=False)[1 : 1 + reach]
        if len(region := np.sort(nearest)):
            wanted.append(Subgoal(np.array([s]), region, region, f"to {mdp.labels[s]}"))
    return heading_for(mdp, wanted)


def betweenness_options(
    mdp: MDP, count: int | None = None, *, reach: int | None = None, seed: int = 0
) -> list[Option]:
    """Şimşek and Barto (2008): an option to each local maximum of betweenness.

    `count` keeps only the highest, which lie near the middle of the graph. Each option runs in the
    `reach` states nearest its subgoal: by default 2S over the number of options.
    """
    mdp = plain(mdp)
    return _nearby(mdp, _bottlenecks(mdp, count, seed), reach)


def random_options(
    mdp: MDP, count: int = 8, *, reach: int | None = None, seed: int = 0
) -> list[Option]:
    """The control: `betweenness_options`, but to uniformly random states."""
    mdp, rng = plain(mdp), np.random.default_rng(checks.whole("seed", seed, 0))
    entered = np.unique(mdp.outcomes.next_state)
    return _nearby(mdp, rng.permutation(entered)[: checks.whole("count", count)], reach)


def reward_respecting_options(
    mdp: MDP, subgoals: Any = None, *, bonus: float = 1.0, count: int = 8, seed: int = 0
) -> list[Option]:
    """Sutton et al. (2023): each option keeps the real rewards, and gets `bonus` if it stops at
    its subgoal. It may stop anywhere else for 0. By default the subgoals are `count` bottlenecks.

    Unlike the other methods it sees a grid's goals, and an option heads for one if that pays more.
    """
    if subgoals is None:
        states = _bottlenecks(plain(mdp), count, seed)
    else:
        states = np.flatnonzero(mask_of(mdp.labels, subgoals, "subgoal"))
    bonus = checks.number("bonus", bonus)

    def option(s: int) -> Option | None:
        stop, name = bonus * (np.arange(mdp.n_states) == s), f"with rewards to {mdp.labels[s]}"
        return stopping_option(mdp, mdp.outcomes.mean_reward, stop, mdp.gamma, name)

    return list(filter(None, jit.in_parallel(option, list(states))))

"""What an agent is given before a run: a world, its options there, and a way to make tables."""

import functools
from typing import Any

import numpy as np

from hrl.core import checks, unrolled
from hrl.core.execution import Execution
from hrl.core.mdp import MDP
from hrl.core.option import Option, names_of, primitives
from hrl.core.option_table import OptionTable
from hrl.core.outcomes import TERMINATED
from hrl.core.random import Random
from hrl.core.table import Table
from hrl.core.world import Clock


class Task:
    """One world and one list of options.

    Attributes:
        world: as the user gave it.
        dynamics: the world, as compiled code steps it.
        options: the agent's options, as compiled code executes them.
        rng: the agent's random stream.
    """

    patience = 10**9
    """The steps after which an episode with no time limit is taken to be endless."""

    def __init__(self, world: MDP, options: list[Option] | None) -> None:
        if not isinstance(world, MDP):
            raise TypeError(f"The world must be an hrl.MDP, not {world!r}")
        self.world, self.dynamics = world, world.dynamics
        options = primitives(world) if options is None else options
        self.option_list, self.option_names = options, names_of(options)
        self.options = OptionTable.of(world, options)
        self.clock, self.rng = Clock(), Random()

    @property
    def n_options(self) -> int:
        return len(self.option_names)

    def table(self, initial: Any = 0.0) -> Table:
        """A new table of values, from a number or an array (S, O)."""
        pairs = self.options.starts
        if np.ndim(initial):
            initial = _by_slot(np.asarray(initial), pairs)
        return Table.filled(pairs, self.clock, initial)

    def execution(self, world_rng: Random) -> Execution:
        return Execution(self.dynamics, self.options, world_rng, self.rng, state=0, origin=0)

    @property
    def can_end(self) -> bool:
        return bool(self.world.outcomes.ending.any())

    @functools.cached_property
    def usual_metric(self) -> str:
        """What to plot. Where all that pays is one prize at the end, it is the time taken."""
        o = self.world.outcomes
        prize = o.reward.max()
        last = (o.ending == TERMINATED) & np.repeat(
            ~self.world.terminal[self.world.choices.rows()], np.diff(o.first)
        )
        return "steps" if prize > 0 and np.array_equal(o.reward, prize * last) else "reward"

    @functools.cached_property
    def _trap(self) -> int | None:
        """A node that a run can come to, and from which no episode ends."""
        mdp, options = self.world, self.options
        steps = unrolled.unroll(mdp, options, merged=True)
        met = unrolled.reachable(steps.moves, unrolled.start_nodes(mdp, options) > 0)
        unrolled.check_decisions(mdp, options, met)
        return checks.first_true(met & ~unrolled.reachable(steps.moves.T, steps.ends))

    def check(self, must_end: bool) -> None:
        """Refuse a run that could get stuck: with nothing to choose, or in an endless episode."""
        if self._trap is not None and must_end:
            where = unrolled.describe_node(self.world, self.options, self.option_names, self._trap)
            raise ValueError(
                f"An episode can never end once it is in {where}. Give steps= in place of"
                " episodes=, or set max_episode_steps="
            )


def _by_slot(initial: np.ndarray, pairs: Any) -> np.ndarray:
    if initial.shape != (pairs.n_rows, pairs.n_columns):
        expected = pairs.n_rows, pairs.n_columns
        raise ValueError(f"initial_q must be a number or have shape {expected}: {initial.shape}")
    rows = pairs.rows()
    values = initial[rows, pairs.column]
    if (i := checks.first_true(~np.isfinite(values))) is not None:
        raise ValueError(f"initial_q[{rows[i]}, {pairs.column[i]}] is {values[i]}")
    return values

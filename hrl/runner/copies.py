"""A worker's own copy of the loop, and what is kept of it when a seed ends."""

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.trained import Ending, leave_out
from hrl.core import hooks
from hrl.results.kept import KeptSeed
from hrl.runner.budget import Budget
from hrl.runner.loop import Log, Loop

_PAUSING = ("is_full", "needs_revision")


class Start(NamedTuple):
    """What a seed begins from: a loop, the world's memory, and what has been logged so far.

    Attributes:
        spent: the part of the budget that an interrupted run had used.
    """

    loop: Loop
    memory: Any = None
    rows: tuple[np.ndarray, ...] = ()
    evaluations: tuple[Any, ...] = ()
    spent: int = 0


@attrs.frozen(kw_only=True)
class Orders:
    """What all the workers of a job share.

    Attributes:
        prepared: the loop around the agent as `prepare` left it.
        start: for each seed, what it begins from; often the same for all.
        must_end: whether an episode that cannot end would never let the run do so.
        is_long: whether to compile the loop for the shapes of its tables.
        classes: their fingerprints, which hold for the whole job.
    """

    prepared: Loop
    start: Callable[[int], Start]
    budget: Budget
    must_end: bool
    evaluator: Any
    is_long: bool
    leave_out: list[str]
    classes: dict[type, Any] = attrs.Factory(dict)


class LoopCopy:
    """Seeds share one if a snapshot can undo all that they do, and each keeps only its moment.

    It cannot where a user's Python may, say, add to a list. Then each seed keeps a whole copy.
    """

    def __init__(self, start: Start, orders: Orders, words: np.ndarray, log: Log) -> None:
        self.start, self.orders, self.loop = start, orders, jit.clone(start.loop)
        self.advance = jit.Compiled(Loop.advance, self.loop, words, log, specialise=self.is_fixed())
        self.snapshot, self.ending = jit.Snapshot(self.loop), Ending(self.loop, self.new_options())
        self.can_revise = type(self.loop.agent).revise is not Agent.revise
        self.is_shared = not (
            self.can_revise
            or self._may_change_anything()
            or self.loop.task.env.traits.is_live
            or orders.leave_out
            or start.rows
        )
        never_pauses = all(
            getattr(type(self.loop.agent), hook) is getattr(Agent, hook) for hook in _PAUSING
        )
        is_compiled = not self.advance.interpreted and not any(self.snapshot.dicts)
        self.can_repeat = self.is_shared and is_compiled and never_pauses and not orders.evaluator

    def _may_change_anything(self) -> bool:
        own = hooks.users_methods(type(self.loop.agent))
        runs_python = self.advance.interpreted or "grow" in own
        return runs_python and self.advance.has_user_code and not jit.is_plain(self.loop)

    def is_fixed(self) -> bool:
        """Whether to compile for its shapes. Revised options would each make a new shape."""
        return self.orders.is_long and self.new_options() is None

    def new_options(self) -> list[Any] | None:
        task = self.loop.task
        return None if task.revisions == self.orders.prepared.task.revisions else task.option_list

    def whole(self, is_interrupted: bool) -> KeptSeed:
        """The seed as it stands, which holds until the loop takes another step."""
        memory = self.loop.task.env.memory(is_whole=is_interrupted)
        return KeptSeed(Ending(self.loop, self.new_options(), memory))

    def kept(self) -> KeptSeed:
        if self.is_shared:
            return KeptSeed(self.ending, self.snapshot, self.snapshot.moment())
        leave_out(self.loop.agent, self.orders.leave_out)
        return self.whole(is_interrupted=False)

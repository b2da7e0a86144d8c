"""The one loop: it executes options, counts steps and logs, for every agent in every world."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, Step
from hrl.agents.going_on import STOPPED, Leg
from hrl.agents.tally import NoTally, Tally
from hrl.agents.task import Task
from hrl.core.random import Random
from hrl.core.steps import Clock, State
from hrl.options.execution import Execution
from hrl.values.table import Table

_MOST_GROWTHS = 10_000
_COLUMNS = {
    "steps": np.int64,
    "decisions": np.int64,
    "reward": np.float64,
    "discounted_reward": np.float64,
    "truncated": np.bool_,
}


@attrs.define(eq=False)
class Log:
    """Rows of `Loop.columns`, end to end, of which `size` numbers are written."""

    numbers: np.ndarray
    size: int = 0

    def add(self, number: float) -> None:
        self.numbers[self.size] = number
        self.size += 1


@attrs.define(eq=False)
class _Ends:
    earlier: State
    latest: State

    def add(self, state: State) -> None:
        self.earlier, self.latest = self.latest, state


@attrs.frozen(eq=False)
class _NoEnds:
    """Compiles to nothing."""

    def add(self, state: State) -> None:
        pass


@attrs.define(eq=False)
class Loop:
    """A run of one seed. It can pause after any step, which changes nothing that follows.

    Attributes:
        episodes: how many to run.
        row_limit: the steps after which a row of the log is closed, with `truncated` set.
        continuing: whether the world goes on through that limit, and is not reset.
        parts: sums the reward's named parts.
        ends: where the latest episodes ended, in a world whose next one depends on that.
        until: the step at which `advance` returns.
    """

    agent: Agent
    execution: Execution
    clock: Clock
    episodes: int
    row_limit: int
    continuing: bool
    parts: Any
    ends: Any
    until: int = 0
    row_began: int = 0
    decisions: int = 0
    reward: float = 0.0
    discounted_reward: float = 0.0
    discount: float = 1.0

    @classmethod
    def of(
        cls, task: Task, agent: Agent, episodes: int, row_limit: int, continuing: bool
    ) -> "Loop":
        """For an agent that is prepared."""
        names = [f"part.{name}" for name in task.reward_parts]
        parts = Tally.of(names) if names else NoTally()
        execution = task.execution(Random(), agent.rng)
        taken = {"agent", "seed", "episode", "total_steps", *_COLUMNS, *names}
        for name in taken.intersection(agent.tally.names):
            raise ValueError(f"The curves have a column '{name}' already: rename the tally's")
        ends = _Ends(execution.state, execution.state) if task.changes else _NoEnds()
        return cls(agent, execution, agent.clock, episodes, row_limit, continuing, parts, ends)

    def columns(self) -> dict[str, type]:
        """The names and types of what `close_row` logs."""
        return _COLUMNS | dict.fromkeys(self.parts.names + self.agent.tally.names, np.float64)

    @property
    def row_width(self) -> int:
        return len(self.columns())

    def latest_beginning(self) -> tuple[State, int]:
        """What `next_episode` was given for the episode that took the latest step."""
        if self.row_began == self.clock.steps:
            return self.ends.earlier, self.clock.episodes - 1
        return self.ends.latest, self.clock.episodes

    def begin(self, words: np.ndarray) -> None:
        """Start a seed, from its `seed_words`."""
        run = self.execution
        run.world_rng.seed(words, 0)
        run.option_rng.seed(words, 1)
        run.running = False
        run.world.restart()
        run.state = run.world.reset(run.world_rng)

    def advance(self, words: np.ndarray, log: Log) -> None:
        """Take steps until `until`, the last episode, a full log or a full table."""
        if self.clock.steps == 0:
            self.begin(words)
        while self.clock.steps < self.until and not self.is_full():
            self.step(log)
            if self.row_began == self.clock.steps and (
                self.clock.episodes == self.episodes or log.size == len(log.numbers)
            ):
                break

    def is_full(self) -> bool:
        return self.agent.is_full() or self.execution.world.is_full()

    def make_room(self) -> None:
        """In Python, between calls of `advance`."""
        growths = 0
        while self.agent.is_full():
            self.agent.grow()
            if (growths := growths + 1) == _MOST_GROWTHS:
                raise RuntimeError(f"{type(self.agent).__name__}.is_full stays true after grow")
        if self.execution.world.is_full():
            self.execution.world.grow(t for t in jit.parts_of(self.agent) if isinstance(t, Table))

    def step(self, log: Log) -> tuple[State, float]:
        """Take one primitive step, and return where it led and what it paid."""
        run, agent = self.execution, self.agent
        if not run.running:
            run.begin(agent.choose(run.state))
            self.decisions += 1
        state, call = run.state, run.innermost()
        outcome = run.step()
        self.clock.steps += 1
        self.reward += outcome.reward
        self.parts.add_all(outcome.parts)
        self.discounted_reward += self.discount * outcome.reward
        self.discount = _flushed(self.discount * run.world.gamma)
        discount = 0.0 if outcome.terminated else run.world.gamma
        agent.learn_from_step(
            Step(state, run.option, run.action, outcome.reward, discount, run.state, outcome.parts)
        )

        if run.running and agent.interrupts(run.state, run.option):
            run.running = False
        at_limit = self.clock.steps - self.row_began == self.row_limit
        over = outcome.terminated or outcome.truncated or (at_limit and not self.continuing)
        next_call = run.innermost() if run.running else STOPPED
        agent.learn_going_on(Leg(state, call, discount, run.state, next_call, over), outcome.reward)
        if not run.running:
            agent.learn_from_option(run.transition(over))
        elif over:
            agent.learn_from_unfinished_option(run.transition(over))
        if over:
            self.ends.add(run.state)
            run.state = run.world.next_episode(run.state, self.clock.episodes + 1, run.world_rng)
            run.running = False
        if over or at_limit:
            self.close_row(log, not outcome.terminated)
        return outcome.next_state, outcome.reward

    def close_row(self, log: Log, truncated: bool) -> None:
        log.add(self.clock.steps - self.row_began)
        log.add(self.decisions)
        log.add(self.reward)
        log.add(self.discounted_reward)
        log.add(truncated)
        self.parts.flush(log)
        self.agent.tally.flush(log)
        self.clock.episodes += 1
        self.row_began, self.decisions = self.clock.steps, 0
        self.reward, self.discounted_reward, self.discount = 0.0, 0.0, 1.0


def _flushed(discount: float) -> float:
    """γᵗ never underflows to 0, but sticks among the subnormals, where arithmetic is slow."""
    return discount if discount > 1e-300 else 0.0

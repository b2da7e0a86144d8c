"""The one loop: it executes options, counts steps and logs, for every agent in every world."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents import revision
from hrl.agents.agent import Agent
from hrl.agents.tally import NoTally, Tally
from hrl.agents.task import Task
from hrl.core.checks import PYTHON_ONLY
from hrl.core.protocols import World
from hrl.core.random import Random
from hrl.core.steps import NEVER, STOPPED, Clock, Outcome, State, Step
from hrl.options.execution import Execution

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
    """Rows of `Loop.columns`, end to end, of which `size` numbers are written.

    Attributes:
        last_step: if `advance` stops there, it logs the episode that is under way.
    """

    numbers: np.ndarray
    size: int = 0
    last_step: int = NEVER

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
        row_limit: the steps after which a row of the log is closed, with `truncated` set.
        continuing: whether the world goes on through that limit, and is not reset.
        parts: sums the reward's named parts.
        ends: where the latest episodes ended, in a world whose next one depends on that.
        until, last_episode: the readings of the clock at which `advance` returns.
        steps_before, episodes_before: its readings as the run began, if the agent was trained.
    """

    task: Task = attrs.field(metadata=PYTHON_ONLY)
    agent: Agent
    execution: Execution
    clock: Clock
    row_limit: int
    continuing: bool = attrs.field(metadata=jit.SHAPE)
    parts: Any
    ends: Any
    until: int = 0
    last_episode: int = NEVER
    steps_before: int = 0
    episodes_before: int = 0
    is_seeded: bool = False
    has_begun: bool = False
    needs_revision: bool = False
    row_began: int = 0
    decisions: int = 0
    reward: float = 0.0
    discounted_reward: float = 0.0
    discount: float = 1.0

    @classmethod
    def of(cls, task: Task, env: World, agent: Agent, row_limit: int, continuing: bool) -> Loop:
        """For an agent that is prepared."""
        names = [f"part.{name}" for name in env.traits.reward_parts]
        parts = Tally.of(names) if names else NoTally()
        execution = Execution.of(env, agent.option_set, Random(), agent.rng)
        taken = {"agent", "seed", "episode", "total_steps", *_COLUMNS, *names}
        for name in taken.intersection(agent.tally.names):
            raise ValueError(f"The curves have a column '{name}' already: rename the tally's")
        ends = _Ends(execution.state, execution.state) if env.traits.changes else _NoEnds()
        return cls(task, agent, execution, agent.clock, row_limit, continuing, parts, ends)

    def advance(self, words: np.ndarray, log: Log) -> None:
        """Take steps until `until` or the last episode, or until Python has something to do."""
        self.begin(words)
        while self.clock.steps < self.until and not self.is_full():
            self.step(log)
            if self.agent.needs_revision():
                self.needs_revision = True
                break
            if self.row_began == self.clock.steps and (
                self.clock.episodes == self.last_episode or log.size == len(log.numbers)
            ):
                break
        if self.clock.steps == log.last_step:
            self.write_open_row(log)

    def begin(self, words: np.ndarray) -> None:
        """Seed the streams from their `seed_words`, and reset the world, unless that is done."""
        run = self.execution
        if not self.is_seeded:
            run.world_rng.seed(words, 0)
            run.option_rng.seed(words, 1)
        if not self.has_begun:
            run.state, run.running = run.world.reset(run.world_rng), False
        self.is_seeded = self.has_begun = True

    def is_full(self) -> bool:
        return self.agent.is_full() or self.execution.world.is_full()

    def step(self, log: Log) -> tuple[State, float]:
        """Take one primitive step, and return where it led and what it paid."""
        run, agent = self.execution, self.agent
        if not run.running:
            run.begin(agent.choose(run.state))
            self.decisions += 1
        state, under_way = run.state, run.innermost()
        action = run.propose()
        call = run.innermost()
        outcome = run.take(action)
        self.clock.steps += 1
        self.reward += outcome.reward
        self.parts.add_all(outcome.parts)
        self.discounted_reward += self.discount * outcome.reward
        self.discount = _flushed(self.discount * run.world.gamma)

        at_limit = self.clock.steps - self.row_began == self.row_limit
        over = outcome.terminated or outcome.truncated or (at_limit and not self.continuing)
        agent.learn_from_step(self.described(state, call, outcome, over))
        if run.running and agent.interrupts(run.state, run.option):
            run.running = False
        agent.learn_going_on(self.described(state, under_way, outcome, over))
        if not run.running:
            agent.learn_from_option(run.transition(over))
        elif over:
            agent.learn_from_unfinished_option(run.transition(over))

        if over:
            self.ends.add(run.state)
            finished = self.clock.episodes - self.episodes_before + 1
            run.state = run.world.next_episode(run.state, finished, run.world_rng)
            run.running = False
        if over or at_limit:
            self.write_row(log, not outcome.terminated)
            self.clock.episodes += 1
            self.open_row()
        return outcome.next_state, outcome.reward

    def described(self, state: State, call: int, outcome: Outcome, over: bool) -> Step:
        run = self.execution
        return Step(
            state=state,
            option=run.option,
            action=run.action,
            reward=outcome.reward,
            discount=0.0 if outcome.terminated else run.world.gamma,
            next_state=run.state,
            parts=outcome.parts,
            option_ended=not run.running,
            terminated=outcome.terminated,
            last=over,
            call=call,
            next_call=run.innermost() if run.running else STOPPED,
        )

    def write_row(self, log: Log, truncated: bool) -> None:
        log.add(self.clock.steps - self.row_began)
        log.add(self.decisions)
        log.add(self.reward)
        log.add(self.discounted_reward)
        log.add(truncated)
        self.parts.write(log)
        self.agent.tally.write(log)

    def write_open_row(self, log: Log) -> bool:
        """Log the episode that is under way as cut, if it has taken a step, and say if it has."""
        has_stepped = self.row_began < self.clock.steps
        if has_stepped:
            self.write_row(log, True)
        return has_stepped

    def open_row(self) -> None:
        self.parts.clear()
        self.agent.tally.clear()
        self.row_began, self.decisions = self.clock.steps, 0
        self.reward, self.discounted_reward, self.discount = 0.0, 0.0, 1.0

    # In Python, between calls of `advance`.

    def columns(self) -> dict[str, type]:
        """The names and types of what `write_row` logs."""
        return _COLUMNS | dict.fromkeys(self.parts.names + self.agent.tally.names, np.float64)

    def count_from_here(self) -> None:
        """Begin a new run, with an agent whose clock goes on."""
        self.steps_before, self.episodes_before = self.clock.steps, self.clock.episodes
        self.abandon_episode()

    def abandon_episode(self) -> None:
        self.has_begun = False
        self.agent.abandon_option()
        self.open_row()

    def cut_episode(self) -> np.ndarray:
        """Abandon an episode that cannot go on, and give its row if it has taken a step."""
        log = Log(np.zeros(len(self.columns())))
        if self.write_open_row(log):
            self.clock.episodes += 1
        self.abandon_episode()
        return log.numbers[: log.size]

    def latest_beginning(self) -> tuple[State, int]:
        """What `next_episode` was given for the episode that took the latest step."""
        finished = self.clock.episodes - self.episodes_before
        if self.row_began == self.clock.steps:
            return self.ends.earlier, finished - 1
        return self.ends.latest, finished

    def make_room(self) -> None:
        if self.execution.world.is_full():
            self.task.make_room()
        for _ in range(_MOST_GROWTHS):
            if not self.agent.is_full():
                return
            self.agent.grow()
        raise RuntimeError(f"{type(self.agent).__name__}.is_full stays true after grow")

    def revise(self) -> None:
        if self.agent.options is None and not self.agent.fixed_options:
            object.__setattr__(self.agent, "options", self.task.option_list)
        self.agent.revise(self.task)
        self.needs_revision = False

    def follow_revision(self) -> None:
        """The option under way goes on under its new number, unless it was replaced or dropped."""
        revision.follow_assignment(self.task)
        numbers, self.task.renumbering, old = self.task.renumbering, None, self.execution
        if numbers is None:
            return
        run = self.execution = Execution.of(old.world, old.options, old.world_rng, old.option_rng)
        for name in attrs.fields_dict(Execution):
            setattr(run, name, getattr(old, name))
        if old.running and (call := int(numbers[old.innermost()])) != STOPPED:
            run.go_on_with(int(run.options.calls.root[call]), call)
        elif old.running:
            run.running = False
            self.agent.abandon_option()


def _flushed(discount: float) -> float:
    """γᵗ never underflows to 0, but sticks among the subnormals, where arithmetic is slow."""
    return discount if discount > 1e-300 else 0.0

"""Runs one seed after another on one thread."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl import jit
from hrl.agents.trained import Ending, leave_out
from hrl.core import hooks
from hrl.core.random import seed_words
from hrl.core.steps import NEVER
from hrl.results.kept import KeptSeed
from hrl.runner import guards
from hrl.runner.budget import Budget
from hrl.runner.loop import Log, Loop

_SLICE_SECONDS = 0.05
_LOG_ROWS = 2**18  # Enough for NumPy to ask for huge pages, which fault far less often.
_REHEARSAL_STEPS = 200
_REHEARSAL_SECONDS = 0.2


class Start(NamedTuple):
    """What a seed begins from: a loop, the world's memory, and what has been logged so far."""

    loop: Loop
    memory: Any = None
    rows: tuple[np.ndarray, ...] = ()
    evaluations: tuple[Any, ...] = ()


class SeedLog(NamedTuple):
    rows: list[np.ndarray]
    unfinished: bool
    evaluations: list[tuple[float, ...]]
    tables: list[tuple[np.ndarray, ...]]
    shapes: list[Any] | None
    """Of the tables, if they may have changed."""
    kept: KeptSeed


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


class Worker:
    """Owns a copy of the loop, which it rewinds for each seed.

    Compiled code runs in slices of about a twentieth of a second, to show progress and to be
    stopped.

    Attributes:
        is_spent: whether the copy has been used in a way that a snapshot cannot undo, as when a
            user's code may have added to a list. It is then kept, and the next seed gets a new one.
        serves_once: whether a seed may use it so. That must be known ahead, since the seeds that
            share a copy all keep it.
    """

    def __init__(self, orders: Orders) -> None:
        self.orders, self.budget = orders, orders.budget
        self.words = seed_words(0, 2)
        self.log = Log(np.empty(_LOG_ROWS * len(orders.prepared.columns())))
        self.table_names = list(orders.prepared.agent.tables())
        self.constants: list[str] | None = guards.constants(orders.prepared.agent)
        self.slice, self.progress = 16, 0
        self.start: Any = None
        self.is_spent = True

    def _copy_loop(self, start: Start) -> None:
        self.start, self.loop = start, jit.clone(start.loop)
        arguments = self.loop, self.words, self.log
        self.advance = jit.Compiled(Loop.advance, *arguments, specialise=self._specialises())
        self.tables = self._tables()
        self.evaluate: Any = None
        self.snapshot, self.ending = jit.Snapshot(self.loop), Ending(self.loop, self._new_options())
        self.is_plain = not self.advance.has_user_code or jit.is_plain(self.loop)
        self.is_spent = self.has_paused = False
        own = hooks.users_methods(type(self.loop.agent))
        runs_python = "grow" in own or self.advance.interpreted
        self.serves_once = "revise" in own or (runs_python and not self.is_plain)

    def _specialises(self) -> bool:
        """Options that are revised would each make a new shape to compile."""
        return self.orders.is_long and self._new_options() is None

    def _tables(self) -> list[Any]:
        tables = self.loop.agent.tables()
        for name in (name for name in self.table_names if name not in tables):
            raise ValueError(f"The table '{name}' must stay until the end of the run")
        return [tables[name] for name in self.table_names]

    def _begin(self, seed: int) -> list[np.ndarray]:
        """Bring the loop to where a seed starts, and return what it has logged."""
        start = self.orders.start(seed)
        if self.is_spent or start is not self.start:
            self._copy_loop(start)
        else:
            self.snapshot.restore()
        loop, budget, rows = self.loop, self.budget, list(start.rows)
        self.words[:] = seed_words(seed, 2)
        if loop.task.env.recall(start.memory, loop.has_begun) != loop.has_begun:
            rows += abandoned(loop)
        self.last_step = loop.clock.steps + budget.steps if budget.steps else NEVER
        loop.last_episode = loop.clock.episodes + budget.episodes if budget.episodes else NEVER
        return rows

    def compile(self, seed: int) -> None:
        with jit.settled(self.orders.classes):
            self._rehearse(seed)
            self.advance.compile()

    def _rehearse(self, seed: int) -> None:
        """A user's code first takes a few steps uncompiled, where a mistake has a traceback."""
        self._copy_loop(self.orders.start(seed))
        if self.advance.has_user_code:
            self._begin(seed)
            loop, deadline = self.loop, time.perf_counter() + _REHEARSAL_SECONDS
            self.last_step = min(self.last_step, loop.clock.steps + _REHEARSAL_STEPS)
            with loop.task.env.guard():
                while not self._is_finished() and time.perf_counter() < deadline:
                    self._pause()
                    loop.until = loop.clock.steps + 1
                    loop.advance(self.words, self.log)
            self.log.size, self.is_spent = 0, self.serves_once or not self.is_plain
            self._begin(seed)

    def _is_finished(self) -> bool:
        clock = self.loop.clock
        return clock.steps >= self.last_step or clock.episodes >= self.loop.last_episode

    def run(self, seed: int, tick: Any) -> SeedLog:
        with jit.settled(self.orders.classes):
            logged = self._learn(seed, tick)
        return self._ended(*logged)

    def _learn(self, seed: int, tick: Any) -> tuple[list[np.ndarray], list[Any]]:
        rows, evaluations = self._begin(seed), list(self.start.evaluations)
        loop, clock, every = self.loop, self.loop.clock, self.budget.evaluate_every or NEVER
        before = self.progress - (clock.steps if self.budget.steps else clock.episodes)
        self._pause()
        while not self._is_finished():
            jit.poll()
            written, checkpoints = self.log.size, (clock.steps - loop.steps_before) // every
            checkpoint = loop.steps_before + (checkpoints + 1) * every
            self._advance_to(min(self.last_step, checkpoint))
            self._pause()
            self.progress = before + (clock.steps if self.budget.steps else clock.episodes)
            if self.orders.evaluator and (clock.steps == checkpoint or self._is_finished()):
                evaluations.append(self._evaluation(seed))
            rows.append(self._take_rows(written))
            tick()
        return rows, evaluations

    def _ended(self, rows: list[np.ndarray], evaluations: list[Any]) -> SeedLog:
        loop, prepared = self.loop, self.orders.prepared
        if unfinished := loop.row_began < loop.clock.steps:
            written = self.log.size
            loop.write_row(self.log, True)
            rows.append(self._take_rows(written))
        if self.constants is not None:
            guards.check_closures(self.start.loop.agent, loop.agent)
            guards.check_constants(self.constants, loop.agent)
            guards.check_exploration(loop.agent)
            self.constants = None
        shapes = None
        if self.has_paused or self.start.loop is not prepared:
            self.tables = self._tables()
            shapes = [table.layout()["shape"] for table in self.tables]
        tables: list[Any] = [table.entries() for table in self.tables]
        kept = self._kept()
        if kept.moment:
            tables = [
                (*where, self.snapshot.held(kept.moment, values)) for *where, values in tables
            ]
        return SeedLog(rows, unfinished, evaluations, tables, shapes, kept)

    def _kept(self) -> KeptSeed:
        loop, memory = self.loop, self.loop.task.env.memory()
        self.is_spent = self.serves_once or memory is not None or bool(self.orders.leave_out)
        if not self.is_spent and not self.start.rows:
            return KeptSeed(self.ending, self.snapshot, self.snapshot.moment())
        self.is_spent = True
        leave_out(loop.agent, self.orders.leave_out)
        return KeptSeed(Ending(loop, self._new_options(), memory))

    def _new_options(self) -> list[Any] | None:
        task = self.loop.task
        return None if task.revisions == self.orders.prepared.task.revisions else task.option_list

    def _evaluation(self, seed: int) -> tuple[float, ...]:
        """The agent's stream is borrowed and put back, and so is all that a user's may change."""
        agent, steps = self.loop.agent, self.loop.clock.steps - self.loop.steps_before
        self.evaluate = self.evaluate or self.orders.evaluator.bound_to(self.loop)
        training = jit.Snapshot(agent if self.advance.has_user_code else agent.rng)
        values = self.evaluate(functools.partial(seed_words, seed, 2, steps))
        training.restore()
        return steps, *values

    def _pause(self) -> None:
        """Do what the loop has stopped for, if anything."""
        loop, task = self.loop, self.loop.task
        if not loop.needs_revision and not loop.is_full():
            return
        fixtures, revisions, self.has_paused = guards.fixtures(loop.agent), task.revisions, True
        with task.env.guard() if self.advance.has_user_code else contextlib.nullcontext():
            loop.make_room()
            if loop.needs_revision:
                loop.revise()
            loop.follow_revision()
            loop.make_room()
        guards.check_unchanged(fixtures, loop.agent)
        if task.revisions != revisions:
            if not self.serves_once:
                raise TypeError(f"{type(loop.agent).__name__} must change its options in revise")
            task.check(self.orders.must_end)
            self.advance.follow(self._specialises())
            self.evaluate = None
        if self.evaluate and self.tables != self._tables():
            self.tables, self.evaluate = self._tables(), None

    def _advance_to(self, step: int) -> None:
        loop, began, before = self.loop, time.perf_counter(), self.loop.clock.steps
        loop.until = min(step, before + self.slice)
        if self.advance.interpreted and self.advance.has_user_code:
            with loop.task.env.guard():
                self.advance()
        else:
            self.advance()
        rate = (loop.clock.steps - before) / max(time.perf_counter() - began, 1e-6)
        self.slice = max(1, min(int(rate * _SLICE_SECONDS), 16 * self.slice))
        patience = loop.task.env.traits.patience
        if self.orders.must_end and loop.clock.steps - loop.row_began > patience:
            raise RuntimeError(
                f"Episode {loop.clock.episodes + 1} has gone on for over {patience:,} steps,"
                " so the agent may never end it. Set max_episode_steps=, or give steps="
            )

    def _take_rows(self, since: int) -> np.ndarray:
        log = self.log
        rows = log.numbers[since : log.size]
        if log.size == len(log.numbers):
            log.numbers, log.size = np.empty_like(log.numbers), 0
        return rows


def abandoned(loop: Loop) -> list[np.ndarray]:
    """Cut the episode under way, which cannot go on, and give its row if it has taken a step."""
    log = Log(np.zeros(len(loop.columns())))
    if loop.row_began < loop.clock.steps:
        loop.write_row(log, True)
        loop.clock.episodes += 1
    loop.abandon_episode()
    return [log.numbers[: log.size]]

"""Runs one seed after another on one thread."""

import functools
import time
from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.agents.agent import check_exploration
from hrl.agents.task import Task
from hrl.core.random import seed_words
from hrl.core.steps import NEVER, State
from hrl.runner import growth, unkept
from hrl.runner.budget import Budget
from hrl.runner.loop import Log, Loop

_SLICE_SECONDS = 0.05
_LOG_ROWS = 2**18  # Enough for NumPy to ask for huge pages, which fault far less often.
_REHEARSAL_STEPS = 200
_REHEARSAL_SECONDS = 0.2


class SeedLog(NamedTuple):
    rows: list[np.ndarray]
    unfinished: bool
    evaluations: list[tuple[float, ...]]
    tables: list[tuple[np.ndarray, ...]]
    beginning: tuple[State, int] | None
    """In a world that changes, what `next_episode` was given for the last episode."""


class Worker:
    """Owns a copy of the loop, which it rewinds for each seed.

    Compiled code runs in slices of about a twentieth of a second, to show progress and to be
    stopped.

    Attributes:
        is_spent: whether a user's code has run on the copy in the interpreter, and may have
            changed a list or the like. The next seed then gets a new copy.
        unkept: what its first seed learned outside the agent's tables.
    """

    def __init__(
        self, task: Task, loop: Loop, budget: Budget, patience: int, evaluator: Any, is_long: bool
    ) -> None:
        self.task, self.original, self.budget, self.patience = task, loop, budget, patience
        self.evaluator, self.is_long = evaluator, is_long
        self.words = seed_words(0, 2)
        self.log = Log(np.empty(_LOG_ROWS * loop.row_width))
        self.slice = 16
        self.progress = 0
        self.unkept: list[str] | None = None
        self.constants = growth.constants(loop.agent)
        self._copy_loop()
        self.is_plain = not self.advance.has_user_code or jit.is_plain(loop)

    def _copy_loop(self) -> None:
        self.loop: Loop = jit.clone(self.original)
        self.advance = jit.Compiled(
            Loop.advance, self.loop, self.words, self.log, specialise=self.is_long
        )
        self.evaluate = self.evaluator and self.evaluator.bound_to(self.loop)
        self.tables = list(self.loop.agent.tables().values())
        self.start = jit.Snapshot(self.loop)
        self.is_spent = self.has_grown = False

    def _rewind(self) -> None:
        if self.is_spent:
            self._copy_loop()
        else:
            self.start.restore()

    def compile(self, seed: int) -> None:
        """A user's code first takes a few steps uncompiled, where a mistake has a traceback."""
        if self.advance.has_user_code:
            self.words[:] = seed_words(seed, 2)
            deadline = time.perf_counter() + _REHEARSAL_SECONDS
            most = min(self.budget.steps or NEVER, _REHEARSAL_STEPS)
            with self.task.own_randomness():
                while not self._finished(most) and time.perf_counter() < deadline:
                    self._make_room()
                    self.loop.until += 1
                    self.loop.advance(self.words, self.log)
            self.log.size, self.is_spent = 0, not self.is_plain
            self._rewind()
        self.advance.compile()

    def _finished(self, steps: int) -> bool:
        return self.loop.clock.steps >= steps or self.loop.clock.episodes >= self.loop.episodes

    def run(self, seed: int, tick: Any) -> SeedLog:
        self._rewind()
        self.words[:] = seed_words(seed, 2)
        loop, clock, log = self.loop, self.loop.clock, self.log
        last, every = self.budget.steps or NEVER, self.budget.evaluate_every or NEVER
        rows, evaluations, before = [], [], self.progress
        while not self._finished(last):
            jit.poll()
            written = log.size
            self._advance_to(min(last, (clock.steps // every + 1) * every))
            self.progress = before + (clock.steps if self.budget.steps else clock.episodes)
            if self.evaluate and (clock.steps % every == 0 or self._finished(last)):
                evaluations.append((clock.steps, *self._evaluation(seed)))
            rows.append(self._take_rows(written))
            tick()
        if unfinished := loop.row_began < clock.steps:
            written = log.size
            loop.close_row(log, True)
            rows.append(self._take_rows(written))
        if self.unkept is None:
            self.unkept = unkept.changed(self.original.agent, loop.agent)
            unkept.check_closures(self.original.agent, self.unkept)
            growth.check_constants(self.constants, loop.agent)
            check_exploration(loop.agent)
        if self.has_grown:
            self.tables = list(loop.agent.tables().values())
        tables = list(map(self.task.entries, self.tables))
        beginning = loop.latest_beginning() if self.task.changes else None
        return SeedLog(rows, unfinished, evaluations, tables, beginning)

    def _evaluation(self, seed: int) -> tuple[float, ...]:
        """The agent's stream is borrowed and put back, and so is all that a user's may change."""
        agent = self.loop.agent
        training = jit.Snapshot(agent if self.advance.has_user_code else agent.rng)
        values = self.evaluate(functools.partial(seed_words, seed, 2, self.loop.clock.steps))
        training.restore()
        return values

    def _make_room(self) -> None:
        if not self.loop.is_full():
            return
        if not self.advance.has_user_code:
            self.loop.make_room()
        else:
            fixtures, self.is_spent = growth.fixtures(self.task, self.loop), not self.is_plain
            with self.task.own_randomness():
                self.loop.make_room()
            growth.check_unchanged(fixtures, self.task, self.loop)
            self.has_grown = True

    def _advance_to(self, step: int) -> None:
        loop, began, before = self.loop, time.perf_counter(), self.loop.clock.steps
        self._make_room()
        loop.until = min(step, before + self.slice)
        if self.advance.interpreted and self.advance.has_user_code:
            self.is_spent = not self.is_plain
            with self.task.own_randomness():
                self.advance()
        else:
            self.advance()
        rate = (loop.clock.steps - before) / max(time.perf_counter() - began, 1e-6)
        self.slice = max(1, min(int(rate * _SLICE_SECONDS), 16 * self.slice))
        if loop.clock.steps - loop.row_began > self.patience:
            raise RuntimeError(
                f"Episode {loop.clock.episodes + 1} has gone on for over {self.patience:,} steps,"
                " so the agent may never end it. Set max_episode_steps=, or give steps="
            )

    def _take_rows(self, since: int) -> np.ndarray:
        log = self.log
        rows = log.numbers[since : log.size]
        if log.size == len(log.numbers):
            log.numbers, log.size = np.empty_like(log.numbers), 0
        return rows

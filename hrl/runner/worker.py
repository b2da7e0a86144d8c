"""Runs one seed after another on one thread."""

import functools
import threading
import time
from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.core.random import seed_words
from hrl.learning.loop import NEVER, Log, Loop
from hrl.learning.task import Task
from hrl.runner.budget import Budget

_SLICE_SECONDS = 0.05
_LOG_ROWS = 2**18  # Enough for NumPy to ask for huge pages, which fault far less often.
_REHEARSAL_STEPS = 200


class Cancelled(Exception):
    pass


class SeedLog(NamedTuple):
    rows: list[np.ndarray]
    unfinished: bool
    evaluations: list[tuple[float, ...]]
    tables: list[tuple[np.ndarray, ...]]


class Worker:
    """Owns a copy of the loop, which it rewinds for each seed.

    Compiled code cannot be interrupted, so it runs in slices of about a twentieth of a second.
    """

    def __init__(
        self, task: Task, loop: Loop, budget: Budget, patience: int, evaluator: Any, is_long: bool
    ) -> None:
        self.loop: Loop = jit.clone(loop)
        self.task, self.budget, self.patience = task, budget, patience
        self.words = seed_words(0, 2)
        self.log = Log(np.empty(_LOG_ROWS * self.loop.row_width))
        self.advance = jit.Compiled(
            Loop.advance, self.loop, self.words, self.log, specialise=is_long
        )
        self.evaluate = evaluator and evaluator.bound_to(self.loop.agent)
        self.tables = list(self.loop.agent.tables().values())
        self.start = jit.Snapshot(self.loop)
        self.slice = 16
        self.progress = 0

    def compile(self, seed: int) -> None:
        """A user's code first takes a few steps uncompiled, where a mistake has a traceback."""
        if self.advance.has_user_code:
            self.words[:] = seed_words(seed, 2)
            deadline, most = (
                time.perf_counter() + 0.2,
                min(self.budget.steps or NEVER, _REHEARSAL_STEPS),
            )
            while not self._finished(most) and time.perf_counter() < deadline:
                self.loop.make_room()
                self.loop.until += 1
                self.loop.advance(self.words, self.log)
            self.log.size = 0
        self.advance.compile()

    def _finished(self, steps: int) -> bool:
        return self.loop.clock.steps >= steps or self.loop.clock.episodes >= self.loop.episodes

    def run(self, seed: int, stop: threading.Event, tick: Any) -> SeedLog:
        self.start.restore()
        self.words[:] = seed_words(seed, 2)
        loop, clock, log = self.loop, self.loop.clock, self.log
        last, every = self.budget.steps or NEVER, self.budget.evaluate_every or NEVER
        rows, evaluations, before = [], [], self.progress
        while not self._finished(last):
            if stop.is_set():
                raise Cancelled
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
        return SeedLog(rows, unfinished, evaluations, list(map(self.task.entries, self.tables)))

    def _evaluation(self, seed: int) -> tuple[float, ...]:
        """The agent's stream is borrowed, reseeded for this checkpoint alone, and put back."""
        rng = self.loop.agent.rng
        training = rng.a, rng.b, rng.c, rng.count
        values = self.evaluate(functools.partial(seed_words, seed, 2, self.loop.clock.steps))
        rng.a, rng.b, rng.c, rng.count = training
        return values

    def _advance_to(self, step: int) -> None:
        loop, began, before = self.loop, time.perf_counter(), self.loop.clock.steps
        self.loop.make_room()
        loop.until = min(step, before + self.slice)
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

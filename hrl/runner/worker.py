"""Runs one seed after another on one thread."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.core.random import seed_words
from hrl.core.steps import NEVER
from hrl.results.kept import KeptSeed
from hrl.runner import guards
from hrl.runner.copies import LoopCopy, Orders
from hrl.runner.loop import Log

_SLICE_SECONDS = 0.05
_LOG_ROWS = 2**18  # Enough for NumPy to ask for huge pages, which fault far less often.
_REHEARSAL_STEPS = 200
_REHEARSAL_SECONDS = 0.2


@functools.lru_cache(maxsize=1024)
def _words_of(seed: int) -> np.ndarray:
    """The jobs of a sweep have the same seeds."""
    return seed_words(seed, 2)


class SeedLog(NamedTuple):
    rows: list[np.ndarray]
    unfinished: bool
    evaluations: list[tuple[float, ...]]
    tables: list[tuple[np.ndarray, ...]]
    shapes: list[Any] | None
    """Of the tables, if they may have changed."""
    kept: KeptSeed


class Worker:
    """Runs compiled code in slices of about a twentieth of a second, and can wait after any.

    Attributes:
        seed: the one under way, if any is.
        rows, evaluations: what that has logged.
        repeats: whether seeds are so short and plain that `take_seeds` serves.
        progress: the budget that all its seeds have used.
    """

    def __init__(self, orders: Orders) -> None:
        self.orders, self.budget = orders, orders.budget
        self.words = seed_words(0, 2)
        self.log = Log(np.empty(_LOG_ROWS * len(orders.prepared.columns())))
        self.table_names = list(orders.prepared.agent.tables())
        self.constants: list[str] | None = guards.constants(orders.prepared.agent)
        self.slice, self.progress, self.last_step = 16, 0, NEVER
        self.seed: int | None = None
        self.copy: Any = None
        self.repeats = False

    def compile(self, seed: int) -> None:
        self.begin(seed)
        if self.copy.advance.has_user_code:
            self._rehearse()
            self.copy = None
            self.begin(seed)
        self.copy.advance.compile()

    def _rehearse(self) -> None:
        """A user's code first takes a few steps uncompiled, where a mistake has a traceback."""
        loop, deadline = self.loop, time.perf_counter() + _REHEARSAL_SECONDS
        self.last_step = min(self.last_step, loop.clock.steps + _REHEARSAL_STEPS)
        with loop.task.env.guard():
            while not self.is_finished() and time.perf_counter() < deadline:
                loop.until = loop.clock.steps + 1
                loop.advance(self.words, self.log)
                self._pause()
        self.log.size, self.progress = 0, 0

    def begin(self, seed: int) -> None:
        """Bring the loop to where a seed starts."""
        start, budget = self.orders.start(seed), self.budget
        if self.copy and self.copy.is_shared and self.copy.start is start:
            self.copy.snapshot.restore()
        else:
            self.copy = LoopCopy(start, self.orders, self.words, self.log)
            self.loop, self.has_paused, self.repeats = self.copy.loop, False, False
            self.tables = self._tables()
            self.evaluate: Any = None
        self.seed, self.rows, self.evaluations = seed, list(start.rows), list(start.evaluations)
        self.words[:] = _words_of(seed)
        loop, left = self.loop, budget.length - start.spent
        if loop.task.env.recall(start.memory, loop.has_begun) != loop.has_begun:
            self.rows.append(loop.cut_episode())
        self.last_step = loop.clock.steps + left if budget.steps else NEVER
        loop.last_episode = loop.clock.episodes + left if budget.episodes else NEVER
        self.progress += start.spent
        self._pause()

    def _tables(self) -> list[Any]:
        tables = self.loop.agent.tables()
        for name in (name for name in self.table_names if name not in tables):
            raise ValueError(f"The table '{name}' must stay until the end of the run")
        return [tables[name] for name in self.table_names]

    def left(self) -> int:
        """Of the seed's budget."""
        loop = self.loop
        return min(self.last_step - loop.clock.steps, loop.last_episode - loop.clock.episodes)

    def is_finished(self) -> bool:
        return self.left() <= 0

    def take_slice(self, seed: int) -> None:
        loop, clock, every = self.loop, self.loop.clock, self.budget.evaluate_every or NEVER
        written, left = self.log.size, self.left()
        checkpoint = loop.steps_before + ((clock.steps - loop.steps_before) // every + 1) * every
        self._advance_to(min(self.last_step, checkpoint))
        self._pause()
        self.progress += left - self.left()
        if self.orders.evaluator and (clock.steps == checkpoint or self.is_finished()):
            self.evaluations.append(self._evaluation(seed))
        self.rows.append(self._take_rows(written))

    def end(self) -> SeedLog:
        loop, copy, self.seed = self.loop, self.copy, None
        written = self.log.size
        if unfinished := loop.write_open_row(self.log):
            self.rows.append(self._take_rows(written))
        if self.constants is not None:
            with jit.settled({}):
                guards.check_closures(copy.start.loop.agent, loop.agent)
                guards.check_constants(self.constants, loop.agent)
                guards.check_exploration(loop.agent)
            self.constants = None
        shapes = None
        if self.has_paused or copy.start.loop is not self.orders.prepared:
            self.tables = self._tables()
            shapes = [table.layout()["shape"] for table in self.tables]
        is_short = 4 * (loop.clock.steps - loop.steps_before) <= self.slice
        self.repeats = is_short and shapes is None and copy.can_repeat
        kept = copy.kept()
        return SeedLog(self.rows, unfinished, self.evaluations, self._entries(kept), shapes, kept)

    def _entries(self, kept: KeptSeed) -> list[Any]:
        tables = [table.entries() for table in self.tables]
        if not kept.snapshot or not kept.moment:
            return tables
        return [(rows, columns, kept.snapshot.held(kept.moment, q)) for rows, columns, q in tables]

    def take_seeds(self, next_seed: Callable[[], int | None]) -> Iterator[tuple[int, SeedLog]]:
        """A slice of whole seeds, from the one just begun. One that does not fit begins again."""
        loop, log, copy, began = self.loop, self.log, self.copy, time.perf_counter()
        clock, written = loop.clock, log.size
        loop.until, log.last_step = min(self.last_step, clock.steps + self.slice), self.last_step
        watched = (clock, "steps"), (clock, "episodes"), (loop, "row_began"), (log, "size")
        repeats, seed = jit.Repeats(copy.advance, copy.snapshot, *watched), self.seed
        while seed is not None and self.orders.start(seed) is copy.start:
            self.words[:] = _words_of(seed)
            moment, (steps, episodes, row_began, size) = repeats()
            if steps < self.last_step and episodes < loop.last_episode:
                break
            kept = KeptSeed(copy.ending, copy.snapshot, moment)
            rows, written = [log.numbers[written:size]], size
            self.progress += self.budget.length
            yield seed, SeedLog(rows, row_began < steps, [], self._entries(kept), None, kept)
            has_room = size < len(log.numbers) and time.perf_counter() < began + _SLICE_SECONDS
            seed = next_seed() if has_room else None
        repeats.close()
        log.last_step, self.seed = NEVER, None
        self._take_rows(written)
        if seed is not None:
            self.begin(seed)
            self.repeats = False

    def _evaluation(self, seed: int) -> tuple[float, ...]:
        """The agent's stream is borrowed and put back, and so is all that a user's may change."""
        agent, steps = self.loop.agent, self.loop.clock.steps - self.loop.steps_before
        self.evaluate = self.evaluate or self.orders.evaluator.bound_to(self.loop)
        training = jit.Snapshot(agent if self.copy.advance.has_user_code else agent.rng)
        values = self.evaluate(functools.partial(seed_words, seed, 2, steps))
        training.restore()
        return steps, *values

    def _pause(self) -> None:
        """Do what the loop has stopped for, if anything."""
        loop, task = self.loop, self.loop.task
        if not loop.needs_revision and not loop.is_full():
            return
        fixtures, revisions, self.has_paused = guards.fixtures(loop.agent), task.revisions, True
        with task.env.guard() if self.copy.advance.has_user_code else contextlib.nullcontext():
            loop.make_room()
            if loop.needs_revision:
                loop.revise()
            loop.follow_revision()
            loop.make_room()
        guards.check_unchanged(fixtures, loop.agent)
        if task.revisions != revisions:
            if not self.copy.can_revise:
                raise TypeError(f"{type(loop.agent).__name__} must change its options in revise")
            task.check(self.orders.must_end)
            self.copy.advance.follow(self.copy.is_fixed())
            self.evaluate = None
        if self.evaluate and self.tables != self._tables():
            self.tables, self.evaluate = self._tables(), None

    def _advance_to(self, step: int) -> None:
        loop, began, before = self.loop, time.perf_counter(), self.loop.clock.steps
        loop.until = min(step, before + self.slice)
        if self.copy.advance.interpreted and self.copy.advance.has_user_code:
            with loop.task.env.guard():
                self.copy.advance()
        else:
            self.copy.advance()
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

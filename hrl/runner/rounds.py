"""Runs a plan's seeds, and stops them now and then to show and to save what they have done."""

import contextlib
import functools
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import attrs
from tqdm import tqdm

from hrl.core.identity import Identity
from hrl.results.batch_files import StoredBatch
from hrl.results.job import Job, common_facts
from hrl.results.kept import KeptAgents
from hrl.results.storage import Study
from hrl.results.unfinished import SavedSeed, Unfinished
from hrl.runner import continuing
from hrl.runner.copies import Start
from hrl.runner.plan import JobPlan
from hrl.runner.threads import Pool
from hrl.runner.watching import Callback, Watcher

SAVE_SECONDS = 30.0
SHOW_SECONDS = 1.0
_WARNINGS = ("SIGTERM", "SIGUSR2")
"""What schedulers, and submitit, send to a process that is about to be stopped."""


@attrs.frozen(kw_only=True)
class Manner:
    """How to run, none of which changes a number.

    Attributes:
        label: what the bar and the callback call the job, if not by its agent's name.
        order: the job's place in its study, if it is new there.
        frees_memory: whether to let go of seeds once they are stored.
        files: the digests of those that its config names, for the record.
    """

    workers: int
    progress: bool | None = None
    callback: Callback | None = None
    study: Study | None = None
    label: str | None = None
    order: int | None = None
    frees_memory: bool = False
    files: dict[str, str | None] = attrs.Factory(dict)


def carry_out(plan: JobPlan, manner: Manner) -> tuple[Job, int]:
    """The job, and how many of its seeds were run, since the study did not have them."""
    stored = manner.study.resume(plan.config, plan.sources, _say) if manner.study else []
    seeds = missing_seeds(plan, stored)
    jobs = _Run(plan, seeds, manner).jobs() if seeds else []
    facts = [job.facts for job in jobs] + [batch.manifest["facts"] for batch in stored]
    batches = [batch for job in jobs for batch in job.batches] + stored
    return Job(plan.name, plan.config, common_facts(facts), plan.seeds, batches), len(seeds)


def missing_seeds(plan: JobPlan, stored: list[Any]) -> list[int]:
    holders = (holder for batch in stored for holder in batch.agents)
    whole = (holder for holder in holders if {*holder.left_out} <= {*plan.leave_out})
    held = {seed for holder in whole for seed in holder.seeds}
    return [seed for seed in plan.seeds if seed not in held]


def _say(message: str) -> None:
    tqdm.write(message, sys.stderr)


class _Run:
    def __init__(self, plan: JobPlan, seeds: list[int], manner: Manner) -> None:
        self.plan, self.seeds, self.manner = plan, seeds, manner
        self.label, self.sources, setup = manner.label or plan.name, plan.sources, plan.setup
        self.places = {seed: place for place, seed in enumerate(seeds)}
        self.watcher = manner.callback and Watcher(manner.callback, self.label, setup)
        study = manner.study
        self.unfinished = Unfinished(study.version(plan.config, plan.sources)) if study else None
        self.saved = self.unfinished.seeds() if self.unfinished else set()
        self.latest: tuple[int, Start] | None = None
        self.orders = setup.orders(self._start, len(seeds), plan.leave_out)
        workers = 1 if plan.task.env.traits.is_live else min(manner.workers, len(seeds))
        self.pool = Pool(self.orders, seeds, workers)
        self.signals: list[int] = []

    def _start(self, seed: int) -> Start:
        """A rehearsal asks for the first seed's, and so does the run."""
        if not (latest := self.latest) or latest[0] != seed:
            latest = self.latest = seed, self._saved_start(seed) or self.plan.setup.start(seed)
        return latest[1]

    def _saved_start(self, seed: int) -> Start | None:
        if not self.unfinished or seed not in self.saved:
            return None
        try:
            return continuing.from_saved(self.plan.setup.beginning, self.unfinished.load(seed))
        except ValueError as error:
            _say(f"Seed {seed} of '{self.label}' was interrupted, and starts again: {error}")
            self.unfinished.drop({seed})
            return None

    def jobs(self) -> list[Job]:
        """One for each batch of seeds."""
        jobs = []
        with self._bar() as bar:
            while self.pool.has_work():
                with _deferring(self.signals) if self.unfinished else contextlib.nullcontext():
                    error = self._run_for(SAVE_SECONDS if self.unfinished else math.inf, bar)
                    jobs += [self._take_finished()] if self.pool.finished else []
                    self._save_unfinished()
                if error:
                    raise error
        return jobs

    def _bar(self) -> Any:
        budget, progress = self.plan.budget, self.manner.progress
        return tqdm(
            desc=self.label,
            total=len(self.seeds) * budget.length,
            unit=f" {budget.unit}",
            unit_scale=True,
            disable=None if progress is None else not progress,
            delay=0 if progress else 0.5,
            leave=False,
        )

    def _run_for(self, seconds: float, bar: Any) -> Exception | None:
        """It gives any error of the callback's, after which all can still be saved."""
        end = time.monotonic() + seconds
        while True:
            pause = min(end, time.monotonic() + SHOW_SECONDS) if self.watcher else end
            self.pool.run(functools.partial(self._is_past, pause), bar)
            try:
                if self.watcher:
                    self.watcher.show(self.pool.under_way(), self.pool.finished)
            except Exception as error:
                return error
            if self._is_past(end) or not self.pool.has_work():
                return None

    def _is_past(self, moment: float) -> bool:
        return bool(self.signals) or time.monotonic() >= moment

    def _take_finished(self) -> Job:
        plan, finished = self.plan, self.pool.finished
        logs = {seed: finished.pop(seed) for seed in sorted(finished, key=self.places.__getitem__)}
        record = {**plan.record, "files": self.manner.files}
        batch = plan.setup.batch(logs, self.orders.leave_out, record)
        facts = plan.setup.facts(any(log.kept.ending.options for log in logs.values()))
        job = Job(plan.name, plan.config, facts, list(logs), [batch])
        if self.manner.study and self.unfinished:
            folder = self.manner.study.save(job, self.sources, self.manner.order)
            self.unfinished.drop(set(logs))
            if self.manner.frees_memory:
                return attrs.evolve(job, batches=[StoredBatch(folder)])
        return job

    def _save_unfinished(self) -> None:
        if not self.unfinished:
            return
        for seed, worker in self.pool.under_way().items():
            logs = tuple(worker.rows), tuple(worker.evaluations)
            kept = {seed: worker.copy.whole(is_interrupted=True)}
            agent = KeptAgents(self.plan.setup.beginning, kept, [])
            hidden_state = Identity().of(worker.loop.task.env.hidden_state())
            spent = self.plan.budget.length - worker.left()
            self.unfinished.save(SavedSeed(seed, *logs, agent, spent, hidden_state))


@contextlib.contextmanager
def _deferring(received: list[int]) -> Iterator[None]:
    """Meanwhile such a warning is only noted, and it takes its usual effect afterwards."""
    is_main = threading.current_thread() is threading.main_thread()
    warnings = [number for number in signal.Signals if number.name in _WARNINGS and is_main]
    numbers = [number for number in warnings if signal.getsignal(number) is not None]
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        while received:
            signal.raise_signal(received.pop(0))

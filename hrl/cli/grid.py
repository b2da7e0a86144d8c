"""The default sweeper: it hands a command's unfinished jobs to a launcher, and outlives them."""

import contextlib
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import attrs
from hydra.core.plugins import Plugins
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from hrl import jit
from hrl.cli import config_folders, jobs
from hrl.cli.jobs import Assignment
from hrl.cli.terms import GRID
from hrl.core import checks

_TASKS_PER_PROCESS = 4
_MOST_CLUSTER_TASKS = 1000
"""Slurm's default limit on the size of an array is 1,001."""


class Work(NamedTuple):
    """The jobs to launch, and the overrides from which Hydra composes each."""

    jobs: list[Assignment]
    overrides: Callable[[Assignment], list[str]]


_work: ContextVar[Work] = ContextVar("work")


@contextlib.contextmanager
def given(work: Work) -> Iterator[None]:
    token = _work.set(work)
    try:
        yield
    finally:
        _work.reset(token)


class Grid(Sweeper):
    """It stands in for Hydra's basic sweeper, and takes the same settings."""

    def __init__(self, max_batch_size: int | None, params: Any) -> None:
        self.batch_size = checks.whole("max_batch_size", max_batch_size or sys.maxsize)
        self.n_launched = 0

    def setup(self, *, hydra_context: HydraContext, task_function: Any, config: DictConfig) -> None:
        self.settings, self.task, self.journal = config.hydra, task_function, task_function.journal
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context, task_function, config
        )

    def sweep(self, arguments: list[str]) -> None:
        waiting = _work.get().jobs
        for begin in range(0, len(waiting), self.batch_size):
            self._see_through(waiting[begin : begin + self.batch_size])

    def _see_through(self, waiting: list[Assignment]) -> None:
        """A job whose task dies has failed. Those that waited behind it are launched again."""
        while waiting:
            shares = self._shares(waiting)
            try:
                self._launch(shares)
                return
            except Exception as error:
                waiting = self._after(error, shares)

    def _shares(self, waiting: list[Assignment]) -> list[list[Assignment]]:
        if is_local(self.settings.launcher):
            return [[job] for job in waiting]
        n_tasks, threads = capacity(self.settings.launcher, len(waiting))
        n_tasks = n_tasks if self.task.runs_shares else len(waiting)
        waiting = [
            job._replace(config=attrs.evolve(job.config, workers=job.config.workers or threads))
            for job in waiting
        ]
        return [waiting[i::n_tasks] for i in range(n_tasks)]

    def _launch(self, shares: list[list[Assignment]]) -> None:
        first, self.n_launched = self.n_launched, self.n_launched + len(shares)
        for number, share in enumerate(shares, first):
            self.journal.write(f"share-{number}", share)
            for job in share:
                self.journal.erase("start", job)
        overrides = [_work.get().overrides(share[0]) for share in shares]
        assert self.launcher is not None
        returns = self.launcher.launch(overrides, initial_job_idx=first)
        for share, done in zip(shares, returns, strict=True):
            for job in (job for job in share if not self.journal.has("report", job)):
                try:
                    _ = done.return_value
                except Exception as error:
                    self.journal.add(jobs.failure(job, error))

    def _after(self, error: Exception, shares: list[list[Assignment]]) -> list[Assignment]:
        """Report what a launcher's error has made fail, and give the jobs to launch again."""
        has, tasks = self.journal.has, _submitted(error)
        errors = [_awaited(task) or error for task in tasks] or [error] * len(shares)
        lost = [[job for job in share if not has("report", job)] for share in shares]
        struck = [job for share in lost for job in share if has("start", job)]
        if not tasks and len(struck) > 1:
            # A pool of processes dies as one, so each job that was running is tried alone.
            for job in struck:
                self._see_through([job])
            return [job for share in lost for job in share if not has("report", job)]
        is_cancelled = any(task.state.startswith("CANCELLED") for task in tasks)
        again = []
        for share, cause in zip(lost, errors, strict=True):
            has_struck = any(has("start", job) for job in share) if tasks else bool(struck)
            for job in share:
                if has_struck and not is_cancelled and not has("start", job):
                    again.append(job)
                else:
                    how = "Its task died" if has("start", job) else "The launcher did not run it"
                    self.journal.add(jobs.failure(job, cause, f"{how}: {_brief(cause)}"))
        return again


def _submitted(error: Exception) -> list[Any]:
    """submitit's tasks. Its launcher raises at the first that dies, and drops the others."""
    if "submitit" not in sys.modules:
        return []
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name == "launch" and isinstance(frame.f_locals.get("jobs"), list):
            return frame.f_locals["jobs"]
    return []


def _awaited(task: Any) -> Exception | None:
    try:
        task.results()
    except Exception as error:
        return error
    return None


def _brief(error: Exception) -> str:
    lines = [line for line in str(error).splitlines() if line.strip()]
    return f"{type(error).__name__}: {' '.join(lines[:2])}"


def is_local(launcher: Any) -> bool:
    return launcher._target_.endswith(".BasicLauncher")


def capacity(launcher: DictConfig, n_jobs: int) -> tuple[int, int]:
    """How many tasks to make, and how many threads each may use without crowding the others."""
    cores = jit.available_cores()
    if "n_jobs" in launcher:
        processes = launcher.n_jobs if launcher.n_jobs > 0 else max(1, cores + 1 + launcher.n_jobs)
        return min(n_jobs, _TASKS_PER_PROCESS * processes), max(1, cores // min(processes, n_jobs))
    threads = OmegaConf.select(launcher, "cpus_per_task") or 1
    # The local launcher starts all its tasks at once.
    most = max(1, cores // threads) if "Local" in launcher._target_ else _MOST_CLUSTER_TASKS
    return min(n_jobs, most), threads


def register() -> None:
    config_folders.allow_imports([str(Path(__file__).with_name("plugins"))])
    Plugins.instance().register(pkgutil.resolve_name(GRID))

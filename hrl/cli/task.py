"""The task function, which Hydra and its plugins call for each job."""

import contextlib
import math
import os
import pickle
import shutil
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from hrl.cli import checking, compose, config_folders, jobs
from hrl.cli.jobs import Assignment, Report
from hrl.results import scores, selection
from hrl.results.job import Job
from hrl.results.storage import write_atomically


@attrs.frozen
class Journal:
    """A hidden folder in the study, which holds a command's shares and its tasks' reports."""

    folder: Path

    def write(self, name: str, value: Any) -> None:
        write_atomically(self.folder / name, pickle.dumps(value))

    def read(self, name: str) -> Any:
        path = self.folder / name
        return pickle.loads(path.read_bytes()) if path.exists() else None

    def reports(self) -> list[Report]:
        found = [self.read(path.name) for path in self.folder.glob("report-*")]
        return sorted(found, key=lambda report: report.job.order)

    def add(self, report: Report) -> None:
        self.write(f"report-{report.job.order}", report)

    def erase(self, kind: str, job: Assignment) -> None:
        (self.folder / f"{kind}-{job.order}").unlink(missing_ok=True)

    def has(self, kind: str, job: Assignment) -> bool:
        """Whether the job has left a "start", or a "report"."""
        return (self.folder / f"{kind}-{job.order}").exists()


@contextlib.contextmanager
def journal_in(study: Path) -> Iterator[Journal]:
    """After Ctrl-C it stays, since a cluster's tasks go on without the command."""
    folder = study / f".command-{uuid.uuid4().hex}"
    try:
        yield Journal(folder)
    except Exception:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


@attrs.frozen
class TaskFunction:
    """Runs one job, and returns its score. The grid may give it a share of many jobs instead.

    Attributes:
        began: when the command did, in nanoseconds.
    """

    journal: Journal
    began: int
    runs_shares: bool = False
    folder: str = attrs.Factory(os.getcwd)
    imports: list[str] = attrs.Factory(lambda: list(sys.path))

    def __call__(self, config: DictConfig) -> float | None:
        hydra: Any = HydraConfig.get()
        number = hydra.job.get("num", 0)
        config_folders.allow_imports(self.imports)
        if not hydra.job.chdir:
            os.chdir(self.folder)
        if hydra.job.chdir or hydra.job.env_set:
            jobs.forget()
        share = self.journal.read(f"share-{number}")
        if self.runs_shares:
            # A task that was requeued passes over what it has done.
            for job in (job for job in share if not self.journal.has("report", job)):
                self._run(job, progress=False)
            return None
        own = checking.checked(compose.resolved(config) | compose.choices_of(hydra), set())
        if own.agent is None:
            return None
        job = Assignment(own, own.agent_name, self.began + number)
        if share:
            job = share[0]._replace(config=attrs.evolve(own, workers=share[0].config.workers))
        result = self._run(job, progress=None)
        if isinstance(result, Exception):
            raise result
        return score(result, own.metric or result.facts["metric"], own.measure)

    def _run(self, job: Assignment, progress: bool | None) -> Job | Exception:
        self.journal.write(f"start-{job.order}", None)
        report, result = jobs.run_job(job, progress)
        self.journal.add(report)
        return result


def score(job: Job, metric: str, measure: str) -> float:
    """The mean over the seeds that pick a setting, so that the others can score the winner."""
    picking = selection.picking(sorted(job.seeds)) or job.seeds
    mean = float(scores.of_job(job.on(picking), metric)[:, scores.MEASURES.index(measure)].mean())
    worst = -math.inf if scores.higher_is_better(job, metric) else math.inf
    return worst if math.isnan(mean) else mean

"""Builds a job from its config, and runs the seeds that its study lacks."""

import contextlib
import errno
import functools
import json
import os
import pickle
import sys
import traceback
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.cli import build, guard
from hrl.cli.schema import Config
from hrl.cli.terms import GROUPS, ConfigError
from hrl.results import naming, provenance
from hrl.results.job import Job
from hrl.results.storage import Study, write_atomically
from hrl.runner.plan import JobPlan, checked_names, continued
from hrl.runner.rounds import Manner, carry_out, missing_seeds
from hrl.runner.run import checked_workers
from hrl.runner.tensorboard import TensorBoard
from hrl.runner.watching import Callback

_CHANGEABLE = ["choices", *GROUPS]


class Assignment(NamedTuple):
    """A job, with its name among those of its command, and its place in its study."""

    config: Config
    label: str
    order: int

    @property
    def key(self) -> str:
        return provenance.digest(self.config.identity())


class Report(NamedTuple):
    """How a job went: the seeds that it ran, or why it failed and where the traceback is.

    Attributes:
        version: the folder that holds its results.
    """

    job: Assignment
    ran: int = 0
    version: Path | None = None
    error: str | None = None
    traceback: Path | None = None


# Neighbouring jobs of a sweep mostly share their world and options, so those are kept, by pickle.
@functools.lru_cache(maxsize=2)
def _world(env: bytes) -> Any:
    return build.build(pickle.loads(env))


@functools.lru_cache(maxsize=4)
def _options(env: bytes, options: bytes) -> list[Any]:
    return build.build_options(pickle.loads(options), _world(env))


@functools.lru_cache(maxsize=4)
def _task(env: bytes, options: bytes) -> Task:
    return Task.of(_world(env), _options(env, options))


@functools.lru_cache(maxsize=2)
def _jobs_in(folder: str) -> list[Job]:
    return naming.named(Study(folder).jobs())


def forget() -> None:
    """Build everything anew from here on."""
    for cached in (_world, _options, _task, _jobs_in):
        cached.cache_clear()


def _keys(config: Config) -> tuple[bytes, bytes]:
    return pickle.dumps(config.env), pickle.dumps(config.options)


def scene(config: Config) -> tuple[Any, list[Any]]:
    """A job's world and options."""
    return _world(_keys(config)[0]), _options(*_keys(config))


def build_agent(config: Config, options: list[Any]) -> Agent:
    target = (config.agent or {})["_target_"]
    given = {"options": options} if "options" in build.parameters(target) else {}
    agent = build.build(config.agent, **given)
    if not isinstance(agent, Agent):
        raise TypeError(f"{target} is not an hrl.Agent")
    return agent


def plan_of(config: Config) -> JobPlan:
    world, options = scene(config)
    agent = build_agent(config, options)
    has_own_options = agent.options not in (None, options)
    plan = JobPlan(
        name=config.agent_name,
        config=config.identity(),
        task=Task.of(world, agent.options) if has_own_options else _task(*_keys(config)),
        agent=agent,
        budget=config.budget(),
        seeds=config.seeds,
        earlier=_earlier(config),
    )
    plan.leave_out = checked_names(config.leave_out, [plan])
    if plan.earlier:
        plan.config = continued(plan, plan.config, plan.earlier, _CHANGEABLE)
    return plan


def _earlier(config: Config) -> Job | None:
    """The only job in `start_from`, or else the one that differs in nothing but its budget."""
    if config.start_from is None:
        return None

    def settings(identity: dict[str, Any]) -> str:
        return provenance.digest([identity.get(key) for key in (*_CHANGEABLE, "name")])

    jobs, wanted = _jobs_in(config.start_from), settings(config.identity())
    alike = jobs if len(jobs) == 1 else [job for job in jobs if settings(job.config) == wanted]
    if len(alike) != 1:
        raise ConfigError(
            f"{config.start_from} must hold one job with this world, options and agent, but it"
            f" holds {len(alike)}"
        )
    return alike[0]


def finished(job: Assignment) -> Report | None:
    """If the study has all its seeds as they would come out now. Only then is it built."""
    study = Study(job.config.out)
    if not job.config.start_from and not (study.home(job.config.identity()) / "current").exists():
        return None
    with contextlib.suppress(Exception):  # Which is reported when the job runs.
        plan = plan_of(job.config)
        stored = study.resume(plan.config, plan.sources, functools.partial(print, file=sys.stderr))
        if not missing_seeds(plan, stored):
            _failure_log(job).unlink(missing_ok=True)
            return Report(job, version=study.version(plan.config, plan.sources))
    return None


def run_job(job: Assignment, progress: bool | None = None) -> tuple[Report, Job | Exception]:
    """A failure is reported, with its traceback kept in the study, and not raised."""
    config, study = job.config, Study(job.config.out)
    try:
        plan = plan_of(config)
        version = study.version(plan.config, plan.sources)
        manner = Manner(
            workers=checked_workers(config.workers),
            progress=progress,
            callback=_callback(config, version),
            study=study,
            label=job.label,
            order=job.order,
            frees_memory=True,
            files=_named_files(config.identity()),
        )
        result, ran = carry_out(plan, manner)
        _failure_log(job).unlink(missing_ok=True)
        return Report(job, ran, version), result
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and guard.is_from_a_signal(error):
            raise
        return failure(job, error), error if isinstance(error, Exception) else RuntimeError(error)


def _named_files(node: Any) -> dict[str, str | None]:
    """For `hrl-report`, which builds nothing, to say if they have changed."""
    if isinstance(node, str):
        return {node: provenance.file_digest(node)} if os.path.isfile(node) else {}
    items = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return {path: digest for item in items for path, digest in _named_files(item).items()}


def _callback(config: Config, version: Path) -> Callback | None:
    node, callbacks = config.callback, []
    if node is not None:
        callbacks.append(build.named(node) if isinstance(node, str) else build.build(node))
    if config.tensorboard:
        name = f"{version.parent.name[:6]}-{version.name[:6]}"
        callbacks.append(TensorBoard(Path(config.out, "tensorboard", name)))
    return (lambda rows: [callback(rows) for callback in callbacks]) if callbacks else None


def _failure_log(job: Assignment) -> Path:
    return Path(job.config.out, "failures", f"{job.key}.txt")


def failure(job: Assignment, error: BaseException, message: str | None = None) -> Report:
    report, log = Report(job, error=message or guard.describe(error)), _failure_log(job)
    if getattr(error, "errno", None) != errno.ENOSPC:
        details = "".join(traceback.format_exception(error))
        with contextlib.suppress(OSError):
            Study(job.config.out).enrol(job.config.identity(), job.order)
            write_atomically(log, f"{json.dumps(attrs.asdict(job.config))}\n\n{details}".encode())
            return report._replace(traceback=log)
    return report

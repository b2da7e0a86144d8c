"""Runs the seeds of a job that its study lacks, and stores them."""

import contextlib
import errno
import functools
import json
import pickle
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.cli import build, sources
from hrl.cli.schema import Config
from hrl.results import provenance
from hrl.results.storage import Study, write_atomically
from hrl.runner.run import checked_workers
from hrl.runner.setup import Setup, checked_names

_BATCH_SECONDS = 30


class Report(NamedTuple):
    """How a job went: the seeds that it ran, or why it failed and where the traceback is."""

    ran: int = 0
    error: str | None = None
    traceback: Path | None = None


class Built(NamedTuple):
    value: Any
    files: dict[str, str | None]


def _recorded(make: Callable[[], Any], files: dict[str, str | None]) -> Built:
    with sources.recording() as read:
        return Built(make(), files | read)


def _built(node: bytes, make: Callable[[Any], Any], files: dict[str, str | None]) -> Built:
    """The files' digests are taken as they are read, so that a later edit counts as a change."""
    config = pickle.loads(node)
    return _recorded(lambda: make(config), files | sources.named_files(config))


# Neighbouring jobs of a sweep mostly share their world and options, so those are kept, by pickle.
@functools.lru_cache(maxsize=2)
def _world(env: bytes) -> Built:
    return _built(env, build.build, {})


@functools.lru_cache(maxsize=4)
def _options(env: bytes, options: bytes) -> Built:
    world, files = _world(env)
    return _built(options, lambda node: build.build_options(node, world), files)


@functools.lru_cache(maxsize=4)
def _task(env: bytes, options: bytes) -> Built:
    listed, files = _options(env, options)
    return _recorded(lambda: Task.of(_world(env).value, listed), files)


def _keys(config: Config) -> tuple[bytes, bytes]:
    return pickle.dumps(config.env), pickle.dumps(config.options)


def scene(config: Config) -> tuple[Any, list[Any]]:
    """A job's world and options."""
    return _world(_keys(config)[0]).value, _options(*_keys(config)).value


def build_agent(config: Config, options: list[Any]) -> Agent:
    target = (config.agent or {})["_target_"]
    given = {"options": options} if "options" in build.parameters(target) else {}
    agent = build.build(config.agent, **given)
    if not isinstance(agent, Agent):
        raise TypeError(f"{target} is not an hrl.Agent")
    return agent


def _setup(config: Config) -> Built:
    keys = _keys(config)
    options, files = _options(*keys)
    files = dict(files)

    def make() -> Setup:
        agent = build_agent(config, options)
        if agent.options not in (None, options):
            return Setup(Task.of(_world(keys[0]).value, agent.options), agent, config.budget())
        task, read = _task(*keys)
        files.update(read)
        return Setup(task, agent, config.budget())

    setup, read = _recorded(make, sources.named_files(config.agent))
    return Built(setup, read | files)


def missing_seeds(config: Config) -> list[int]:
    return _resume(config)[0]


def _resume(config: Config) -> tuple[list[int], dict[str, Any] | None]:
    """The seeds that are missing, and the sources of the version that has the others."""
    code = sources.code(build.targets_of(config))

    def is_current(stored: dict[str, Any]) -> bool:
        files = stored.get("files", {}).items()
        return stored.get("code") == code and all(provenance.file_digest(p) == d for p, d in files)

    warn = functools.partial(print, file=sys.stderr)
    batches = Study(config.out).resume(config.identity(), is_current, warn)
    holders = (holder for batch in batches for holder in batch.agents)
    held = {
        s for holder in holders if {*holder.left_out} <= {*config.leave_out} for s in holder.seeds
    }
    version = batches[0].provenance["sources"] if batches else None
    return [seed for seed in config.seeds if seed not in held], version


def _run(config: Config, order: int, progress: bool | None) -> int:
    (seeds, version), identity, targets = (
        _resume(config),
        config.identity(),
        build.targets_of(config),
    )
    if seeds:
        Study(config.out).home(identity).mkdir(parents=True, exist_ok=True)
        setup, files = _setup(config)
        files = build.files_read_on_import(targets) | files
        used = {"code": sources.code(targets), "files": files}
        if version and all(version["files"].get(path, d) == d for path, d in files.items()):
            used = version
        workers, leave_out = (
            checked_workers(config.workers),
            checked_names(config.leave_out, [setup]),
        )
        for job in setup.batches(
            config.agent_name, identity, seeds, workers, progress, leave_out, _BATCH_SECONDS
        ):
            Study(config.out).save(job, used, order)
    return len(seeds)


def run_job(config: Config, order: int, progress: bool | None = None) -> Report:
    """A failure is reported, with its traceback kept in the study, and not raised."""
    log = Path(config.out, "failures", f"{provenance.digest(config.identity())}.txt")
    try:
        ran = _run(config, order, progress)
        log.unlink(missing_ok=True)
        return Report(ran)
    except Exception as error:
        report = Report(error=_describe(error))
        if getattr(error, "errno", None) != errno.ENOSPC:
            details = f"{json.dumps(attrs.asdict(config))}\n\n{traceback.format_exc()}"
            with contextlib.suppress(OSError):
                write_atomically(log, details.encode())
                return report._replace(traceback=log)
        return report


def _describe(error: Exception) -> str:
    """The message, and the last line of the user's own that led to it."""
    message = f"{type(error).__name__}: {error}"
    own = [f for f in traceback.extract_tb(error.__traceback__) if sources.is_users(f.filename)]
    return message + "".join(f'\n  at "{f.filename}", line {f.lineno}: {f.line}' for f in own[-1:])

"""Runs a command as a Hydra application, with the defaults that a study needs."""

import enum
import sys
import time
import uuid
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from hrl.cli import grid, jobs
from hrl.cli.command import Command
from hrl.cli.jobs import Assignment, Report
from hrl.cli.starting import start
from hrl.cli.task import TaskFunction, journal_in
from hrl.cli.terms import ConfigError
from hrl.results import curves, scores
from hrl.results.job import Job

_MOST_REQUEUES = 100
_MINUTES_IN_A_YEAR = 525_600
_SEEN_ONLY_BY_JOBS = {"callbacks", "job.env_set", "job.chdir"}


def run(command: Command) -> list[Report]:
    learners = command.learners
    with journal_in(command.study) as journal:
        # A launcher's tasks are slow to start, so each takes many jobs if none is to have a folder.
        runs_shares = command.is_grid and not command.is_local and not command.customised
        task, skipped = TaskFunction(journal, command.began, runs_shares), []
        if command.is_grid and not command.is_local and not command.customised & _SEEN_ONLY_BY_JOBS:
            skipped = list(filter(None, map(jobs.finished, learners)))
        done = {report.job.order for report in skipped}
        waiting = [job for job in learners if job.order not in done]

        def overrides(job: Assignment) -> list[str]:
            parse, lines = command.composer.parse, command.jobs[job.order][1]
            return _for_hydra(command, [x for x in lines if not parse(x).is_hydra_override()])

        lines = command.lines if command.is_sweep else command.job_lines[0]
        arguments = [*_for_hydra(command, lines), *_defaults(command, runs_shares)]
        try:
            with grid.given(grid.Work(waiting, overrides)):
                start(task, command.composer.config_name, ["-m"] * command.is_sweep + arguments)
        except Exception as error:
            # Hydra raises a job's error again, which is reported with the other jobs.
            if not any(report.error for report in journal.reports()):
                raise
            if command.is_sweep:
                print(f"The sweeper stopped at this error: {error}\n", file=sys.stderr)
        return sorted(skipped + journal.reports(), key=lambda report: report.job.order)


def _for_hydra(command: Command, lines: list[str]) -> list[str]:
    """Every job gets the same study, wherever it runs."""
    own = [line for line in lines if command.composer.parse(line).key_or_group != "out"]
    return command.composer.for_hydra([*own, f"out={_quoted(command.study)}"])


def _quoted(path: Path | str) -> str:
    return QuotedString(str(path).replace("${", r"\${"), Quote.single).with_quotes()


def _defaults(command: Command, runs_shares: bool) -> list[str]:
    """Overrides of the settings that the user has left as Hydra and its plugins have them."""
    settings, typed = command.hydra, {command.composer.parse(x).key_or_group for x in command.lines}
    stamp = time.strftime("%Y%m%d-%H%M%S-") + uuid.uuid4().hex[:6]
    wanted = {"job.name": _quoted(settings.job.name)}  # Or Hydra would name it after a module.
    key = "sweep.dir" if command.is_sweep else "run.dir"
    if runs_shares:
        wanted["output_subdir"] = "null"
    if "submitit" in settings.launcher._target_:
        wanted |= _for_submitit(settings.launcher)
    if "optuna" in settings.sweeper._target_ and not command.is_grid:
        wanted |= _for_optuna(command)
    lines = [f"++hydra.{k}={value}" for k, value in wanted.items() if f"hydra.{k}" not in typed]
    if runs_shares and settings.runtime.choices["hydra/hydra_logging"] == "default":
        lines.append("hydra/hydra_logging=disabled")
    folder = command.folder or command.study / "hydra" / stamp
    if "submitit" in settings.launcher._target_ and "%" in str(Path(folder).absolute()):
        raise ConfigError(f"submitit takes the % in {folder} for a pattern. Give hydra.sweep.dir=")
    return [
        *lines,
        f"hydra.{key}={_quoted(folder)}",
        command.composer.unlisted(command.job_lines[0]),
    ]


def _for_submitit(launcher: Any) -> dict[str, Any]:
    """Tasks are requeued at their time limit. The local launcher does that at most 5 times."""
    wanted = {} if launcher.get("max_num_timeout") else {"max_num_timeout": _MOST_REQUEUES}
    if "Local" in launcher._target_ and launcher.timeout_min == 60:
        wanted["timeout_min"] = _MINUTES_IN_A_YEAR
    return {f"launcher.{key}": value for key, value in wanted.items()}


def _for_optuna(command: Command) -> dict[str, Any]:
    """With a seed, the same command makes the same trials, and so finds them done."""
    sweeper, wanted = command.hydra.sweeper, dict[str, Any]()
    if isinstance(sweeper.direction, enum.Enum):  # The plugin's default: a user's is text.
        config = command.assignments[0].config
        facts = jobs.plan_of(config).setup.facts()
        job = Job(config.agent_name, {}, facts, [], [], name=config.agent_name)
        metric = config.metric or facts["metric"]
        curves.check_metric(job, metric)
        wanted["direction"] = "maximize" if scores.higher_is_better(job, metric) else "minimize"
    if "seed" in sweeper.sampler and sweeper.sampler.seed is None:
        wanted["sampler.seed"] = 0
    return {f"sweeper.{key}": value for key, value in wanted.items()}

"""Carries out a command's jobs, or prints their configs, and says how they went."""

import argparse
import sys
from collections import defaultdict
from typing import Any

import attrs
from hydra.core.utils import env_override
from omegaconf import Container, OmegaConf
from tqdm import tqdm

from hrl.cli import application, grid, jobs, show
from hrl.cli.command import Command, names
from hrl.cli.compose import Composer
from hrl.cli.jobs import Report
from hrl.cli.terms import ConfigError
from hrl.results.results import Results
from hrl.results.storage import Study


def carry_out(composer: Composer, arguments: argparse.Namespace) -> int:
    grid.register()
    command = Command(composer, arguments.overrides, arguments.multirun)
    with env_override(command.environment()):
        return _print_configs(command, arguments.package) if arguments.cfg else _run(command)


def _print_configs(command: Command, package: str | None) -> int:
    """The config of each job as it would run or, if it lacks a value, as it stands."""
    documents: list[Any] = [command.composer.unresolved(lines) for lines in command.job_lines[:1]]
    if package != "jobs" and not OmegaConf.missing_keys(documents[0]):
        documents = [attrs.asdict(job.config) for job in command.assignments]
        for data in documents:
            count = len(data["seeds"])
            data["seeds"] = count if data["seeds"] == list(range(count)) else data["seeds"]
    if package and package != "_global_":
        documents = [OmegaConf.select(OmegaConf.create(data), package) for data in documents]
        if documents[0] is None:
            raise ConfigError(f"The config has no '{package}'")
        print(f"# @package {package}")
    texts = (
        OmegaConf.to_yaml(x) if isinstance(x, Container | dict) else f"{x}\n" for x in documents
    )
    print(*texts, sep="---\n", end="")
    return 0


def _run(command: Command) -> int:
    for job in command.assignments:
        show.check(job.config)
    for note in sorted(command.notes):
        print(note, file=sys.stderr)
    if command.is_grid and command.is_local and not command.customised:
        reports, known = _run_here(command)
    else:
        reports, known = application.run(command), {}
    if not command.is_grid:
        reports = _one_for_each_job(reports)
    _print_failures(reports)
    done = [report for report in reports if report.error is None]
    results = _results(done, known) if done else None
    if results:
        ran = sum(report.ran > 0 for report in done)
        print(
            f"Ran {ran} of {len(reports)} jobs; {len(done) - ran} were already in {command.out}.\n"
        )
        show.overview(results, done[0].job.config.into(command.out))
    shown = [(r.job, job) for r, job in zip(done, results.jobs if results else [], strict=True)]
    exact = [(job, None) for job in command.assignments if job.config.agent is None]
    for job, result in sorted([*shown, *exact], key=lambda pair: pair[0].order):
        show.show(job.config.into(command.out), job.label, result)
    return int(len(done) < len(reports))


def _run_here(command: Command) -> tuple[list[Report], dict[int, Any]]:
    """Hydra has nothing to do for these jobs, and would take longer over each than it takes.

    With the reports comes what each job gave, by its order.
    """
    learners = command.learners
    bar = tqdm(learners, unit=" jobs", disable=None if len(learners) > 1 else True, leave=False)
    reports, known = [], {}
    for report, result in map(jobs.run_job, bar):
        reports.append(report)
        if not report.error:
            known[report.job.order] = result
    return reports, known


def _one_for_each_job(reports: list[Report]) -> list[Report]:
    """A sweeper may try a setting twice."""
    unique: dict[str, Report] = {}
    for report in reports:
        unique.setdefault(report.job.key, report)
    labels = names([report.job.config for report in unique.values()])
    pairs = zip(unique.values(), labels, strict=True)
    return [report._replace(job=report.job._replace(label=label)) for report, label in pairs]


def _results(reports: list[Report], known: dict[int, Any]) -> Results:
    found = []
    for report in reports:
        config = report.job.config
        job = known.get(report.job.order) or (
            report.version and Study(config.out).job_in(report.version, config.seeds)
        )
        if not job or job.seeds != config.seeds:
            raise ValueError(f"{config.out} has changed meanwhile. Run the command again")
        found.append(job)
    return Results.of(found)


def _print_failures(reports: list[Report]) -> None:
    by_error = defaultdict(list)
    for report in (report for report in reports if report.error):
        kept = f" (traceback in {report.traceback})" if report.traceback else ""
        by_error[report.error].append(f"Failed: {report.job.label}{kept}")
    for error, lines in by_error.items():
        more = [f"... and {len(lines) - 3} more"] * (len(lines) > 3)
        print(*lines[:3], *more, f"  {error}\n", sep="\n", file=sys.stderr)

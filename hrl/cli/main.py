"""The `hrl` command."""

import argparse
import gc
import sys
from collections import defaultdict
from importlib import metadata
from typing import Any

import attrs
import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import env_override
from omegaconf import Container, OmegaConf
from tqdm import tqdm

from hrl.cli import application, config_folders, grid, jobs, show
from hrl.cli.command import Command, names
from hrl.cli.compose import Composer
from hrl.cli.guard import guarded
from hrl.cli.jobs import Report
from hrl.cli.schema import ConfigError
from hrl.results.results import Results
from hrl.results.storage import Study

_ASKING = ("help", "hydra_help", "info", "shell_completion")


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        gc.freeze()  # What has been imported stays, and need not be searched for garbage again.
    return guarded("hrl", lambda: _main(_parser().parse_intermixed_args(argv)))


def _parser() -> argparse.ArgumentParser:
    """Hydra's flags, which hrl must know before Hydra starts."""
    parser = argparse.ArgumentParser("hrl", add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--version", action="version", version=f"hrl {metadata.version('hrl')}")
    for flags in ["--help -h", "--hydra-help", "--shell-completion -sc", "--resolve"]:
        parser.add_argument(*flags.split(), action="store_true")
    for flags in ["--config-path -cp", "--config-dir -cd", "--package -p"]:
        parser.add_argument(*flags.split())
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--info", "-i", nargs="?", const="all")
    return parser


def _main(arguments: argparse.Namespace) -> int:
    config_folders.use([f for f in (arguments.config_dir, arguments.config_path) if f])
    grid.register()
    GlobalHydra.instance().clear()
    with hydra.initialize_config_module(application.CONFIGS, "hrl", "1.3"):
        composer = Composer(GlobalHydra.instance().config_loader(), arguments.config_name)
    if arguments.cfg in ("hydra", "all") or any(getattr(arguments, flag) for flag in _ASKING):
        return _ask_hydra(composer, arguments)
    command = Command(composer, arguments.overrides, arguments.multirun)
    with env_override(command.environment()):
        return _print_configs(command, arguments.package) if arguments.cfg else _run(command)


def _ask_hydra(composer: Composer, arguments: argparse.Namespace) -> int:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name in (*_ASKING, "cfg", "package", "resolve")
        if (value := getattr(arguments, name))
    ]
    lines = arguments.overrides
    if not arguments.shell_completion:
        lines = composer.for_hydra(composer.tidied(lines))
    try:
        application.start(_main, composer.config_name, [*lines, *flags])
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0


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
        reports = _run_here(command)
    else:
        reports = application.run(command)
    if not command.is_grid:
        reports = _one_for_each_job(reports)
    _print_failures(reports)
    done = [report for report in reports if report.error is None]
    results = _results(done) if done else None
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


def _run_here(command: Command) -> list[Report]:
    """Hydra has nothing to do for these jobs, and would take longer over each than it takes."""
    learners = command.learners
    bar = tqdm(learners, unit=" jobs", disable=None if len(learners) > 1 else True, leave=False)
    return [jobs.run_job(job)[0] for job in bar]


def _one_for_each_job(reports: list[Report]) -> list[Report]:
    """A sweeper may try a setting twice."""
    unique: dict[str, Report] = {}
    for report in reports:
        unique.setdefault(report.job.key, report)
    labels = names([report.job.config for report in unique.values()])
    pairs = zip(unique.values(), labels, strict=True)
    return [report._replace(job=report.job._replace(label=label)) for report, label in pairs]


def _results(reports: list[Report]) -> Results:
    found = []
    for report in reports:
        config = report.job.config
        job = report.version and Study(config.out).job_in(report.version, config.seeds)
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

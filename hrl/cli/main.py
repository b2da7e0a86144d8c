"""The `hrl` command."""

import sys
from argparse import Namespace
from collections import defaultdict
from importlib import metadata
from pathlib import Path

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser

from hrl.cli import launch, show
from hrl.cli.compose import Composer, start_hydra
from hrl.cli.guard import guarded
from hrl.cli.jobs import Report
from hrl.cli.schema import Config, ConfigError
from hrl.results import naming
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.results.storage import Study


def main(argv: list[str] | None = None) -> int:
    if "--version" in (argv or sys.argv):
        print(f"hrl {metadata.version('hrl')}")
        return 0
    return guarded("hrl", lambda: _main(get_args_parser().parse_intermixed_args(argv)))


def _main(arguments: Namespace) -> int:
    hydra = start_hydra([f for f in (arguments.config_dir, arguments.config_path) if f])
    name = arguments.config_name or "config"
    if _inform(hydra, name, arguments):
        return 0
    composer = Composer(hydra, name)
    multirun = arguments.multirun or "hydra.mode=MULTIRUN" in arguments.overrides
    configs = composer.jobs(arguments.overrides, multirun)
    if any(
        line.lstrip("+").startswith("out=") and composer.parse(line).is_sweep_override()
        for line in arguments.overrides
    ):
        raise ConfigError("A sweep goes into one study, so 'out' takes one folder")
    configs = [config.into(configs[0].out) for config in configs]
    for config in configs:
        show.check(config)
    print(*sorted(composer.notes), sep="\n", end="\n" * bool(composer.notes), file=sys.stderr)
    learners = [config for config in configs if config.agent is not None]
    reports = launch.run_all(
        learners, hydra, composer.composed(composer.expand(arguments.overrides)[0])[0]
    )
    failed = _report_failures(learners, reports)
    done = [c for c, report in zip(learners, reports, strict=True) if report.error is None]
    results = _results(done, configs[0].out) if done else None
    if results:
        ran, stored = sum(report.ran > 0 for report in reports), reports.count(Report())
        print(f"Ran {ran} of {len(learners)} jobs; {stored} were already in {configs[0].out}.\n")
        show.overview(results, done[0])
    jobs = dict(zip(map(id, done), results.jobs if results else [], strict=True))
    shown = [c for c in configs if c.agent is None or id(c) in jobs]
    for config, name in zip(shown, _names(shown), strict=True):
        show.show(config, name, jobs.get(id(config)))
    return int(failed)


def _inform(hydra: Hydra, name: str, arguments: Namespace) -> bool:
    """Answer Hydra's flags that ask for information, and return whether there was one."""
    if arguments.help or arguments.hydra_help:
        (hydra.app_help if arguments.help else hydra.hydra_help)(name, get_args_parser(), arguments)
    elif arguments.cfg:
        hydra.show_cfg(
            name, arguments.overrides, arguments.cfg, arguments.package, arguments.resolve
        )
    elif arguments.info:
        hydra.show_info(arguments.info, name, arguments.overrides)
    elif arguments.shell_completion:
        hydra.shell_completion(name, arguments.overrides)
    else:
        return False
    return True


def _names(configs: list[Config]) -> list[str]:
    return [
        job.name
        for job in naming.named([Job(c.agent_name, c.identity(), {}, [], []) for c in configs])
    ]


def _results(configs: list[Config], out: str) -> Results:
    study = Study(Path(out))
    jobs = [study.job(study.home(config.identity()), config.seeds) for config in configs]
    if any(job is None or job.seeds != c.seeds for job, c in zip(jobs, configs, strict=True)):
        raise ValueError(
            f"{out}, or a file that its jobs read, changed meanwhile. Run the command again"
        )
    return Results.of([job for job in jobs if job])


def _report_failures(configs: list[Config], reports: list[Report]) -> bool:
    by_error = defaultdict(list)
    if any(report.error for report in reports):
        for name, report in zip(_names(configs), reports, strict=True):
            if report.error:
                kept = f" (traceback in {report.traceback})" if report.traceback else ""
                by_error[report.error].append(f"Failed: {name}{kept}")
    for error, lines in by_error.items():
        more = [f"... and {len(lines) - 3} more"] * (len(lines) > 3)
        print(*lines[:3], *more, f"  {error}\n", sep="\n", file=sys.stderr)
    return bool(by_error)

"""What a command line asks for: its jobs, its study, and how much of Hydra it needs."""

import functools
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import attrs
from hydra.types import RunMode
from omegaconf import OmegaConf

from hrl.cli import checking, grid
from hrl.cli.compose import Composer
from hrl.cli.jobs import Assignment
from hrl.cli.schema import Config
from hrl.cli.terms import GRID, ConfigError
from hrl.results import naming, provenance
from hrl.results.job import Job

_OF_EACH_JOB = (
    *("run.dir", "sweep.dir", "sweep.subdir", "output_subdir", "job_logging", "verbose"),
    *("callbacks", "job.env_set", "job.chdir"),
)
"""Hydra's settings that bear on each job."""
_ONE_STUDY = "A sweep goes into one study, so 'out' takes one folder"


class Command:
    """Making one composes its first job.

    Attributes:
        hydra: Hydra's own settings.
        customised: those of them that bear on each job, and are not as Hydra has them.
        notes: what the user should be told.
    """

    def __init__(self, composer: Composer, lines: list[str], multirun: bool) -> None:
        self.composer, self.lines, self.began = composer, composer.tidied(lines), time.time_ns()
        now = datetime.now()
        # Hydra's own `now` stands still for each config, and this one for all of them.
        OmegaConf.register_new_resolver("now", lambda form: now.strftime(form), replace=True)
        self.first = composer.first(self.lines)
        self.hydra = composer.composed(self.first).whole.hydra
        self.is_multirun = multirun or self.hydra.mode == RunMode.MULTIRUN
        self.is_grid = not self.is_multirun or self.hydra.sweeper._target_ == GRID
        self.is_local = grid.is_local(self.hydra.launcher)
        usual = composer.loader.load_configuration(None, [], RunMode.RUN, False).hydra
        own, usual = OmegaConf.to_container(self.hydra), OmegaConf.to_container(usual)
        self.customised = {key for key in _OF_EACH_JOB if _at(own, key) != _at(usual, key)}
        self.notes: set[str] = set()
        for line in (line for line in self.lines if composer.parse(line).is_sweep_override()):
            if not self.is_multirun:
                raise ConfigError(f"'{line}' is a sweep. Add -m, or quote the value or use [a,b]")
            if composer.parse(line).key_or_group == "out":
                raise ConfigError(_ONE_STUDY)

    def environment(self) -> dict[str, str]:
        """What `hydra.job.env_set` gives all jobs alike, under which their modules are imported."""
        given: Any = OmegaConf.to_container(self.hydra.job.env_set)
        return {name: value for name, value in given.items() if "${" not in value}

    @functools.cached_property
    def job_lines(self) -> list[list[str]]:
        """Under another sweeper, those of one job that it might try."""
        if self.is_grid:
            is_sweeper = self.hydra.sweeper._target_ == GRID
            return self.composer.grid(self.lines, with_params=is_sweeper)
        if self.composer.listed_jobs(self.first):
            raise ConfigError("Only the grid runs an experiment's list of jobs. Add jobs=null")
        return [self.composer.first(self.composer.composed(self.first).swept_params + self.lines)]

    @property
    def is_sweep(self) -> bool:
        return self.is_multirun or len(self.job_lines) > 1 or not self.is_local

    @functools.cached_property
    def folder(self) -> str | None:
        """The one that the user has given Hydra to write in."""
        # Without -m, an experiment's jobs or a launcher make a sweep of what was typed as one run.
        keys = ["sweep.dir"] * self.is_sweep + ["run.dir"] * (not self.is_multirun)
        for key in (key for key in keys if key in self.customised):
            return str(OmegaConf.select(self.composer.whole(self.job_lines[0]).hydra, key))
        return None

    @functools.cached_property
    def out(self) -> str:
        lines, chosen = self.job_lines[0], self.composer.composed(self.job_lines[0]).whole.hydra
        usual = chosen.runtime.choices.get("experiment") or chosen.runtime.choices.get("env")
        given = self.composer.data(lines).get("out")
        return str(given or self.folder or f"results/{usual or ''}")

    @functools.cached_property
    def jobs(self) -> dict[int, tuple[Assignment, list[str]]]:
        """By `order`, each with its lines. Those that differ only in their seeds are one."""
        found: dict[str, tuple[Config, list[str]]] = {}
        for number, lines in enumerate(self.job_lines):
            data = self.composer.data(lines, number)
            if str(data.get("out") or self.out) != self.out:
                raise ConfigError(_ONE_STUDY)
            config = checking.checked(data | {"out": self.out}, self.notes)
            if (key := provenance.digest(config.identity())) in found:
                seeds = list(dict.fromkeys(found[key][0].seeds + config.seeds))
                config = attrs.evolve(config, seeds=seeds)
                lines = self.composer.tidied([*lines, f"seeds={seeds}"])
            found[key] = config, lines
        labels = names([config for config, _ in found.values()])
        numbered = enumerate(zip(found.values(), labels, strict=True), self.began)
        return {
            n: (Assignment(config, label, n), lines) for n, ((config, lines), label) in numbered
        }

    @property
    def assignments(self) -> list[Assignment]:
        return [job for job, _ in self.jobs.values()]

    @property
    def learners(self) -> list[Assignment]:
        """The jobs that have an agent. The others only show exact answers."""
        return [job for job in self.assignments if job.config.agent is not None]

    @property
    def study(self) -> Path:
        return Path(self.out).expanduser().absolute()


def names(configs: list[Config]) -> list[str]:
    unnamed = [Job(config.agent_name, config.identity(), {}, [], []) for config in configs]
    return [job.name for job in naming.named(unnamed)]


def _at(settings: Any, key: str) -> Any:
    return functools.reduce(dict.get, key.split("."), settings)

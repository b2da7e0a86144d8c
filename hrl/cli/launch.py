"""Runs jobs in this process, or hands them to one of Hydra's launchers."""

import functools
import os
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import attrs
from hydra._internal.callbacks import Callbacks
from hydra._internal.hydra import Hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf
from tqdm import tqdm

from hrl.cli.jobs import Report, missing_seeds, run_job
from hrl.cli.schema import Config, ConfigError
from hrl.runner.threads import available_cores

_LAUNCHER = ("hydra.launcher", "hydra/launcher")
_TASKS_PER_PROCESS = 4
_MOST_CLUSTER_TASKS = 1000
"""Slurm's default limit on the size of an array is 1,001."""


def run_all(configs: list[Config], hydra: Hydra, whole: DictConfig) -> list[Report]:
    if "BasicSweeper" not in whole.hydra.sweeper._target_:
        raise ConfigError("hrl sweeps grids, with Hydra's basic sweeper, and takes no other")
    numbered = list(enumerate(configs, time.time_ns()))
    if "BasicLauncher" not in whole.hydra.launcher._target_:
        return _launch(numbered, hydra, whole)
    bar = tqdm(numbered, unit=" jobs", disable=None if len(configs) > 1 else True, leave=False)
    return [run_job(config, order) for order, config in bar]


def _launch(numbered: list[tuple[int, Config]], hydra: Hydra, whole: DictConfig) -> list[Report]:
    """A launcher's tasks are slow to start, so each takes a share of the unfinished jobs."""
    todo = [(order, config) for order, config in numbered if missing_seeds(config)]
    reports = {order: Report() for order, _ in numbered}
    if todo:
        n_tasks, threads = _capacity(whole.hydra.launcher, len(todo))
        todo = [(n, attrs.evolve(config, workers=config.workers or threads)) for n, config in todo]
        shares = [todo[i::n_tasks] for i in range(n_tasks)]
        folder = Path(
            todo[0][1].out, "launcher", time.strftime("%Y%m%d-%H%M%S-") + uuid.uuid4().hex[:6]
        )
        lines = [
            f"hydra.sweep.dir='{folder.resolve()}'",
            "hydra/hydra_logging=disabled",
            "hydra.output_subdir=null",
        ]
        lines += [x for x in whole.hydra.overrides.hydra if not x.lstrip("+").startswith(_LAUNCHER)]
        # Tasks compose this small config again, and need none of the launcher's settings.
        master = hydra.config_loader.load_configuration(None, lines, RunMode.MULTIRUN)
        master.hydra.launcher = whole.hydra.launcher
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(hydra.config_loader, Callbacks(master)),
            task_function=functools.partial(_run_share, shares, os.getcwd(), sys.path),
            config=master,
        )
        for finished in launcher.launch([[]] * n_tasks, initial_job_idx=0):
            reports |= finished.return_value
    return list(reports.values())


def _capacity(launcher: DictConfig, n_jobs: int) -> tuple[int, int]:
    """How many tasks to make, and how many threads each may use without crowding the others."""
    cores = available_cores()
    if "n_jobs" in launcher:
        processes = launcher.n_jobs if launcher.n_jobs > 0 else max(1, cores + 1 + launcher.n_jobs)
        return min(n_jobs, _TASKS_PER_PROCESS * processes), max(1, cores // min(processes, n_jobs))
    threads = OmegaConf.select(launcher, "cpus_per_task") or 1
    # The local launcher starts all its tasks at once.
    most = max(1, cores // threads) if "Local" in launcher._target_ else _MOST_CLUSTER_TASKS
    return min(n_jobs, most), threads


def _run_share(shares: list[Any], folder: str, path: list[str], _: Any) -> dict[int, Report]:
    os.chdir(folder)
    sys.path += [entry for entry in path if entry not in sys.path]
    share = shares[HydraConfig.get().job.num]
    return {order: run_job(config, order, progress=False) for order, config in share}

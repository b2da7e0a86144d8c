"""A callback that writes a run's rows for TensorBoard."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrl.core import checks
from hrl.results.job import seed_starts
from hrl.results.naming import file_name
from hrl.runner.watching import NewRows

_POINTS = 100
_AXES = ["seed", "episode", "total_steps"]


class TensorBoard:
    """Each seed is a run in `folder`, with every column against the primitive steps.

    It follows only the first few `seeds` that it sees of each job. Where one call brings a seed
    over 100 rows, each point is the mean of some neighbours.
    """

    def __init__(self, folder: str | Path, *, seeds: int = 8) -> None:
        try:
            from tensorboard.summary import Writer
        except ImportError:
            raise ImportError("This needs TensorBoard: install hrl's extra 'tensorboard'") from None
        self.folder, self.seeds = Path(folder).expanduser(), checks.whole("seeds", seeds)
        self._open = Writer
        self._writers: dict[str, dict[int, Any]] = {}

    def __call__(self, rows: NewRows) -> None:
        writers = self._writers.setdefault(rows.name, {})
        logs = {"curves": _by_seed(rows.curves), "evaluations": _by_seed(rows.evaluations)}
        for seed in sorted({seed for log in logs.values() for seed in log}):
            if writers.get(seed) is None and (seed in writers or len(writers) < self.seeds):
                writers[seed] = self._open(str(self.folder / file_name(rows.name) / f"seed-{seed}"))
        for seed, writer in writers.items():
            if writer is None:
                continue
            for name, log in logs.items():
                if seed in log:
                    _write(writer, name, getattr(rows, name).iloc[log[seed]])
            writer.flush()
            if seed in rows.finished:
                writer.close()
                writers[seed] = None


def _by_seed(rows: pd.DataFrame) -> dict[int, slice]:
    seeds = rows.seed.to_numpy()
    spans = itertools.pairwise(seed_starts(seeds)) if len(seeds) else ()
    return {seeds[begin]: slice(begin, end) for begin, end in spans}


def _write(writer: Any, log: str, rows: pd.DataFrame) -> None:
    groups = rows.groupby(np.arange(len(rows)) * _POINTS // len(rows))
    means, steps = groups[rows.columns.difference(_AXES)].mean(), groups.total_steps.last()
    for name, column in means.items():
        for step, value in zip(steps, column, strict=True):
            writer.add_scalar(f"{log}/{name}", value, step)

"""A callback that writes a run's rows for TensorBoard."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrl.core import checks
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
        for seed in sorted({*rows.curves.seed.unique(), *rows.evaluations.seed.unique()}):
            if writers.get(seed) is None and (seed in writers or len(writers) < self.seeds):
                writers[seed] = self._open(str(self.folder / file_name(rows.name) / f"seed-{seed}"))
        for seed, writer in writers.items():
            if writer is None:
                continue
            _write(writer, "curves", rows.curves[rows.curves.seed == seed])
            _write(writer, "evaluations", rows.evaluations[rows.evaluations.seed == seed])
            writer.flush()
            if seed in rows.finished:
                writer.close()
                writers[seed] = None


def _write(writer: Any, log: str, rows: pd.DataFrame) -> None:
    groups = rows.groupby(np.arange(len(rows)) * _POINTS // max(len(rows), 1))
    means = groups.mean().drop(columns=_AXES, errors="ignore")
    for name, column in means.items():
        for step, value in zip(groups.total_steps.last(), column, strict=True):
            writer.add_scalar(f"{log}/{name}", value, step)

"""Shows a callback the rows that a run has logged since it was last called."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrl.runner import columns
from hrl.runner.setup import Setup


class NewRows(NamedTuple):
    """What a job's seeds have logged, with the columns of `results.curves` and `evaluations`.

    Attributes:
        name: the job's.
        finished: the seeds that have now ended, and will have no more rows.
    """

    name: str
    curves: pd.DataFrame
    evaluations: pd.DataFrame
    finished: list[int]


Callback = Callable[[NewRows], Any]


class _Seen(NamedTuple):
    pieces: int = 0
    checkpoints: int = 0
    episodes: int = 0
    steps: int = 0


class Watcher:
    def __init__(self, callback: Callback, name: str, setup: Setup) -> None:
        self.callback, self.name = callback, name
        self.kinds, self.measured = setup.loop.columns(), setup.measured
        self.seen: dict[int, _Seen] = {}
        self.ended: set[int] = set()

    def show(self, under_way: dict[int, Any], finished: dict[int, Any]) -> None:
        """Each seed comes with its `rows` and `evaluations` so far."""
        ended = sorted(finished.keys() - self.ended)
        logs = dict(sorted((under_way | {seed: finished[seed] for seed in ended}).items()))
        before = {seed: self.seen.get(seed, _Seen()) for seed in logs}
        rows = {seed: log.rows[before[seed].pieces :] for seed, log in logs.items()}
        checkpoints = [log.evaluations[before[seed].checkpoints :] for seed, log in logs.items()]
        for seed, log in logs.items():
            lengths = [piece[:: len(self.kinds)] for piece in rows[seed]]
            episodes = before[seed].episodes + sum(map(len, lengths))
            steps = before[seed].steps + int(sum(map(np.sum, lengths)))
            self.seen[seed] = _Seen(len(log.rows), len(log.evaluations), episodes, steps)
        self.ended.update(ended)
        rows = {seed: pieces for seed, pieces in rows.items() if any(map(len, pieces))}
        if rows or ended or any(checkpoints):
            evaluations = _frame(columns.evaluations(list(logs), checkpoints, self.measured))
            self.callback(NewRows(self.name, self._curves(rows, before), evaluations, ended))

    def _curves(self, rows: dict[int, Any], before: dict[int, _Seen]) -> pd.DataFrame:
        if not rows:
            kinds = dict.fromkeys(columns.names(self.kinds), np.int64) | self.kinds
            return pd.DataFrame({name: np.zeros(0, kind) for name, kind in kinds.items()})
        curves = _frame(columns.curves(list(rows), list(rows.values()), self.kinds))
        counts = [self.seen[seed].episodes - before[seed].episodes for seed in rows]
        curves["episode"] += np.repeat([before[seed].episodes for seed in rows], counts)
        curves["total_steps"] += np.repeat([before[seed].steps for seed in rows], counts)
        return curves


def _frame(makers: columns.Makers) -> pd.DataFrame:
    return pd.DataFrame({name: make() for name, make in makers.items()}, copy=False)

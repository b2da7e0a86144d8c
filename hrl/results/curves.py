"""Puts the runs of a job on one axis, as a matrix with a row per seed."""

import itertools
from typing import NamedTuple

import numpy as np

from hrl.core import checks
from hrl.results.episodes import Episodes
from hrl.results.job import Job, seed_starts

POINTS = 100
RATES = "_per_step"


class Curve(NamedTuple):
    """`values` is (seeds, points), NaN past a run's end. Each point ends at its `x`."""

    x: np.ndarray
    values: np.ndarray


def metrics(job: Job) -> list[str]:
    logged = [name for name in job.facts["curves"] if name not in ("seed", "episode")]
    evaluated = [name for name in job.facts["evaluations"] if name not in ("seed", "total_steps")]
    rates = [name + RATES for name in logged if name not in ("steps", "total_steps")]
    return logged + evaluated + rates


def is_evaluated(job: Job, metric: str) -> bool:
    return metric not in job.facts["curves"] and metric in job.facts["evaluations"]


def usual_axis(job: Job, metric: str) -> str:
    return "steps" if job.config.get("steps") or is_evaluated(job, metric) else "episodes"


def is_rate(job: Job, metric: str) -> bool:
    return metric.endswith(RATES) and metric not in job.facts["curves"]


def check_metric(job: Job, metric: str) -> None:
    if metric not in metrics(job):
        hint = " Values and gaps need evaluate_every=." if not job.facts["evaluations"] else ""
        raise ValueError(
            f"'{job.name}' has no metric {metric!r}. {checks.suggest(metric, metrics(job))}{hint}"
        )


def curve(
    job: Job, metric: str, x: str | None = None, points: int | None = None, horizon: int = 0
) -> Curve:
    """A metric against "episodes", or against "steps" in `points` bins up to `horizon`."""
    check_metric(job, metric)
    x = checks.one_of("x", x or usual_axis(job, metric), ["episodes", "steps"])
    if is_evaluated(job, metric):
        if x != "steps":
            raise ValueError(f"{metric} is measured at checkpoints, so its axis is steps")
        return _by_checkpoint(job, metric)
    runs, per_step = episodes(job, metric), is_rate(job, metric)
    if x == "steps":
        horizon = horizon or max(run.edges[-1] for run in runs)
        return _by_step(runs, per_step, _bin_ends(horizon, points or POINTS))
    return _by_episode(runs, per_step)


def episodes(job: Job, metric: str) -> list[Episodes]:
    """Each seed's rows of the curves. For a metric per step, the values are the rows' amounts."""
    logged = metric.removesuffix(RATES) if is_rate(job, metric) else metric
    log = job.read("curves", ["total_steps", logged])
    rows = itertools.starmap(slice, itertools.pairwise(seed_starts(log["seed"])))
    values = log[logged].astype(np.float64, copy=False)
    return [
        Episodes(np.append(0, log["total_steps"][own]), values[own], is_cut)
        for own, is_cut in zip(rows, job.unfinished, strict=True)
    ]


def last_step(job: Job) -> int:
    return job.config.get("steps") or int(job.read("curves", ["total_steps"])["total_steps"].max())


def _by_checkpoint(job: Job, metric: str) -> Curve:
    log = job.read("evaluations")
    # A policy that never ends has no value, and counts as the worst there is.
    worst = {"value": -np.inf, "learning_gap": np.inf}.get(metric)
    measured = log[metric]
    if worst is not None:
        measured = np.where(log.get("endless", False), worst, measured)
    values = _padded(np.split(measured, seed_starts(log["seed"])[1:-1]))
    # A run's end is a checkpoint too, and stands for the next one on the grid.
    checkpoints = job.config["evaluate_every"] * np.arange(1, values.shape[1] + 1)
    checkpoints[-1] = log["total_steps"].max()
    return Curve(checkpoints, values)


def _by_episode(runs: list[Episodes], per_step: bool) -> Curve:
    if per_step:
        runs = [run._replace(values=run.values / np.diff(run.edges)) for run in runs]
    matrix = _padded([run.counted() for run in runs])
    return Curve(np.arange(1, matrix.shape[1] + 1), matrix)


def _by_step(runs: list[Episodes], per_step: bool, ends: np.ndarray) -> Curve:
    begins = np.append(0, ends[:-1])
    measure = Episodes.rates if per_step else Episodes.means
    matrix = np.array([measure(run, begins, ends) for run in runs])
    matrix[begins >= np.array([[run.edges[-1]] for run in runs])] = np.nan
    return Curve(ends, matrix)


def _padded(rows: list[np.ndarray]) -> np.ndarray:
    matrix = np.full((len(rows), max(map(len, rows))), np.nan)
    for padded, row in zip(matrix, rows, strict=True):
        padded[: len(row)] = row
    return matrix


def smoothed(curve: Curve, logarithmic: bool) -> Curve:
    """Means over at most `POINTS` bins of equal width, on a linear or a logarithmic axis."""
    n = len(curve.x)
    ends = (
        np.unique(np.geomspace(1, n, POINTS).round().astype(int))
        if logarithmic
        else _bin_ends(n, POINTS)
    )
    begins = np.append(0, ends[:-1])
    x, values = (np.add.reduceat(part, begins, -1) / (ends - begins) for part in curve)
    return Curve(x, values)


def _bin_ends(horizon: int, points: int) -> np.ndarray:
    return np.unique(-(-np.arange(1, points + 1) * horizon // points))

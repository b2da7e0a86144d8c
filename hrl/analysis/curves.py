"""Puts the runs of a job on one axis, as a matrix with a row per seed."""

from typing import NamedTuple

import numpy as np

from hrl.analysis.job import Job, seed_starts
from hrl.core import checks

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


def curve(
    job: Job, metric: str, x: str | None = None, points: int | None = None, horizon: int = 0
) -> Curve:
    """A metric against "episodes", or against "steps" in `points` bins up to `horizon`."""
    if metric not in metrics(job):
        hint = " Values and gaps need evaluate_every=." if not job.facts["evaluations"] else ""
        raise ValueError(
            f"'{job.name}' has no metric {metric!r}. {checks.suggest(metric, metrics(job))}{hint}"
        )
    x = checks.one_of("x", x or usual_axis(job, metric), ["episodes", "steps"])
    if is_evaluated(job, metric):
        if x != "steps":
            raise ValueError(f"{metric} is measured at checkpoints, so its axis is steps")
        log = job.read("evaluations")
        # A policy that never ends has no value, and counts as the worst there is.
        worst = {"value": -np.inf, "learning_gap": np.inf}.get(metric)
        measured = (
            log[metric]
            if worst is None
            else np.where(log.get("endless", False), worst, log[metric])
        )
        values = _padded(log["seed"], measured)
        # A run's end is a checkpoint too, and stands for the next one on the grid.
        checkpoints = job.config["evaluate_every"] * np.arange(1, values.shape[1] + 1)
        checkpoints[-1] = log["total_steps"].max()
        return Curve(checkpoints, values)
    logged = metric.removesuffix(RATES)
    log = job.read("curves", ["steps", "total_steps", logged])
    values = log[logged] / (1 if logged == metric else log["steps"])
    counted = _counted(log["steps"], seed_starts(log["seed"]), job.unfinished)
    if x == "steps":
        return _by_step(log, values, counted, points or POINTS, horizon)
    matrix = _padded(log["seed"][counted], values[counted])
    return Curve(np.arange(1, matrix.shape[1] + 1), matrix)


def last_step(job: Job) -> int:
    return job.config.get("steps") or int(job.read("curves", ["total_steps"])["total_steps"].max())


def _counted(steps: np.ndarray, first: np.ndarray, unfinished: np.ndarray) -> np.ndarray:
    """An episode that the budget cut counts only if it is already longer than the one before."""
    counted, last = np.ones(len(steps), bool), first[1:] - 1
    counted[last] = ~unfinished | (last == first[:-1]) | (steps[last] > steps[last - 1])
    return counted


def _padded(seed: np.ndarray, values: np.ndarray) -> np.ndarray:
    lengths = np.diff(seed_starts(seed))
    matrix = np.full((len(lengths), lengths.max()), np.nan)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = values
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


def _by_step(
    log: dict[str, np.ndarray], values: np.ndarray, counted: np.ndarray, points: int, horizon: int
) -> Curve:
    """The mean of the episodes that end in each bin or, if none does, the one under way."""
    first, total = seed_starts(log["seed"]), log["total_steps"]
    run_ends = total[first[1:] - 1]
    ends = _bin_ends(horizon or int(run_ends.max()), points)
    stride = max(ends[-1], run_ends.max()) + 1
    offsets = np.arange(len(run_ends)) * stride
    times = (total + np.repeat(offsets, np.diff(first)))[counted]
    values = values[counted]
    edges = np.searchsorted(times, offsets[:, None] + np.append(0, ends), "right")
    sums, counts = np.diff(np.append(0, np.cumsum(values))[edges]), np.diff(edges)
    last = np.searchsorted(times, offsets + stride) - 1
    under_way = values[np.minimum(edges[:, 1:], last[:, None])]
    matrix = np.where(counts > 0, sums / np.maximum(counts, 1), under_way)
    matrix[np.append(0, ends[:-1]) >= run_ends[:, None]] = np.nan
    return Curve(ends, matrix)

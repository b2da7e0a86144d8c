"""One number for each run of a job."""

import numpy as np

from hrl.analysis.curves import Curve, curve
from hrl.analysis.job import Job

MEASURES = ("first", "auc", "final")
LOWER_IS_BETTER = (
    "steps",
    "total_steps",
    "decisions",
    "truncated",
    "learning_gap",
    "q_error",
    "greedy.steps",
)


def of_job(job: Job, metric: str) -> np.ndarray:
    """Each seed's score by each of the `MEASURES`, (seeds, 3). It is kept, and the curve is not."""
    if metric not in job.memo:
        runs = curve(job, metric)
        job.memo[metric] = np.stack([_scores(runs, measure) for measure in MEASURES], axis=1)
    return job.memo[metric]


def _scores(curve: Curve, measure: str) -> np.ndarray:
    """A run's first point; its area under the curve, over its length; or its last tenth's mean."""
    if measure == "first":
        return curve.values[:, 0]
    weight = ~np.isnan(curve.values) * np.diff(curve.x, prepend=0)
    if measure == "final":
        length = weight.sum(axis=1, keepdims=True)
        weight = weight * (curve.x > 0.9 * length)
    with np.errstate(invalid="ignore"):
        return (np.where(weight > 0, curve.values, 0) * weight).sum(axis=1) / weight.sum(axis=1)


def steps_to(curve: Curve, threshold: float, higher_is_better: bool) -> np.ndarray:
    """When each run first reaches the threshold; infinity if it never does."""
    reached = curve.values >= threshold if higher_is_better else curve.values <= threshold
    return np.where(reached.any(axis=1), curve.x[reached.argmax(axis=1)], np.inf)


def higher_is_better(metric: str) -> bool:
    return metric not in LOWER_IS_BETTER and not metric.startswith("loss.")

"""One number for each run of a job."""

import numpy as np

from hrl.results import curves
from hrl.results.episodes import Episodes
from hrl.results.job import Job

MEASURES = ("first", "auc", "final")
LOWER_IS_BETTER = (
    "steps",
    "total_steps",
    "decisions",
    "truncated",
    "learning_gap",
    "abstraction_gap",
    "endless",
    "q_error",
    "greedy.steps",
)
_LOSSES_OF_FORMAT_1 = ("loss.", "simulator_steps")


def of_job(job: Job, metric: str) -> np.ndarray:
    """Each seed's score by each of the `MEASURES`, (seeds, 3). It is kept, and the curve is not."""
    if metric not in job.memo and (stored := _stored(job, metric)) is not None:
        job.memo[metric] = stored
    if metric not in job.memo:
        curves.check_metric(job, metric)
        if curves.is_evaluated(job, metric):
            job.memo[metric] = _of_checkpoints(curves.curve(job, metric))
        else:
            counts_steps, per_step = bool(job.config.get("steps")), curves.is_rate(job, metric)
            runs = curves.episodes(job, metric)
            job.memo[metric] = np.array([_of_run(run, counts_steps, per_step) for run in runs])
    return job.memo[metric]


def _stored(job: Job, metric: str) -> np.ndarray | None:
    known = {seed: x for batch in job.batches for seed, x in batch.scores(metric).items()}
    return np.array([known[s] for s in job.seeds]) if known.keys() >= {*job.seeds} else None


def _of_run(run: Episodes, counts_steps: bool, per_step: bool) -> np.ndarray:
    """Over its first episode, over all, and over the last tenth of its budget."""
    end = run.edges[-1]
    late = 0.9 * end if counts_steps else run.edges[9 * len(run.values) // 10]
    measure = run.rates if per_step else run.means
    return measure(np.array([0, 0, late]), np.array([run.edges[1], end, end]))


def _of_checkpoints(curve: curves.Curve) -> np.ndarray:
    """The first; the area under the curve, over its length; and the same for its last tenth."""
    weight = ~np.isnan(curve.values) * np.diff(curve.x, prepend=0)
    late = weight * (curve.x > 0.9 * weight.sum(axis=1, keepdims=True))
    with np.errstate(invalid="ignore"):
        means = [
            (np.where(w > 0, curve.values, 0) * w).sum(axis=1) / w.sum(axis=1)
            for w in (weight, late)
        ]
    return np.stack([curve.values[:, 0], *means], axis=1)


def steps_to(job: Job, metric: str, threshold: float, points: int) -> np.ndarray:
    """When each run first reaches the threshold; infinity if it never does."""
    x, values = curves.curve(job, metric, "steps", points)
    reached = values >= threshold if higher_is_better(job, metric) else values <= threshold
    if not curves.is_evaluated(job, metric):
        # A curve shows the first episode's value before that episode has earned it.
        reached &= x >= np.array([[run.edges[1]] for run in curves.episodes(job, metric)])
    return np.where(reached.any(axis=1), x[reached.argmax(axis=1)], np.inf)


def higher_is_better(job: Job, metric: str) -> bool:
    """An agent's own columns declare their direction."""
    amount = metric.removesuffix(curves.RATES)
    own = job.facts.get("minimised", [amount] if amount.startswith(_LOSSES_OF_FORMAT_1) else [])
    return amount not in LOWER_IS_BETTER and amount not in own

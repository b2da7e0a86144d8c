"""Intervals and tests. The unit is always a whole run: a row of the input."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy import special, stats

from hrl.core import checks

RESAMPLES = 2000
_BATCH = 2_000_000


class Interval(NamedTuple):
    centre: np.ndarray
    low: np.ndarray
    high: np.ndarray


def _confidence(value: float) -> float:
    if checks.number("confidence", value, 0, 1, above=True) == 1:
        raise ValueError("confidence must be below 1")
    return value


def mean_interval(runs: np.ndarray, confidence: float = 0.95) -> Interval:
    """The mean of `runs` (n, ...), and its interval. With one run the bounds are NaN.

    It is the union of Student's t interval, which is exact for normal runs however few, and a
    bootstrap interval, which follows the skew of others.
    """
    runs = np.asarray(runs, np.float64)
    n, tail = len(runs), (1 - _confidence(confidence)) / 2
    flat = runs.reshape(n, -1)
    with np.errstate(invalid="ignore"):
        centre = flat.mean(axis=0)
    known = np.isfinite(flat).all(axis=0)
    low, high = np.full((2, flat.shape[1]), np.nan)
    if n > 1 and known.any():
        t = special.stdtrit(n - 1, 1 - tail)
        margin = t * flat[:, known].std(axis=0, ddof=1) / math.sqrt(n)
        # Plain percentiles cover too little, so they are widened by Student's t too.
        widened = special.ndtr(-math.sqrt(n / (n - 1)) * t)
        percentiles = np.quantile(_resampled_means(flat[:, known]), [widened, 1 - widened], axis=0)
        low[known] = np.minimum(centre[known] - margin, percentiles[0])
        high[known] = np.maximum(centre[known] + margin, percentiles[1])
    return Interval(*(x.reshape(runs.shape[1:]) for x in (centre, low, high)))


def _resampled_means(runs: np.ndarray) -> np.ndarray:
    """Resampling the runs' numbers makes the means of a whole curve one matrix product."""
    n = len(runs)
    batches = _few_resamples(n) if n * RESAMPLES <= _BATCH else _resamples(n)
    return np.concatenate([counts @ runs for counts in batches]) / n


def _resamples(n: int) -> Iterator[np.ndarray]:
    """How often each of n runs is drawn, for some resamples at a time."""
    rng, batch = np.random.default_rng(0), max(1, _BATCH // n)
    for done in range(0, RESAMPLES, batch):
        drawn = rng.integers(n, size=(min(batch, RESAMPLES - done), n))
        places = drawn + n * np.arange(len(drawn))[:, None]
        yield np.bincount(places.ravel(), minlength=drawn.size).reshape(-1, n).astype(np.float64)


@functools.lru_cache(maxsize=2)
def _few_resamples(n: int) -> list[np.ndarray]:
    return list(_resamples(n))


def crossed_interval(runs: np.ndarray, confidence: float = 0.95) -> Interval:
    """The mean of `runs` (draws, seeds), with an interval that covers the chance in both."""
    by_seed = mean_interval(runs.mean(axis=0), confidence)
    if len(runs) == 1:
        return by_seed
    by_draw, centre = mean_interval(runs.mean(axis=1), confidence), by_seed.centre
    below = np.hypot(centre - by_seed.low, centre - by_draw.low)
    above = np.hypot(by_seed.high - centre, by_draw.high - centre)
    return Interval(centre, centre - below, centre + above)


def tolerance_interval(
    runs: np.ndarray, coverage: float = 0.9, confidence: float = 0.95
) -> Interval:
    """The median, and order statistics that hold `coverage` of all runs with that `confidence`."""
    ordered, n = np.sort(runs, axis=0), len(runs)
    inside = (
        int(stats.binom.ppf(_confidence(confidence), n, checks.number("coverage", coverage, 0, 1)))
        + 1
    )
    if inside > n - 1:
        raise ValueError(
            f"{n} runs are too few for a band that holds {coverage:.0%} of runs with"
            f" {confidence:.0%} confidence. Add seeds (46 serve for 90% with 95%), or ask for less"
        )
    outside = (n - 1 - inside) // 2
    unknown = np.where(np.isnan(ordered[-1]), np.nan, 0)
    return Interval(
        np.median(runs, axis=0), ordered[outside] + unknown, ordered[-1 - outside] + unknown
    )


def paired_tests(differences: list[np.ndarray], confidence: float = 0.95) -> np.ndarray:
    """For each list of paired differences: the mean, its interval, and p, as (comparisons, 4).

    These are t tests, corrected for their number: the intervals by Bonferroni's rule, so that all
    hold at once, and p by Holm's.
    """
    level = 1 - (1 - _confidence(confidence)) / len(differences)
    rows = np.full((len(differences), 4), np.nan)
    for row, d in zip(rows, differences, strict=True):
        with np.errstate(invalid="ignore"):
            row[0] = d.mean()
        if len(d) > 1 and np.isfinite(d).all():
            if np.ptp(d) <= 1e-14 * abs(row[0]):
                row[1:] = row[0], row[0], row[0] == 0
            else:
                test = stats.ttest_1samp(d, 0.0)
                row[1:] = *test.confidence_interval(level), test.pvalue
    order = np.argsort(rows[:, 3])
    rows[order, 3] = np.minimum(
        np.maximum.accumulate(rows[order, 3] * np.arange(len(rows), 0, -1)), 1
    )
    return rows

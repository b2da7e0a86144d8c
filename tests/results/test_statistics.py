import numpy as np
import pytest
from scipy import stats

from hrl.results import statistics


@pytest.mark.parametrize(
    ("n", "draw"), [*((n, "normal") for n in (2, 3, 5, 10, 30)), (100, "exponential")]
)
def test_intervals_cover_a_known_mean_95_times_in_100(n, draw):
    runs = getattr(np.random.default_rng(0), draw)(1, size=(n, 3000))
    _, low, high = statistics.mean_interval(runs)
    assert np.mean((low <= 1) & (high >= 1)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize("spreads", [(1, 0, 0.1), (0, 1, 0.1), (1, 1, 1)])
def test_an_interval_over_draws_and_seeds_covers_both(spreads):
    rng, shapes = np.random.default_rng(0), [(4, 1), (1, 6), (4, 6)]
    covered = 0
    for _ in range(200):
        runs = sum(rng.normal(0, s, shape) for s, shape in zip(spreads, shapes, strict=True))
        _, low, high = statistics.crossed_interval(runs)
        covered += low <= 0 <= high
    assert 0.92 <= covered / 200 < 1


def test_a_tolerance_band_holds_its_share_of_runs():
    _, low, high = statistics.tolerance_interval(np.random.default_rng(0).random((100, 3000)))
    assert 0.95 <= np.mean(high - low >= 0.9) < 0.995
    assert statistics.tolerance_interval(np.arange(46.0))[1:] == (0, 45)
    with pytest.raises(ValueError, match="too few"):
        statistics.tolerance_interval(np.arange(45.0))


def test_corrected_comparisons_hold_their_error_rate():
    families = [
        statistics.paired_tests(list(d)) for d in np.random.default_rng(0).normal(size=(500, 5, 12))
    ]
    false = np.mean([(rows[:, 3] < 0.05).any() for rows in families])
    missed = np.mean([((rows[:, 1] > 0) | (rows[:, 2] < 0)).any() for rows in families])
    assert false == missed == pytest.approx(0.05, abs=0.025)


def test_holms_correction():
    differences = list(np.random.default_rng(0).normal([[0.3], [2], [1]], size=(3, 10)))
    plain = stats.ttest_1samp(differences, 0, axis=1).pvalue
    assert statistics.paired_tests(differences)[:, 3] == pytest.approx(
        np.maximum(plain * [1, 3, 2], [2 * plain[2], 0, 0])
    )

"""Every experiment's config runs, and a verdict can come out each way."""

from pathlib import Path

import numpy as np
import pytest

import hrl
from experiments.claims import Claim, Estimate, Seeds, Verdict, falls_to_nothing, replicated

EXPERIMENTS = sorted(path.stem for path in Path(__file__).parents[1].glob("conf/experiment/*.yaml"))


@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.slow
def test_a_config_runs_all_its_jobs(command, interpreted, name):
    output = command(f"experiment={name} steps=4 seeds=2 out=study")
    if name == "planning":
        assert output.count("Optimal value over these options") == 4
    else:
        curves = hrl.load_results("study").curves
        assert len(curves) >= 4 and curves.total_steps.max() == 4


def test_only_a_whole_interval_settles_a_claim():
    verdicts = [Estimate(2, 1, 3).within(*band) for band in [(0, 4), (2, 4), (3.5, 4), (-1, 0.5)]]
    assert verdicts == [Verdict.HOLDS, Verdict.UNSETTLED, Verdict.FAILS, Verdict.FAILS]
    assert [Verdict.HOLDS & verdict for verdict in verdicts] == verdicts
    assert Verdict.UNSETTLED & Verdict.FAILS is Verdict.FAILS


def test_a_verdict_must_hold_on_other_seeds(tmp_path):
    def experiment(out, seeds):
        is_lucky = 0 in seeds(100)
        return [Claim("luck", "", "", Verdict.of(is_lucky)), Claim("fact", "", "", Verdict.HOLDS)]

    assert [c.verdict for c in replicated(experiment, tmp_path)] == [
        Verdict.UNSETTLED,
        Verdict.HOLDS,
    ]
    used = [seed for s in (Seeds(0), Seeds(1)) for seed in [*s(1000), *s.pilot(1000)]]
    assert len(set(used)) == 4000


def test_an_error_that_stalls_does_not_fall_to_nothing():
    noise = np.random.default_rng(0).normal(0, 0.001, (3, 30))
    for levels, verdict in [([1, 0.2, 0.05], Verdict.HOLDS), ([1, 0.4, 0.3], Verdict.FAILS)]:
        assert falls_to_nothing(list(noise + np.reshape(levels, (3, 1)))) is verdict

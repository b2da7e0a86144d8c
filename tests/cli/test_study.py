import errno
import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hrl
from hrl.runner import plan

JOB = "episodes=5 out=study"
HRL = [sys.executable, "-c", "import sys, hrl.cli.main as m; sys.exit(m.main())"]


def files(folder="study"):
    return {p: p.read_bytes() for p in Path(folder, "jobs").rglob("*") if p.is_file()}


def same(a, b):
    a, b = hrl.load_results(a), hrl.load_results(b)
    return sorted(a.names) == sorted(b.names) and all(
        np.array_equal(x, b.job(job.name).read(log)[name])
        for job in a.jobs
        for log in job.logs
        for name, x in job.read(log).items()
    )


def test_running_again_does_only_what_is_missing(command):
    command(f"{JOB} seeds=[3,1]")
    before = files()
    assert "Ran 0 of 1" in command(f"{JOB} seeds=[1] workers=1") and files() == before
    command(f"{JOB} seeds=5")
    assert before.items() <= files().items()
    assert [batch.seeds for batch in hrl.load_results("study").jobs[0].batches] == [
        [3, 1],
        [0, 2, 4],
    ]
    command("episodes=5 seeds=5 out=whole")
    assert same("study", "whole")


def test_changed_code_and_inputs_are_never_served_as_current(command, interpreted, monkeypatch):
    Path("my_world.py").write_text(
        "import hrl\nfrom my_helper import BONUS\n"
        "def make():\n    reward = float(open('reward.txt').read()) + BONUS\n"
        "    return hrl.MDP.from_reward_matrix([[None, reward], [None, None]], goal=1, gamma=1)\n"
    )
    Path("env").mkdir()
    Path("env/mine.yaml").write_text("_target_: my_world.make")
    for bonus, reward, ran in [(0, 1, 1), (0, 1, 0), (0, 2, 1), (10, 2, 1), (0, 1, 0)]:
        Path("my_helper.py").write_text(f"BONUS = {bonus}")
        Path("reward.txt").write_text(str(reward))
        assert f"Ran {ran} of 1" in command(f"-cd . env=mine seeds=1 {JOB}")
        assert set(hrl.load_results("study").curves.reward) == {bonus + reward}
    monkeypatch.setattr(plan, "own_digest", lambda modules: "another hrl")
    assert "Ran 1 of 1" in command(f"-cd . env=mine seeds=1 {JOB}")


def test_a_stored_job_has_its_provenance_and_runs_again_to_the_same_numbers(command):
    command(f"options=both env.goal=[9,9] seeds=[4,2] {JOB}")
    (manifest,) = Path("study").rglob("job.json")
    stored = json.loads(manifest.read_text())
    assert stored["format"] == 2 and stored["provenance"]["packages"]["numpy"] == np.__version__
    assert {"git", "world", "code"} <= set(stored["provenance"])
    command(f"--config-path {manifest.parent} out=again")
    assert same("study", "again")


@pytest.mark.parametrize("name", ["curves.parquet", "job.json", "current"])
def test_a_damaged_file_is_named_and_its_job_alone_is_run_again(command, name):
    command(line := f"-m agent.alpha=0.1,0.2 seeds=2 {JOB}")
    expected, path = hrl.load_results("study").curves, sorted(Path("study").rglob(name))[0]
    path.write_bytes(path.read_bytes()[:-9] + b"123456789")
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        _ = hrl.load_results("study").curves
    assert f"Ran {int(name != 'current')} of 2" in command(line)
    assert (
        hrl.load_results("study")
        .curves.sort_values("agent.alpha", kind="stable", ignore_index=True)
        .equals(expected)
    )


def test_a_full_disk_is_named_and_harms_no_finished_job(command, monkeypatch):
    command(f"seeds=2 {JOB}")
    before, write = files(), Path.write_bytes

    def full(path, contents):
        write(path, contents[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        assert "No space left on device: 'study" in command(f"seeds=4 {JOB}", status=1)
    assert files() == before


def test_a_study_of_the_first_format_opens_whole():
    results = hrl.load_results(Path(__file__).parent / "format_1")
    assert results.names == ["agent.alpha=0.5", "agent.alpha=1"]
    assert len(results.curves) == 400 and len(results.evaluations) > 4
    assert results.q["agent.alpha=1"][0, 2, 3] == pytest.approx(319.7788053459319)


SWEEP = "-m agent.alpha=range(0.1,0.9,0.1) options=both seeds=40 episodes=1000"


@pytest.mark.process
def test_killed_and_resumed_or_run_twice_at_once_a_sweep_gives_the_same_tables(command):
    command(f"{SWEEP} out=whole")
    rng, line = random.Random(0), [*HRL, *SWEEP.split(), "out=study"]
    for _ in range(3):
        done, process = len(list(Path("study").glob("jobs/*/current"))), subprocess.Popen(line)
        while process.poll() is None and len(list(Path("study").glob("jobs/*/current"))) <= done:
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.05))
        process.kill()
        process.wait()
    assert [p.wait() for p in [subprocess.Popen(line), subprocess.Popen(line)]] == [0, 0]
    assert same("study", "whole")


@pytest.mark.process
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_give_the_same_tables_and_report_failures(command, launcher):
    sweep = "-m agent.alpha=0.1,0.2,7 seeds=3 episodes=20"
    command(f"{sweep} out=whole", status=1)
    done = subprocess.run(
        [*HRL, *sweep.split(), "out=study", f"hydra/launcher={launcher}"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "alpha must lie in" in done.stderr, done.stderr
    assert same("study", "whole") and sorted(p.name for p in Path().iterdir()) == ["study", "whole"]


def test_extra_seeds_join_their_job_whatever_was_run_beside_it(command, interpreted):
    world = "import hrl\ndef make(pay):\n    return hrl.envs.building(gamma=pay[10])\n"
    Path("env").mkdir()
    Path("data.txt").write_text("read on import")
    for name, first_line in [("a", "with open('data.txt'): pass\n"), ("b", "")]:
        Path(f"my_{name}.py").write_text(first_line + world)
        Path(f"env/{name}.yaml").write_text(f"_target_: my_{name}.make\npay: {{2: 0.1, 10: 0.5}}")
    command(f"-cd . -m env=a,b seeds=2 {JOB}")
    command(f"-cd . env=b seeds=4 {JOB}")
    assert [len(job.seeds) for job in hrl.load_results("study").jobs] == [2, 4]


def test_a_study_of_the_first_format_is_played(interpreted):
    results = hrl.load_results(Path(__file__).parent / "format_1").select({"agent.alpha": 1})
    played = hrl.play(hrl.envs.building(), hrl.SMDPQLearning(), results)
    best = results.q["agent.alpha=1"][0].argmax(axis=1)
    assert played.states[-1] == 5 and played.actions == best[played.states[:-1]].tolist()


@pytest.mark.process
def test_a_comment_or_a_change_to_hrls_plots_reruns_nothing(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    source = shutil.copytree(hrl.__path__[0], tmp_path / "hrl", ignore=ignored)

    def ran_after(file, old, new):
        text = (source / file).read_text()
        assert old in text
        (source / file).write_text(text.replace(old, new, 1))
        line = [*HRL, "seeds=2", "episodes=2", "out=study"]
        return "Ran 1 of 1" in subprocess.check_output(line, cwd=tmp_path, text=True)

    assert ran_after("agents/smdp_q.py", "", "")
    assert not ran_after("agents/smdp_q.py", '"""SMDP', '# A comment.\n"""Semi-Markov')
    assert not ran_after("results/plots.py", "\nimport ", "\nWIDTH = 3\nimport ")
    assert ran_after("agents/smdp_q.py", "t.reward +", "2 * t.reward +")

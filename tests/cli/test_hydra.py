"""The command as a Hydra application: its settings, callbacks, sweepers and launchers."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml

import hrl
from hrl.cli import jobs, report, show

SMALL = "seeds=2 episodes=2"
HRL = [sys.executable, "-c", "import sys, hrl.cli.main as m; sys.exit(m.main())"]


def write(files):
    for name, text in files.items():
        (path := Path(name)).parent.mkdir(exist_ok=True)
        path.write_text(text)


def test_a_sweep_of_seeds_lists_them(command, interpreted):
    for line, seeds in [
        ("-m seeds=42,43,44", [42, 43, 44]),
        ("seeds=range(100,103)", [100, 101, 102]),
    ]:
        command(f"{line} steps=5 out={seeds[0]}")
        assert [job.seeds for job in hrl.load_results(str(seeds[0])).jobs] == [seeds]


def test_each_job_sees_its_own_choices(command, interpreted):
    command(
        "-m options=primitives,both name=${hydra:runtime.choices.options} steps=5 out=study seeds=1"
    )
    stored = hrl.load_results("study").jobs
    assert [(job.agent, len(job.facts["options"])) for job in stored] == [
        ("primitives", 4),
        ("both", 12),
    ]


CALLBACK = """
import json, os, hrl
from hydra.experimental.callback import Callback
def note(*what):
    with open(os.environ["NOTES"], "a") as file:
        print(json.dumps(what), file=file)
class Notes(Callback):
    def on_run_start(self, config, **_): note("run")
    def on_multirun_start(self, config, **_): note("multirun")
    def on_job_end(self, config, job_return, **_):
        note(config.hydra.job.get("num"), config.agent.alpha, job_return.return_value)
def world():
    note(os.path.basename(os.getcwd()))
    return hrl.envs.building(gamma=float(os.environ.get("GAMMA", 0.8)))
"""


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (tmp_path / "my_notes.py").write_text(CALLBACK)
    monkeypatch.setenv("NOTES", str(path := tmp_path / "notes"))
    return lambda: [json.loads(line) for line in path.read_text().splitlines()]


def test_callbacks_see_each_job_and_its_score(command, interpreted, notes):
    watched = "+hydra.callbacks.n._target_=my_notes.Notes seeds=4 episodes=2 out=study ~agent.view"
    command(f"-m agent.alpha=0.5,1 {watched}")
    assert "Ran 0 of 1" in command(f"agent.alpha=1 {watched}")
    results = hrl.load_results("study")
    a, b = (results.scores(alpha)[[0, 1]].mean() for alpha in (0.5, 1))
    assert notes() == [["multirun"], [0, 0.5, a], [1, 1, b], ["run"], [None, 1, b]]
    assert "Ran 0 of 2" in command("-m agent.alpha=0.5,1 seeds=4 episodes=2 out=study ~agent.view")


def test_hydras_folders_hold_its_files_and_by_default_the_study(command, interpreted):
    command(f"hydra.run.dir=one env.slip=0 {SMALL}")
    assert yaml.safe_load(Path("one/.hydra/config.yaml").read_text())["env"]["slip"] == 0
    command(
        f"-m hydra.sweep.dir=many hydra.sweep.subdir=a${{agent.alpha}} agent.alpha=0.5,1 {SMALL}"
    )
    assert Path("many/a0.5/.hydra/overrides.yaml").exists() and Path("many/a1/hrl.log").exists()
    assert [len(hrl.load_results(folder).jobs) for folder in ("one", "many")] == [1, 2]
    assert sorted(path.name for path in Path().iterdir()) == ["many", "one"]


def test_an_experiments_jobs_go_into_the_folder_of_its_run(command, interpreted):
    command("experiment=four_rooms hydra.run.dir=run steps=5 seeds=1")
    assert len(hrl.load_results("run").jobs) == 6 and Path("run/5/.hydra").exists()


def test_a_jobs_environment_and_working_folder_are_hydras(command, interpreted, notes):
    write({"env/mine.yaml": "_target_: my_notes.world"})
    line = "-cd . env=mine agent.alpha=1 agent.epsilon=1 steps=3000 seeds=1 out=study"
    command(f"{line} +hydra.job.env_set.GAMMA=\\'0.5\\' hydra.job.chdir=true hydra.run.dir=there")
    assert notes() == [["there"]] and "GAMMA" not in os.environ
    assert hrl.load_results("study").q["smdp_q"].max() == pytest.approx(200)


def test_hydras_settings_can_use_each_jobs_number_and_overrides(command, interpreted, notes):
    write({"env/mine.yaml": "_target_: my_notes.world"})
    command(
        "-cd . -m env=mine agent.alpha=0.5,1 steps=5 +hydra.job.env_set.GAMMA=0.${hydra:job.num}5"
        " hydra.sweep.dir=s hydra.sweep.subdir=${hydra.job.override_dirname}"
    )
    assert Path("s/agent.alpha=1,env=mine,steps=5/hrl.log").exists()
    assert len({job.sources["world"] for job in hrl.load_results("s").jobs}) == 2


def test_a_job_that_exits_has_failed(command, interpreted):
    write({"my_exit.py": "import sys, hrl\ndef make(**keys): return sys.exit()"})
    output = command(f"-m agent._target_=my_exit.make,hrl.SMDPQLearning {SMALL}", status=1)
    assert "SystemExit" in output and "Ran 1 of 2" in output


def test_batches_are_no_larger_than_asked(command, interpreted):
    output = command(
        f"-m agent.alpha=0.1,0.2,0.3 hydra.sweeper.max_batch_size=2 hydra.sweep.dir=s {SMALL}"
    )
    assert "Launching 2 jobs" in output and "Launching 1 jobs" in output


def test_the_printed_config_is_the_one_that_runs(command, interpreted):
    write({"map.txt": "S.P.G"})
    line = "env=map env.path=map.txt env.legend.P=-1 steps=100 seeds=1"
    printed = yaml.safe_load(text := command(f"--cfg job {line}"))
    assert printed["env"]["legend"] == {"P": -1} and printed["episodes"] is None
    command(f"{line} out=study")
    assert hrl.load_results("study").jobs[0].config.items() <= printed.items()
    write({"again/config.yaml": text})
    assert "Ran 0 of 1" in command("--config-path again out=study")
    assert yaml.safe_load(command(f"--cfg all {line}"))["env"] == printed["env"]
    assert len(list(yaml.safe_load_all(command("--cfg job experiment=four_rooms")))) == 6
    assert "path: ???" in command("--cfg job env=map")


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("options=mine options.n=2", ["mine 0", "mine 1"]),
        (
            "options=[mine,primitives] options.n=2",
            ["mine 0", "mine 1", "up", "down", "left", "right"],
        ),
        ("options=[primitives,mine]", ["up", "down", "left", "right", "mine 0"]),
        ("options=[yours,mine] options.mine.n=2", ["yours 0", "mine 0", "mine 1"]),
    ],
)
def test_flat_options_configs_are_joined(command, interpreted, line, names):
    write(
        {
            "my_options.py": "import hrl\ndef make(world, name, n=1):\n"
            "    return [hrl.Option(None, i, 0.5, f'{name} {i}') for i in range(n)]",
            "options/mine.yaml": "_target_: my_options.make\nname: mine\nn: 1",
            "options/yours.yaml": "_target_: my_options.make\nname: yours",
        }
    )
    command(f"-cd . {line} steps=5 seeds=1 out=study")
    assert hrl.load_results("study").jobs[0].facts["options"] == names


LIVE = """
import functools, gymnasium
@functools.cache
def bonus(): return float(open("bonus.txt").read())
class Mine(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(1)
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}
    def step(self, action):
        return 0, 1.0 + bonus(), True, False, {}
gymnasium.registry.pop("Mine-v0", None)
gymnasium.register("Mine-v0", Mine)
"""


def test_an_edit_to_a_registered_environment_or_to_its_file_counts(command, interpreted):
    edited = LIVE.replace("1.0 +", "2.0 +")
    for source, bonus, ran, reward in [
        (LIVE, 0, 2, 1),
        ("# Why." + LIVE, 0, 0, 1),
        (edited, 0, 2, 2),
        (edited, 5, 2, 7),
    ]:
        write({"my_env.py": source, "bonus.txt": str(bonus)})
        line = f"-m env=live env.id=my_env:Mine-v0 agent.alpha=0.5,1 {SMALL} out=study"
        assert f"Ran {ran} of 2" in command(line)
        assert set(hrl.load_results("study").curves.reward) == {reward}


def test_a_repaired_job_keeps_its_place_in_the_report(command, interpreted, monkeypatch):
    line, plan_of = "-m options=primitives,both seeds=3 episodes=2 out=", jobs.plan_of
    command(line + "whole")
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "plan_of", lambda c: plan_of(c) if "hallways" in c.options else 1 / 0)
        command(line + "repaired", status=1)
    command(line + "repaired")
    for study in ("whole", "repaired"):
        command(study, program=report.main)
    assert len({Path(s, "report/comparisons.csv").read_text() for s in ("whole", "repaired")}) == 1


def test_a_fault_in_hrl_is_not_taken_for_a_mistake(command, interpreted, monkeypatch):
    monkeypatch.setattr(show, "SHOWN", {"q": None})
    with pytest.raises(TypeError, match="not callable"):
        command(f"show=q {SMALL}")
    monkeypatch.setattr(jobs, "_CHANGEABLE", None)
    output = command(f"start_from=results/four_rooms {SMALL} out=more", status=1)
    assert "Traceback (most recent call last)" in output


def test_a_study_goes_on_from_a_config(command, interpreted):
    line = "-m agent.alpha=0.5,1 seeds=2"
    command(f"{line} steps=40 out=first")
    assert "Ran 2 of 2" in command(f"{line} steps=60 start_from=first out=more")
    assert "Ran 0 of 2" in command(f"{line} steps=60 start_from=first out=more")
    assert "Ran 0 of 2" in command(f"{line} steps=100 out=more")
    command(f"{line} steps=100 out=whole")
    assert hrl.load_results("more").curves.equals(hrl.load_results("whole").curves)
    assert "from itself" in command(f"{line} steps=9 start_from=first out=first", status=2)


def test_a_config_names_a_callback_and_tensorboard(command, interpreted):
    write({"my_watch.py": "def show(rows): print('saw', rows.name, len(rows.curves))"})
    output = command(f"-m agent.alpha=0.5,1 callback=my_watch.show tensorboard=true {SMALL} out=s")
    assert (
        "saw agent.alpha=0.5 4" in output and len(list(Path("s/tensorboard").rglob("events*"))) == 4
    )


@pytest.mark.slow
@pytest.mark.parametrize(("metric", "best_of"), [("steps", min), ("discounted_reward", max)])
def test_optuna_tunes_on_half_of_the_seeds_and_the_report_scores_on_the_rest(
    command, metric, best_of
):
    line = (
        "-m hydra/sweeper=optuna agent.alpha=interval(0,1) hydra.sweeper.n_trials=6"
        f" seeds=6 episodes=30 metric={metric} out=study"
    )
    assert "Ran 6 of 6" in command(line)
    results = hrl.load_results("study")
    picked = best_of(results.jobs, key=lambda job: results.scores(job, metric)[[0, 1, 2]].mean())
    (found,) = Path("study").rglob("optimization_results.yaml")
    assert yaml.safe_load(found.read_text())["best_params"] == picked.settings
    command(f"study --metric {metric}", program=report.main)
    (row,) = csv.DictReader(Path("study/report/best.csv").read_text().splitlines())
    assert float(row["auc"]) == pytest.approx(results.scores(picked, metric)[[3, 4, 5]].mean())
    assert "Ran 0 of 6" in command(line)


def process(line):
    return subprocess.run([*HRL, *line], capture_output=True, text=True, timeout=110)


DYING = """
import os, signal, hrl
def make(alpha):
    if alpha == 0.2:
        os.kill(os.getpid(), signal.SIGKILL)
    return hrl.QLearning(alpha=alpha)
"""


@pytest.mark.process
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_task_that_dies_is_one_failed_job(command, launcher):
    write({"my_dying.py": DYING, "agent/dying.yaml": "_target_: my_dying.make\nalpha: 1"})
    line = f"-cd . -m agent=dying agent.alpha=0.1,0.2,0.3,0.4,0.5 {SMALL} hydra/launcher={launcher}"
    done = process([*line.split(), 'out="Ann\'s study"'])
    assert done.returncode == 1 and "Failed: agent.alpha=0.2" in done.stderr, done.stderr
    assert [job.settings["agent.alpha"] for job in hrl.load_results("Ann's study").jobs] == [
        0.1,
        0.3,
        0.4,
        0.5,
    ]
    assert len(list(Path("Ann's study/failures").iterdir())) == 1 and "Ran 4 of 5" in done.stdout


@pytest.mark.process
def test_jobs_that_sbatch_refuses_have_failed_and_each_task_carries_only_its_own(
    command, monkeypatch
):
    write(
        {
            "bin/sbatch": "#!/bin/sh\necho 'sbatch: error: invalid partition' >&2\nexit 1",
            "bin/srun": "",
        }
    )
    for path in Path("bin").iterdir():
        path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    sizes = []
    for n in (2, 200):
        done = process(f"-m window=range(1,{n + 1}) hydra/launcher=submitit_slurm out={n}".split())
        assert done.returncode == 1 and "invalid partition" in done.stderr, done.stderr
        assert len(list(Path(f"{n}/failures").iterdir())) == n
        sizes.append(max(path.stat().st_size for path in Path(str(n)).rglob("*.pkl")))
    assert sizes[1] < 1.05 * sizes[0]


SLOW = """
import attrs, os, time, hrl
from hrl.runner import rounds
rounds.SAVE_SECONDS = float(os.environ["SAVE_SECONDS"])
@attrs.define
class Slow(hrl.QLearning):
    def needs_revision(self):
        return self.clock.steps % 1000 == 0
    def revise(self, task):
        time.sleep(float(os.environ["PAUSE"]))
        with open("steps.txt", "a") as file:
            print(self.clock.steps, file=file)
"""


def steps_taken():
    return (
        list(map(int, Path("steps.txt").read_text().split())) if Path("steps.txt").exists() else []
    )


@pytest.mark.process
@pytest.mark.parametrize("how", ["killed", "requeued"])
def test_a_long_seed_goes_on_from_where_it_was_stopped(command, monkeypatch, how):
    write({"my_slow.py": SLOW, "agent/slow.yaml": "_target_: my_slow.Slow"})
    monkeypatch.setenv("PAUSE", "0.05")
    monkeypatch.setenv("SAVE_SECONDS", "0.2" if how == "killed" else "30")
    line = ["-cd", ".", "agent=slow", "steps=60000", "seeds=1", "evaluate_every=7000"]
    launcher = ["hydra/launcher=submitit_local"] * (how == "requeued")
    running = subprocess.Popen([*HRL, *line, *launcher, "out=study"])
    while len(steps_taken()) < 30 and running.poll() is None:
        time.sleep(0.01)
    if how == "killed":
        running.kill()
        assert running.wait() == -signal.SIGKILL and process([*line, "out=study"]).returncode == 0
    else:
        (controller,) = Path("study").rglob("*_submitted.pkl")
        pid = controller.parent.name
        (task,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        os.kill(int(task), signal.SIGUSR2)
        assert running.wait() == 0
        assert "Requeued job" in next(controller.parent.glob("*log.out")).read_text()
    assert all(steps_taken().count(steps) == 1 for steps in range(1000, 20000, 1000))
    monkeypatch.setenv("PAUSE", "0")
    command(" ".join([*line, "out=whole"]))
    a, b = hrl.load_results("study"), hrl.load_results("whole")
    assert a.curves.equals(b.curves) and a.evaluations.equals(b.evaluations)
    assert np.array_equal(a.q["slow"], b.q["slow"])

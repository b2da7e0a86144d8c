from pathlib import Path

import hrl.conf
import numpy as np
import pytest
import yaml

import hrl

CONF = Path(hrl.conf.__file__).parent
SMALL = "seeds=2 episodes=5 out=study"


def test_a_job_gives_the_numbers_that_python_does(command, rooms, both):
    output = command("options=both agent.alpha=0.25 seeds=3 steps=1e3 out=study")
    stored, direct = (
        hrl.load_results("study"),
        hrl.run(rooms, {"smdp_q": hrl.SMDPQLearning(both, alpha=0.25)}, steps=1000, seeds=3),
    )
    assert stored.curves.equals(direct.curves) and np.array_equal(
        stored.q["smdp_q"], direct.q["smdp_q"]
    )
    assert "95% bootstrap" in output and Path("study/curves.png").exists()
    assert sorted(p.name for p in Path().iterdir()) == ["study"]


def test_a_sweep_gains_a_column_for_each_varied_setting(command):
    command(f"-m options=primitives,both agent.alpha=0.125,0.25 {SMALL}")
    results = hrl.load_results("study")
    assert results.varied == ["options", "agent.alpha"]
    assert results.curves.groupby(results.varied, observed=True).size().tolist() == [10] * 4
    assert results.q[{"options": "both", "agent.alpha": 0.25}].shape == (2, 104, 12)


def test_the_four_rooms_experiment(command):
    command(f"experiment=four_rooms {SMALL}")
    assert hrl.load_results("study").summary()["agent.alpha"].tolist() == [
        1 / 8,
        1 / 16,
        1 / 8,
        1 / 8,
        1 / 8,
        1 / 4,
    ]


def test_the_building_experiment(command):
    output = command("experiment=building seeds=1")
    assert "from 2: 2-3-1-5, 2-3-4-5" in output and "- 400 256" in " ".join(output.split())
    assert len(list(Path("results/building/figures").iterdir())) == 7


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"experiment={p.stem}"
            for p in sorted(CONF.glob("experiment/*.yaml"))
            if p.stem not in ("building", "arbitration")
        ),
        *(
            f"agent={name} options=both"
            for name in [
                "intra_option",
                "model_based",
                "model_learning",
                "replay",
                "subgoal_learning",
            ]
        ),
        "agent=landmark_planner env=landmarks options=landmarks",
        "env=bunny agent=modular agent.arbiter=arbi_q agent.weights.wolf=2",
        "env=food_predator agent=modular",
        "env=pacman options=pacman_learned options.pacman.steps=50"
        " show=episode env.max_episode_steps=4",
        "env=live env.id=Blackjack-v1",
        "env=gymnasium env.id=FrozenLake-v1 env.is_slippery=false",
        "env=rooms options=[primitives,hallways] agent=exact show=[values,policy,options]",
        "agent.epsilon={_target_:hrl.Linear,start:1,end:0,steps:9} ~agent.view",
    ],
)
@pytest.mark.slow
def test_every_config_runs(command, interpreted, line):
    budget = "steps=20 seeds=1" + " agent.steps=20" * ("search" in line)
    assert "Wrote" in command(f"{line} {budget}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("agent.alpah=0.1", "'agent.alpah'. Did you mean 'alpha'"),
        ("+agent.alpah=0.1", "'agent.alpah'. Did you mean 'alpha'"),
        ("+epsiodes=3", "Did you mean 'episodes'"),
        ("env.gaol=[1,2]", "'env.gaol'"),
        ("options.count=3", "'options.count'"),
        ("env=for_rooms", "four_rooms"),
        ("env=map", "path"),
        ("steps=1.5", "steps must be a whole number"),
        ("steps=5 episodes=5", "exactly one"),
        ("agent.alpha=0.1,0.2", "Add -m"),
        ("agent._target_=nowhere.Agent", "Cannot find 'nowhere.Agent'"),
        ("callback=hrl.TensorBoard", "tensorboard=true"),
        ("start_from=nowhere", "nowhere holds none"),
        ("-m agent.alpha=0.1,1 out=o${agent.alpha}", "one folder"),
        ("out=p%j hydra/launcher=submitit_local", "for a pattern"),
        ("-m agent.alpha=interval(0,1)", "optuna"),
        ("show=pollicy", "Did you mean 'policy'"),
        ("-m window=range(1,1000) episodes=range(1,1000)", "limit"),
    ],
)
def test_mistakes_are_named_before_anything_runs(command, line, message):
    assert message in command(line, status=2)
    assert not list(Path().iterdir())


def test_failed_jobs_keep_their_tracebacks_and_the_others_finish(command):
    output = command(f"-m agent.alpha=0.5,2,0.25,nan {SMALL}", status=1)
    assert "not 2" in output and "not nan" in output and len(hrl.load_results("study").jobs) == 2
    assert ["Traceback" in p.read_text() for p in Path("study/failures").iterdir()] == [True, True]


def test_a_users_configs_win_and_may_have_a_byte_order_mark(command):
    for name, text in [
        ("env/four_rooms", "_target_: hrl.envs.building"),
        ("experiment/mine", "# @package _global_\r\nseeds: 3\r\n"),
    ]:
        (path := Path(f"conf/{name}.yaml")).parent.mkdir(parents=True)
        path.write_text(text, "utf-8-sig")
    command("-cd conf experiment=mine episodes=2")
    assert hrl.load_results("results/mine").q["smdp_q"].shape == (3, 6, 6)


def test_hydras_own_flags(command):
    assert yaml.safe_load(command("--cfg job agent=mcts"))["agent"]["_target_"] == "hrl.MCTS"
    assert "option_critic" in command("--help")


def test_a_choice_and_values_for_one_group_all_hold(command):
    agent = yaml.safe_load(
        command("-c job -p agent agent=sarsa agent={alpha:0.3} agent={epsilon:1}")
    )
    assert (agent["_target_"], agent["alpha"], agent["epsilon"]) == ("hrl.SMDPSarsa", 0.3, 1)
    assert len(yaml.safe_load(command("--cfg job -p jobs experiment=maxq"))) == 3

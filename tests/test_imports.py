"""A process imports only what it uses, and that changes nothing else."""

import subprocess
import sys

import pytest

import hrl

pytestmark = pytest.mark.process
HEAVY = ("numpy", "scipy", "pandas", "numba", "matplotlib", "gymnasium", "networkx", "hydra")


def last_line(program, folder):
    return subprocess.check_output(
        [sys.executable, "-c", program], cwd=folder, text=True
    ).splitlines()[-1]


def imported(program, folder):
    return last_line(
        f"{program}\nimport sys; print(*filter(sys.modules.get, {HEAVY}))", folder
    ).split()


def test_help_and_a_plain_run_do_without_what_they_do_not_need(tmp_path):
    assert imported("import hrl", tmp_path) == []
    assert imported("from hrl.cli.main import main; main(['--help'])", tmp_path) == ["hydra"]
    run = "import hrl; hrl.run(hrl.envs.four_rooms(), hrl.QLearning(), steps=9).curves"
    assert [imported(run, tmp_path) for _ in range(2)][-1] == ["numpy", "scipy", "pandas"]


def test_compiled_code_finds_a_name_that_python_has_not_asked_for(tmp_path):
    program = """
import hrl.jit
def reward(): return hrl.Transition(0, 0, 2.5, 1.0, 0, 1, False).reward
print(hrl.jit.call(reward))"""
    assert last_line(program, tmp_path) == "2.5"


def test_a_digest_does_not_depend_on_what_has_been_imported(tmp_path):
    program = """
import hrl
from hrl.core.identity import Identity
{}
def world(): return hrl.envs.taxi(), hrl.gym.WorldEnv
identity = Identity()
print(identity.of(world), sorted(identity.own_modules()), identity.libraries())"""
    bare, full = (
        last_line(program.format(x), tmp_path) for x in ("", "import numba; hrl.envs.live")
    )
    assert bare == full and "hrl.envs.taxis" in bare


def test_a_new_process_opens_agents_of_classes_that_it_has_not_named(tmp_path):
    pacman = hrl.envs.PacMan()
    with hrl.uncompiled():
        agent = hrl.SMDPSarsa(hrl.envs.pacman_options(pacman))
        hrl.run(pacman, agent, steps=5, out=tmp_path / "study")
    program = """
import hrl
results = hrl.load_results("study")
print(type(results.agent()).__name__, len(results.options()))"""
    assert last_line(program, tmp_path) == f"SMDPSarsa {len(agent.options)}"

"""A process imports only what it uses, and that changes nothing else."""

import subprocess
import sys

import pytest

import hrl

pytestmark = pytest.mark.process
HEAVY = ("numpy", "scipy", "pandas", "numba", "matplotlib", "gymnasium", "networkx", "hydra")


def last_line(program, folder):
    return subprocess.check_output(
        [sys.executable, "-B", "-c", program], cwd=folder, text=True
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


MODERN = """
from typing import TYPE_CHECKING, NamedTuple
import functools, attrs, hrl
lazy import mine.prizes
lazy from mine.costs import COST, charge
lazy import absent
if TYPE_CHECKING:
    from nowhere import Number

class Place(NamedTuple):
    x: int

def go(action: Number, state: Place) -> Number:
    return action

@attrs.frozen
class Line(hrl.Simulator):
    actions = ("go",)
    def reset(self, rng: Number): return Place(0)
    def view(self): return hrl.View(lambda s: s.x, 2)
    def step(self, s: Place, a: Number, rng):
        return Place(1), mine.prizes.PRIZE - charge(COST), True

class Mine(hrl.SMDPQLearning):
    def prepare(self, task):
        super().prepare(task)
        if self.alpha > 1:
            absent.help()

{}
agent = Mine([hrl.Option(None, functools.partial(go, 0), 1.0)])
results = hrl.run(Line(gamma=0.9), agent, episodes=1, out="study")
print(results.curves.reward[0])
"""


def test_lazy_imports_are_followed_and_annotations_are_left_alone(tmp_path):
    (package := tmp_path / "mine").mkdir()

    def reward(prize, cost, before=""):
        (package / "prizes.py").write_text(f"PRIZE = {prize}")
        (package / "costs.py").write_text(f"COST = 1.0\ndef charge(x): return {cost} * x")
        return float(last_line(MODERN.format(before), tmp_path))

    assert reward(10, 1) == reward(10, 1, "mine.prizes.PRIZE, COST, charge") == 9
    assert len(list(tmp_path.glob("study/jobs/*/*/seeds-*"))) == 1
    assert (reward(20, 1), reward(20, 3)) == (19, 17)


@pytest.mark.parametrize(
    "source",
    [
        "import importlib\ndef f(): return importlib.import_module('p.q.c').K",
        "lazy import p.q.c\ndef f(): return p.q.c.K",
        "lazy import p.q.c\ndef f(package=p): return package.q.c.K",
        "lazy import p.q.c\ndef f(): return getattr(p, 'q').c.K",
        "from typing import Literal\ntype K = Literal[{}]\ndef f(): return K.__value__",
    ],
)
def test_a_digest_sees_an_edit_however_it_is_reached(tmp_path, source):
    (folder := tmp_path / "p/q").mkdir(parents=True)

    def digest(k, before=""):
        (folder / "c.py").write_text(f"K = {k}")
        show = "from hrl.core.identity import Identity; print(Identity().of(f))"
        return last_line(f"{source.format(k)}\n{before}\n{show}", tmp_path)

    assert digest(1) == digest(1, "f()") != digest(2)

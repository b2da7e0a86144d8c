"""`run(out=)`: what is current, going on after an interruption, and watching."""

import dataclasses
import functools
import itertools
import random
import subprocess
import sys
import types
from pathlib import Path

import attrs
import gymnasium
import numpy as np
import pandas as pd
import pytest
from worlds import Ring, ring_hierarchy, ring_live, ring_mdp, ring_options

import hrl
from hrl.core import code
from hrl.core.identity import Identity
from hrl.runner import rounds

pytestmark = pytest.mark.usefixtures("interpreted")
RING = ring_mdp()


def seeds_run(*arguments, **settings):
    ran = []
    hrl.run(*arguments, callback=lambda rows: ran.extend(rows.finished), **settings)
    return sorted(ran)


def assert_equal(a, b):
    assert a.curves.equals(b.curves) and a.evaluations.equals(b.evaluations)
    for table in a.jobs[0].facts["tables"]:
        assert np.array_equal(*(x.table(x.names[0], table["name"]) for x in (a, b)))


def test_only_the_missing_seeds_are_run(tmp_path):
    agent, settings = hrl.QLearning(), {"steps": 50, "evaluate_every": 20}
    hrl.run(RING, agent, seeds=[3], **settings).save(tmp_path)
    assert seeds_run(RING, agent, seeds=[1, 3], out=tmp_path, **settings) == [1]
    assert seeds_run(RING, agent, seeds=[1, 3], out=tmp_path, **settings) == []
    whole = hrl.run(RING, agent, seeds=4, **settings)
    assert_equal(hrl.run(RING, agent, seeds=4, out=tmp_path, **settings), whole)
    assert_equal(hrl.load_results(tmp_path), whole)


MODULE = """
import attrs, functools, hrl, numpy as np
import my_helper
SCALE = 1.0
def unused(): return 1
@functools.cache
def start(): return float(open("start.txt").read())
@attrs.define
class Mine(hrl.QLearning):
    LIMIT = 9.0
    def prepare(self, task):
        self.initial_q = start()
        super().prepare(task)
        self.buffer, self.filled = np.empty(50), np.empty(1)
        self.filled[:] = np.loadtxt("filled.txt")
    def learn_from_option(self, t):
        target = min(SCALE * my_helper.shaped(t.reward), self.LIMIT)
        self.q.move_towards(t.state, t.option, target, self.alpha)
    def grow(self):
        self.helper()
    def helper(self):
        from my_late import SIZE
    def plot(self):
        return "red"
""".replace("@attrs.define", "@attrs.define(slots=False)")
FILES = {
    "my_agent.py": MODULE,
    "my_helper.py": "def shaped(r): return r + 0\ndef other(): return 1",
    "my_late.py": "SIZE = 1",
    "start.txt": "0",
    "filled.txt": "0",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "runs_again"),
    [
        ("my_agent.py", "SCALE = 1.0", "SCALE = 2.0", True),
        ("my_agent.py", "LIMIT = 9.0", "LIMIT = 0.5", True),
        ("my_agent.py", "min(", "max(", True),
        ("my_helper.py", "r + 0", "r + 1", True),
        ("my_late.py", "1", "2", True),
        ("start.txt", "0", "1", True),
        ("filled.txt", "0", "1", True),
        ("start.txt", "0", "0.0\n", False),
        ("my_agent.py", "SCALE = 1.0", "# Why.\n\nSCALE = 1.0", False),
        ("my_agent.py", "(self, t):", '(self, t):\n        "How."', False),
        ("my_agent.py", "    LIMIT", '    "What."\n    LIMIT', False),
        ("my_agent.py", "return 1", "return 2", False),
        ("my_agent.py", "red", "blue", False),
        ("my_helper.py", "return 1", "return 2", False),
    ],
)
def test_a_job_runs_again_if_and_only_if_it_changed(
    tmp_path, monkeypatch, file, old, new, runs_again
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def ran(files):
        for name, text in files.items():
            Path(name).write_text(text)
            sys.modules.pop(name.removesuffix(".py"), None)
        np.full(50, len(str(files)), float)  # Which the next numpy.empty is likely to be given.
        return bool(seeds_run(RING, __import__("my_agent").Mine(), steps=20, out="study"))

    assert ran(FILES) and ran(FILES | {file: FILES[file].replace(old, new)}) == runs_again
    assert not ran(FILES) and len(hrl.load_results("study").jobs) == 1


@pytest.mark.parametrize(
    "source",
    [
        "x = types.MappingProxyType({'r': N})",
        "x = {'r': N}.values()",
        "x = (r for r in [N])",
        "x = np.ma.array([1, 2, 3], mask=np.arange(3) == N)",
        "x = np.frompyfunc(lambda r: r + N, 1, 1)",
        "class D:\n def __init__(s, f, k): s.k = k; functools.update_wrapper(s, f)\nx = D(len, N)",
        "class C:\n @functools.cache\n def __call__(s): return N\nx = C()",
        "class M(type):\n def r(c): return N\nclass x(metaclass=M): pass",
        "class C:\n @functools.cached_property\n def r(s): pass\nx = C(); x.r = N",
        "_r = N\nx = lambda: globals()['_r']",
        "class B: pass\nclass C(B): r = N\nx = lambda: B.__subclasses__()[0].r",
        "from random import random\nfrom numpy.random import rand\nx = random, rand, N",
    ],
)
def test_a_digest_follows_every_route_and_no_chance(source):
    def digest(n):
        names = {"__name__": "mine", "np": np, "functools": functools, "types": types}
        exec(source.replace("N", str(n)), names)
        random.random(), np.random.rand()  # noqa: NPY002
        return Identity().of(names["x"])

    assert digest(1) == digest(1) != digest(2)


class Game(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Discrete(1)

    def __init__(self):
        prize = float(Path("prize.txt").read_text())
        self.rules = Shaping((prize, np.random.default_rng()))

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 0.0, True, False, {}


def test_what_differs_in_each_environment_hides_nothing_beside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for prize, ran in [(1, [0]), (1, []), (2, [0])]:
        Path("prize.txt").write_text(str(prize))
        assert seeds_run(hrl.envs.live(Game), hrl.QLearning(), steps=5, out="study") == ran


def test_only_a_study_tries_an_environment_out(tmp_path):
    for out, extra in [(None, 0), (tmp_path, 2)]:
        made = []
        world = hrl.envs.live(lambda made=made: made.append(1) or Tiring())
        hrl.run(world, hrl.QLearning(), steps=3, out=out)
        assert len(made) == 2 + extra  # One for its spaces, and one for the seed.


def test_saving_says_when_it_puts_seeds_aside(tmp_path, monkeypatch):
    hrl.run(RING, Holding(), steps=3, seeds=[0]).save(tmp_path)
    monkeypatch.setattr(Holding, "learn_from_step", lambda self, step: None, raising=False)
    with pytest.warns(UserWarning, match="differs in its agent"):
        hrl.run(RING, Holding(), steps=3, seeds=[1]).save(tmp_path)
    assert hrl.load_results(tmp_path).jobs[0].seeds == [1]


def test_a_live_run_that_went_on_does_not_stand_for_an_unbroken_one(tmp_path):
    world = hrl.envs.live(Tiring)
    hrl.run(world, steps=9, start_from=hrl.run(world, hrl.QLearning(), steps=9), out=tmp_path)
    assert_equal(*(hrl.run(world, hrl.QLearning(), steps=18, out=out) for out in (tmp_path, None)))


def test_an_error_in_a_callback_loses_no_seed(tmp_path):
    with pytest.raises(ZeroDivisionError):
        hrl.run(RING, hrl.QLearning(), steps=5, seeds=3, out=tmp_path, callback=lambda rows: 1 / 0)
    assert hrl.load_results(tmp_path).jobs[0].seeds == [0, 1, 2]


def test_hrls_own_code_counts_only_where_it_learns():
    known = code._own_modules()
    assert "hrl.agents.smdp_q" in known and "hrl.results.plots" not in known
    source = Path(hrl.__file__).with_name("arbitration.py").read_text()
    digests = [
        code._parsed("m", text.encode())[0]
        for text in (source, "# Why.\n" + source.replace('"""', '"""More. ', 1), source + "x = 1")
    ]
    assert digests[0] == digests[1] != digests[2]


def test_a_function_put_into_hrls_own_class_counts(monkeypatch):
    before = Identity().of(hrl.QLearning())
    monkeypatch.setattr(hrl.SMDPQLearning, "learn_from_option", lambda self, t: None)
    assert Identity().of(hrl.QLearning()) != before


@dataclasses.dataclass
class Shaping:
    bonus: float


@attrs.define
class Holding(hrl.QLearning):
    held: object = None


def scaled(by, x):
    return by * x


def closed_over(by):
    return lambda x: by * x


@pytest.mark.parametrize(
    ("make", "key"),
    [
        (lambda by: {"by": by}, "agent.held.by"),
        (lambda by: {(0, 1): by}, "agent.held.(0, 1)"),
        (lambda by: functools.partial(scaled, x=by), "agent.held.x"),
        (closed_over, "agent.held.by"),
        (lambda by: lambda x, by=by: by * x, "agent.held.by"),
        (Shaping, "agent.held.bonus"),
        (lambda by: {by}, "agent.held"),
        (lambda by: (lambda x: x, lambda x: -x)[by - 1], "agent.held"),
    ],
)
def test_agents_that_differ_in_any_setting_are_separate_jobs(tmp_path, make, key):
    for by in (1, 2):
        hrl.run(RING, Holding(held=make(by)), steps=5, seeds=[by]).save(tmp_path)
    results = hrl.load_results(tmp_path)
    assert [job.seeds for job in results.jobs] == [[1], [2]] and results.varied == [key]
    assert key == "agent.held" or [job.settings[key] for job in results.jobs] == [1, 2]


def test_any_setting_can_be_held(tmp_path):
    """A tangle is not spelled out, and what cannot be read is never taken to be unchanged."""
    tangle = [Shaping(None) for _ in range(50)]
    for node in tangle:
        node.bonus = tangle
    assert seeds_run(RING, Holding(held=tangle), steps=5, out=tmp_path) == [0]
    assert seeds_run(RING, Holding(held=tangle), steps=5, out=tmp_path) == []
    np.savez(tmp_path / "weights", w=[1])
    with np.load(tmp_path / "weights.npz") as closed:
        pass
    assert Identity().of(closed) != Identity().of(closed)
    assert len(hrl.run(RING, Holding(held=closed), episodes=2).curves) == 2


class Interrupted(Exception):
    pass


def interrupted(monkeypatch, *arguments, after, **settings):
    """Run, saving after every slice, and stop at one of them."""
    calls = itertools.count()

    def save(self, saved, original=rounds.Unfinished.save):
        original(self, saved)
        if next(calls) == after:
            raise Interrupted

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(rounds, "SAVE_SECONDS", 0)
        patch.setattr(rounds.Unfinished, "save", save)
        hrl.run(*arguments, **settings)


@attrs.define
class Adding(hrl.IntraOptionQLearning):
    def needs_revision(self):
        return self.clock.steps % 70 == 0

    def revise(self, task):
        action = self.clock.steps % 3
        task.add_option(hrl.Option(None, lambda state: action, 0.5, f"at {self.clock.steps}"))


AGENTS = {
    "smdp": hrl.SMDPQLearning,
    "replay": hrl.ReplayQLearning,
    "adding": Adding,
    "maxq": lambda options: hrl.MAXQ(hierarchy=ring_hierarchy()),
    "critic": lambda options: hrl.OptionCritic(),
}


@pytest.mark.parametrize("budget", [{"steps": 300}, {"episodes": 25}])
@pytest.mark.parametrize("world", [RING, Ring(), ring_live()], ids=["mdp", "simulator", "live"])
@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.slow
def test_an_interrupted_seed_goes_on_to_the_same_tables(
    tmp_path, monkeypatch, capsys, name, world, budget
):
    agent = AGENTS[name](ring_options(world))
    settings = {
        **budget,
        "seeds": 2,
        "evaluate_every": 25,
        "evaluation_episodes": 1,
        "max_episode_steps": 20,
    }
    for after in (2, 1):
        interrupted(monkeypatch, world, agent, after=after, out=tmp_path, **settings)
    spent, load = [], rounds.Unfinished.load
    monkeypatch.setattr(rounds.Unfinished, "load", lambda *a: spent.append(x := load(*a)) or x)
    assert_equal(hrl.run(world, agent, out=tmp_path, **settings), hrl.run(world, agent, **settings))
    assert spent and "starts again" not in capsys.readouterr().err
    assert not list(tmp_path.rglob("state.zip"))


class Tiring(gymnasium.Env):
    """What it pays depends on all the steps that it has ever taken."""

    action_space = observation_space = gymnasium.spaces.Discrete(2)

    def __init__(self, hides=False):
        self.taken, self.tally = np.zeros(2), Shaping(0) if hides else None
        self.view = self.taken[1:]

    def reset(self, seed=None, options=None):
        if seed is not None:
            random.seed(seed)
        return 0, {}

    def step(self, action):
        self.taken += 1
        if self.tally:
            self.tally.bonus += 1
        return 0, random.random() / self.view[0], self.taken[0] % 3 == 0, False, {}


@pytest.mark.parametrize("cause", ["environment", "damaged", None])
def test_a_seed_starts_again_only_if_it_cannot_go_on_exactly(tmp_path, monkeypatch, capsys, cause):
    world = hrl.envs.live(Tiring, hides=cause == "environment")
    interrupted(monkeypatch, world, hrl.QLearning(), after=0, steps=300, out=tmp_path)
    for path in tmp_path.rglob("state.zip") if cause == "damaged" else ():
        path.write_bytes(path.read_bytes().replace(b"beginning", b"Beginning"))
    resumed = hrl.run(world, hrl.QLearning(), steps=300, out=tmp_path)
    assert_equal(resumed, hrl.run(world, hrl.QLearning(), steps=300))
    said = capsys.readouterr().err
    assert cause in said if cause else not said


def test_a_callback_sees_every_row_once(monkeypatch):
    monkeypatch.setattr(rounds, "SHOW_SECONDS", 0)
    seen = []
    results = hrl.run(
        RING, {"q": hrl.QLearning()}, steps=400, seeds=3, evaluate_every=30, callback=seen.append
    )
    assert len(seen) > 10 and {rows.name for rows in seen} == {"q"}
    assert sorted(seed for rows in seen for seed in rows.finished) == [0, 1, 2]
    for log in ("curves", "evaluations"):
        shown = pd.concat(getattr(rows, log) for rows in seen)
        shown = shown.sort_values("seed", kind="stable", ignore_index=True)
        assert shown.equals(getattr(results, log).drop(columns="agent"))


def test_tensorboard_gets_the_rows(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    board = hrl.TensorBoard(tmp_path, seeds=2)
    curves = hrl.run(RING, {"../q": hrl.QLearning()}, episodes=30, seeds=3, callback=board).curves
    runs = sorted(tmp_path.glob("*/*"))
    assert [run.name for run in runs] == ["seed-0", "seed-1"]
    events = EventAccumulator(str(runs[1]), {"tensors": 0}).Reload().Tensors("curves/steps")
    own = curves[curves.seed == 1]
    assert [e.step for e in events] == own.total_steps.tolist()
    assert [e.tensor_proto.float_val[0] for e in events] == own.steps.tolist()


EVERYTHING = """
import attrs, collections, dataclasses, enum, logging, typing, gymnasium, networkx, pandas, hrl
from scipy import stats
Kind = enum.Enum("Kind", "a b")
class Pair(typing.NamedTuple):
    a: int
@dataclasses.dataclass(frozen=True)
class Plain:
    names: frozenset = frozenset("abc")
@attrs.frozen
class Frozen:
    a: int = attrs.field(default=1, converter=int, validator=attrs.validators.gt(0))
HELD = [Kind.a, Pair(1), {Plain(), Frozen()}, logging.getLogger("x"), networkx.path_graph(3),
        pandas.DataFrame({"a": ["b"]}), stats.norm(2, 1), collections.Counter("aab")]
@attrs.define
class Mine(hrl.QLearning):
    def prepare(self, task):
        super().prepare(task)
        assert HELD
class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward
pacman = hrl.envs.PacMan()
live = hrl.envs.live(lambda: Doubled(gymnasium.make("Taxi-v4")))
runs = [(world, Mine()) for world in (hrl.envs.four_rooms(), pacman, live)]
runs += [(pacman, hrl.MCTS(hrl.envs.pacman_options(pacman), simulations=2))]
runs += [(hrl.envs.taxi(), hrl.MAXQ(hierarchy=hrl.envs.taxi_hierarchy()))]
with hrl.uncompiled():
    for world, agent in runs:
        hrl.run(world, agent, steps=2, out="study", callback=lambda rows: print("ran"))
"""


@pytest.mark.process
def test_another_process_finds_the_same_jobs_done(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for hash_seed, ran in [("1", 5), ("2", 0)]:
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        Path("mine.py").write_text(f"# Run {hash_seed}.{EVERYTHING}")
        assert subprocess.check_output([sys.executable, "mine.py"], text=True).count("ran") == ran


def test_where_lines_break_does_not_count():
    lines = "def f(a, b):\n x, y = (a,{0}b)\n (x,{0}y) = g(x,{0}y)\n return x"
    whole, broken = (compile(lines.format(gap), "", "exec") for gap in (" ", "  # Why.\n"))
    assert code.read(whole).digest == code.read(broken).digest

"""Uncompiled, compiled and specialised runs give the same numbers, for any agent and world."""

import random
import sys
import types

import numpy as np
import pytest

import hrl
from hrl import envs
from hrl.testing import random_problem


def numbers(world, agent, **budget):
    results = hrl.run(world, {"a": agent}, seeds=[3, 4], workers=1, **budget)
    (job,) = results.jobs
    return {(log, name): column for log in job.logs for name, column in job.read(log).items()}


def assert_all_agree(monkeypatch, world, agent, **budget):
    with hrl.uncompiled():
        expected = numbers(world, agent, **budget)
    for long_run in (10**18, 0):
        monkeypatch.setattr(hrl.jit, "LONG_RUN", long_run)
        found = numbers(world, agent, **budget)
        assert found.keys() == expected.keys()
        for key, column in expected.items():
            np.testing.assert_array_equal(found[key], column, err_msg=f"{key}, {long_run}")


def random_world(make, **settings):
    world, options = random_problem()
    return world, make(options, **settings)


def in_rooms(make, **settings):
    world = envs.four_rooms()
    return world, make(hrl.primitives(world) + envs.hallway_options(world), **settings)


def nested():
    world = envs.four_rooms()
    options = hrl.primitives(world) + hrl.discovery.louvain_options(world)
    return world, hrl.SMDPQLearning(options, interrupt=True, view=lambda cell: cell[0])


def on_pacman(make, **settings):
    return (world := envs.PacMan()), make(envs.pacman_options(world), **settings)


COOLING = hrl.Exponential(1, 0.01, episodes=9)
BUILT_IN = {
    hrl.QLearning: lambda: (envs.building(), hrl.QLearning(epsilon=hrl.Linear(1, 0, steps=200))),
    hrl.SMDPQLearning: nested,
    hrl.SMDPSarsa: lambda: random_world(hrl.SMDPSarsa, alpha=hrl.VisitCount(), temperature=COOLING),
    hrl.ReplayQLearning: lambda: random_world(hrl.ReplayQLearning, capacity=20),
    hrl.ModelBasedLearning: lambda: random_world(hrl.ModelBasedLearning),
    hrl.IntraOptionQLearning: lambda: random_world(hrl.IntraOptionQLearning, interrupt=True),
    hrl.ModelLearning: lambda: random_world(hrl.ModelLearning, rule="smdp"),
    hrl.SubgoalLearning: lambda: in_rooms(hrl.SubgoalLearning),
    hrl.MAXQ: lambda: (envs.taxi(), hrl.MAXQ(hierarchy=envs.taxi_hierarchy(), temperature=5)),
    hrl.OptionCritic: lambda: (
        envs.MovingGoal(move_after=3),
        hrl.OptionCritic(deliberation_cost=0.1),
    ),
    hrl.ModularAgent: lambda: on_pacman(hrl.ModularAgent, arbiter="arbi_q"),
    hrl.MCTS: lambda: random_world(hrl.MCTS, simulations=8, depth=5, backup="bellman"),
    envs.LandmarkPlanner: lambda: (
        (world := envs.Landmarks()),
        envs.LandmarkPlanner(envs.landmark_options(world), interrupt=True),
    ),
}


def test_no_built_in_agent_is_left_out():
    public = [getattr(module, name) for module in (hrl, envs) for name in module.__all__]
    agents = {x for x in public if isinstance(x, type) and issubclass(x, hrl.Agent)}
    assert agents - {hrl.Agent, hrl.Learner} == set(BUILT_IN)


@pytest.mark.parametrize("kind", BUILT_IN, ids=lambda kind: kind.__name__)
@pytest.mark.slow
def test_a_built_in_agent(monkeypatch, kind):
    world, agent = BUILT_IN[kind]()
    limit = 3 if world.gamma == 0.8 else 50
    assert type(agent) is kind
    assert_all_agree(monkeypatch, world, agent, steps=400, max_episode_steps=limit)


PRELUDE = """
import enum, functools, math, types, attrs, numba, numpy as np, hrl
from typing import NamedTuple

class Mode(enum.Enum):
    UP = 1
    DOWN = 2

class Pair(NamedTuple):
    count: int
    share: float

NUMBER, ROW, MODE, PAIR = {number}, ({number}, 2, 3), Mode.{mode}, Pair(2, {number})
TABLE = np.array([{number}, 0.25, -1])
settings = types.ModuleType("my_settings")
settings.SCALE = {number}

def helper(x, by={number}):
    return x * by if x > 0 else -x

def weighted(i, w, shift):
    return w[i % len(w)] + shift

def adding(n):
    return lambda x: x + n

@numba.njit
def last(values):
    return values[-1]

closure, bound = adding({number}), functools.partial(weighted, w=TABLE, shift=1)

@attrs.define
class Meter:
    level: float = 0

    def push(self, x):
        self.level = 0.5 * self.level + x
        return self.level

    @property
    def doubled(self):
        return 2 * self.level
"""
# Each is a float, given the float x and the integer i.
ANYWHERE = [
    *("NUMBER", "ROW[0]", "PAIR.share", "TABLE[i % 3]", "TABLE[-1 - i % 3]", "settings.SCALE"),
    *("(1.0 if MODE == Mode.UP else -1.0)", "helper(x)", "helper(x, by=2)", "closure(x)"),
    *("bound(i)", "last(TABLE)", "math.tanh(x)", "abs(x) ** 0.5", "float(i // -2 % 3)"),
    *("float(i << 3 >> 1 & 5)", "float(round(3 * x))", "min(x, 0.5)", "x % 0.75"),
    *(
        "self.size",
        "self.CONSTANT",
        "self.fixed[i % 2, -1]",
        "self.function(x)",
        "last(self.fixed[0])",
    ),
    "(2.0 if self.word == 'on' else 3.0)",
]
IN_AN_AGENT = [
    *("self.total", "self.pair.share", "self.pair.count % 3 * 1.0", "self.w[i % 2, -1]"),
    *("self.flat[i % 6]", "self.column[-1]", "self.meter.push(x)", "self.meter.doubled"),
    *("self.method(x)", "self.lookup(i)", "self.rate * x", "self.rng.normal()", "float(self.flag)"),
    *("self.meters[i % 2].level", "float(self.meters[i % 2] is self.meter)"),
    "self.extra.value(t.state, t.option)",
]
ASSIGNMENTS = [
    "self.total = x",
    "self.pair = Pair(self.pair.count + 1, x)",
    "self.w[i % 2, i % 3] = x",
    "self.flat[-1 - i % 6] += x",
    "self.column[i % 2] = x",
    "self.w[1] -= self.rate * self.w[0]",
    "self.flag = x > 0",
    "self.meters[i % 2].push(x)",
    "self.extra.move_towards(t.state, t.option, x, self.rate)",
]
SHARED_FIELDS = """
    size: float = {number}
    word: str = "{word}"
    fixed: np.ndarray = attrs.Factory(lambda: np.arange(6.0).reshape(2, 3) / 7)
    function: object = adding({number})
    CONSTANT = {number}
"""
CLASSES = """
@attrs.frozen(kw_only=True)
class World(hrl.Simulator):{fields}
    actions = ("left", "right")

    def reset(self, rng):
        return Pair(rng.integers(3), 0)

    def step(self, state, action, rng):
        x, i = state.share + rng.random(), state.count + action
        x = math.sin({world_term})
        return Pair((i + int(x > 0)) % 5, x), x, i == 4

    def view(self):
        return hrl.View(lambda state: state.count, 5)

@attrs.define(kw_only=True)
class Agent(hrl.SMDPQLearning):{fields}
    total: float = 0
    flag: bool = False
    pair: Pair = Pair(0, 0)
    rate: object = hrl.Linear(0.5, 0.1, steps=200)
    w: np.ndarray = hrl.prepared()
    flat: np.ndarray = hrl.prepared()
    column: np.ndarray = hrl.prepared()
    meter: Meter = attrs.Factory(Meter)
    meters: tuple = hrl.prepared()
    method: object = hrl.prepared()
    lookup: object = hrl.prepared()
    extra: hrl.Table = hrl.prepared()

    def prepare(self, task):
        super().prepare(task)
        self.w = np.ones((2, 3))
        self.flat, self.column = self.w.ravel(), self.w[:, 1]
        self.meters, self.method = (self.meter, Meter()), self.meter.push
        self.lookup = functools.partial(weighted, w=self.flat, shift={number})
        self.extra, self.tally = task.table(), hrl.Tally.of("x")

    def learn_from_option(self, t):
        x, i = t.reward, self.clock.steps
{statements}
        self.tally.add(0, x)
        self.interrupt = x > 0
        target = x + t.discount * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target, self.rate)

OPTION = hrl.Option(None, lambda state, rng: int(rng.random() < helper(0.3)), lambda state: 0.5)
"""


def program(rng):
    """Every kind of term and assignment, in a random order and with random values."""

    def filled(template, **more):
        while "{number}" in template:
            template = template.replace("{number}", str(rng.uniform(-2, 2)), 1)
        return template.format(
            mode=rng.choice(["UP", "DOWN"]), word=rng.choice(["on", "off"]), **more
        )

    def joined(terms):
        return "".join(f"{term} {rng.choice('+-+-*')} " for term in terms) + "x"

    terms = rng.sample(ANYWHERE + IN_AN_AGENT, len(ANYWHERE + IN_AN_AGENT))
    statements = []
    for k, assignment in enumerate(rng.sample(ASSIGNMENTS, len(ASSIGNMENTS))):
        lead = rng.choice(["", "if i % 3: ", "for _ in range(i % 3): "])
        statements += [f"x = math.sin({joined(terms[k :: len(ASSIGNMENTS)])})", lead + assignment]
    return filled(
        PRELUDE + CLASSES.replace("{fields}", SHARED_FIELDS),
        world_term=joined(rng.sample(ANYWHERE, 12)),
        statements="\n".join(" " * 8 + statement for statement in statements),
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_generated_agent_in_a_generated_simulator(monkeypatch, seed):
    module = types.ModuleType("my_program")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(program(random.Random(seed)), vars(module))
    world = module.World()
    agent = module.Agent([*hrl.primitives(world), module.OPTION], epsilon=0.3)
    assert_all_agree(monkeypatch, world, agent, steps=300, max_episode_steps=6)

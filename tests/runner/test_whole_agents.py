"""Agents come back whole, from memory and from a study, and go on as if they had never stopped."""

import collections
import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from worlds import Ring, ring_hierarchy, ring_index, ring_live, ring_mdp, ring_options

import hrl
from hrl.results import definitions

ROOMS, TAXI = hrl.envs.four_rooms(), hrl.envs.taxi(fickle=True)
BOTH = hrl.primitives(ROOMS) + hrl.envs.hallway_options(ROOMS)
PACMAN, FALLING = hrl.envs.PacMan(maze="small"), hrl.Linear(0.5, 0.1, episodes=70)
LANDMARKS = hrl.envs.Landmarks()
BUILT_IN = {
    "q": (hrl.envs.MovingGoal(move_after=60), hrl.QLearning(epsilon=FALLING)),
    "smdp": (ROOMS, hrl.SMDPQLearning(BOTH, alpha=hrl.VisitCount())),
    "pacman": (PACMAN, hrl.SMDPQLearning(hrl.envs.pacman_options(PACMAN))),
    "live": (hrl.envs.live("Blackjack-v1"), hrl.QLearning()),
    "sarsa": (ROOMS, hrl.SMDPSarsa(BOTH)),
    "replay": (ROOMS, hrl.ReplayQLearning(BOTH, capacity=300)),
    "model": (ROOMS, hrl.ModelBasedLearning(BOTH)),
    "intra": (ROOMS, hrl.IntraOptionQLearning(BOTH)),
    "models": (ROOMS, hrl.ModelLearning(BOTH, rule="smdp")),
    "subgoals": (ROOMS, hrl.SubgoalLearning(BOTH)),
    "modular": (hrl.envs.Bunny(), hrl.ModularAgent(arbiter="arbi_q")),
    "maxq": (TAXI, hrl.MAXQ(hierarchy=hrl.envs.taxi_hierarchy(), temperature=5)),
    "critic": (ROOMS, hrl.OptionCritic()),
    "search": (ROOMS, hrl.MCTS(BOTH, simulations=5)),
    "landmarks": (LANDMARKS, hrl.envs.LandmarkPlanner(hrl.envs.landmark_options(LANDMARKS))),
}


def assert_equal(a, b):
    assert a.curves.equals(b.curves) and a.evaluations.equals(b.evaluations)
    for table in a.jobs[0].facts["tables"]:
        assert np.array_equal(*(x.table(x.names[0], table["name"]) for x in (a, b)))


def stored(results, folder):
    results.save(folder)
    return hrl.load_results(folder)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.slow
def test_forty_episodes_and_sixty_more_are_a_hundred(name, tmp_path):
    (world, agent), settings = BUILT_IN[name], {"seeds": [3, 8], "max_episode_steps": 60}
    whole = hrl.run(world, agent, episodes=100, **settings)
    first = stored(hrl.run(world, agent, episodes=40, **settings), tmp_path)
    parts = hrl.run(world, episodes=60, start_from=first)
    assert_equal(parts, whole)
    assert parts.jobs[0].config == whole.jobs[0].config


@attrs.define
class Counts:
    total: float = 0.0


@attrs.define
class Mine(hrl.Agent):
    """Q-learning in an array, with a little of everything else beside it."""

    rate: float = 0.5
    updates: int = 0
    weights: np.ndarray = hrl.prepared()
    first_row: np.ndarray = hrl.prepared()
    counts: Counts = hrl.prepared()
    notes: dict = hrl.prepared()
    scale: float = hrl.prepared()

    def prepare(self, task):
        super().prepare(task)
        self.weights, self.counts = np.zeros((104, 4)), Counts()
        self.first_row, self.scale = self.weights[0], 2 * self.rate
        self.notes = {"seen": collections.defaultdict(list), "rng": np.random.default_rng(0)}

    def preferences(self, state):
        return self.startable(state), self.weights[state]

    def choose(self, state):
        return self.rng.integers(4)

    def learn_from_step(self, step):
        target = step.reward + step.discount * self.weights[step.next_state].max()
        self.weights[step.state, step.action] += self.rate * (
            target - self.weights[step.state, step.action]
        )
        self.updates += 1
        self.counts.total += self.first_row.sum()

    def needs_revision(self):
        return self.clock.steps % 5000 == 0

    def revise(self, task):
        self.notes["seen"][task.label(0)].append(self.notes["rng"].random())
        self.counts.total += sum(self.notes["seen"][task.label(0)])


def test_a_users_agent_comes_back_whole(tmp_path):
    world = hrl.envs.four_rooms(slip=0)
    whole = hrl.run(world, Mine(), steps=100_000, seeds=2)
    first = hrl.run(world, Mine(), steps=33_333, seeds=2)
    for earlier in (first, stored(first, tmp_path), pickle.loads(pickle.dumps(first))):
        parts = hrl.run(world, steps=66_667, start_from=earlier)
        a, b = whole.agent(seed=1), parts.agent("Mine", 1)
        assert_equal(whole, parts)
        assert np.array_equal(a.weights, b.weights) and a.counts == b.counts
        assert a.notes["seen"] == b.notes["seen"] and b.updates == 100_000
        assert earlier.agent(seed=1).updates == 33_333
    assert len(hrl.play(world, b).actions) == 14 == len(hrl.play(world, Mine(), whole).actions)


def test_new_settings_take_effect_and_what_was_learned_stays(interpreted):
    first = hrl.run(ROOMS, Mine(rate=1.0), steps=3000)
    later = hrl.run(ROOMS, Mine(rate=0.0), steps=100, start_from=first)
    assert later.agent().scale == 0 and later.agent().updates == 3100
    assert (
        np.array_equal(later.agent().weights, first.agent().weights) and first.agent().weights.any()
    )
    assert "start_from" in later.jobs[0].config


def test_a_trained_agent_is_a_copy_that_runs_as_it_is(tmp_path):
    world = hrl.envs.four_rooms(slip=0)
    results = hrl.run(world, hrl.QLearning(alpha=1, epsilon=1), steps=200_000, seeds=2)
    for source in (results, stored(results, tmp_path)):
        agent = source.agent(seed=1)
        assert np.array_equal(agent.q.arrays()["values"], results.q["QLearning"][1])
        agent.epsilon = 0
        again = hrl.run(world, agent, episodes=3, seeds=2)
        assert again.curves.steps.tolist() == [14] * 6 and again.curves.total_steps.max() == 42
        assert again.agent().clock.steps == 200_042 and source.agent(seed=1).epsilon == 1
        agent.options += hrl.envs.hallway_options(world)
        q = hrl.run(world, agent, episodes=1).q["QLearning"][0]
        assert q.shape == (104, 12) and np.array_equal(q[:, :4], results.q["QLearning"][1])


@pytest.mark.parametrize(
    "kind", [hrl.SMDPQLearning, hrl.ModelBasedLearning, hrl.IntraOptionQLearning]
)
def test_an_agent_goes_on_in_a_world_whose_goal_has_moved(kind):
    moved, settings = hrl.envs.four_rooms(goal=(9, 9), slip=0), {"epsilon": 1}
    settings |= {} if kind is hrl.ModelBasedLearning else {"alpha": 1}
    first = hrl.run(
        hrl.envs.four_rooms(slip=0), kind(BOTH, **settings), steps=1001, max_episode_steps=60
    )
    later = hrl.run(moved, steps=1, start_from=first)
    kept = np.isclose(later.q[kind.__name__], first.q[kind.__name__])
    assert kept.mean() > 0.98 and later.curves.total_steps.iloc[-2:].tolist() == [1001, 1002]


def test_what_cannot_go_on_is_refused(interpreted, tmp_path):
    first = hrl.run(ROOMS, {"a": hrl.ReplayQLearning(BOTH)}, steps=20)
    for world, agent, settings, message in [
        (hrl.envs.rooms(), None, {}, "cannot be carried|other states"),
        (ROOMS, hrl.SMDPQLearning(BOTH), {}, "cannot go on from what a ReplayQLearning"),
        (ROOMS, hrl.ReplayQLearning(BOTH[::-1]), {}, "other options"),
        (ROOMS, hrl.ReplayQLearning(BOTH, capacity=5), {}, "has the shape"),
        (ROOMS, None, {"seeds": 2}, "no seed 1"),
        (ROOMS, None, {"steps": None, "episodes": 1}, "same unit"),
        (ROOMS, first.agent(), {}, "trained already"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            hrl.run(world, agent, **{"steps": 5, **settings}, start_from=first)


def test_a_buffer_can_be_left_out(tmp_path):
    agent = hrl.ReplayQLearning(BOTH)
    light = stored(hrl.run(ROOMS, agent, steps=20_000, seeds=2, leave_out="memory"), tmp_path / "a")
    whole = stored(hrl.run(ROOMS, agent, steps=20_000, seeds=2), tmp_path / "b")
    sizes = [next((tmp_path / x).rglob("*.zst")).stat().st_size for x in "ab"]
    assert_equal(light, whole)
    assert (
        hrl.play(ROOMS, light.agent()) == hrl.play(ROOMS, whole.agent()) and 2 * sizes[0] < sizes[1]
    )
    with pytest.raises(ValueError, match="cannot go on without memory: leave_out"):
        hrl.run(ROOMS, steps=1, start_from=light)
    with pytest.raises(ValueError, match="Did you mean 'memory'"):
        hrl.run(ROOMS, agent, steps=1, leave_out="memroy")


@pytest.mark.parametrize("make", [ring_mdp, Ring, ring_live])
def test_options_with_functions_are_stored(interpreted, make, tmp_path):
    world, mdp = make(), ring_mdp()
    results = stored(hrl.run(world, hrl.SMDPQLearning(ring_options(world)), steps=30), tmp_path)
    options = hrl.primitives(mdp) + results.options()[3:6]
    assert np.allclose(hrl.solve(mdp, options).Q, hrl.solve(mdp, ring_options(mdp)[:6]).Q)


def test_a_stored_option_acts_where_the_goal_was(interpreted, tmp_path):
    south = hrl.Option(None, lambda cell: "down", lambda cell: 0.5, "south")
    results = stored(hrl.run(ROOMS, hrl.SMDPQLearning([south]), steps=5), tmp_path)
    other = hrl.envs.four_rooms(goal=(9, 9))
    assert np.allclose(*(hrl.option_model(other, o).R for o in (south, results.options()[0])))


_WRITER = """
import attrs, hrl
open("imported", "w").close()
@attrs.define
class Theirs(hrl.QLearning):
    pass
if __name__ == "theirs":
    with hrl.uncompiled():
        agents = {"class": Theirs(), "view": hrl.QLearning(view=lambda cell: cell[0])}
        hrl.run(hrl.envs.four_rooms(), agents, steps=50).save("study")
"""


@pytest.mark.process
def test_loading_imports_nothing(interpreted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("theirs.py").write_text(_WRITER)
    subprocess.run([sys.executable, "-c", "import theirs"], check=True)
    Path("imported").unlink()
    results = hrl.load_results("study")
    with pytest.raises(ValueError, match="class Theirs of the module theirs"):
        results.agent("class")
    with pytest.raises(ValueError, match="lacks a part of its setting 'view'"):
        hrl.play(ROOMS, results.agent("view"))
    agents = {"view": hrl.QLearning(view=lambda cell: cell[0])}
    assert hrl.run(ROOMS, agents, steps=5, start_from=results).curves.steps.sum() == 55
    stored(results, "copy")
    assert len(results.options("class")) == 4 and not Path("imported").exists()


def test_a_study_cannot_name_a_librarys_function_or_class():
    from hrl.results.decoding import Decoder

    nodes = [{"kind": "function", "name": ["subprocess", "call"]}]
    nodes += [{"kind": "object", "class": ["subprocess", "Popen"], "fields": {}}]
    assert repr(Decoder(nodes, b"").decode({"node": 0}, 0)).startswith("Missing")
    with pytest.raises(ValueError, match="needs the class Popen"):
        Decoder(nodes, b"").decode({"node": 1}, 0)


def test_hrls_own_classes_have_names_of_their_own():
    classes = hrl.jit.parts_of(object, type.__subclasses__)
    own = {c for c in classes if hrl.jit.is_builtin(c) and definitions.is_rebuildable(c)}
    homes = {(c.__qualname__, c.__module__) for c in own}
    homes = collections.Counter(name for name, _ in homes)
    assert [name for name, count in homes.items() if count > 1] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"epsilon": hrl.Linear(1, 0.9, steps=10**6)}, {"epsilon": 0.0}),
        ({"epsilon": 1.0}, {"epsilon": hrl.Linear(0, 0, steps=9)}),
        ({"epsilon": hrl.Linear(1, 1, steps=9)}, {"epsilon": hrl.Linear(0, 0, steps=9)}),
        ({"temperature": 1e9}, {"epsilon": 0.0, "temperature": None}),
        ({"epsilon": 1.0}, {"epsilon": None, "temperature": 1e-9}),
    ],
)
def test_a_setting_may_become_another_kind(interpreted, old, new):
    world = hrl.MDP.from_function(lambda s, a: [(1, 1, a, True)], start=0, actions=[0, 1], gamma=1)
    first = hrl.run(world, hrl.QLearning(**old), steps=20)
    agent = first.agent()
    for name, value in new.items():
        setattr(agent, name, value)
    given = hrl.run(world, hrl.QLearning(**new), steps=30, start_from=first)
    assert given.curves.reward[20:].all() and hrl.run(world, agent, steps=30).curves.reward.all()


@dataclasses.dataclass
class Config:
    scale: float


class Plain(hrl.QLearning):
    """Its bonus is a setting that decays. Its buffer grows, and has a view."""

    def __init__(self, config, bonus=1.0):
        super().__init__()
        self.config, self.bonus = config, bonus

    def prepare(self, task):
        super().prepare(task)
        self.scale, self.frame = self.config.scale * self.bonus, pd.DataFrame({"a": [1]})
        self.buffer = self.twin = np.zeros(2)
        self.head, self.tally = self.buffer[:1], hrl.Tally.of("amount")

    def learn_from_step(self, step):
        self.bonus *= 0.9
        self.buffer[0] += self.bonus
        self.tally.add(0, self.scale * (self.head[0] + self.twin[0]))

    def is_full(self):
        return self.clock.steps >= len(self.buffer)

    def grow(self):
        self.buffer = np.resize(self.buffer, 2 * len(self.buffer))
        self.head = self.buffer[:1]


def test_a_plain_class_goes_on_exactly_and_takes_a_new_config(interpreted, tmp_path):
    whole, first = (hrl.run(ROOMS, Plain(Config(1)), steps=n, seeds=2) for n in (30, 10))
    for earlier in (first, stored(first, tmp_path)):
        assert_equal(hrl.run(ROOMS, steps=20, start_from=earlier), whole)
        agent = hrl.run(ROOMS, Plain(Config(5)), steps=20, start_from=earlier).agent()
        assert (agent.config, agent.scale, agent.bonus) == (Config(5), 5, whole.agent().bonus)


def test_other_views_and_spaces_are_refused(interpreted):
    lake = hrl.envs.live("FrozenLake-v1")
    for world, old, other, new in [
        (ROOMS, None, ROOMS, lambda cell: cell[0]),
        (ROOMS, lambda cell: cell[1], ROOMS, lambda cell: cell[0]),
        (lake, None, hrl.envs.live("FrozenLake-v1", map_name="8x8"), None),
    ]:
        first = hrl.run(world, hrl.QLearning(view=old), steps=3)
        with pytest.raises(ValueError, match=r"view has changed|other states"):
            hrl.run(other, hrl.QLearning(view=new), steps=3, start_from=first)
    firm = hrl.envs.live("FrozenLake-v1", is_slippery=False)
    assert "start_from" in hrl.run(firm, steps=3, start_from=first).jobs[0].config


def test_a_study_keeps_its_names_its_columns_and_its_fuller_agents(interpreted, command):
    line = "-m agent=replay agent.capacity=5 agent.alpha=0.5,1 steps=5 seeds=1 out=study"
    command(f"{line} leave_out=memory")
    command(line)
    later = hrl.run(hrl.envs.four_rooms(), steps=5, start_from=hrl.load_results("study"))
    assert (
        later.names == ["agent.alpha=0.5", "agent.alpha=1"] and later.agent(0.5).memory.seen == 10
    )
    agent = later.agent(0.5)
    hrl.run(ROOMS, agent, steps=1).save("two")
    agent.options += BOTH[4:]
    assert len(stored(hrl.run(ROOMS, agent, steps=1), "two").jobs) == 2


def of_format_2():
    """What tests/cli/format_2 holds, after 30 steps under a limit of 7, with the seeds 0 and 1."""
    options = ring_options(ring_mdp())
    return {
        "sarsa": hrl.SMDPSarsa(options, epsilon=hrl.Linear(1, 0, steps=50)),
        "replay": hrl.ReplayQLearning(options, capacity=9, view=hrl.View(ring_index, 12)),
        "model": hrl.ModelBasedLearning(options),
        "intra": hrl.IntraOptionQLearning(options),
        "modular": hrl.ModularAgent(options, modules=[hrl.Module("all")], arbiter="arbi_q"),
        "maxq": hrl.MAXQ(hierarchy=ring_hierarchy()),
        "critic": hrl.OptionCritic(),
        "search": hrl.MCTS(options, simulations=3),
        "models": hrl.ModelLearning(options[:5]),
    }


def test_a_study_of_the_second_format_goes_on(interpreted):
    earlier = hrl.load_results(Path(__file__).parents[1] / "cli/format_2")
    parts = hrl.run(ring_mdp(), of_format_2(), steps=20, start_from=earlier)
    whole = hrl.run(ring_mdp(), of_format_2(), steps=50, seeds=2, max_episode_steps=7)
    assert parts.curves[whole.curves.columns].equals(whole.curves)
    assert len(earlier.options("replay")) == 7
    assert np.array_equal(earlier.agent("intra", 1).q.arrays()["values"], earlier.q["intra"][1])


def test_stored_options_are_read_to_the_same_numbers(interpreted, tmp_path):
    world, chances = ring_mdp(), np.random.default_rng(1).dirichlet(np.ones(3), 12)
    bare = hrl.Option(None, [1] * 12, 0.5)
    drawn = hrl.Option(None, lambda state: chances[ring_index(state)] * (1 + 1e-8), 0.1)
    nested = hrl.Option(None, dict.fromkeys(world.labels, bare), 0.3, over=[bare])
    agent = hrl.ReplayQLearning([*hrl.primitives(world), drawn, nested])
    first = stored(hrl.run(world, agent, steps=100), tmp_path)
    assert_equal(hrl.run(world, steps=100, start_from=first), hrl.run(world, agent, steps=200))


def test_what_changed_and_cannot_be_stored_is_named(interpreted, tmp_path):
    class Logging(Mine):
        def revise(self, task):
            self.notes["frames"] = [pd.DataFrame({"a": [1]})]

    first = stored(hrl.run(ROOMS, Logging(), steps=5000), tmp_path)
    with pytest.raises(ValueError, match="without notes: a study cannot hold a DataFrame"):
        hrl.run(ROOMS, steps=1, start_from=first)

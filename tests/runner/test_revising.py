"""Options that an agent adds, replaces and drops during its run."""

import functools
import itertools

import attrs
import numpy as np
import pytest
from worlds import Ring, ring_index, ring_live, ring_mdp, ring_options

import hrl
from hrl.jit import entries

MDP = ring_mdp()


def revising(base):
    """It calls each of `changes` in turn, with itself and its task, `every` so many steps."""

    @attrs.define(kw_only=True)
    class Revising(base):
        changes: list = attrs.field(factory=list, metadata={"compiles": False})
        every: int = 7
        left: int = hrl.prepared()

        def prepare(self, task):
            super().prepare(task)
            self.left = len(self.changes)

        def needs_revision(self):
            return self.left > 0 and self.clock.steps % self.every == 0

        def revise(self, task):
            self.changes[-self.left](self, task)
            self.left -= 1

    return Revising


Q = revising(hrl.SMDPQLearning)
EXACTLY = {"alpha": hrl.VisitCount(), "epsilon": 1}


def towards_the_ring_options(world):
    *_, onward, wander, tour, top = ring_options(world)
    spare = hrl.Option(None, 0, 0.1, "spare")
    return [
        lambda agent, task: task.add_option(spare),
        lambda agent, task: task.add_option(attrs.evolve(spare, name="second")),
        lambda agent, task: agent.options.extend([wander, tour]),
        lambda agent, task: task.replace_option(4, onward),
        lambda agent, task: task.drop_option(3),
        lambda agent, task: task.add_option(top, initial_q=1),
    ]


@pytest.mark.parametrize(
    ("world", "base"), [(MDP, hrl.SMDPQLearning), (Ring(), hrl.IntraOptionQLearning)]
)
@pytest.mark.slow
def test_new_options_are_learned_and_evaluated_like_any_others(world, base):
    def all_at_once(agent, task):
        for change in towards_the_ring_options(world):
            change(agent, task)

    agent = revising(base)(changes=[all_at_once], **EXACTLY)
    checkpoints = {"evaluate_every": 10**7} if world is MDP else {}
    results = hrl.run(world, agent, steps=10**7 if checkpoints else 10**6, **checkpoints)
    exact, q = hrl.solve(MDP, ring_options(MDP)).Q, results.q["Revising"][0]
    q = q if world is MDP else q[list(map(ring_index, MDP.labels))]
    assert abs(q[exact > -np.inf] - exact[exact > -np.inf]).max() < 0.04
    assert [o.name for o in results.options()] == [o.name for o in ring_options(world)]
    assert world is not MDP or results.evaluations.q_error[0] < 0.01


@pytest.mark.parametrize("make", [ring_mdp, Ring, ring_live])
@pytest.mark.parametrize(
    ("base", "settings"),
    [
        (hrl.SMDPSarsa, {}),
        (hrl.ReplayQLearning, {"capacity": 9}),
        (hrl.ModelBasedLearning, {}),
        (hrl.IntraOptionQLearning, {}),
        (hrl.ModularAgent, {"modules": [hrl.Module("a"), hrl.Module("b")], "arbiter": "arbi_q"}),
    ],
)
@pytest.mark.slow
def test_every_learner_follows_and_goes_on_from_a_study(
    interpreted, make, base, settings, tmp_path
):
    world = make()
    agent = revising(base)(changes=towards_the_ring_options(world), epsilon=0.5, **settings)
    how = {"seeds": 2, "max_episode_steps": 5, "evaluate_every": 40, "evaluation_episodes": 1}
    whole = hrl.run(world, agent, steps=80, **how)
    hrl.run(world, agent, steps=30, **how).save(tmp_path)
    parts = hrl.run(world, agent, steps=50, start_from=hrl.load_results(tmp_path))
    assert parts.curves.equals(whole.curves) and parts.evaluations.equals(whole.evaluations)
    for name in whole.agent().tables():
        assert np.array_equal(parts.table("Revising", name), whole.table("Revising", name))


@pytest.mark.parametrize("base", [hrl.SMDPSarsa, hrl.ReplayQLearning, hrl.ModelBasedLearning])
def test_an_option_that_comes_and_goes_at_once_changes_nothing(interpreted, base):
    def shuffle(agent, task):
        task.add_option(hrl.Option(None, 0, 0.5))
        agent.options = agent.options[::-1]
        task.drop_option(0)
        agent.options = agent.options[::-1]

    def outcome(changes):
        agent = revising(base)(ring_options(MDP), changes=changes, every=3, epsilon=0.5)
        return hrl.run(MDP, agent, steps=300, max_episode_steps=6).q["Revising"]

    assert np.array_equal(outcome([shuffle] * 90), outcome([]))


def beyond(state, cell):
    return state[0] >= cell


@pytest.mark.slow
def test_options_of_one_form_compile_once_and_may_be_many():
    def add(agent, task):
        cell = task.n_options % 5
        for stops in [
            lambda state: state[0] >= cell,
            lambda state, cell=cell: state[0] > cell,
            functools.partial(beyond, cell=cell),
            {(c, lamp) for c in range(cell, 6) for lamp in range(2)},
        ]:
            task.add_option(hrl.Option(None, 1, stops))

    def learned(count):
        agent = Q(changes=[add] * count, every=5, epsilon=0.5)
        return hrl.run(Ring(), agent, steps=400).q["Revising"]

    learned(1)
    compiled, q = len(entries._entries), learned(20)
    assert len(entries._entries) == compiled and q.shape == (1, 12, 83)
    with hrl.uncompiled():
        assert np.array_equal(q, learned(20))


def test_a_closure_that_must_be_a_constant_still_compiles():
    @attrs.frozen
    class Mixed(Ring):
        def reset(self, rng):
            return 0, 0.5

        def step(self, state, action, rng):
            return (state[0] + 1, 0.5), 1.0, state[0] == 4

        def view(self):
            return hrl.View(lambda state: state[0], 6)

    axis = 0
    agent = hrl.SMDPQLearning([hrl.Option(None, 0, lambda state: state[axis] == 2)])
    assert hrl.run(Mixed(), agent, episodes=300).curves.decisions.tolist() == [2] * 300


def test_each_seed_has_its_own_options(interpreted, tmp_path):
    def add(agent, task):
        for _ in range(agent.rng.integers(3)):
            task.add_option(hrl.subgoal_option(MDP, MDP.labels[agent.rng.integers(6)]))

    agent = Q(changes=[add] * 2, view=ring_index)
    together = hrl.run(MDP, agent, steps=50, seeds=6, workers=2)
    together.save(tmp_path)
    for results in (together, hrl.load_results(tmp_path)):
        counts = [len(results.options(seed=seed)) for seed in range(6)]
        assert len(set(counts)) > 1 and agent.options is None
        for seed, count in enumerate(counts):
            q, alone = results.q["Revising"][seed], hrl.run(MDP, agent, steps=50, seeds=[seed])
            assert (
                np.array_equal(q[:, :count], alone.q["Revising"][0])
                and (q[:, count:] == -np.inf).all()
            )


def test_an_option_is_fixed_when_it_is_added(interpreted):
    def add(agent, task):
        for action in range(2):
            task.add_option(hrl.Option(None, lambda state: action, 1))  # noqa: B023

    for world in (MDP, Ring(), ring_live()):
        options = hrl.run(world, Q(changes=[add]), steps=9).options()[3:]
        assert np.allclose(hrl.solve(MDP, options).Q, hrl.solve(MDP, hrl.primitives(MDP)[:2]).Q)


@pytest.mark.parametrize(
    ("world", "change", "message"),
    [
        (MDP, lambda agent, task: task.drop_option(9), "numbered 0 to 2"),
        (MDP, lambda agent, task: task.add_option("go"), "Expected an hrl.Option"),
        (MDP, lambda agent, task: agent.options.clear(), "options is empty"),
        (MDP, lambda agent, task: task.drop_option(2), "can never end"),
        (
            Ring(),
            lambda agent, task: task.add_option(hrl.Option(None, agent.choose, 1)),
            "refers to the agent",
        ),
    ],
)
def test_a_bad_revision_is_refused(interpreted, world, change, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        hrl.run(world, Q(changes=[change]), episodes=50)


def test_what_cannot_be_revised_says_why(interpreted):
    agent = revising(hrl.OptionCritic)(changes=[lambda agent, task: task.drop_option(0)])
    with pytest.raises(TypeError, match="they are its weights"):
        hrl.run(MDP, agent, steps=9)

    class Never(hrl.QLearning):
        def revise(self, task):
            pass

    with pytest.raises(TypeError, match="Define needs_revision"):
        hrl.run(MDP, Never(), steps=1)


def test_a_step_says_what_ended():
    class Logging(hrl.SMDPQLearning):
        def prepare(self, task):
            super().prepare(task)
            self.tally = hrl.Tally.of(["ended", "terminated", "last", "options", "alpha"])

        def learn_from_step(self, step):
            for i, flag in enumerate((step.option_ended, step.terminated, step.last)):
                self.tally.add(i, flag)
            self.tally.add(3, len(self.startable(step.state)) * self.can_start(step.state, 0))
            self.tally.add(4, self.alpha.now() * step.last)

    alpha = hrl.Linear(1, 0, episodes=4)
    agent = Logging(
        [hrl.Option(None, "right", {(1, 3), (1, 5)}), hrl.Option({(5, 5)}, "up", 1)], alpha=alpha
    )
    curves = hrl.run(hrl.envs.rooms(slip=0), agent, episodes=2, max_episode_steps=3).curves
    assert (
        curves[["ended", "terminated", "last", "options"]].to_numpy().tolist() == [[1, 0, 1, 3]] * 2
    )
    assert curves.alpha.tolist() == [1, 0.75]


@pytest.mark.parametrize("make", [ring_mdp, Ring, ring_live])
def test_a_list_that_is_made_again_keeps_its_values(interpreted, make):
    world, mine = make(), hrl.Option(None, lambda state: 1, 0.5)

    def again(agent, task):
        agent.options = [*hrl.primitives(world), mine]

    def renamed(agent, task):
        agent.options.remove(mine)
        agent.options[1] = hrl.Option(None, 1, 1, agent.options[1].name)

    once, often = (hrl.run(world, Q(changes=[again] * n), steps=60) for n in (1, 8))
    assert np.array_equal(once.q["Revising"], often.q["Revising"])
    kept, replaced = (
        hrl.run(world, Q(changes=[again, *x], every=30), steps=60) for x in ([], [renamed])
    )
    assert np.array_equal(kept.q["Revising"][..., :3], replaced.q["Revising"])


@pytest.mark.parametrize("make", [Ring, ring_live])
def test_a_view_is_fixed_too(interpreted, make):
    side = np.zeros(1, int)

    def add(agent, task):
        side[0] = 0
        task.add_option(hrl.Option(None, [0, 1], 1, view=hrl.View(lambda state: side[0], 2)))
        side[0] = 1

    options = hrl.run(make(), Q(changes=[add]), steps=9).options()[3:]
    assert hrl.play(make(), hrl.SMDPQLearning(options), steps=3).actions == [0, 0, 0]


class Sometimes(hrl.SMDPQLearning):
    def needs_revision(self):
        return self.clock.steps == 5 and self.rng.random() < 0.4

    def revise(self, task):
        task.add_option(hrl.Option(None, 1, 0.5))


def test_a_seed_that_revises_leaves_the_others_whole(interpreted):
    results = hrl.run(MDP, Sometimes(), steps=20, seeds=8, workers=1)
    widths = [len(results.options(seed=seed)) for seed in range(8)]
    assert (3, 4) in itertools.pairwise(widths)
    for seed, width in enumerate(widths):
        values = results.agent(seed=seed).q.arrays()["values"]
        assert np.array_equal(values, results.q["Sometimes"][seed, :, :width])

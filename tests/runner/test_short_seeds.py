"""Short seeds run in a row, without Python's objects. Each must be as if it had run alone."""

import attrs
import numpy as np
import pytest

import hrl
from hrl.runner import worker


@attrs.define
class Counting(hrl.SMDPQLearning):
    steps_seen: int = 0
    latest: tuple = (0, 0.0)

    def prepare(self, task):
        super().prepare(task)
        self.tally = hrl.Tally.of("seen")

    def learn_from_step(self, step):
        self.steps_seen += 1
        self.latest = (self.steps_seen, self.rng.random())
        self.tally.add(0, 1.0)


CASES = {
    "options": lambda rooms, both: (rooms, hrl.SMDPQLearning(both), {"steps": 700}),
    "episodes": lambda rooms, both: (rooms, hrl.SMDPQLearning(both), {"episodes": 3}),
    "a user's": lambda rooms, both: (rooms, Counting(both), {"steps": 700}),
    "a simulator": lambda *_: (
        hrl.envs.FoodPredator(),
        hrl.ModularAgent(),
        {"steps": 300, "window": 40},
    ),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("log_rows", [2**18, 37])
@pytest.mark.slow
def test_they_are_as_if_alone(rooms, both, monkeypatch, case, log_rows):
    world, agent, budget = CASES[case](rooms, both)
    taken, take_seeds = [], worker.Worker.take_seeds

    def watched(self, next_seed):
        for seed, log in take_seeds(self, next_seed):
            taken.append(seed)
            yield seed, log

    monkeypatch.setattr(worker.Worker, "take_seeds", watched)
    monkeypatch.setattr(worker, "_LOG_ROWS", log_rows)
    many = hrl.run(world, agent, seeds=30, workers=2, **budget)
    later, seeds = hrl.run(world, start_from=many, **budget), taken[-4:]
    assert len(seeds) == 4
    for seed in seeds:
        alone = hrl.run(world, agent, seeds=[seed], **budget)
        for ours, theirs in (many, alone), (later, hrl.run(world, start_from=alone, **budget)):
            own = ours.curves[ours.curves.seed == seed].reset_index(drop=True)
            assert own.equals(theirs.curves)
            assert ours.jobs[0].unfinished[seed] == theirs.jobs[0].unfinished[0]
            for table in ours.jobs[0].facts["tables"]:
                a, b = (x.table(x.names[0], table["name"]) for x in (ours, theirs))
                assert np.array_equal(a[seed], b[0])
            if case == "a user's":
                assert ours.agent(seed=seed).latest == theirs.agent().latest

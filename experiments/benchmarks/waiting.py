"""How long a user waits for a whole process, from its start to the result in hand."""

import itertools
import tempfile
from pathlib import Path

from experiments.benchmarks.commands import command
from experiments.benchmarks.measure import Duel, best_of, duel, process

SCRIPT = """
import hrl

class Mine(hrl.Learner):
    def learn_from_option(self, t):
        target = t.reward + t.discount * self.q.best_value(t.next_state)
        self.q.move_towards(t.state, t.option, target - {cost}, self.alpha)

world = hrl.envs.four_rooms()
options = hrl.primitives(world) + hrl.envs.hallway_options(world)
results = hrl.run(world, {agent}(options), steps=30_000, seeds=100)
print(results.curves.steps.mean())
{more}
"""
SHOWING = "print(results.summary()); results.plot(path='curves.png')"
JAX = "-m", "experiments.benchmarks.peers.jax_tabular", "smdp", 1, 3_000_000


def waiting() -> list[Duel]:
    turns = itertools.count(1)
    with tempfile.TemporaryDirectory() as folder:

        def script(agent: str, cache: str = "warm", cost: float = 0.0, more: str = "") -> float:
            program = SCRIPT.format(agent=agent, cost=cost, more=more)
            return process(
                "-c", program, folder=folder, NUMBA_CACHE_DIR=str(Path(folder, cache))
            ).seconds

        jax, built_in, own, edited, cold, shown, imported, helped, hydra = best_of(
            lambda: process(*JAX).seconds,
            lambda: script("hrl.SMDPQLearning"),
            lambda: script("Mine"),
            lambda: script("Mine", cost=next(turns) * 1e-9),
            lambda: script("hrl.SMDPQLearning", cache=f"cold{next(turns)}"),
            lambda: script("hrl.SMDPQLearning", more=SHOWING),
            lambda: script("hrl.SMDPQLearning", more="import matplotlib.pyplot"),
            lambda: command("--help", folder).seconds,
            lambda: process("-c", "import hydra").seconds,
        )
    cases = {
        "A built-in agent": built_in,
        "A user's learner, in a new process": own,
        "The same, after an edit to its rule": edited,
        "A built-in agent, with an empty cache": cold,
    }
    return [
        *(duel(task, "a JAX script", ours, jax, "s") for task, ours in cases.items()),
        duel("With a summary and a plot", "with matplotlib only imported", shown, imported, "s"),
        duel("hrl --help", "importing Hydra", helped, hydra, "s"),
    ]

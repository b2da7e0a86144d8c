"""One episode of a trained agent, step by step."""

from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.analysis.results import Results
from hrl.core import checks
from hrl.core.mdp import MDP
from hrl.core.random import seed_words
from hrl.learning.agent import Agent
from hrl.learning.greedy import Greedy, has_greedy_policy
from hrl.learning.loop import Log, Loop
from hrl.learning.task import Task


class Episode(NamedTuple):
    """Step t goes from `states[t]` to `states[t + 1]`, under the option named `options[t]`.

    In an MDP the states are labels.
    """

    states: list[Any]
    options: list[str]
    actions: list[int]
    rewards: list[float]
    terminated: bool


def play(
    world: Any, agent: Agent, results: Results | None = None, *, seed: int = 0, steps: int = 1000
) -> Episode:
    """A greedy episode of at most `steps` steps, without learning.

    The agent's tables are those of the first seed of `results`, which must hold just its job. An
    agent with no greedy policy, such as `MCTS` or `OptionCritic`, acts and learns as in a run.
    """
    task, agent = Task.of(world, agent.options), jit.clone(agent)
    task.check(must_end=False)
    agent.prepare(task)
    if results is not None:
        if not task.can_rewind:
            raise TypeError("Tables from a live environment cannot be put back: use evaluate_every")
        if len(results.jobs) != 1:
            raise ValueError(f"Pick one of {results.names}, with results.select(agent=...)")
        for name, table in agent.tables().items():
            learned = results.jobs[0].first_seed().dense(name)[0]
            if list(learned.shape) != table.layout()["shape"]:
                raise ValueError(f"The stored table '{name}' does not fit this agent and world")
            table.restore(learned)
    player = Greedy.of(agent) if has_greedy_policy(agent) else agent
    steps = min(checks.whole("steps", steps), world.max_episode_steps or steps)
    loop, words = Loop.of(task, player, 1, steps, False), seed_words(seed, 2)
    run, log = loop.execution, Log(np.zeros(loop.row_width))
    loop.begin(words)
    step, episode = jit.Compiled(Loop.step, loop, log), Episode([run.state], [], [], [], False)
    while not loop.clock.episodes:
        loop.make_room()
        outcome = step()
        episode.states.append(outcome[0])
        episode.options.append(task.option_names[run.option])
        episode.actions.append(run.action)
        episode.rewards.append(outcome[1])
    states = [world.labels[s] for s in episode.states] if isinstance(world, MDP) else episode.states
    return episode._replace(states=states, terminated=not log.numbers[4])

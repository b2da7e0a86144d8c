"""One episode of a trained agent, step by step."""

from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared_copy
from hrl.agents.task import Task
from hrl.agents.trained import Training, refuse_lost, take_over, training_of, unprepared
from hrl.core import checks
from hrl.core.protocols import World
from hrl.core.random import seed_words
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.runner.greedy import Greedy, has_greedy_policy
from hrl.runner.loop import Log, Loop


class Episode(NamedTuple):
    """Step t goes from `states[t]` to `states[t + 1]`, under the option named `options[t]`.

    The states are labels: in a live environment, observations.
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

    The agent may be one from `results.agent`. Or else it plays as the first seed of `results` left
    it, which must hold just its job. An agent with no greedy policy, such as `MCTS`, acts and
    learns as in a run. In a world that changes, the episode begins as the last of training did.
    """
    if results is not None and len(results.jobs) != 1:
        raise ValueError(f"Pick one of {results.names}, with results.select(agent=...)")
    if results is not None and training_of(agent):
        raise ValueError(
            "This agent is trained already. Give it alone, or as it began with results"
        )
    job, given = results and results.jobs[0], unprepared(agent)
    task = Task.of(world, given.options)
    task.check(must_end=False)
    task.has_time_limit = True
    prepared_copy(given, task)
    env = task.env.for_evaluation() if has_greedy_policy(agent) else task.env
    if job and job.keeps_agents:
        agent = job.training(job.seeds[0]).agent()
    elif job:
        _restore_tables(task, job)
    if training := training_of(agent):
        _take_over(task, env, training, agent)
    steps = min(checks.whole("steps", steps), env.traits.max_episode_steps or steps)
    return _episode(task, env, checks.whole("seed", seed, 0), steps)


def _take_over(task: Task, env: World, training: Training, agent: Agent) -> None:
    task.env.recall(training.ending.memory, False)
    lost = take_over(task, training, agent)
    # A greedy policy seldom needs a buffer, and names it if it does.
    refuse_lost({} if has_greedy_policy(agent) else lost, agent)
    task.agent.abandon_option()
    if env.traits.changes and training.is_in_same_world(task):
        env.repeat(*training.ending.loop.latest_beginning())


def _restore_tables(task: Task, job: Job) -> None:
    """Format 1 holds nothing else."""
    agent, old = task.agent, f"'{job.name}' was stored in format 1"
    if task.env.traits.is_live:
        raise TypeError(f"{old}, whose tables cannot be put back in a live environment")
    if job.facts["options"] != task.option_names:
        raise ValueError(f"'{job.name}' learned about other options: {job.facts['options']}")
    for name, value in jit.fields_of(agent).items():
        is_users = not jit.is_builtin(jit.declares(type(agent), name))
        if is_users and isinstance(value, np.ndarray) and value.flags.writeable:
            raise ValueError(f"{old}, which keeps only tables, and not the array {name}")
    total_steps = job.first_seed().read("curves", ["total_steps"])["total_steps"]
    agent.clock.steps, agent.clock.episodes = int(total_steps[-1]), len(total_steps)
    for name, table in agent.tables().items():
        learned = job.first_seed().dense(name)[0]
        if list(learned.shape) != table.layout()["shape"]:
            raise ValueError(f"The stored table '{name}' does not fit this agent and world")
        table.restore(learned)


def _episode(task: Task, env: World, seed: int, steps: int) -> Episode:
    player = Greedy.of(task.agent, task) if has_greedy_policy(task.agent) else task.agent
    loop = Loop.of(task, env, player, steps, False)
    loop.count_from_here()
    loop.begin(seed_words(seed, 2))
    log = Log(np.zeros(len(loop.columns())))
    step, episode = (
        jit.Compiled(Loop.step, loop, log),
        Episode([env.label(loop.execution.state)], [], [], [], False),
    )
    while loop.clock.episodes == loop.episodes_before:
        loop.make_room()
        state, reward = step()
        episode.states.append(env.label(state))
        episode.options.append(player.option_set.calls.names[loop.execution.option])
        episode.actions.append(loop.execution.action)
        episode.rewards.append(reward)
    truncated = log.numbers[list(loop.columns()).index("truncated")]
    return episode._replace(terminated=not truncated)

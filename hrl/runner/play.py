"""One episode of a trained agent, step by step."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared_copy
from hrl.agents.greedy import Greedy, has_greedy_policy
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import seed_words
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.runner import unkept
from hrl.runner.loop import Log, Loop
from hrl.worlds.mdp import MDP

_SCRAMBLED_SIZES = (2, 100, 10**4, 10**9)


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
    In a world that changes, the episode begins as the last of training did.
    """
    task = Task.of(world, agent.options)
    task.check(must_end=False)
    task = task.with_time_limit()
    agent = prepared_copy(agent, task)
    steps = min(checks.whole("steps", steps), world.max_episode_steps or steps)
    if results is None:
        return _episode(task, agent, seed, steps)
    if len(results.jobs) != 1:
        raise ValueError(f"Pick one of {results.names}, with results.select(agent=...)")
    _restore(task, agent, results.jobs[0])
    task = _as_it_was_left(task, results.jobs[0])
    episode = _episode(task, jit.clone(agent), seed, steps)
    lost = _lost(agent, results.jobs[0])
    if lost and _sways(lost, episode, task, agent, seed, steps):
        raise ValueError(
            f"{type(agent).__name__} acts on what it learned in {', '.join(lost)}, but results"
            " keep only tables. Make those with task.table(...), or use evaluate_every="
        )
    return episode


def _restore(task: Task, agent: Agent, job: Job) -> None:
    if not task.can_rewind:
        raise TypeError("Tables from a live environment cannot be put back: use evaluate_every")
    if job.facts.get("numbering", task.numbering) != task.numbering:
        raise ValueError(f"'{job.name}' ran in a world with other states or actions than this one")
    if job.facts["options"] != task.option_names:
        raise ValueError(f"'{job.name}' learned about other options: {job.facts['options']}")
    total_steps = job.first_seed().read("curves", ["total_steps"])["total_steps"]
    agent.clock.steps, agent.clock.episodes = int(total_steps[-1]), len(total_steps)
    for name, table in agent.tables().items():
        learned = job.first_seed().dense(name)[0]
        if list(learned.shape) != table.layout()["shape"]:
            raise ValueError(f"The stored table '{name}' does not fit this agent and world")
        table.restore(learned)


def _as_it_was_left(task: Task, job: Job) -> Task:
    records = (batch.provenance.get("beginnings", {}) for batch in job.batches)
    beginning = next(filter(None, (record.get(str(job.seeds[0])) for record in records)), None)
    if not task.changes or beginning is None:
        return task
    task, (numbers, finished) = task.for_evaluation(), beginning
    task.dynamics.repeat(_shaped(task.some_state, iter(numbers)), finished)
    return task


def _shaped(like: Any, numbers: Iterator[Any]) -> Any:
    if not isinstance(like, tuple):
        return next(numbers)
    return getattr(type(like), "_make", tuple)([_shaped(item, numbers) for item in like])


def _lost(agent: Agent, job: Job) -> list[str]:
    """What training changed outside the tables; all arrays there, if that is not on record."""
    leaves = unkept.leaves(agent)
    arrays = [name for name, leaf in leaves.items() if leaf.owner is None]
    return [name for name in job.facts.get("unkept", arrays) if name in leaves]


def _sways(lost: list[str], episode: Episode, task: Task, agent: Agent, *how: int) -> bool:
    """Whether other values there give another episode, as those of a counter or a buffer do not."""
    rng = np.random.default_rng(0)
    for size in _SCRAMBLED_SIZES:
        leaves = unkept.leaves(other := jit.clone(agent))
        for name in lost:
            unkept.scramble(leaves[name], size, rng)
        try:
            if _episode(task, other, *how) != episode:
                return True
        except (ArithmeticError, IndexError, ValueError):
            return True
    return False


def _episode(task: Task, agent: Agent, seed: int, steps: int) -> Episode:
    player = Greedy.of(agent) if has_greedy_policy(agent) else agent
    loop = Loop.of(task, player, 1, steps, False)
    before, loop.row_began = loop.clock.episodes, loop.clock.steps
    run, log = loop.execution, Log(np.zeros(loop.row_width))
    loop.begin(seed_words(seed, 2))
    step, episode = jit.Compiled(Loop.step, loop, log), Episode([run.state], [], [], [], False)
    while loop.clock.episodes == before:
        loop.make_room()
        outcome = step()
        episode.states.append(outcome[0])
        episode.options.append(task.option_names[run.option])
        episode.actions.append(run.action)
        episode.rewards.append(outcome[1])
    world = task.world
    states = [world.labels[s] for s in episode.states] if isinstance(world, MDP) else episode.states
    truncated = log.numbers[list(loop.columns()).index("truncated")]
    return episode._replace(states=states, terminated=not truncated)

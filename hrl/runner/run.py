"""`run`: from a world and agents to results."""

from collections.abc import Mapping
from typing import Any

import attrs

from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.core import checks
from hrl.results import provenance
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.runner.budget import Budget
from hrl.runner.setup import Setup
from hrl.runner.threads import available_cores


def run(
    world: Any,
    agents: Mapping[str, Agent] | Agent,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seeds: Any = 1,
    max_episode_steps: int | None = None,
    evaluate_every: int | None = None,
    evaluation_episodes: int = 10,
    window: int = 1000,
    workers: int | None = None,
    progress: bool | None = None,
) -> Results:
    """Run each agent on each seed. The agents are copied, and stay as they are.

    Args:
        agents: a dict by name.
        episodes, steps: the budget of each run; give one. Steps are primitive steps.
        seeds: a count or a list. A seed fixes its run, whatever else is run beside it.
        max_episode_steps: a time limit, through which values bootstrap; by default the world's.
        evaluate_every: the primitive steps between the rows of `results.evaluations`.
        evaluation_episodes: how many to sample for each, in a world that is not an MDP.
        window: the steps in a row of `results.curves`, in a world that cannot end.
        workers: threads; by default one per core.
        progress: whether to show a bar; by default only on a terminal.
    """
    budget = Budget(
        episodes=episodes,
        steps=steps,
        max_episode_steps=max_episode_steps,
        evaluate_every=evaluate_every,
        evaluation_episodes=evaluation_episodes,
        window=window,
    )
    seeds, workers = checks.seeds(seeds), checked_workers(workers)
    if isinstance(agents, Agent):
        agents = {type(agents).__name__: agents}
    if not isinstance(agents, Mapping) or not agents:
        raise TypeError(f"agents must be a dict from names to agents, not {agents!r}")
    for name, agent in agents.items():
        if not isinstance(name, str) or not isinstance(agent, Agent):
            raise TypeError(f"agents must map names to instances of hrl.Agent: {name!r}: {agent!r}")
    setups = {
        name: Setup(Task.of(world, agent.options), agent, budget) for name, agent in agents.items()
    }
    jobs: list[Job] = []
    for name, setup in setups.items():
        env = {"world": provenance.describe(world), "digest": setup.world_digest}
        settings = provenance.describe(agents[name]) | {
            "digest": provenance.world_digest(setup.task.options)
        }
        config = {"env": env, **attrs.asdict(budget), "name": name, "agent": settings}
        jobs += setup.batches(name, config, seeds, workers, progress)
    return Results.of(jobs)


def checked_workers(workers: int | None) -> int:
    return available_cores() if workers is None else checks.whole("workers", workers)

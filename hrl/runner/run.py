"""`run`: from a world and agents to results."""

from collections.abc import Mapping
from typing import Any

import attrs

from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.agents.trained import checked_whole, training_of, unprepared
from hrl.core import checks
from hrl.core.digests import object_digest
from hrl.results import provenance
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.runner.budget import Budget
from hrl.runner.setup import Setup, checked_names
from hrl.runner.threads import available_cores


def run(
    world: Any,
    agents: Mapping[str, Agent] | Agent | None = None,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    seeds: Any = None,
    max_episode_steps: int | None = None,
    evaluate_every: int | None = None,
    evaluation_episodes: int | None = None,
    window: int | None = None,
    start_from: Results | None = None,
    leave_out: Any = (),
    workers: int | None = None,
    progress: bool | None = None,
) -> Results:
    """Run each agent on each seed. The agents are copied, and stay as they are.

    Args:
        agents: a dict by name. One from `results.agent` begins with all that it has learned.
        episodes, steps: the budget of each run; give one. Steps are primitive steps.
        seeds: a count or a list; by default one. A seed fixes its run, whatever else is run.
        max_episode_steps: a time limit, through which values bootstrap; by default the world's.
        evaluate_every: the primitive steps between the rows of `results.evaluations`.
        evaluation_episodes: how many to sample for each, outside an MDP; by default 10.
        window: the steps in a row of `results.curves`, in a world that cannot end; by default
            1,000.
        start_from: results whose seeds each go on from where they stopped, for a further budget.
            The new results hold the whole of each run. Agents, seeds and the four settings above
            are by default as they were.
        leave_out: the names of agents' fields, such as large buffers, that results need not keep.
        workers: threads; by default one per core.
        progress: whether to show a bar; by default only on a terminal.
    """
    logging = {
        "max_episode_steps": max_episode_steps,
        "evaluate_every": evaluate_every,
        "evaluation_episodes": evaluation_episodes,
        "window": window,
    }
    given = {key: value for key, value in logging.items() if value is not None}
    seeds, workers = None if seeds is None else checks.seeds(seeds), checked_workers(workers)
    plans = []
    for name, agent, earlier in _paired(agents, start_from):
        before = {key: earlier.config[key] for key in logging} if earlier else {}
        budget = Budget(episodes=episodes, steps=steps, **(before | given))
        own_seeds = seeds or (earlier.seeds if earlier else [0])
        if earlier:
            _check_can_go_on(earlier, budget, own_seeds)
        setup = Setup(Task.of(world, unprepared(agent).options), agent, budget, earlier)
        config = _config(name, agent, setup)
        if earlier:
            config = _continued(config, earlier, setup, is_same_agent=agents is None)
        plans.append((name, setup, config, own_seeds))
    leave_out = checked_names(leave_out, [plan[1] for plan in plans])
    jobs: list[Job] = []
    for name, setup, config, own_seeds in plans:
        jobs += setup.batches(name, config, own_seeds, workers, progress, leave_out)
    return Results.of(jobs)


def _paired(agents: Any, earlier: Results | None) -> list[tuple[str, Agent, Job | None]]:
    """Each agent with its name, and the job that it goes on from."""
    if earlier is not None and not isinstance(earlier, Results):
        raise TypeError(f"start_from takes what run or load_results returned, not {earlier!r}")
    if agents is None and earlier is not None:
        beginnings = [job.holder_of(job.seeds[0]).beginning() for job in earlier.jobs]
        pairs = zip(earlier.jobs, beginnings, strict=True)
        return [(job.agent, checked_whole(beginning.given), job) for job, beginning in pairs]
    only = earlier.jobs[0] if earlier is not None and len(earlier.jobs) == 1 else None
    if isinstance(agents, Agent):
        agents = {only.agent if only else type(agents).__name__: agents}
    if not isinstance(agents, Mapping) or not agents:
        raise TypeError(f"agents must be a dict from names to agents, not {agents!r}")
    paired = []
    for name, agent in agents.items():
        if not isinstance(name, str) or not isinstance(agent, Agent):
            raise TypeError(f"agents must map names to instances of hrl.Agent: {name!r}: {agent!r}")
        if earlier is not None and training_of(agent):
            raise ValueError(f"'{name}' is trained already. With start_from, give it as it began")
        job = None if earlier is None else only or earlier.job(name)
        paired.append((job.agent if job and name == job.name else name, agent, job))
    return paired


def _check_can_go_on(earlier: Job, budget: Budget, seeds: list[int]) -> None:
    if not earlier.config.get(budget.unit):
        raise ValueError(f"'{earlier.name}' did not count {budget.unit}: go on in the same unit")
    for seed in sorted(set(seeds) - set(earlier.seeds))[:1]:
        raise ValueError(f"'{earlier.name}' has no seed {seed} to go on from")


def _config(name: str, agent: Agent, setup: Setup) -> dict[str, Any]:
    beginning, settings = setup.beginning, provenance.describe(setup.beginning.given)
    if training := training_of(agent):
        settings["trained"] = f"{training.name}-{object_digest(setup.first.loop.agent)}"
    return {
        "env": {"world": provenance.describe(setup.task.world), "digest": beginning.world},
        **attrs.asdict(setup.budget),
        "name": name,
        "agent": settings | {"digest": beginning.digest},
    }


def _continued(
    config: dict[str, Any], earlier: Job, setup: Setup, is_same_agent: bool
) -> dict[str, Any]:
    """A run that goes on unchanged is the same job as one that never stopped."""
    past, unit = earlier.config, setup.budget.unit
    changes = {key: config[key] for key in attrs.asdict(setup.budget) if key != unit}
    if setup.is_in_another_world(earlier):
        changes["env"] = config["env"]
    if not is_same_agent:
        trained = {key: value for key, value in past["agent"].items() if key == "trained"}
        changes["agent"] = config["agent"] | trained
    changes = {
        k: v for k, v in changes.items() if provenance.digest(v) != provenance.digest(past[k])
    }
    whole = {**past, **changes, unit: past[unit] + config[unit]}
    if changes:
        whole["start_from"] = provenance.digest(past)
    if "choices" in past:
        whole["choices"] = {k: v for k, v in past["choices"].items() if k not in changes}
    return whole if config["name"] == earlier.agent else whole | {"name": config["name"]}


def checked_workers(workers: int | None) -> int:
    return available_cores() if workers is None else checks.whole("workers", workers)

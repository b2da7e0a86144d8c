"""`run`: from a world and agents to results."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.agents.trained import checked_whole, training_of, unprepared
from hrl.core import checks
from hrl.core.digests import object_digest
from hrl.results import provenance
from hrl.results.describing import describe
from hrl.results.job import Job
from hrl.results.results import Results
from hrl.results.storage import Study
from hrl.runner.budget import Budget
from hrl.runner.plan import JobPlan, checked_names, continued
from hrl.runner.rounds import Manner, carry_out
from hrl.runner.setup import Setup
from hrl.runner.watching import Callback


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
    out: str | Path | None = None,
    callback: Callback | None = None,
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
        out: a study's folder. Seeds that it holds for the same world, agent and code are not run
            again, and the others are saved there as they go.
        callback: a function that is given the `NewRows`, about once a second.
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
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be a function of the new rows, not {callback!r}")
    plans = []
    for name, agent, earlier in _paired(agents, start_from):
        before = {key: earlier.config[key] for key in logging} if earlier else {}
        plan = JobPlan(
            name=name,
            budget=Budget(episodes=episodes, steps=steps, **(before | given)),
            task=Task.of(world, unprepared(agent).options),
            agent=agent,
            seeds=seeds or (earlier.seeds if earlier else [0]),
            earlier=earlier,
            is_for_a_study=out is not None,
        )
        plan.config = _config(plan, is_same_agent=agents is None)
        plans.append(plan)
    leave_out = checked_names(leave_out, plans)
    study, jobs = None if out is None else Study(out), []
    for order, plan in enumerate(plans, time.time_ns()):
        plan.leave_out = leave_out
        manner = Manner(
            workers=workers, progress=progress, callback=callback, study=study, order=order
        )
        jobs.append(carry_out(plan, manner)[0])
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


def _config(plan: JobPlan, is_same_agent: bool) -> dict[str, Any]:
    setup, earlier = plan.setup, plan.earlier
    agent = describe(setup.beginning.given)
    if training := training_of(plan.agent):
        agent["trained"] = f"{training.name}-{object_digest(setup.first.loop.agent)}"
    elif earlier and "trained" in earlier.config["agent"]:
        agent["trained"] = earlier.config["agent"]["trained"]
    config = {
        "env": {"world": describe(setup.task.world), "digest": setup.task.env.digest()},
        **attrs.asdict(plan.budget),
        "name": plan.name,
        "agent": agent | {"digest": _options_digest(setup)},
    }
    if earlier is None:
        return config
    changeable = ["env"] * setup.is_in_another_world(earlier) + ["agent"] * (not is_same_agent)
    return continued(plan, config, earlier, changeable)


def _options_digest(setup: Setup) -> str:
    """Outside an MDP their parts are settings, so that an edit to one's code is no new job."""
    if setup.task.env.traits.model:
        return setup.beginning.digest
    return provenance.digest(
        [describe((o.name, *o.parts, o.view)) for o in setup.task.options.calls.options]
    )


def checked_workers(workers: int | None) -> int:
    return jit.available_cores() if workers is None else checks.whole("workers", workers)

"""Where a seed starts, when its agent is trained or it goes on from earlier results."""

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.trained import Training, check_whole, take_over
from hrl.results.job import Job
from hrl.runner.loop import Loop
from hrl.runner.worker import Start, abandoned


def from_trained(prepared: Loop, training: Training, agent: Agent) -> Start:
    """A new run, counted from 0, in which only the agent's clock goes on."""
    loop = jit.clone(prepared)
    check_whole(take_over(loop.task, training, agent), agent)
    loop.follow_revision()
    loop.count_from_here()
    return Start(loop, training.ending.memory)


def from_earlier(
    prepared: Loop, earlier: Job, columns: list[str], every: int | None, seed: int
) -> Start:
    """The same run, going on. Its checkpoints have these `columns`, and come `every` so often."""
    job, loop = earlier.on([seed]), jit.clone(prepared)
    training = job.training(seed)
    agent = training.agent()
    check_whole(take_over(loop.task, training, agent, loop), agent)
    loop.follow_revision()
    curves = _rows(job, "curves", list(loop.columns()))
    rows = [(curves[:-1] if job.unfinished[0] else curves).ravel()]
    is_same_limit = loop.row_limit == training.ending.loop.row_limit
    if not (training.is_in_same_world(loop.task) and is_same_limit):
        rows += abandoned(loop)
    evaluations = np.empty((0, 1))
    if job.facts["evaluations"]:
        evaluations = _rows(job, "evaluations", ["total_steps", *columns])
        # The checkpoint at the end of the earlier run is not one of this run's.
        if every == job.config["evaluate_every"] and evaluations[-1, 0] % every:
            evaluations = evaluations[:-1]
    return Start(loop, training.ending.memory, tuple(rows), tuple(evaluations))


def _rows(job: Job, log: str, columns: list[str]) -> np.ndarray:
    own = [name for name in job.facts[log] if name not in ("seed", "episode", "total_steps")]
    if own != [name for name in columns if name != "total_steps"]:
        raise ValueError(f"'{job.name}' has other columns in its {log} than this run: {own}")
    read = job.read(log, columns)
    return np.column_stack([read[name] for name in columns]).astype(np.float64)

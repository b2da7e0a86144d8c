"""Where a seed starts, when its agent is trained, it goes on, or it was interrupted."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.trained import Beginning, Training, refuse_lost, take_over
from hrl.core.identity import Identity
from hrl.results.job import Job, seed_starts
from hrl.results.unfinished import SavedSeed
from hrl.runner.copies import Start
from hrl.runner.loop import Loop


def from_trained(prepared: Loop, training: Training, agent: Agent) -> Start:
    """A new run, counted from 0, in which only the agent's clock goes on."""
    loop = jit.clone(prepared)
    refuse_lost(take_over(loop.task, training, agent), agent)
    loop.follow_revision()
    loop.count_from_here()
    return Start(loop, training.ending.memory)


def _where_it_stopped(prepared: Loop, training: Training) -> Loop:
    loop, agent = jit.clone(prepared), training.agent()
    refuse_lost(take_over(loop.task, training, agent, loop), agent)
    loop.follow_revision()
    return loop


def from_saved(now: Beginning, saved: SavedSeed) -> Start:
    """A seed that was interrupted. A ValueError says why it cannot go on as if it had not been."""
    # It was saved by this very job, which settles that its world and options are the same.
    beginning = attrs.evolve(saved.agent.beginning(), world=now.world, digest=now.digest)
    training = Training(beginning, saved.agent.ending(saved.seed), "")
    loop, memory = _where_it_stopped(now.loop, training), training.ending.memory
    env = jit.clone(loop.task.env)
    goes_on = env.recall(memory, True)
    if not goes_on or Identity().of(env.hidden_state()) != saved.hidden_state:
        raise ValueError("its environment holds objects that cannot be brought back as they were")
    return Start(loop, memory, saved.rows, saved.evaluations, saved.spent)


class Earlier:
    """A job whose runs go on. Its checkpoints must have these `columns`."""

    def __init__(self, job: Job, prepared: Loop, columns: list[str]) -> None:
        self.job, self.prepared = job, prepared
        self.curves = _by_seed(job, "curves", list(prepared.columns()))
        self.unfinished = dict(zip(job.seeds, job.unfinished, strict=True))
        self.evaluations: dict[int, Any] = {}
        if job.facts["evaluations"]:
            self.evaluations = _by_seed(job, "evaluations", ["total_steps", *columns])

    def start(self, seed: int) -> Start:
        training, curves = self.job.training(seed), self.curves[seed]
        loop = _where_it_stopped(self.prepared, training)
        rows = [(curves[:-1] if self.unfinished[seed] else curves).ravel()]
        is_same_limit = loop.row_limit == training.ending.loop.row_limit
        if not (training.is_in_same_world(loop.task) and is_same_limit):
            rows.append(loop.cut_episode())
        evaluations = list(self.evaluations.get(seed, []))
        # The checkpoint at the end of the earlier run is not one of this run's.
        if evaluations and evaluations[-1][0] % self.job.config["evaluate_every"]:
            evaluations.pop()
        return Start(loop, training.ending.memory, tuple(rows), tuple(evaluations))


def _by_seed(job: Job, log: str, columns: list[str]) -> dict[int, np.ndarray]:
    own = [name for name in job.facts[log] if name not in ("seed", "episode", "total_steps")]
    if own != [name for name in columns if name != "total_steps"]:
        raise ValueError(f"'{job.name}' has other columns in its {log} than this run: {own}")
    read = job.read(log, columns)
    rows = np.column_stack([read[name] for name in columns]).astype(np.float64)
    return dict(zip(job.seeds, np.split(rows, seed_starts(read["seed"])[1:-1]), strict=True))

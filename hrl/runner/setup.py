"""One job: its checks, its workers, and their logs gathered into columns."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from hrl import jit
from hrl.analysis import provenance
from hrl.analysis.job import Columns, Job, MemoryBatch
from hrl.learning.agent import Agent
from hrl.learning.loop import NEVER, Loop
from hrl.learning.task import Task
from hrl.runner.budget import Budget
from hrl.runner.evaluation import evaluator_for
from hrl.runner.threads import run_seeds
from hrl.runner.worker import SeedLog, Worker


class Setup:
    """An agent, checked against its task and ready for any seed."""

    def __init__(self, task: Task, agent: Agent, budget: Budget) -> None:
        self.task, self.budget = task, budget
        limit = budget.max_episode_steps or task.world.max_episode_steps
        must_end = limit is None and budget.steps is None
        task.check(must_end)
        self.continuing = limit is None and not task.can_end
        self.patience = task.patience if must_end else NEVER
        agent = jit.clone(agent)
        agent.prepare(task)
        row_limit = budget.window if self.continuing else limit or NEVER
        self.loop = Loop.of(task, agent, budget.episodes or NEVER, row_limit, self.continuing)
        self.evaluator = evaluator_for(task, agent, budget) if budget.evaluate_every else None

    def batches(
        self,
        name: str,
        config: dict[str, Any],
        seeds: list[int],
        workers: int,
        progress: bool | None,
        seconds: float = math.inf,
    ) -> Iterator[Job]:
        """Run the seeds, and yield those that are done after about every so many `seconds`."""
        crew = [
            Worker(self.task, self.loop, self.budget, self.patience, self.evaluator)
            for _ in range(min(workers, len(seeds), self.task.most_workers))
        ]
        crew[0].compile(seeds[0])
        with tqdm(
            desc=name,
            total=len(seeds) * (self.budget.steps or self.loop.episodes),
            unit=" steps" if self.budget.steps else " episodes",
            unit_scale=True,
            disable=None if progress is None else not progress,
            delay=0 if progress else 0.5,
            leave=False,
        ) as bar:
            while seeds:
                logs = run_seeds(crew, seeds, bar, seconds)
                yield self._job(name, config, seeds[: len(logs)], logs)
                seeds = seeds[len(logs) :]

    def _job(self, name: str, config: dict[str, Any], seeds: list[int], logs: list[SeedLog]) -> Job:
        columns = {
            "curves": self._curves(seeds, logs),
            "evaluations": self._evaluations(seeds, logs),
        }
        for i in range(len(self.loop.agent.tables())):
            parts = list(zip(*(log.tables[i] for log in logs), strict=True))
            named = dict(zip(("state", "option", "value"), map(np.concatenate, parts), strict=True))
            columns[f"table{i}"] = {"seed": np.repeat(seeds, list(map(len, parts[0]))), **named}
        unfinished, world = (
            [log.unfinished for log in logs],
            {"world": provenance.world_digest(self.task.dynamics)},
        )
        batch = MemoryBatch(seeds, unfinished, columns, world)
        return Job(name, config, self._facts(columns), seeds, [batch])

    def _curves(self, seeds: list[int], logs: list[SeedLog]) -> Columns:
        width = self.loop.row_width
        pieces = [piece.reshape(-1, width).T for log in logs for piece in log.rows]
        lengths = np.array([sum(map(len, log.rows)) for log in logs]) // width
        logged: Columns = {}
        for i, (name, dtype) in enumerate(self.loop.columns().items()):
            logged[name] = np.concatenate([p[i] for p in pieces], dtype=dtype, casting="unsafe")
        steps, firsts = logged.pop("steps"), np.cumsum(lengths[:-1])
        counters = {"episode": np.ones(len(steps), np.int64), "total_steps": steps.copy()}
        for counter in counters.values():
            # Taking off the previous seed's total makes one running sum restart with each seed.
            counter[firsts] -= np.add.reduceat(counter, np.append(0, firsts))[:-1]
            np.cumsum(counter, out=counter)
        episode, total_steps = counters.values()
        head = {"seed": np.repeat(seeds, lengths), "episode": episode, "steps": steps}
        return {**head, "total_steps": total_steps, **logged}

    def _evaluations(self, seeds: list[int], logs: list[SeedLog]) -> Columns:
        kinds = {"total_steps": np.int64, **(self.evaluator.columns if self.evaluator else {})}
        rows = np.array([row for log in logs for row in log.evaluations]).reshape(-1, len(kinds))
        seed = np.repeat(seeds, [len(log.evaluations) for log in logs])
        return {
            "seed": seed,
            **{name: rows[:, i].astype(kinds[name]) for i, name in enumerate(kinds)},
        }

    def _facts(self, columns: dict[str, Columns]) -> dict[str, Any]:
        return {
            "metric": "reward_per_step" if self.continuing else self.task.usual_metric,
            "curves": list(columns["curves"]),
            "evaluations": list(columns["evaluations"]) if self.evaluator else [],
            "options": self.task.option_names,
            "tables": [
                {"name": n, **self.task.layout(t)} for n, t in self.loop.agent.tables().items()
            ],
            **(self.evaluator.facts if self.evaluator else {}),
        }

"""One job: its checks, its workers, and the record that they make."""

import math
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from hrl import jit
from hrl.agents.agent import Agent, prepared_copy
from hrl.agents.task import Task
from hrl.core.steps import NEVER
from hrl.results import provenance
from hrl.results.job import Job, MemoryBatch
from hrl.runner import columns
from hrl.runner.budget import Budget
from hrl.runner.evaluation import evaluator_for
from hrl.runner.loop import Loop
from hrl.runner.threads import run_seeds
from hrl.runner.worker import SeedLog, Worker

_LONG_RUN = 5_000_000
"""The steps from which a job gets a loop that is compiled for the shapes of its own tables."""


class Setup:
    """An agent, checked against its task and ready for any seed."""

    def __init__(self, task: Task, agent: Agent, budget: Budget) -> None:
        limit = budget.max_episode_steps or task.world.max_episode_steps
        must_end = limit is None and budget.steps is None
        task.check(must_end)
        task = task.with_time_limit() if limit else task
        self.task, self.budget = task, budget
        self.world_digest = provenance.world_digest(task.dynamics)
        self.continuing = limit is None and not task.can_end
        self.patience = task.patience if must_end else NEVER
        agent = prepared_copy(agent, task)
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
        is_long = len(seeds) * (self.budget.steps or 20 * self.loop.episodes) >= _LONG_RUN
        pool = [
            Worker(self.task, self.loop, self.budget, self.patience, self.evaluator, is_long)
            for _ in range(min(workers, len(seeds), self.task.most_workers))
        ]
        pool[0].compile(seeds[0])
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
                logs = run_seeds(pool, seeds, bar, seconds)
                job = self._job(name, config, seeds[: len(logs)], logs)
                job.facts["unkept"] = sorted({n for worker in pool for n in worker.unkept or ()})
                yield job
                seeds = seeds[len(logs) :]

    def _job(self, name: str, config: dict[str, Any], seeds: list[int], logs: list[SeedLog]) -> Job:
        made = {
            "curves": columns.curves(seeds, logs, self.loop.columns()),
            "evaluations": columns.evaluations(
                seeds, logs, self.evaluator.columns if self.evaluator else {}
            ),
            **{f"table{i}": columns.table(seeds, logs, i) for i in range(len(logs[0].tables))},
        }
        record: dict[str, Any] = {"world": self.world_digest}
        if self.task.changes:
            record["beginnings"] = {
                str(seed): [provenance.describe(jit.flattened(last)), finished]
                for seed, log in zip(seeds, logs, strict=True)
                for last, finished in filter(None, [log.beginning])
            }
        batch = MemoryBatch(seeds, [log.unfinished for log in logs], made, record)
        return Job(name, config, self._facts(made), seeds, [batch])

    def _facts(self, made: dict[str, columns.Makers]) -> dict[str, Any]:
        return {
            "metric": "reward_per_step" if self.continuing else self.task.usual_metric,
            "curves": list(made["curves"]),
            "evaluations": list(made["evaluations"]) if self.evaluator else [],
            "options": self.task.option_names,
            "numbering": self.task.numbering,
            "tables": [
                {"name": n, **self.task.layout(t)} for n, t in self.loop.agent.tables().items()
            ],
            **(self.evaluator.facts if self.evaluator else {}),
        }

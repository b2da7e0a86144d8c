"""One job: its checks, its workers, and the record that they make."""

import math
from collections.abc import Iterator
from typing import Any

import attrs
from tqdm import tqdm

from hrl import jit
from hrl.agents.agent import Agent, prepared_copy
from hrl.agents.task import Task
from hrl.agents.trained import Beginning, training_of, unprepared
from hrl.core import checks
from hrl.core.steps import NEVER
from hrl.results.job import Job, MemoryBatch
from hrl.results.kept import KeptAgents
from hrl.runner import columns, continuing
from hrl.runner.budget import Budget
from hrl.runner.evaluation import evaluator_for
from hrl.runner.loop import Loop
from hrl.runner.threads import run_seeds
from hrl.runner.worker import Orders, SeedLog, Start, Worker

_LONG_RUN = 5_000_000
"""The steps from which a job gets a loop that is compiled for the shapes of its own tables."""


class Setup:
    """An agent, checked against its task and ready for any seed.

    The task must hold the options of the `unprepared` agent. It is copied, and stays as it is.
    """

    def __init__(
        self, task: Task, agent: Agent, budget: Budget, earlier: Job | None = None
    ) -> None:
        traits, given = task.env.traits, unprepared(agent)
        limit = budget.max_episode_steps or traits.max_episode_steps
        self.budget, self.must_end = budget, limit is None and budget.steps is None
        task.check(self.must_end)
        self.task = task = jit.clone(task)
        task.has_time_limit = limit is not None
        prepared = prepared_copy(given, task)
        task.check(self.must_end)
        self.continuing = limit is None and not traits.can_end
        row_limit = budget.window if self.continuing else limit or NEVER
        self.loop = Loop.of(task, task.env, prepared, row_limit, self.continuing)
        self.beginning = Beginning.of(jit.clone(given), self.loop, task)
        self.evaluator = evaluator_for(task, budget) if budget.evaluate_every else None
        self.measured: dict[str, Any] = self.evaluator.columns if self.evaluator else {}
        self.first = Start(self.loop)
        if training := training_of(agent):
            self.first = continuing.from_trained(self.loop, training, agent)
            self.first.loop.task.check(self.must_end)
        self.earlier = earlier and continuing.Earlier(earlier, self.loop, list(self.measured))

    def is_in_another_world(self, job: Job) -> bool:
        return any(batch.provenance["world"] != self.beginning.world for batch in job.batches)

    def batches(
        self,
        name: str,
        config: dict[str, Any],
        seeds: list[int],
        workers: int,
        progress: bool | None,
        leave_out: list[str],
        seconds: float = math.inf,
    ) -> Iterator[Job]:
        """Run the seeds, and yield those that are done after about every so many `seconds`."""
        budget, fields = self.budget, jit.own_fields(self.loop.agent)
        orders = Orders(
            prepared=self.loop,
            start=self.earlier.start if self.earlier else lambda seed: self.first,
            budget=budget,
            must_end=self.must_end,
            evaluator=self.evaluator,
            is_long=len(seeds) * (budget.steps or 20 * budget.length) >= _LONG_RUN,
            leave_out=[name for name in leave_out if name in fields],
        )
        workers = 1 if self.task.env.traits.is_live else min(workers, len(seeds))
        pool = [Worker(orders) for _ in range(workers)]
        pool[0].compile(seeds[0])
        with tqdm(
            desc=name,
            total=len(seeds) * budget.length,
            unit=" steps" if budget.steps else " episodes",
            unit_scale=True,
            disable=None if progress is None else not progress,
            delay=0 if progress else 0.5,
            leave=False,
        ) as bar:
            while seeds:
                logs = run_seeds(pool, seeds, bar, seconds)
                yield self._job(name, config, seeds[: len(logs)], logs, orders.leave_out)
                seeds = seeds[len(logs) :]

    def _job(
        self,
        name: str,
        config: dict[str, Any],
        seeds: list[int],
        logs: list[SeedLog],
        left_out: list[str],
    ) -> Job:
        made = {
            "curves": columns.curves(seeds, logs, self.loop.columns()),
            "evaluations": columns.evaluations(seeds, logs, self.measured),
            **{f"table{i}": columns.table(seeds, logs, i) for i in range(len(logs[0].tables))},
        }
        by_seed = dict(zip(seeds, logs, strict=True))
        batch = MemoryBatch(
            seeds=seeds,
            unfinished=[log.unfinished for log in logs],
            logs=made,
            provenance={"world": self.beginning.world},
            shapes={seed: log.shapes for seed, log in by_seed.items() if log.shapes},
            agents=[
                KeptAgents(self.beginning, {s: log.kept for s, log in by_seed.items()}, left_out)
            ],
        )
        facts = self._facts(made)
        if self.task.options.is_learned or any(log.kept.ending.options for log in logs):
            facts.pop("optimum", None)  # Each seed has its own, and it moves.
        earlier = self.earlier and self.earlier.job
        if earlier and (earlier.facts.get("spans_worlds") or self.is_in_another_world(earlier)):
            facts = {key: fact for key, fact in facts.items() if "optimum" not in key}
            facts["spans_worlds"] = True
        return Job(name, config, facts, seeds, [batch])

    def _facts(self, made: dict[str, columns.Makers]) -> dict[str, Any]:
        tables = self.loop.agent.tables()
        return {
            "metric": "reward_per_step" if self.continuing else self.task.env.traits.usual_metric,
            "curves": list(made["curves"]),
            "evaluations": list(made["evaluations"]) if self.evaluator else [],
            "options": self.first.loop.task.option_names,
            "minimised": self.loop.agent.tally.minimised,
            "tables": [{"name": name, **table.layout()} for name, table in tables.items()],
            **(self.evaluator.facts if self.evaluator else {}),
        }


def checked_names(leave_out: Any, setups: list[Setup]) -> list[str]:
    """Each must be a field that one of the agents learns in, and that the loop does not hold."""
    fields = {name for setup in setups for name in jit.own_fields(setup.loop.agent)}
    fields -= set(attrs.fields_dict(Agent))
    names = [leave_out] if isinstance(leave_out, str) else list(leave_out or ())
    return [checks.one_of("A field in leave_out", name, sorted(fields)) for name in names]

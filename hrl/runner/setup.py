"""An agent made ready to run, and the record that its seeds make."""

from collections.abc import Callable
from typing import Any

from hrl import jit
from hrl.agents.agent import Agent, prepared_copy
from hrl.agents.task import Task
from hrl.agents.trained import Beginning, training_of, unprepared
from hrl.core.steps import NEVER
from hrl.results.job import Job, MemoryBatch
from hrl.results.kept import KeptAgents
from hrl.runner import columns, continuing
from hrl.runner.budget import Budget
from hrl.runner.copies import Orders, Start
from hrl.runner.evaluation import evaluator_for
from hrl.runner.loop import Loop
from hrl.runner.worker import SeedLog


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

    def start(self, seed: int) -> Start:
        return self.earlier.start(seed) if self.earlier else self.first

    def orders(self, start: Callable[[int], Start], n_seeds: int, leave_out: list[str]) -> Orders:
        budget, fields = self.budget, jit.own_fields(self.loop.agent)
        return Orders(
            prepared=self.loop,
            start=start,
            budget=budget,
            must_end=self.must_end,
            evaluator=self.evaluator,
            is_long=n_seeds * (budget.steps or 20 * budget.length) >= jit.LONG_RUN,
            leave_out=[name for name in leave_out if name in fields],
        )

    def batch(self, logs: dict[int, SeedLog], left_out: list[str], record: Any) -> MemoryBatch:
        seeds, listed = list(logs), list(logs.values())
        made = {
            "curves": columns.curves(seeds, [log.rows for log in listed], self.loop.columns()),
            "evaluations": columns.evaluations(
                seeds, [x.evaluations for x in listed], self.measured
            ),
            **{f"table{i}": columns.table(seeds, listed, i) for i in range(len(listed[0].tables))},
        }
        kept = {seed: log.kept for seed, log in logs.items()}
        return MemoryBatch(
            seeds=seeds,
            unfinished=[log.unfinished for log in listed],
            logs=made,
            provenance={"world": self.beginning.world, **record},
            shapes={seed: log.shapes for seed, log in logs.items() if log.shapes},
            agents=[KeptAgents(self.beginning, kept, left_out)],
        )

    def facts(self, has_revised: bool = False) -> dict[str, Any]:
        agent, measured = self.loop.agent, ["seed", "total_steps", *self.measured]
        return {
            "metric": "reward_per_step" if self.continuing else self.task.env.traits.usual_metric,
            "curves": columns.names(self.loop.columns()),
            "evaluations": measured if self.evaluator else [],
            "options": self.first.loop.task.option_names,
            "minimised": agent.tally.minimised,
            "tables": [{"name": name, **table.layout()} for name, table in agent.tables().items()],
            **self._optima(has_revised),
        }

    def _optima(self, has_revised: bool) -> dict[str, Any]:
        """Those that hold for the whole of every run."""
        earlier = self.earlier and self.earlier.job
        if earlier and (earlier.facts.get("spans_worlds") or self.is_in_another_world(earlier)):
            return {"spans_worlds": True}
        optima = dict(self.evaluator.facts if self.evaluator else {})
        if has_revised or self.task.options.is_learned:
            optima.pop("optimum", None)
        return optima

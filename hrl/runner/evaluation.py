"""What a checkpoint measures. Nothing here learns, or draws from a training stream."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from hrl.core.unrolled import reachable
from hrl.learning.agent import Agent
from hrl.learning.task import Task
from hrl.planning.greedy import GreedyValue
from hrl.planning.problem import Problem
from hrl.planning.smdp import SMDP, optimise

_TOL = 1e-11


def evaluator_for(task: Task, agent: Agent) -> Any:
    if type(agent).preferences is Agent.preferences:
        raise TypeError(
            f"evaluate_every needs a greedy policy, but {type(agent).__name__} has no preferences()"
        )
    return ExactEvaluator(task, agent)


def _optimum(smdp: SMDP, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The best values among the nodes that a run can come to, and the mask of those nodes."""
    met = reachable(problem.graph(), np.append(smdp.start() > 0, False))[:-1]
    return optimise(problem.within(met), _TOL).values, met


class ExactEvaluator:
    """The greedy policy's value from the start, with no time limit, beside the best there are."""

    columns: ClassVar[dict[str, type]] = {
        **dict.fromkeys(["value", "learning_gap", "abstraction_gap", "q_error"], np.float64),
        "endless": np.bool_,
    }

    def __init__(self, task: Task, agent: Agent) -> None:
        smdp, flat = SMDP(task.world, task.option_list, task.options), SMDP(task.world, None)
        values, met = _optimum(smdp, smdp.problem)
        self.smdp, self.best = smdp, float(smdp.start() @ values[:-1])
        self.flat_best = self.best
        if smdp.starts is not flat.starts:
            self.flat_best = float(flat.start() @ _optimum(flat, flat.problem)[0][:-1])
        if getattr(agent, "interrupt", False):
            values, _ = _optimum(smdp, smdp.interruptible())
        self.slots = np.flatnonzero(met[smdp.starts.rows()])
        self.true_q = smdp.problem.row_values(values)[self.slots]
        self.facts = {"optimum": {"value": self.best}, "flat_optimum": {"value": self.flat_best}}

    def bound_to(self, agent: Agent, words: np.ndarray) -> Callable[[], tuple[float, ...]]:
        greedy_value, q = GreedyValue(self.smdp, agent), agent.tables().get("q")
        is_comparable = q is not None and q.pairs.column is self.smdp.starts.column

        def evaluate() -> tuple[float, ...]:
            value, q_error = greedy_value(), math.nan
            if q is not None and is_comparable:
                errors = q.values[self.slots] - self.true_q
                q_error = math.sqrt(errors @ errors / len(errors))
            return value, self.best - value, self.flat_best - self.best, q_error, math.isnan(value)

        return evaluate

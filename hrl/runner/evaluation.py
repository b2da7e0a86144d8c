"""What a checkpoint measures. Nothing here learns, or draws from a training stream."""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from hrl import jit
from hrl.core.random import seed_words
from hrl.core.table import StateTable
from hrl.core.unrolled import reachable
from hrl.learning.agent import Agent
from hrl.learning.greedy import Greedy, has_greedy_policy
from hrl.learning.loop import Log, Loop
from hrl.learning.task import ListedTask, Task
from hrl.planning.greedy import GreedyValue
from hrl.planning.problem import Problem
from hrl.planning.smdp import SMDP, optimise
from hrl.runner.budget import Budget

_TOL = 1e-11


Evaluate = Callable[[Callable[[], np.ndarray]], tuple[float, ...]]
"""Takes a function that gives the checkpoint's own `seed_words`."""


def evaluator_for(task: Task, agent: Agent, budget: Budget) -> Any:
    if not has_greedy_policy(agent):
        raise TypeError(
            f"evaluate_every needs a greedy policy, but {type(agent).__name__} has no preferences()"
        )
    return (
        ExactEvaluator(task, agent)
        if isinstance(task, ListedTask)
        else SampledEvaluator(task, budget)
    )


class SampledEvaluator:
    """Means over greedy episodes, each cut at the time limit or else after one window of steps."""

    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.episodes, self.facts = task, budget.evaluation_episodes, dict[str, Any]()
        self.limit = budget.max_episode_steps or task.world.max_episode_steps or budget.window
        sampled = ["steps", "reward", *(f"part.{name}" for name in task.reward_parts)]
        names = ["value", "learning_gap", "abstraction_gap", *(f"greedy.{n}" for n in sampled)]
        self.columns = dict.fromkeys(names, np.float64)

    def bound_to(self, agent: Agent) -> Evaluate:
        loop = Loop.of(
            self.task.for_evaluation(), Greedy.of(agent), self.episodes, self.limit, False
        )
        words, log = seed_words(0, 2), Log(np.zeros(self.episodes * loop.row_width))
        advance = jit.Compiled(Loop.advance, loop, words, log)

        def evaluate(seeding: Callable[[], np.ndarray]) -> tuple[float, ...]:
            words[:], log.size = seeding(), 0
            loop.clock.steps = loop.clock.episodes = loop.row_began = loop.until = 0
            while loop.clock.episodes < self.episodes:
                loop.until += 100_000
                advance()
            steps, _, reward, value, _, *parts = log.numbers.reshape(self.episodes, -1).mean(axis=0)
            return value, math.nan, math.nan, steps, reward, *parts

        return evaluate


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

    def bound_to(self, agent: Agent) -> Evaluate:
        greedy_value, q = GreedyValue(self.smdp, agent), agent.tables().get("q")
        is_comparable = isinstance(q, StateTable) and q.pairs.column is self.smdp.starts.column

        def evaluate(seeding: Callable[[], np.ndarray]) -> tuple[float, ...]:
            value, q_error = greedy_value(), math.nan
            if q is not None and is_comparable:
                errors = q.values[self.slots] - self.true_q
                q_error = math.sqrt(errors @ errors / len(errors))
            return value, self.best - value, self.flat_best - self.best, q_error, math.isnan(value)

        return evaluate

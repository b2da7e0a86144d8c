"""What a checkpoint measures. Nothing here learns, or draws from a training stream."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, cast

import numpy as np

from hrl import jit
from hrl.agents.agent import Agent
from hrl.agents.task import Task
from hrl.core import hooks
from hrl.core.random import seed_words
from hrl.options.tabulated import TabulatedOptions
from hrl.planning.policy_value import GreedyValue
from hrl.planning.problem import NeverEnds, Problem
from hrl.planning.smdp import SMDP, optimise
from hrl.planning.unrolled import reachable
from hrl.runner.budget import Budget
from hrl.runner.greedy import Greedy, has_greedy_policy
from hrl.runner.loop import Log, Loop

_TOL = 1e-11


Evaluate = Callable[[Callable[[], np.ndarray]], tuple[float, ...]]
"""Takes a function that gives the checkpoint's own `seed_words`."""


def evaluator_for(task: Task, budget: Budget) -> ExactEvaluator | SampledEvaluator:
    agent, is_exact = task.agent, task.env.traits.model is not None
    if not has_greedy_policy(agent):
        raise TypeError(
            f"evaluate_every needs a greedy policy, but {type(agent).__name__} has no preferences()"
        )
    _check_memory(type(agent), is_exact)
    return ExactEvaluator(task) if is_exact else SampledEvaluator(task, budget)


def _check_memory(cls: type, is_exact: bool) -> None:
    """Evaluation calls no hook but `interrupts`, and the exact one calls that in no order."""
    rule = hooks.reached_from(cls, ["interrupts"])
    others = hooks.reached_from(cls, ["choose", "learn_from_step", "learn_from_option"])
    read = {name for variable, name in hooks.attributes(rule, "LOAD_ATTR") if variable}
    written = {name for _, name in hooks.attributes(others + rule * is_exact, "STORE_ATTR")}
    for name in sorted(read & written)[:1]:
        raise TypeError(
            f"evaluate_every cannot follow {cls.__name__}.interrupts, which depends on the running"
            f" value of '{name}'. Judge this agent by its curves or, if that value is learned and"
            " may stand still meanwhile, keep it in an array"
        )


class SampledEvaluator:
    """Means over greedy episodes, each cut at the time limit or else after one window of steps.

    In a world that changes, each of them begins as the latest episode of training did.
    """

    def __init__(self, task: Task, budget: Budget) -> None:
        self.episodes, self.facts, traits = (
            budget.evaluation_episodes,
            dict[str, Any](),
            task.env.traits,
        )
        self.limit = budget.max_episode_steps or traits.max_episode_steps or budget.window
        sampled = ["steps", "reward", *(f"part.{name}" for name in traits.reward_parts)]
        names = ["value", "learning_gap", "abstraction_gap", *(f"greedy.{n}" for n in sampled)]
        self.columns = dict.fromkeys(names, np.float64)

    def bound_to(self, training: Loop) -> Evaluate:
        task, env = training.task, training.task.env.for_evaluation()
        loop = Loop.of(task, env, Greedy.of(training.agent, task), self.limit, False)
        words, log = seed_words(0, 2), Log(np.zeros(self.episodes * len(loop.columns())))
        advance, loop.last_episode = jit.Compiled(Loop.advance, loop, words, log), self.episodes

        def evaluate(seeding: Callable[[], np.ndarray]) -> tuple[float, ...]:
            words[:], log.size = seeding(), 0
            env.recall(None, False)
            if env.traits.changes:
                env.repeat(*training.latest_beginning())
            loop.clock.steps = loop.clock.episodes = loop.row_began = loop.until = 0
            loop.is_seeded = loop.has_begun = False
            while loop.clock.episodes < self.episodes:
                jit.poll()
                loop.until += 100_000
                advance()
            steps, _, reward, value, _, *parts = log.numbers.reshape(self.episodes, -1).mean(axis=0)
            return value, math.nan, math.nan, steps, reward, *parts

        return evaluate


def _met(smdp: SMDP) -> np.ndarray:
    """The mask of the nodes that a run can come to."""
    return reachable(smdp.problem.graph(), np.append(smdp.start() > 0, False))[:-1]


def _best_value(smdp: SMDP) -> float:
    return smdp.start_value(optimise(smdp.problem.within(_met(smdp)), _TOL).values)


class ExactEvaluator:
    """The greedy policy's value from the start, with no time limit, beside the best there are.

    Those are over the options as they stand at each checkpoint.
    """

    columns: ClassVar[dict[str, type]] = {
        **dict.fromkeys(["value", "learning_gap", "abstraction_gap", "q_error"], np.float64),
        "endless": np.bool_,
    }

    def __init__(self, task: Task) -> None:
        self.first, self.revisions, flat = _Truth(task), task.revisions, SMDP(task.world, None)
        is_flat = self.first.smdp.starts is flat.starts
        self.flat_best = self.first.best if is_flat else _best_value(flat)
        self.facts = {
            "optimum": {"value": self.first.best},
            "flat_optimum": {"value": self.flat_best},
        }

    def bound_to(self, training: Loop) -> Evaluate:
        """Until the options, or the agent's tables, are replaced."""
        task = training.task
        if task.options.is_learned:
            return lambda seeding: _Truth(task).bound_to(task.agent, self.flat_best)(seeding)
        truth = self.first if task.revisions == self.revisions else _Truth(task)
        return truth.bound_to(task.agent, self.flat_best)


class _Truth:
    """The exact values of some options.

    Q is compared with what it should converge to. For an agent with its own rule of interruption,
    that is the best under the rule as it stands at each checkpoint.
    """

    def __init__(self, task: Task) -> None:
        agent, table = task.agent, cast(TabulatedOptions, task.options)
        if task.options.is_learned:
            table = TabulatedOptions.of(task.world, task.options.listed())
        smdp = SMDP(task.world, task.option_list, table)
        self.smdp, self.met = smdp, _met(smdp)
        values = self._optimum(smdp.problem)
        self.best = smdp.start_value(values)
        self.has_own_rule = not jit.is_builtin(type(agent).interrupts)
        option = table.calls.root[table.entries.column]
        can_start = table.starts.find_all(table.entries.rows(), option) >= 0
        where = agent.interruptible(can_start, table.calls.n_children[option] > 0)
        self.may_interrupt = self.has_own_rule or bool(where.any())
        if where.any():
            values = self._optimum(smdp.interruptible(where))
        self.true_q = self._q_from(smdp.problem, values)

    def _optimum(self, problem: Problem) -> np.ndarray:
        met = reachable(problem.graph(), np.append(self.met, False))[:-1]
        return optimise(problem.within(met), _TOL).values

    def _q_from(self, problem: Problem, values: np.ndarray) -> np.ndarray:
        """By position; −∞ for those that are left out of the comparison."""
        q = problem.row_values(values)[: self.smdp.n_pairs]
        return np.where(self.met[self.smdp.starts.rows()], q, -np.inf)

    def _q_under(self, chances: np.ndarray) -> np.ndarray:
        problem = self.smdp.interrupted_with(chances)
        try:
            return self._q_from(problem, self._optimum(problem))
        except NeverEnds:
            return np.full(self.smdp.n_pairs, -np.inf)

    def bound_to(self, agent: Agent, flat_best: float) -> Evaluate:
        greedy_value = GreedyValue(self.smdp, agent, self.may_interrupt)
        q = agent.tables().get("q")
        true_q_under: dict[bytes, np.ndarray] = {}

        def true_q() -> np.ndarray:
            if not self.has_own_rule:
                return self.true_q
            chances = greedy_value.chances_of_interruption()
            if chances.tobytes() not in true_q_under:
                true_q_under.clear()
                true_q_under[chances.tobytes()] = self._q_under(chances)
            return true_q_under[chances.tobytes()]

        def evaluate(seeding: Callable[[], np.ndarray]) -> tuple[float, ...]:
            value, q_error = greedy_value(), math.nan
            if q and (learned := q.values_over(self.smdp.starts)) is not None:
                exact = true_q()
                errors = (learned - exact)[exact > -np.inf]
                q_error = math.sqrt(errors @ errors / len(errors)) if len(errors) else math.nan
            return value, self.best - value, flat_best - self.best, q_error, math.isnan(value)

        return evaluate

"""Intra-option Q-learning (Sutton, Precup and Singh 1999, section 6)."""

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared
from hrl.agents.going_on import NeverCut
from hrl.agents.learner import Learner
from hrl.agents.revision import Revision
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.steps import State, Step
from hrl.options.calls import NONE
from hrl.options.columns import ACTIONS
from hrl.values.table import Table


def random_primitive(agent: Agent, state: State) -> int:
    options = agent.startable(state)
    while True:
        option = options[agent.rng.integers(len(options))]
        if agent.option_set.calls.primitive[option] != NONE:
            return option


def has_all_primitives(task: Task) -> bool:
    actions = set(task.options.calls.primitive[: task.n_options]) - {NONE}
    return len(actions) == len(task.env.traits.actions)


@attrs.define(kw_only=True)
class IntraOptionQLearning(Learner):
    """Every step teaches every option that could have taken its action.

    Q(s, o, a) += α [r + γ U(s′, o) − Q(s, o, a)], with U = (1 − β) Q(s′, o) + β max Q(s′, ·) and
    Q(s, o) = Σ π(a | s) Q(s, o, a). For a deterministic π that is the paper's rule. For a random
    one it is unbiased whatever the behaviour, without importance weights. Q(s, o, a) exists
    wherever the option can be, also where it cannot start. An option that another has called has
    its own values under that caller, and when it stops, U is the caller's.

    Attributes:
        primitives_only: behave by uniformly random primitives, and never run another option.
        sees_states: whether each row of `q` is one state, so that Q(s, o) can be set outright.
    """

    primitives_only: bool = checks.setting(False, checks.flag)
    by_action: Table = prepared()
    n_actions: int = prepared(**jit.SHAPE)
    sees_states: bool = prepared(**jit.SHAPE)
    scratch: np.ndarray = prepared()
    pending: np.ndarray = prepared()
    weights: np.ndarray = prepared()

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        traits = task.env.traits
        self.by_action = task.table_of(ACTIONS, self.initial_q, self.view)
        self.n_actions = len(traits.actions)
        self.sees_states = self.view is None and (traits.model is not None or traits.is_live)
        self._fit_options(task)

    def renumber(self, task: Task, revision: Revision) -> None:
        self._fit_options(task)

    def _fit_options(self, task: Task) -> None:
        if self.primitives_only and not has_all_primitives(task):
            raise ValueError("primitives_only needs all the primitives among the options")
        n = len(task.options.calls.extended)
        self.scratch, self.pending = np.zeros(n, np.int32), np.zeros(n, np.int64)
        self.weights = np.zeros(n)

    def value_of_going_on(self, task: Task) -> NeverCut:
        """It learns from single steps, which no time limit can cut."""
        return NeverCut()

    def choose(self, state: State) -> int:
        if self.primitives_only:
            return random_primitive(self, state)
        return Learner.choose(self, state)

    def learn_from_step(self, step: Step) -> None:
        options, best = self.option_set, self.q.best_value(step.next_state)
        for option in self.startable(step.state):
            if options.calls.primitive[option] == step.action:
                target = step.reward + step.discount * best
                self.q.move_towards(step.state, option, target, self.alpha)
        for call in options.under_way(step.state, self.scratch):
            if options.is_consistent(step.state, call, step.action, self.rng):
                self.update(step, call, best)

    def update(self, step: Step, call: int, best: float) -> None:
        state, option = step.state, self.option_set.calls.root_of(call)
        can_start = self.can_start(state, option)
        is_sure = can_start and self.is_sure(state, option)
        rest = self.arrival_value(step.next_state, call, best) if step.discount else 0.0
        target = step.reward + step.discount * rest
        self.by_action.move_towards(state, self.column(call, step.action), target, self.alpha)
        if not can_start:
            return
        if is_sure:
            self.q.move_towards(state, option, target, self.alpha)
        elif self.sees_states:
            self.q.set(state, option, self.option_value(state, option))
        else:
            self.q.move_towards(state, option, self.option_value(state, option), self.alpha)

    def is_plain(self, option: int) -> bool:
        """Whether π picks among actions, with chances that can be read."""
        options = self.option_set
        return not options.calls.has_children(option) and not options.is_drawn(option)

    def is_sure(self, state: State, option: int) -> bool:
        return (
            self.is_plain(option)
            and len(self.option_set.distribution(state, option, self.rng)[0]) == 1
        )

    def column(self, call: int, action: int) -> int:
        return self.option_set.calls.place[call] * self.n_actions + action

    def arrival_value(self, state: State, call: int, best: float) -> float:
        """U(s, o). Each call that stops hands back to its caller, and the last to a new choice."""
        total, reach = 0.0, 1.0
        while call >= 0 and reach > 0:
            beta = self.option_set.termination(state, call)
            if beta < 1:
                total += reach * (1 - beta) * self.option_value(state, call)
            call, reach = self.option_set.calls.caller(call), reach * beta
        return total + reach * best

    def option_value(self, state: State, call: int) -> float:
        """Q(s, o), wherever the option can be. It follows π down through any calls, to actions."""
        options, calls = self.option_set, self.option_set.calls
        total, weight, n_pending = 0.0, 1.0, 0
        while True:
            choices, chances = options.distribution(state, call, self.rng)
            for i in range(len(choices)):
                action, child = (
                    calls.action_of(call, choices[i]),
                    calls.first_child[call] + choices[i],
                )
                if action >= 0:
                    total += (
                        weight * chances[i] * self.by_action.value(state, self.column(call, action))
                    )
                elif (
                    calls.has_children(call) and choices[i] >= 0 and options.can_call(state, child)
                ):
                    self.pending[n_pending], self.weights[n_pending] = child, weight * chances[i]
                    n_pending += 1
            if n_pending == 0:
                return total
            n_pending -= 1
            call, weight = self.pending[n_pending], self.weights[n_pending]

    def interrupts(self, state: State, option: int) -> bool:
        if not self.interrupt or not self.is_plain(option):
            return Learner.interrupts(self, state, option)
        has_choice = len(self.startable(state)) > 0
        return has_choice and self.option_value(state, option) < self.q.best_value(state)

    def interruptible(self, can_start: np.ndarray, is_nested: np.ndarray) -> np.ndarray:
        return self.interrupt & (can_start | ~is_nested)

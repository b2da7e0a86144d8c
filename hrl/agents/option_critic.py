"""Tabular option-critic (Bacon, Harb and Precup 2017), with a deliberation cost."""

import math
from typing import Any

import attrs
import numpy as np
from scipy import special

from hrl import jit
from hrl.agents.agent import Agent, prepared
from hrl.agents.exploration import EpsilonGreedy
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import top_two
from hrl.core.steps import State
from hrl.core.view import View
from hrl.options.execution import Transition
from hrl.options.option import Option
from hrl.values.view_table import ViewTable


def softmax(theta: np.ndarray, temperature: float, into: np.ndarray) -> None:
    """π = softmax(θ / T), whose ∂ log π(a) / ∂θ(b) is (1{a = b} − π(b)) / T."""
    best, total = top_two(theta)[0], 0.0
    for a in range(len(theta)):
        into[a] = math.exp(max((theta[a] - best) / temperature, -700.0))
        total += into[a]
    for a in range(len(theta)):
        into[a] /= total


def sigmoid(x: float) -> float:
    """β, whose derivative is β(1 − β)."""
    return 1 / (1 + math.exp(min(-x, 700.0)))


@attrs.define(kw_only=True)
class OptionCritic(Agent):
    """Learns `n_options` options from the primitives. The curves gain `switches`.

    Q(s, o) and Q_U(s, o, a) move to r + γ [(1 − β) Q(s′, o) + β (max Q(s′, ·) − η)]. Then
    θ += α T ∇log π(a | s, o) [Q_U(s, o, a) − Q(s, o)], and ϑ −= α ∇β(s′, o) [Q(s′, o) −
    max Q(s′, ·) + η]. The factor T keeps steps from growing as the temperature falls. With one
    option, this is actor-critic.

    Attributes:
        alpha, policy_alpha, termination_alpha: the step sizes of the critic, of θ and of ϑ.
        temperature: T, of each option's softmax policy.
        epsilon: of the ε-greedy choice among the options.
        deliberation_cost: η, the price of a switch, which lengthens options (Harb et al. 2018).
        baseline: whether to take Q(s, o) off Q_U in the step of θ. The paper's rule does not.
        max_policy_step: with the baseline, the most that one step moves θ / T, or None. One large
            reward could otherwise make π so sure of an action that it never learns again.
    """

    options: None = attrs.field(default=None, init=False, repr=False, metadata=checks.PYTHON_ONLY)
    n_options: int = checks.setting(4, checks.whole)
    alpha: float = checks.setting(0.5, checks.number, 0, 1, above=True)
    policy_alpha: float = checks.setting(0.25, checks.number, 0)
    termination_alpha: float = checks.setting(0.25, checks.number, 0)
    temperature: float = checks.setting(0.01, checks.number, 0, above=True)
    epsilon: float = checks.setting(0.01, checks.number, 0, 1)
    deliberation_cost: float = checks.setting(0.0, checks.number)
    baseline: bool = checks.setting(True, checks.flag)
    max_policy_step: float | None = checks.setting(
        0.25, checks.number, 0, above=True, optional=True
    )
    view: View | None = checks.converted(View.of, None)
    q_option: ViewTable = prepared()
    q_action: ViewTable = prepared()
    theta: ViewTable = prepared()
    vartheta: ViewTable = prepared()
    exploration: EpsilonGreedy = prepared()
    pi: np.ndarray = prepared()
    longest: float = prepared()
    active: int = attrs.field(default=-1, init=False, repr=False)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        by_option: Any = [
            task.table(0.0, self.view, columns=self.n_options * n)
            for n in (1, 1, task.n_options, task.n_options)
        ]
        self.q_option, self.vartheta, self.q_action, self.theta = by_option
        if task.actions_vary:
            raise TypeError("OptionCritic needs every action to exist in every state")
        self.exploration = EpsilonGreedy(self.epsilon, self.clock, self.rng)
        limit = self.max_policy_step if self.baseline else None
        self.longest = math.inf if limit is None else limit * self.temperature
        self.pi, self.tally = np.zeros(task.n_options), Tally.of(["switches"])

    def weights(self, state: State) -> np.ndarray:
        """θ(s, o, ·) of the active option."""
        return jit.part(
            self.theta.values, self.theta.position(state, self.active * len(self.pi)), len(self.pi)
        )

    def choose(self, state: State) -> int:
        if self.active < 0:
            self.active = self.exploration.choose(self.q_option, state)
            self.tally.add(0, 1)
        softmax(self.weights(state), self.temperature, self.pi)
        action, draw = 0, self.rng.random() - self.pi[0]
        while draw >= 0 and action < len(self.pi) - 1:
            action += 1
            draw -= self.pi[action]
        return action

    def learn_from_option(self, t: Transition) -> None:
        o, column = self.active, self.active * len(self.pi) + t.option
        place = self.vartheta.position(t.next_state, o)
        beta = sigmoid(self.vartheta.values[place])
        going_on, best = (
            self.q_option.value(t.next_state, o),
            self.q_option.best_value(t.next_state),
        )
        switching = best - self.deliberation_cost
        target = t.reward + t.discount * ((1 - beta) * going_on + beta * switching)
        self.q_option.move_towards(t.state, o, target, self.alpha)
        self.q_action.move_towards(t.state, column, target, self.alpha)

        critique = self.q_action.value(t.state, column)
        if self.baseline:
            critique -= self.q_option.value(t.state, o)
        step = min(max(self.policy_alpha * critique, -self.longest), self.longest)
        theta = self.weights(t.state)
        for a in range(len(theta)):
            theta[a] += step * ((a == t.option) - self.pi[a])
        if t.discount > 0:
            advantage = going_on - switching
            self.vartheta.values[place] -= self.termination_alpha * beta * (1 - beta) * advantage
        if t.last or self.rng.random() < beta:
            self.active = -1

    def learned_options(self, results: Any, which: Any = None) -> list[Option]:
        """The first seed's options, with a row for each state or for each index of the view."""
        job = (results.jobs[0] if which is None else results.job(which)).first_seed()
        theta, beta = job.dense("theta")[0], special.expit(job.dense("vartheta")[0])
        pi = special.softmax(theta.reshape(*beta.shape, -1) / self.temperature, axis=2)
        numbering = None if self.view else job.facts.get("numbering")
        return [
            Option(None, pi[:, o], beta[:, o], f"option {o}", self.view, numbering=numbering)
            for o in range(self.n_options)
        ]

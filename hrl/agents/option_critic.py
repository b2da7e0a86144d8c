"""Tabular option-critic (Bacon, Harb and Precup 2017), with a deliberation cost."""

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, no_options, prepared
from hrl.agents.exploration import EpsilonGreedy
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.steps import State, Step
from hrl.core.view import View
from hrl.options.calls import Calls
from hrl.options.option import Option
from hrl.options.softmax import SoftmaxOptions, as_options, sigmoid
from hrl.values.table import Table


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

    options: None = no_options()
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
    q_option: Table = prepared()
    q_action: Table = prepared()
    theta: Table = prepared()
    vartheta: Table = prepared()
    option_set: SoftmaxOptions = prepared()
    exploration: EpsilonGreedy = prepared()
    longest: float = prepared()
    fixed_options: ClassVar[str] = "they are its weights"

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        actions = task.env.traits.actions
        self.q_option, self.vartheta, self.q_action, self.theta = (
            task.table(0.0, self.view, columns=self.n_options * n)
            for n in (1, 1, len(actions), len(actions))
        )
        unlearned = [Option(None, 0, 1, f"option {o}") for o in range(self.n_options)]
        task.options = SoftmaxOptions(
            world=task.env,
            calls=Calls.of(unlearned, actions),
            theta=self.theta,
            vartheta=self.vartheta,
            temperature=self.temperature,
            actions_vary=task.env.traits.actions_vary,
            actions=jit.constant(np.arange(len(actions)), np.int32),
            pi=np.zeros(len(actions)),
            rows={"actions": actions, **self._rows(task)},
        )
        self.execute(task.options)
        self.exploration = EpsilonGreedy(self.epsilon, self.clock, self.rng)
        limit = self.max_policy_step if self.baseline else None
        self.longest = math.inf if limit is None else limit * self.temperature
        self.tally = Tally.of(["switches"])

    def _rows(self, task: Task) -> dict[str, Any]:
        """In an MDP the options come out by state, with the actions that exist in each."""
        if (mdp := task.env.traits.model) is None:
            simulator = task.world if task.env.traits.actions_vary else None
            return {"view": task.env.usual_view(self.view), "simulator": simulator}
        exists = mdp.choices.dense(np.ones(len(mdp.choices.column), bool), False)
        exists[~exists.any(axis=1)] = True
        index = jit.constant(self.view.tabulate(mdp.labels)[0]) if self.view else None
        return {"labels": mdp.labels, "exists": jit.constant(exists), "index": index}

    def choose(self, state: State) -> int:
        self.tally.add(0, 1)
        return self.exploration.choose(self.q_option, state)

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        return self.q_option.row(state)

    def learn_from_step(self, step: Step) -> None:
        state, o, pi = step.state, step.option, self.option_set.pi
        column, after = o * len(pi) + step.action, self.vartheta.position(step.next_state, o)
        beta = sigmoid(self.vartheta.values[after])
        going_on = self.q_option.value(step.next_state, o)
        switching = self.q_option.best_value(step.next_state) - self.deliberation_cost
        target = step.reward + step.discount * ((1 - beta) * going_on + beta * switching)
        self.q_option.move_towards(state, o, target, self.alpha)
        self.q_action.move_towards(state, column, target, self.alpha)

        critique = self.q_action.value(state, column)
        if self.baseline:
            critique -= self.q_option.value(state, o)
        change = min(max(self.policy_alpha * critique, -self.longest), self.longest)
        theta = self.option_set.weights(state, o)
        for a in range(len(theta)):
            # T ∂ log π(action) / ∂θ(a)
            theta[a] += change * ((1.0 if a == step.action else 0.0) - pi[a])
        if step.discount > 0:
            advantage = going_on - switching
            self.vartheta.values[after] -= self.termination_alpha * beta * (1 - beta) * advantage

    def learned_options(self, results: Any, which: Any = None) -> list[Option]:
        """The first seed's options, with a row for each state or for each index of the view."""
        job = (results.jobs[0] if which is None else results.job(which)).first_seed()
        if self.view is None and job.keeps_agents:
            return [attrs.evolve(option, view=None) for option in results.options(job)]
        theta, vartheta = job.dense("theta")[0], job.dense("vartheta")[0]
        return as_options(theta, vartheta, self.temperature, view=self.view)

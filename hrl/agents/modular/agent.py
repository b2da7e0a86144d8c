"""An agent with several goals: each module learns its own values, and an arbiter chooses."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import counter, prepared
from hrl.agents.exploration import Plan
from hrl.agents.going_on import GoingOn
from hrl.agents.learner import Explorer
from hrl.agents.modular.arbiters import ArbiQ, Rule, checked_arbiter
from hrl.agents.modular.scores import Scores
from hrl.agents.revision import Revision
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.steps import State, Step, Transition
from hrl.values.table import Table
from hrl.worlds.simulator import Module


def _by_module() -> Any:
    return attrs.field(factory=dict, converter=lambda x: dict(x or {}), metadata=checks.PYTHON_ONLY)


@attrs.define(kw_only=True)
class ModularAgent(Explorer):
    """Qᵢ(s, o) += α [Rᵢ + γᵏ Qᵢ(s′, o′) − Qᵢ(s, o)], for every module i, whatever is executed.

    The curves gain `module.<name>`, each module's reward, and `loss.<name>`, the sum over
    decisions of max Qᵢ(s, ·) − Qᵢ(s, o).

    Attributes:
        modules: by default the world's.
        arbiter: a function such as those of `hrl.arbitration`, one's name, or "arbi_q".
        learning: "sarsa", where o′ is the option chosen next, or "q", where it is each one's best.
        weights, scales: by module name, to replace the modules' own.
    """

    modules: list[Module] | None = attrs.field(default=None, metadata=checks.PYTHON_ONLY)
    arbiter: Any = attrs.field(
        default="greatest_mass", converter=checked_arbiter, metadata=checks.PYTHON_ONLY
    )
    learning: str = checks.setting("sarsa", checks.one_of, ["sarsa", "q"])
    weights: dict[str, float] = _by_module()
    scales: dict[str, float] = _by_module()
    scores: Scores = prepared()
    is_sarsa: bool = prepared()
    shares: np.ndarray = prepared()
    scale: np.ndarray = prepared()
    paid: np.ndarray = prepared()
    """Each module's reward for the latest step."""
    earned: np.ndarray = prepared()
    going_on: Any = prepared()
    plan: Plan = prepared()
    discount: float = counter(1.0)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        modules = self.modules = self._modules(task)
        is_learned = isinstance(self.arbiter, ArbiQ)
        arbiter = jit.clone(self.arbiter) if is_learned else Rule(self.arbiter)
        arbiter.prepare(task, self, len(modules))
        tables = [task.table(self.initial_q, module.view) for module in modules]
        self.scores = Scores.of(tables, [m.weight for m in modules], arbiter, task.n_options)
        self._go_on_with([GoingOn.of(task, self.initial_q, m.view) for m in modules])
        self.is_sarsa, self.plan = self.learning == "sarsa", Plan()
        self.paid, self.earned = np.zeros(len(modules)), np.zeros(len(modules))
        self.shares = jit.constant([_shares(m, task.env.traits.reward_parts) for m in modules])
        self.scale = jit.constant([module.scale for module in modules])
        rewards, losses = ([f"{kind}.{m.name}" for m in modules] for kind in ("module", "loss"))
        self.tally = Tally.of(rewards + losses, minimised=losses)

    def _go_on_with(self, each: list[Any]) -> None:
        self.going_on = jit.Switch(each, ("record", "settle", "completed"))

    def renumber(self, task: Task, revision: Revision) -> None:
        old, pairs = self.scores, zip(self.going_on.items, self.modules or [], strict=True)
        self._go_on_with(
            [g.renumbered(revision) or GoingOn.of(task, self.initial_q, m.view) for g, m in pairs]
        )
        self.scores = Scores.of(old.tables.items, old.weight, old.arbiter, task.n_options)
        self.scores.losses[:] = old.losses
        self.scores.arbiter.renumber(task, revision)
        self.plan.renumber(revision.unchanged)

    def outline(self) -> list[str]:
        return [module.name for module in self.modules or []]

    def abandon_option(self) -> None:
        for going_on in self.going_on.items:
            going_on.abandon()
        self.scores.arbiter.abandon_option()
        self.plan.take()

    def _modules(self, task: Task) -> list[Module]:
        modules = list(self.modules or task.env.modules())
        if not modules or not all(isinstance(module, Module) for module in modules):
            raise TypeError("This world has no modules of its own: give modules=[hrl.Module(...)]")
        names = [module.name for module in modules]
        if len(set(names)) < len(names):
            raise ValueError(f"Modules need different names, not {names}")
        for name in self.weights | self.scales:
            checks.one_of("A module's name", name, names)
        return [
            attrs.evolve(
                m, weight=self.weights.get(m.name, m.weight), scale=self.scales.get(m.name, m.scale)
            )
            for m in modules
        ]

    def tables(self) -> dict[str, Table]:
        pairs = zip(self.modules or [], self.scores.tables.items, strict=True)
        own = {f"module.{module.name}": table for module, table in pairs}
        return own | self.scores.arbiter.tables()

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        self.scores.compute(state, False)
        return self.scores.row(state)

    def decide(self, state: State) -> int:
        self.scores.compute(state, True)
        option = self.exploration.choose(self.scores, state)
        self.scores.count_losses(option)
        return option

    def choose(self, state: State) -> int:
        option, self.discount = self.plan.take(), 1.0
        if option < 0:
            option = self.decide(state)
        for i in range(len(self.earned)):
            self.earned[i] = 0.0
            self.tally.add(len(self.earned) + i, self.scores.losses[i])
        return option

    def learn_from_step(self, step: Step) -> None:
        for i in range(len(self.earned)):
            reward = self.shares[i, 0] * step.reward
            for part in range(self.shares.shape[1] - 1):
                reward += self.shares[i, 1 + part] * step.parts[part]
            self.paid[i] = reward * self.scale[i]
            self.earned[i] += self.discount * reward * self.scale[i]
            self.tally.add(i, self.paid[i])
        self.discount *= step.discount

    def learn_going_on(self, step: Step) -> None:
        for i in range(len(self.paid)):
            self.going_on.record(i, step, self.paid[i], self.alpha)
        self.scores.arbiter.learn_going_on(step)

    def learn_from_option(self, t: Transition) -> None:
        tables, arbiter, following = self.scores.tables, self.scores.arbiter, -1
        if (self.is_sarsa or arbiter.learns) and t.discount > 0:
            following = self.decide(t.next_state)
        for i in range(len(self.earned)):
            rest = 0.0
            if t.discount > 0 and self.is_sarsa:
                rest = tables.value(i, t.next_state, following)
            elif t.discount > 0:
                rest = tables.best_value(i, t.next_state)
            tables.move_towards(
                i, t.state, t.option, self.earned[i] + t.discount * rest, self.alpha
            )
            self.going_on.settle(i, rest, self.alpha)
        arbiter.learn(t)
        self.plan.make(t, following)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        for i in range(len(self.earned)):
            target = self.going_on.completed(i, self.earned[i], t.discount)
            self.scores.tables.move_towards(i, t.state, t.option, target, self.alpha)
        self.scores.arbiter.learn_from_unfinished(t)


def _shares(module: Module, parts: tuple[str, ...]) -> list[float]:
    """What a module takes of the whole reward, and then of each part."""
    for part in module.reward or ():
        if part not in parts:
            hint = checks.suggest(part, parts) if parts else "This world's reward has no parts."
            raise ValueError(f"Module '{module.name}' asks for the reward part '{part}'. {hint}")
    return [float(module.reward is None), *(float(part in (module.reward or ())) for part in parts)]

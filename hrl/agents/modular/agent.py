"""An agent with several goals: each module learns its own values, and an arbiter chooses."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Explorer, Step, prepared
from hrl.agents.going_on import GoingOn, Leg
from hrl.agents.modular.arbiters import ArbiQ, Rule, checked_arbiter
from hrl.agents.tally import Tally
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.random import Random, argmax, top_two
from hrl.core.steps import State
from hrl.options.execution import Transition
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
    arbitration: "_Arbitration" = prepared()
    is_sarsa: bool = prepared()
    shares: np.ndarray = prepared()
    scale: np.ndarray = prepared()
    paid: np.ndarray = prepared()
    """Each module's reward for the latest step."""
    earned: np.ndarray = prepared()
    going_on: Any = prepared()
    discount: float = attrs.field(default=1.0, init=False, repr=False)
    planned: int = attrs.field(default=-1, init=False, repr=False)

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        modules = self.modules = self._modules(task)
        judge = jit.clone(self.arbiter) if isinstance(self.arbiter, ArbiQ) else Rule(self.arbiter)
        judge.prepare(task, self, len(modules))
        self.arbitration = _Arbitration.of(
            [task.table(self.initial_q, m.view) for m in modules], modules, judge, task.n_options
        )
        self.is_sarsa, self.earned = self.learning == "sarsa", np.zeros(len(modules))
        self.paid = np.zeros(len(modules))
        each = [GoingOn.of(task, self.initial_q, m.view, self.alpha) for m in modules]
        self.going_on = jit.switch(each, "record", "settle", "completed")
        self.shares = jit.constant([_shares(module, task.reward_parts) for module in modules])
        self.scale = jit.constant([module.scale for module in modules])
        self.tally = Tally.of(f"{kind}.{m.name}" for kind in ("module", "loss") for m in modules)

    def _modules(self, task: Task) -> list[Module]:
        modules = list(self.modules or getattr(task.world, "modules", list)())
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
        pairs = zip(self.modules or [], self.arbitration.tables.items(), strict=True)
        own = {"arbiter": self.arbitration.judge.q} if self.arbitration.judge.learns else {}
        return {f"module.{module.name}": table for module, table in pairs} | own

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        self.arbitration.score(state, False)
        return self.arbitration.row(state)

    def decide(self, state: State) -> int:
        self.arbitration.score(state, True)
        option = self.exploration.choose(self.arbitration, state)
        self.arbitration.count_losses(option)
        return option

    def choose(self, state: State) -> int:
        option = self.planned if self.planned >= 0 else self.decide(state)
        self.planned, self.discount = -1, 1.0
        for i in range(len(self.earned)):
            self.earned[i] = 0.0
            self.tally.add(len(self.earned) + i, self.arbitration.losses[i])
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

    def learn_going_on(self, leg: Leg, reward: float) -> None:
        for i in range(len(self.paid)):
            self.going_on.record(i, leg, self.paid[i])
        self.arbitration.judge.learn_going_on(leg, reward)

    def learn_from_option(self, t: Transition) -> None:
        tables, judge, following = self.arbitration.tables, self.arbitration.judge, -1
        if (self.is_sarsa or judge.learns) and t.discount > 0:
            following = self.decide(t.next_state)
        for i in range(len(self.earned)):
            rest = 0.0
            if t.discount > 0:
                sarsa = self.is_sarsa
                rest = (
                    tables.value(i, t.next_state, following)
                    if sarsa
                    else tables.best_value(i, t.next_state)
                )
            tables.move_towards(
                i, t.state, t.option, self.earned[i] + t.discount * rest, self.alpha
            )
            self.going_on.settle(i, rest)
        judge.learn(t)
        self.planned = -1 if t.last else following

    def learn_from_unfinished_option(self, t: Transition) -> None:
        for i in range(len(self.earned)):
            target = self.going_on.completed(i, self.earned[i], t.discount)
            self.arbitration.tables.move_towards(i, t.state, t.option, target, self.alpha)
        self.arbitration.judge.learn_from_unfinished(t)


def _shares(module: Module, parts: tuple[str, ...]) -> list[float]:
    """What a module takes of the whole reward, and then of each part."""
    for part in module.reward or ():
        if part not in parts:
            hint = checks.suggest(part, parts) if parts else "This world's reward has no parts."
            raise ValueError(f"Module '{module.name}' asks for the reward part '{part}'. {hint}")
    return [float(module.reward is None), *(float(part in (module.reward or ())) for part in parts)]


@attrs.define(eq=False)
class _Arbitration:
    """The modules' values in one state, and the arbiter's scores: a row to explore around.

    The arbiter sees only the options that can start.
    """

    tables: Any
    judge: Any
    weight: np.ndarray
    losses: np.ndarray
    values: np.ndarray
    weighted: np.ndarray
    options: np.ndarray
    scores: np.ndarray
    count: int = 0

    @classmethod
    def of(
        cls, tables: list[Table], modules: list[Module], judge: Any, width: int
    ) -> "_Arbitration":
        switch = jit.switch(tables, "row", "value", "best_value", "move_towards")
        weight, n = jit.constant([module.weight for module in modules]), len(modules)
        rows = np.zeros(n * width), np.zeros(n * width), np.zeros(width, np.int32), np.zeros(width)
        return cls(switch, judge, weight, np.zeros(n), *rows)

    @jit.large
    def score(self, state: State, exploring: bool) -> None:
        n = len(self.weight)
        for i in range(n):
            options, values = self.tables.row(i, state)
            self.count = len(options)
            for k in range(self.count):
                self.options[k], self.values[i * self.count + k] = options[k], values[k]
                self.weighted[i * self.count + k] = self.weight[i] * values[k]
        q = jit.part(self.weighted, 0, n * self.count).reshape((n, self.count))
        scores = self.judge.scores(state, q, exploring)
        if scores.ndim != 1 or len(scores) != self.count:
            raise ValueError("An arbiter must return one score for each column of q")
        for k in range(self.count):
            if np.isnan(scores[k]):
                raise ValueError("An arbiter returned a score of NaN")
            self.scores[k] = scores[k]

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        return jit.part(self.options, 0, self.count), jit.part(self.scores, 0, self.count)

    def greedy(self, state: State, rng: Random) -> int:
        return self.options[argmax(jit.part(self.scores, 0, self.count), rng)]

    def count_losses(self, option: int) -> None:
        k = 0
        while self.options[k] != option:
            k += 1
        for i in range(len(self.losses)):
            values = jit.part(self.values, i * self.count, self.count)
            self.losses[i] = top_two(values)[0] - values[k]

"""`Explorer`, an agent with a step size and exploration, and `Learner`, which adds a Q table."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.agent import Agent, prepared
from hrl.agents.exploration import EpsilonGreedy, Softmax
from hrl.agents.going_on import GoingOn, NeverCut, ending_with
from hrl.agents.revision import Revision
from hrl.agents.task import Task
from hrl.core import checks, hooks
from hrl.core.steps import State, Step, Transition
from hrl.core.view import View
from hrl.values.schedules import scheduled
from hrl.values.table import Table


def _initial_q(value: Any) -> Any:
    if np.ndim(value):
        return jit.constant(checks.floats("initial_q", value).copy())
    return checks.number("initial_q", value)


@attrs.define(kw_only=True)
class Explorer(Agent):
    """An agent with a step size and a way to explore.

    Attributes:
        alpha: the step size, a number or a schedule.
        temperature: if given, it explores by softmax, and not ε-greedily.
        epsilon: the chance of a uniformly random option; 0.1 unless there is a temperature.
        initial_q: a number, or an array (S, O).
    """

    alpha: Any = checks.setting(0.1, scheduled, 0, 1, above=True)
    temperature: Any = checks.setting(None, scheduled, 0, above=True)
    epsilon: Any = checks.setting(
        attrs.Factory(lambda self: 0.1 if self.temperature is None else None, True),
        scheduled,
        0,
        1,
        optional=True,
    )
    initial_q: Any = attrs.field(default=0.0, converter=_initial_q, metadata=checks.PYTHON_ONLY)
    exploration: EpsilonGreedy | Softmax = prepared()

    def __attrs_post_init__(self) -> None:
        if (self.epsilon is None) == (self.temperature is None):
            raise ValueError(
                "Give exactly one of epsilon (ε-greedy) and temperature (softmax), and leave the"
                " other as None (null in a config)"
            )

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        if self.temperature is None:
            self.exploration = EpsilonGreedy(self.epsilon, self.clock, self.rng)
        else:
            self.exploration = Softmax(self.temperature, self.clock, self.rng)


@attrs.define(kw_only=True)
class Learner(Explorer):
    """An agent that explores around the table `q`.

    Attributes:
        view: what the table sees of a state; by default all of an MDP's, or a simulator's own view.
        interrupt: whether to stop an option in a state where another has a higher value.
    """

    view: Any = checks.converted(View.of, None)
    interrupt: bool = checks.setting(False, checks.flag, metadata=jit.SHAPE)
    q: Table = prepared()
    going_on: GoingOn | NeverCut = prepared()

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.q = task.table(self.initial_q, self.view)
        self.going_on = self.value_of_going_on(task)

    def value_of_going_on(self, task: Task) -> GoingOn | NeverCut:
        if task.cuts_options:
            _check_completable(type(self))
        return GoingOn.of(task, self.initial_q, self.view)

    def value_after_option(self, state: State) -> float:
        """V(s) where an option stops, which the value of going on builds on: max Q(s, ·)."""
        return self.q.best_value(state)

    def renumber(self, task: Task, revision: Revision) -> None:
        self.going_on = self.going_on.renumbered(revision) or self.value_of_going_on(task)

    def abandon_option(self) -> None:
        self.going_on.abandon()

    def learn_going_on(self, step: Step) -> None:
        self.going_on.record(step, step.reward, self.alpha)
        if step.option_ended and self.going_on.is_waiting():
            rest = self.value_after_option(step.next_state) if step.discount else 0.0
            self.going_on.settle(rest, self.alpha)

    def learn_from_unfinished_option(self, t: Transition) -> None:
        """Learn as if the option had ended the episode, with R + γᵏ G(s′, o) for its reward."""
        self.learn_from_option(ending_with(t, self.going_on.completed(t.reward, t.discount)))

    def choose(self, state: State) -> int:
        return self.exploration.choose(self.q, state)

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        return self.q.row(state)

    def interrupts(self, state: State, option: int) -> bool:
        """Where the option cannot start, `q` has no value for going on with it, so it goes on."""
        return self.interrupt and -np.inf < self.q.value(state, option) < self.q.best_value(state)

    def interruptible(self, can_start: np.ndarray, is_nested: np.ndarray) -> np.ndarray:
        return self.interrupt & can_start


def _check_completable(cls: type) -> None:
    """Refuse a user's rule that the default for a cut execution would mislead."""
    methods = hooks.users_methods(cls)
    if "learn_from_option" not in methods or "learn_from_unfinished_option" in methods:
        return
    rule, cut = methods["learn_from_option"], "A time limit can cut an option short, but"
    lengths = {(name, "steps") for name in rule.__code__.co_varnames[1:2]}
    if lengths & hooks.attributes(hooks.reached_from(cls, ["learn_from_option"]), "LOAD_ATTR"):
        raise TypeError(
            f"{cut} {cls.__name__} learns from its length, which is then unknown. Define"
            " learn_from_unfinished_option(self, t)"
        )
    named = hooks.names_in(hooks.reached_from(cls, methods))
    if not named & {"q", "learn_from_option"} and "value_after_option" not in methods:
        raise TypeError(
            f"{cut} the rest of it is valued by the table q, which {cls.__name__} never writes."
            " Define value_after_option(self, state), to give V from your own values"
        )

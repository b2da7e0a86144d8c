"""`Agent`, which the loop drives, and `Learner`, an agent with a Q table and exploration."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl import jit
from hrl.agents.exploration import EpsilonGreedy, Softmax
from hrl.agents.going_on import STOPPED, GoingOn, Leg, ending_with
from hrl.agents.tally import NoTally
from hrl.agents.task import Task
from hrl.core import checks, hooks
from hrl.core.random import Random
from hrl.core.steps import Clock, State
from hrl.core.view import View
from hrl.options.execution import Transition
from hrl.options.option import Option, option_list
from hrl.values.schedules import Schedule, following, scheduled
from hrl.values.table import Table


class Step(NamedTuple):
    """One primitive step, taken while `option` was under way. `discount` is γ, or 0 at the end."""

    state: State
    option: int
    action: int
    reward: float
    discount: float
    next_state: State
    parts: Any
    """The reward's named parts, by number; or the whole reward alone."""


def prepared() -> Any:
    """Declares a field that `prepare` fills."""
    return attrs.field(init=False, default=None, repr=False, eq=False)


@attrs.define
class Agent:
    """Settings and tables, with the methods that the loop calls. Those run compiled.

    Attributes:
        options: what it chooses among; None for the world's primitives.
        tally: replace it with a `Tally` to add columns to the curves.
    """

    options: list[Option] | None = attrs.field(
        default=None, converter=attrs.converters.optional(option_list), metadata=checks.PYTHON_ONLY
    )
    rng: Random = prepared()
    clock: Clock = prepared()
    tally: Any = prepared()

    def prepare(self, task: Task) -> None:
        """Make the tables. This runs once, on a copy, and every seed starts from the result."""
        self.rng, self.clock, self.tally = task.rng, task.clock, NoTally()
        for name, field in jit.fields_of(self).items():
            if isinstance(field, Schedule):
                object.__setattr__(self, name, following(field, task.clock))

    def tables(self) -> dict[str, Table]:
        """What `Results` keeps of each seed: by default, every table among the fields."""
        return dict(_tables_in(self))

    def choose(self, state: State) -> int:
        """The number of an option that can start in this state."""
        raise NotImplementedError("An agent must define choose(self, state)")

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The options that can start, in order, and scores whose maxima are its greedy policy."""
        raise NotImplementedError("evaluate_every needs an agent with preferences(self, state)")

    def interrupts(self, state: State, option: int) -> bool:
        """Whether to stop an option that would go on in this state."""
        return False

    def interruptible_entries(self, task: Task) -> np.ndarray:
        """In an MDP, the mask of the options' entries where it can learn to interrupt."""
        return np.zeros(len(task.options.beta), bool)

    def is_full(self) -> bool:
        """Whether `grow`, which runs in Python and may replace arrays, is due before a step."""
        return False

    def grow(self) -> None:
        raise NotImplementedError("An agent that can be full must define grow(self)")

    def learn_from_step(self, step: Step) -> None:
        """Called after each primitive step."""

    def learn_going_on(self, leg: Leg, reward: float) -> None:
        """Called after that, to learn the value of going on with the option under way."""

    def learn_from_option(self, t: Transition) -> None:
        """Called when an option stops, by its β or because the episode terminates."""

    def learn_from_unfinished_option(self, t: Transition) -> None:
        """Called in place of `learn_from_option` when a time limit cuts an option short."""


def _tables_in(holder: Any, path: str = "") -> Iterator[tuple[str, Table]]:
    """Those in tuples and in users' objects too, by dotted names."""
    fields = dict(enumerate(holder)) if isinstance(holder, tuple) else jit.fields_of(holder)
    for name, field in fields.items():
        if isinstance(field, Table):
            yield f"{path}{name}", field
        elif not jit.is_builtin(type(field)) and not isinstance(field, Agent):
            yield from _tables_in(field, f"{path}{name}.")


def prepared_copy(agent: Agent, task: Task) -> Agent:
    """A copy that is ready to run, once its class has been checked."""
    hooks.check_spelling(type(agent))
    agent = jit.clone(agent)
    with task.own_randomness():
        agent.prepare(task)
    if agent.rng is not task.rng:
        raise TypeError(f"{type(agent).__name__}.prepare must call super().prepare(task)")
    if len(agent.options or task.option_list) != task.n_options:
        raise ValueError(
            f"{type(agent).__name__}.prepare changed the agent's options. Give them when it is made"
        )
    return agent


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
    exploration: Any = prepared()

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


def check_exploration(agent: Agent) -> None:
    """After a run, refuse an ε or a temperature that was assigned to, and then not explored by."""
    cls, exploration = type(agent), getattr(agent, "exploration", None)
    if not isinstance(exploration, EpsilonGreedy | Softmax):
        return
    name = "epsilon" if isinstance(exploration, EpsilonGreedy) else "temperature"
    stored = hooks.attributes(hooks.users_methods(cls).values(), "STORE_ATTR")
    read = hooks.attributes(hooks.reached_from(cls, ["choose"]), "LOAD_ATTR")
    if name in {field for _, field in stored} and ("self", name) not in read:
        value = getattr(agent, name, None)
        if isinstance(value, int | float) and value != getattr(exploration, name):
            raise TypeError(
                f"{cls.__name__} assigns to {name}, but explores by the one that prepare found."
                f" Give it a schedule, such as {name}=hrl.Exponential(1, 0.01, episodes=100)"
            )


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
    going_on: Any = prepared()

    def prepare(self, task: Task) -> None:
        super().prepare(task)
        self.q = task.table(self.initial_q, self.view)
        self.going_on = self.value_of_going_on(task)

    def value_of_going_on(self, task: Task) -> Any:
        if task.cuts_options:
            _check_completable(type(self))
        return GoingOn.of(task, self.initial_q, self.view, self.alpha)

    def value_after_option(self, state: State) -> float:
        """V(s) where an option stops, which the value of going on builds on: max Q(s, ·)."""
        return self.q.best_value(state)

    def learn_going_on(self, leg: Leg, reward: float) -> None:
        self.going_on.record(leg, reward)
        if leg.next_call == STOPPED and self.going_on.is_waiting():
            self.going_on.settle(self.value_after_option(leg.next_state) if leg.discount else 0.0)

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

    def interruptible_entries(self, task: Task) -> np.ndarray:
        options = task.options
        root = options.calls.root[options.entries.column]
        return self.interrupt & (options.starts.find_all(options.entries.rows(), root) >= 0)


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

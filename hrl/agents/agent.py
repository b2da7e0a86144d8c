"""`Agent`: settings and tables, with the methods that the loop calls."""

from collections.abc import Iterator
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.agents import revision
from hrl.agents.revision import Revision
from hrl.agents.tally import NoTally
from hrl.agents.task import Task
from hrl.core import checks, hooks
from hrl.core.fields import HELD_ELSEWHERE
from hrl.core.protocols import OptionSet
from hrl.core.random import Random
from hrl.core.steps import Clock, State, Step, Transition
from hrl.options.option import Option, option_list
from hrl.values.schedules import Schedule, following
from hrl.values.table import Table


def prepared(**metadata: Any) -> Any:
    """Declares a field that `prepare` fills."""
    return attrs.field(init=False, default=None, repr=False, eq=False, metadata=metadata)


def counter(start: Any = 0) -> Any:
    """Declares a number that is no setting."""
    return attrs.field(default=start, init=False, repr=False)


def no_options() -> Any:
    """Declares `options`, in an agent that is given none."""
    return attrs.field(default=None, init=False, repr=False, metadata=checks.PYTHON_ONLY)


@attrs.define
class Agent:
    """The methods from `choose` to `is_full` run compiled, and all others in Python.

    Attributes:
        options: what it chooses among; None for the world's primitives.
        option_set: those, as the loop executes them.
        tally: replace it with a `Tally` to add columns to the curves.
        fixed_options: why its options cannot be revised, if they cannot.
    """

    options: list[Option] | None = attrs.field(
        default=None,
        converter=attrs.converters.optional(option_list),
        metadata=checks.PYTHON_ONLY | HELD_ELSEWHERE,
    )
    rng: Random = prepared()
    clock: Clock = prepared()
    tally: Any = prepared()
    option_set: OptionSet = prepared()
    _startable: np.ndarray = prepared(**jit.SCRATCH)
    _training: Any = prepared(**checks.PYTHON_ONLY, **jit.SCRATCH)
    fixed_options: ClassVar[str] = ""
    _in_python: ClassVar[tuple[str, ...]] = ("prepare", "grow", "revise", "renumber", "tables")

    def prepare(self, task: Task) -> None:
        """Make the tables. This runs once, on a copy, and every seed starts from the result."""
        self.rng, self.clock, self.tally, task.agent = task.rng, task.clock, NoTally(), self
        self.execute(task.options)
        for name, field in jit.fields_of(self).items():
            if isinstance(field, Schedule):
                object.__setattr__(self, name, following(field, task.clock))

    def execute(self, options: OptionSet) -> None:
        """Have the loop run these options, among which `choose` then picks."""
        self.option_set, self._startable = options, np.zeros(options.calls.n_options, np.int32)

    def tables(self) -> dict[str, Table]:
        """Those that `Results` shows by name: by default, every table among the fields."""
        return dict(_tables_in(self))

    def choose(self, state: State) -> int:
        """The number of an option that can start in this state."""
        raise NotImplementedError("An agent must define choose(self, state)")

    def can_start(self, state: State, option: int) -> bool:
        return self.option_set.can_start(state, option)

    def startable(self, state: State) -> np.ndarray:
        """The numbers of the options that can start, in order, until the next call."""
        return self.option_set.startable(state, self._startable)

    def preferences(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        """The options that can start, in order, and scores whose maxima are its greedy policy."""
        raise NotImplementedError("evaluate_every needs an agent with preferences(self, state)")

    def learn_from_step(self, step: Step) -> None:
        """Called after each primitive step."""

    def interrupts(self, state: State, option: int) -> bool:
        """Whether to stop an option that would go on in this state."""
        return False

    def learn_going_on(self, step: Step) -> None:
        """Called after those two, with the step as any interruption has left it.

        Here `step.call` is the one that was under way in `step.state`, before it called others.
        """

    def learn_from_option(self, t: Transition) -> None:
        """Called when an option stops, by its β or because the episode terminates."""

    def learn_from_unfinished_option(self, t: Transition) -> None:
        """Called in place of `learn_from_option` when a time limit cuts an option short."""

    def needs_revision(self) -> bool:
        """Asked once, at the end of each step: whether `revise` is due."""
        return False

    def is_full(self) -> bool:
        """Whether `grow` is due before another step can be taken."""
        return False

    def revise(self, task: Task) -> None:
        """Change anything about this seed's agent, its options included."""
        raise NotImplementedError("An agent that needs revision must define revise(self, task)")

    def grow(self) -> None:
        """Replace arrays by larger ones."""
        raise NotImplementedError("An agent that can be full must define grow(self)")

    def renumber(self, task: Task, revision: Revision) -> None:
        """Follow a change of options, in whatever holds their numbers and is not a table."""

    def outline(self) -> Any:
        """What its tables stand for, beside options, by name. It can go on only with the same."""
        return None

    def abandon_option(self) -> None:
        """Forget the option under way, which is gone, or belongs to an episode that is."""

    def interruptible(self, can_start: np.ndarray, is_nested: np.ndarray) -> np.ndarray:
        """Of some places where an option is under way, those where it can learn to interrupt."""
        return np.zeros(len(can_start), bool)


def _tables_in(holder: Any, path: str = "") -> Iterator[tuple[str, Table]]:
    """Those in tuples and in users' objects too, by dotted names."""
    fields = dict(enumerate(holder)) if isinstance(holder, tuple) else jit.fields_of(holder)
    for name, field in fields.items():
        if isinstance(field, Table):
            yield f"{path}{name}", field
        elif not jit.is_builtin(type(field)) and not isinstance(field, Agent):
            yield from _tables_in(field, f"{path}{name}.")


def prepared_copy(agent: Agent, task: Task) -> Agent:
    """A copy that is ready to run, once its class has been checked. It becomes the task's."""
    cls = type(agent)
    hooks.check_spelling(cls)
    if cls.revise is not Agent.revise and cls.needs_revision is Agent.needs_revision:
        hooks.check_called(cls, "revise", "Define needs_revision(self), to say when it is due")
    agent = jit.clone(agent)
    if agent.options is not None:
        object.__setattr__(agent, "options", task.option_list)
    with task.env.guard():
        agent.prepare(task)
        if task.agent is not agent:
            raise TypeError(f"{cls.__name__}.prepare must call super().prepare(task)")
        revision.follow_assignment(task)
    task.renumbering = None
    return agent

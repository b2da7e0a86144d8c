"""What an agent is given: a world, its options there, and the means to make tables and options."""

from typing import Any, ClassVar, cast

import attrs
import numpy as np

from hrl.agents import revision
from hrl.core import checks
from hrl.core.protocols import OptionSet, World
from hrl.core.random import Random
from hrl.core.steps import Clock, State
from hrl.core.view import View
from hrl.options.calls import NONE
from hrl.options.columns import OPTIONS, OWN, Columns
from hrl.options.option import Option
from hrl.options.sets import option_set
from hrl.options.tabulated import TabulatedOptions
from hrl.planning import unrolled
from hrl.values.table import SparseTable, StateTable, Table
from hrl.values.view_table import ViewTable
from hrl.worlds.opening import open_world

_USE_STEPS = "Give steps= in place of episodes=, or set max_episode_steps="
_NOT_FINITE = "initial_q must be finite wherever an option can start"


def _initial_at(initial: Any, where: Any, kind: str) -> np.ndarray:
    """An option can be under way where it cannot start, and so has the value −∞."""
    values = np.asarray(initial, float)[where]
    return values if kind == OPTIONS else np.nan_to_num(values, neginf=0)


def _field(**default: Any) -> Any:
    return attrs.field(metadata=checks.PYTHON_ONLY, **default)


@attrs.define(eq=False, repr=False)
class Task:
    """One world, and one agent's options in it. Each seed has its own copy.

    Attributes:
        env: the world, opened.
        options: the agent's.
        has_time_limit: whether the run sets one.
        agent: the prepared agent.
        revisions: how many times its options have changed.
        renumbering: each call's number after those changes that the loop has yet to follow.
    """

    env: World = _field()
    options: OptionSet = _field()
    has_time_limit: bool = _field(default=False)
    clock: Clock = _field(factory=Clock)
    rng: Random = _field(factory=Random)
    agent: Any = _field(default=None)
    revisions: int = _field(default=0)
    renumbering: np.ndarray | None = _field(default=None)
    _traps: dict[int, str | None] = _field(factory=dict, init=False)
    is_stored: ClassVar[bool] = False

    @classmethod
    def of(cls, world: Any, options: list[Option] | None) -> Task:
        env = open_world(world)
        return cls(env, option_set(env, options))

    @property
    def world(self) -> Any:
        """As the user gave it."""
        return self.env.traits.given

    @property
    def n_options(self) -> int:
        return self.options.calls.n_options

    @property
    def option_list(self) -> list[Option]:
        return self.options.calls.options[: self.n_options]

    @property
    def option_names(self) -> list[str]:
        return self.options.calls.names[: self.n_options]

    @property
    def cuts_options(self) -> bool:
        """Whether an episode can be cut while an option would go on."""
        traits = self.env.traits
        can_cut = self.has_time_limit or traits.can_cut or traits.max_episode_steps is not None
        return can_cut and len(self.options.calls.extended) > 0

    def label(self, state: State) -> Any:
        """What users' functions and options see of a state that the loop has given."""
        return self.env.label(state)

    def table(self, initial: Any = 0.0, view: Any = None, *, columns: int | None = None) -> Table:
        """A new table of the options' values, from a number or an array (rows, options).

        It follows the options when they are revised. With `columns`, it has that many in their
        place, all allowed everywhere.
        """
        view = None if view is None else View.of(view)
        if columns is None:
            return self.table_of(OPTIONS, initial, view)
        rows = self.env.indexer(view)
        self._check_initial(initial, view, (rows.size, columns))
        return ViewTable.filled(rows, checks.whole("columns", columns), self.clock, initial, OWN)

    def table_of(self, kind: str, initial: Any, view: View | None) -> Table:
        """One with these `Columns`. An array's values go to all that is under each option."""
        calls, pairs = self.options.calls, self.options.pairs(kind)
        columns = Columns.of(kind, calls, len(self.env.traits.actions))
        if pairs and view is None:
            self._check_initial(initial, view, (pairs.n_rows, self.n_options))
            if np.ndim(initial):
                option = columns.spread(calls.root)[pairs.column]
                initial = _initial_at(initial, (pairs.rows(), option), kind)
            if not np.isfinite(initial).all():
                raise ValueError(_NOT_FINITE)
            cls = StateTable if kind == OPTIONS else SparseTable
            return cls.filled(pairs, self.clock, initial, kind)
        rows, options = self.env.indexer(view), self.options if kind == OPTIONS else None
        self._check_initial(initial, view, (rows.size, self.n_options))
        if np.ndim(initial):
            initial = _initial_at(initial, (slice(None), columns.spread(calls.root)), kind)
        table = ViewTable.filled(rows, columns.width, self.clock, initial, kind, options)
        table.mark_impossible(pairs)
        return table

    def _check_initial(self, initial: Any, view: View | None, shape: tuple[int, int]) -> None:
        if np.ndim(initial) and view is None and self.env.traits.is_live:
            raise ValueError("In a live environment initial_q must be a number")
        if np.shape(initial) not in [(), shape]:
            raise ValueError(
                f"initial_q must be a number or have shape {shape}: {np.shape(initial)}"
            )
        is_sparse = view is None and self.env.traits.model
        if not is_sparse and not np.all(np.less(initial, np.inf)):
            raise ValueError(_NOT_FINITE)

    def add_option(self, option: Option, *, initial_q: float | None = None) -> int:
        """Give the agent one more option, and return its number.

        Its values begin at `initial_q`; by default where their table's began, or else at 0.
        """
        revision.follow_assignment(self)
        new = self.n_options
        initial = {} if initial_q is None else {new: checks.number("initial_q", initial_q)}
        options = [*self.option_list, revision.fixed(option, self.env, self.agent)]
        revision.apply(self, options, np.arange(new), initial=initial)
        return new

    def replace_option(self, number: int, option: Option) -> None:
        """Put another option in this one's place, to go on from its values."""
        options, numbers = self._options_with(number), np.arange(self.n_options)
        options[number] = revision.fixed(option, self.env, self.agent)
        revision.apply(self, options, numbers, is_replaced=numbers == number)

    def drop_option(self, number: int) -> None:
        """Take an option away. Those after it each move down by one."""
        options, numbers = self._options_with(number), np.arange(self.n_options)
        del options[number]
        revision.apply(
            self, options, np.where(numbers == number, NONE, numbers - (numbers > number))
        )

    def _options_with(self, number: int) -> list[Option]:
        revision.follow_assignment(self)
        if not isinstance(number, int | np.integer) or not 0 <= number < self.n_options:
            raise IndexError(f"The options are numbered 0 to {self.n_options - 1}, not {number!r}")
        return self.option_list

    def tabulated(self, agent: Any, why: str) -> TabulatedOptions:
        """For an agent that needs an MDP's own states, and options that call no others."""
        if self.env.traits.model is None:
            raise TypeError(f"{type(agent).__name__} needs an MDP, since {why}")
        if self.options.calls.are_nested:
            raise TypeError(f"{type(agent).__name__} needs Markov options, which call no others")
        return cast(TabulatedOptions, self.options)

    def make_room(self) -> None:
        """For the states that a live environment has shown."""
        while self.env.is_full():
            self.env.grow()
        for table in revision.tables_of(self.agent):
            table.make_room()

    def check(self, must_end: bool) -> None:
        """Refuse a run that could get stuck: with nothing to choose, or in an endless episode."""
        mdp = self.env.traits.model
        if mdp is None and must_end and not self.env.traits.can_end:
            raise ValueError(f"An episode in this world can never end. {_USE_STEPS}")
        if mdp is None or self.options.is_learned:
            return
        if self.revisions not in self._traps:
            table = cast(TabulatedOptions, self.options)
            node = unrolled.find_trap(mdp, table)
            where = None if node is None else unrolled.describe_node(mdp, table, node)
            self._traps = {self.revisions: where}
        if must_end and (where := self._traps[self.revisions]):
            raise ValueError(f"An episode can never end once it is in {where}. {_USE_STEPS}")

"""What an agent is given before a run: a world, its options there, and a way to make tables."""

import copy
import functools
from contextlib import AbstractContextManager
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import hooks
from hrl.core.random import Random, own_randomness
from hrl.core.steps import Clock, State
from hrl.core.view import Indexer, View
from hrl.options.execution import Execution
from hrl.options.option import Option, names_of, primitives
from hrl.options.scripted import OptionFunctions
from hrl.options.tabulated import OptionTable
from hrl.planning import unrolled
from hrl.values.table import PairTable, StateTable, Table
from hrl.values.view_table import ViewTable
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import CUT, TERMINATED
from hrl.worlds.simulator import Beginning, RepeatingDynamics, SimulatedDynamics, Simulator

_USE_STEPS = "Give steps= in place of episodes=, or set max_episode_steps="


class Task:
    """One world and one list of options.

    Attributes:
        world: as the user gave it.
        dynamics: the world, as compiled code steps it.
        options: the agent's options, as compiled code executes them.
        some_state: any state, to show compiled code their type.
        reward_parts: the names of the reward's parts.
        numbering: the digest of an MDP's labels and actions.
        can_end: whether the world ends or cuts any episode.
        can_cut: whether an episode can be cut, by a time limit or by the world, while values go on.
        changes: whether its episodes begin in other ways as the run goes on.
        usual_metric: what to plot.
        can_rewind: whether the world can be stepped from any state, as search needs.
        patience: the steps after which an episode with no time limit is taken to be endless.
    """

    dynamics: Any
    options: Any
    some_state: State = 0
    reward_parts: tuple[str, ...] = ()
    numbering: str | None = None
    can_end = True
    changes = False
    can_rewind = True
    actions_vary = False
    usual_metric = "reward"
    patience = 10**9
    most_workers = 2**31

    def __init__(self, world: Any, options: list[Option] | None) -> None:
        self.world, self.option_list = world, primitives(world) if options is None else options
        self.option_names = names_of(self.option_list)
        self.clock, self.rng = Clock(), Random()
        self.can_cut = world.max_episode_steps is not None

    @staticmethod
    def of(world: Any, options: list[Option] | None) -> "Task":
        if isinstance(world, MDP):
            return ListedTask(world, options)
        if isinstance(world, Simulator):
            with own_randomness():
                return SimulatedTask(world, options)
        if hasattr(world, "task"):
            return world.task(options)
        raise TypeError(f"A world is an hrl.MDP, an hrl.Simulator or hrl.envs.live(...): {world!r}")

    def __deepcopy__(self, copies: dict[int, Any]) -> "Task":
        """An agent that keeps its task shares it with its copies, but for what a seed changes."""
        twin = copy.copy(self)
        twin.clock, twin.rng = copy.deepcopy((self.clock, self.rng), copies)
        return twin

    def own_randomness(self) -> AbstractContextManager[None]:
        """The guard under which a user's code runs in the interpreter."""
        return own_randomness()

    @property
    def n_options(self) -> int:
        return len(self.option_names)

    def table(self, initial: Any = 0.0, view: Any = None, *, columns: int | None = None) -> Table:
        """A new table of the options' values, from a number or an array (rows, options).

        With `columns`, it has that many in place of the options, all allowed everywhere.
        """
        indexer, width = self.indexer(view and View.of(view)), columns or self.n_options
        _check_initial(initial, (indexer.size, width), np.less(initial, np.inf))
        options = self.options if columns is None else None
        return ViewTable.filled(indexer, options, width, self.clock, initial)

    @property
    def cuts_options(self) -> bool:
        return self.can_cut and bool((self.options.primitive[: self.n_options] < 0).any())

    def with_time_limit(self) -> "Task":
        limited = copy.copy(self)
        limited.can_cut = True
        return limited

    def table_of_calls(self, initial: Any, view: View | None) -> Table:
        """A new table with a value wherever an option, or one that it calls, can be under way."""
        root = self.options.calls.root
        if np.ndim(initial):
            initial = np.nan_to_num(initial[:, root], neginf=0)
        return self.table(initial, view, columns=len(root))

    def indexer(self, view: View | None) -> Indexer:
        raise NotImplementedError

    def require_listed(self, agent: Any, *, markov: bool = False) -> None:
        """For agents that read an MDP's states, or its options' tables."""
        if not isinstance(self.world, MDP) or getattr(agent, "view", None) is not None:
            raise TypeError(f"{type(agent).__name__} works on the states of an MDP, without a view")
        if markov and self.options.calls.are_nested:
            raise TypeError(f"{type(agent).__name__} needs Markov options, which call no others")

    def entries(self, table: Table) -> tuple[np.ndarray, ...]:
        """What to keep of a table at the end of a seed."""
        return table.entries()

    def layout(self, table: Table) -> dict[str, Any]:
        return table.layout()

    def for_evaluation(self) -> "Task":
        """The same task, where stepping cannot disturb a run."""
        return self

    def beside(self, options: list[Option] | None) -> "Task":
        """The same world with other options."""
        return Task.of(self.world, options)

    def execution(self, world_rng: Random, option_rng: Random) -> Execution:
        return Execution.of(self.dynamics, self.options, (world_rng, option_rng), self.some_state)

    def check(self, must_end: bool) -> None:
        """Refuse a run that could get stuck: with nothing to choose, or in an endless episode."""
        if must_end and not self.can_end:
            raise ValueError(f"An episode in this world can never end. {_USE_STEPS}")


def _check_initial(initial: Any, shape: tuple[int, int], is_fine: Any) -> None:
    if np.shape(initial) not in [(), shape]:
        raise ValueError(f"initial_q must be a number or have shape {shape}: {np.shape(initial)}")
    if not np.all(is_fine):
        raise ValueError("initial_q must be finite wherever an option can start")


class ListedTask(Task):
    def __init__(self, world: MDP, options: list[Option] | None) -> None:
        super().__init__(world, options)
        self.dynamics, self.options = world.dynamics, OptionTable.of(world, self.option_list)
        o, self.reward_parts, self.numbering = world.outcomes, world.reward_parts, world.numbering
        self.can_end = bool(o.ending.any())
        self.can_cut = self.can_cut or bool((o.ending == CUT).any())
        self.actions_vary = bool(
            (np.diff(world.choices.indptr)[~world.terminal] < world.n_actions).any()
        )
        # Where all that pays is one prize at the end, what shows learning is the time taken.
        prize, ends = o.reward.max(), np.flatnonzero(o.ending == TERMINATED)
        rows = np.searchsorted(o.indptr, ends, "right") - 1
        ends = ends[~world.terminal[np.searchsorted(world.choices.indptr, rows, "right") - 1]]
        if (
            prize > 0
            and np.count_nonzero(o.reward) == len(ends)
            and (o.reward[ends] == prize).all()
        ):
            self.usual_metric = "steps"

    def table(self, initial: Any = 0.0, view: Any = None, *, columns: int | None = None) -> Table:
        pairs = self.options.starts
        if view is not None or columns is not None:
            table: Any = super().table(initial, view, columns=columns)
            if columns is None:
                rows = table.indexer.function.__self__.values[pairs.rows()]
                starts_somewhere = np.zeros(len(table.values), bool)
                starts_somewhere[rows * pairs.n_columns + pairs.column] = True
                table.values[~starts_somewhere] = -np.inf
            return table
        _check_initial(initial, shape := (pairs.n_rows, pairs.n_columns), True)
        initial = np.asarray(initial)[pairs.rows(), pairs.column] if np.ndim(initial) else initial
        _check_initial(0, shape, np.isfinite(initial))
        return StateTable.filled(pairs, self.clock, initial)

    def table_of_calls(self, initial: Any, view: View | None) -> Table:
        if view is not None:
            return super().table_of_calls(initial, view)
        entries = self.options.entries
        if np.ndim(initial):
            root = self.options.calls.root[entries.column]
            initial = np.nan_to_num(initial[entries.rows(), root], neginf=0, posinf=0)
        values = np.full(len(entries.column), initial, np.float64)
        return PairTable(entries, self.clock, values, np.zeros(len(values), np.int64))

    def indexer(self, view: View | None) -> Indexer:
        return (view or View(np.arange(self.world.n_states))).on_mdp(self.world)

    @functools.cached_property
    def _trap(self) -> int | None:
        return unrolled.find_trap(self.world, self.options)

    def check(self, must_end: bool) -> None:
        if self._trap is not None and must_end:
            where = unrolled.describe_node(self.world, self.options, self._trap)
            raise ValueError(f"An episode can never end once it is in {where}. {_USE_STEPS}")


class SimulatedTask(Task):
    patience = 10**8

    def __init__(self, world: Simulator, options: list[Option] | None) -> None:
        name = type(world).__name__
        hooks.check_spelling(type(world))
        if not len(world.actions):
            raise TypeError(f"{name} must name its actions, as in: actions = ('left', 'right')")
        super().__init__(world, options)
        self.dynamics = SimulatedDynamics(world, world.gamma, len(world.actions))
        self.options = OptionFunctions.of(self.dynamics, world.actions, self.option_list)
        self.actions_vary = type(world).allows is not Simulator.allows
        self.changes = (
            type(world).next_episode is not Simulator.next_episode and not world.continuing
        )
        self.can_end, rng = not world.continuing, Random.from_seed(0)
        self.some_state = world.reset(rng)
        if not all(
            isinstance(x, int | float | np.number | np.bool_)
            for x in jit.flattened(self.some_state)
        ):
            raise TypeError(f"A state must be a number or tuples of numbers: {self.some_state!r}")
        allowed = [a for a in range(len(world.actions)) if world.allows(self.some_state, a)]
        if not allowed:
            raise ValueError(f"{name} allows no action in its first state, {self.some_state}")
        outcome = world.step(self.some_state, allowed[0], rng)
        if not isinstance(outcome, tuple) or len(outcome) != 3:
            raise TypeError(f"{name}.step must give (next_state, reward, terminated): {outcome!r}")
        self.reward_parts = getattr(outcome[1], "_fields", ())

    def for_evaluation(self) -> Task:
        if not self.changes:
            return self
        twin, own = copy.copy(self), attrs.asdict(self.dynamics, recurse=False)
        twin.dynamics = RepeatingDynamics(**own, beginning=Beginning(self.some_state))
        return twin

    def indexer(self, view: View | None) -> Indexer:
        view = view or self.world.view()
        if view is None:
            raise TypeError(
                "A table cannot hold a simulator's states as they are. Give the agent"
                f" view=hrl.View(function, size), or {type(self.world).__name__} a view() method"
            )
        return view.on_simulator()

"""Changes an agent's options during a run, and moves all that it has learned along with them."""

from collections import defaultdict
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl import jit
from hrl.core.protocols import World
from hrl.options.calls import NONE, Calls
from hrl.options.columns import OWN, Columns
from hrl.options.option import Option, Primitive, option_list
from hrl.options.tabulated import without_functions
from hrl.values.table import Table


class Revision(NamedTuple):
    """Where things went. Each array has an entry for each old number: the new one, or -1.

    Attributes:
        options: -1 for one that was dropped.
        unchanged: the same, with -1 also for one that was replaced.
    """

    options: np.ndarray
    unchanged: np.ndarray
    moves: dict[int, np.ndarray]

    def positions(self, table: Table) -> np.ndarray:
        """Of a table's values, for the options that are unchanged."""
        return self.moves[id(table)]


def tables_of(agent: Any) -> list[Table]:
    return [part for part in jit.parts_of(agent) if isinstance(part, Table)]


def apply(
    task: Any,
    options: list[Option],
    numbers: np.ndarray,
    is_replaced: Any = False,
    initial: dict[int, float] | None = None,
) -> None:
    """Give a task's agent these options. `numbers` has the new number of each old one."""
    agent, actions = task.agent, task.env.traits.actions
    if agent is None:
        raise TypeError("Options are added in revise, or in prepare after super().prepare(task)")
    if agent.fixed_options:
        raise TypeError(f"{type(agent).__name__} cannot revise its options: {agent.fixed_options}")
    before, after = task.options.calls, Calls.of(option_list(options), actions)
    unchanged = before.renumbered(after, np.where(is_replaced, NONE, numbers))
    inheriting = np.append(numbers, unchanged[before.n_options :])
    jit.overwrite(task.options, task.options.revised(after, unchanged))
    moves = {}
    for table in (table for table in tables_of(agent) if table.columns != OWN):
        old, new = (Columns.of(table.columns, calls, len(actions)) for calls in (before, after))
        by_option = np.full(after.n_options, np.nan_to_num(table.initial))
        by_option[list(initial or {})] = list((initial or {}).values())
        is_unchanged = (old.spread(unchanged) != NONE)[table.column_of_each()]
        positions = table.rearrange(
            task.options.pairs(table.columns),
            old.among(new, inheriting),
            new.spread(by_option[after.root]),
        )
        moves[id(table)] = np.where(is_unchanged, positions, NONE)
    pending = task.renumbering
    task.renumbering = unchanged if pending is None else np.append(unchanged, NONE)[pending]
    task.revisions += 1
    object.__setattr__(agent, "options", list(options))
    agent.execute(task.options)
    agent.renumber(task, Revision(numbers, unchanged[: before.n_options], moves))


def follow_assignment(task: Any) -> None:
    """Apply whatever has been done to the agent's list of options."""
    given = task.agent and task.agent.options
    if given is None or given == task.option_list:
        return
    places = defaultdict(list)
    for place, option in enumerate(options := option_list(given)):
        places[option].append(place)
    numbers = [places[o].pop(0) if places[o] else NONE for o in task.option_list]
    for place in (place for left in places.values() for place in left):
        options[place] = fixed(options[place], task.env, task.agent)
    apply(task, options, np.array(numbers))


def fixed(option: Option, env: World, agent: Any) -> Option:
    """The option as it is now, whatever later becomes of the things that its functions read."""
    if not isinstance(option, Option):
        raise TypeError(f"Expected an hrl.Option, not {option!r}")
    if isinstance(option, Primitive):
        return option
    if env.traits.model:
        return without_functions(option, env.traits.model)
    functions = list(filter(callable, option.parts))
    held = [x for function in functions for x in (function, *jit.captured_by(function))]
    if any(part is agent for x in held for part in jit.parts_of(x)):
        raise TypeError(
            f"A function of {option!r} refers to the agent. Give it the values that it needs, in"
            " local variables or with functools.partial"
        )
    initiation, policy, beta = (jit.detached(x) if callable(x) else x for x in option.parts)
    over = [fixed(child, env, agent) for child in option.over]
    return attrs.evolve(option, initiation=initiation, policy=policy, termination=beta, over=over)

"""Changes an agent's options during a run, and moves all that it has learned along with them."""

import functools
from collections import defaultdict
from typing import Any, NamedTuple

import attrs
import numpy as np

from hrl import jit
from hrl.core.protocols import World
from hrl.core.view import View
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
    moves, pairs = {}, functools.cache(task.options.pairs)
    for table in (table for table in tables_of(agent) if table.columns != OWN):
        old, new = (Columns.of(table.columns, calls, len(actions)) for calls in (before, after))
        by_option = np.full(after.n_options, np.nan_to_num(table.initial))
        by_option[list(initial or {})] = list((initial or {}).values())
        is_unchanged = (old.spread(unchanged) != NONE)[table.column_of_each()]
        positions = table.rearrange(
            pairs(table.columns),
            old.among(new, inheriting),
            new.spread(by_option[after.root]),
        )
        moves[id(table)] = np.where(is_unchanged, positions, NONE)
    pending = task.renumbering
    task.renumbering = unchanged if pending is None else np.append(unchanged, NONE)[pending]
    task.revisions += 1
    object.__setattr__(agent, "options", [option.source for option in options])
    agent.execute(task.options)
    agent.renumber(task, Revision(numbers, unchanged[: before.n_options], moves))


def follow_assignment(task: Any) -> None:
    """Apply whatever has been done to the agent's list of options.

    An option stays if it is the same object, or the same primitive. Failing that, one of the same
    name takes its place.
    """
    if task.agent is None or task.agent.options is None:
        return
    old, options = task.option_list, option_list(task.agent.options)
    if [o.source for o in options] == [o.source for o in old]:
        return
    numbers = np.full(len(old), NONE)
    _match(old, options, numbers, lambda o: o.name if isinstance(o, Primitive) else o.source)
    stays = numbers != NONE
    _match(old, options, numbers, lambda o: o.name or None)
    known = {place: old[i] for i, place in enumerate(numbers) if stays[i]}
    options = [
        known.get(i) or fixed(option, task.env, task.agent) for i, option in enumerate(options)
    ]
    apply(task, options, numbers, ~stays)


def _match(old: list[Option], new: list[Option], numbers: np.ndarray, key: Any) -> None:
    """Give each old option that has no number yet the first free place with its key."""
    free, taken = defaultdict(list), set(numbers.tolist())
    for place in (place for place in range(len(new)) if place not in taken):
        free[key(new[place])].append(place)
    for i in np.flatnonzero(numbers == NONE):
        if key(old[i]) is not None and free[key(old[i])]:
            numbers[i] = free[key(old[i])].pop(0)


def fixed(option: Option, env: World, agent: Any) -> Option:
    """The option as it is now, whatever later becomes of the things that its functions hold."""
    if not isinstance(option, Option):
        raise TypeError(f"Expected an hrl.Option, not {option!r}")
    if isinstance(option, Primitive):
        return option
    if env.traits.model:
        return without_functions(option, env.traits.model).standing_for(option)

    def detached(part: Any) -> Any:
        if not callable(part):
            return part
        if any(x is agent for held in (part, *jit.captured_by(part)) for x in jit.parts_of(held)):
            raise TypeError(
                f"A function of {option!r} refers to the agent. Give it the values that it needs,"
                " in local variables or with functools.partial"
            )
        return jit.detached(part)

    return attrs.evolve(
        option,
        initiation=detached(option.initiation),
        policy=detached(option.policy),
        termination=detached(option.termination),
        view=option.view and View(detached(option.view.function), option.view.size),
        over=[fixed(child, env, agent) for child in option.over],
    ).standing_for(option)

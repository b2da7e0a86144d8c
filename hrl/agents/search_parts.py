"""Turns what a user gives to search, in any of its forms, into what compiled code calls."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.agents.task import Task
from hrl.core import checks
from hrl.core.sparse import SparseIndex
from hrl.core.steps import State
from hrl.core.view import Indexer, Lookup, View
from hrl.options.option import Option, option_list
from hrl.search.rollouts import unconstrained, zero_value
from hrl.worlds.mdp import MDP


def widest_choice(task: Task) -> int:
    is_listed = isinstance(task.world, MDP)
    return int(np.diff(task.options.starts.indptr).max()) if is_listed else task.n_options


def root(task: Task, state: Any) -> State:
    world = task.world
    if not isinstance(world, MDP):
        if type(state) is not type(task.some_state) and isinstance(task.some_state, tuple):
            raise TypeError(f"The state must be like {task.some_state!r}, not {state!r}")
        world.check_state(state)
        return state
    is_number = isinstance(state, int | np.integer) and 0 <= state < world.n_states
    number = int(state) if is_number and state not in world.labels else world.index(state)
    if world.terminal[number]:
        raise ValueError(
            f"There is nothing to choose in the terminal state {world.labels[number]!r}"
        )
    return number


def rollout_task(rollout: Any, task: Task, flat: Task) -> Task:
    """The task among whose options rollouts choose."""
    if rollout is None or isinstance(rollout, str):
        return flat if rollout == "random" else task
    are_options = isinstance(rollout, Option) or (
        isinstance(rollout, list) and rollout and isinstance(rollout[0], Option)
    )
    return task.beside(
        option_list(rollout) if are_options else [Option(None, rollout, 1, "rollout")]
    )


@attrs.frozen(eq=False)
class _Mask:
    choices: SparseIndex
    allowed: np.ndarray

    def allows(self, state: int, action: int) -> bool:
        return self.allowed[self.choices.find(state, action)]


def constraint(given: Any, task: Task) -> Any:
    mdp = task.world
    if given is None:
        return unconstrained
    if not isinstance(mdp, MDP):
        if not callable(given):
            raise TypeError(
                f"constraint must be a function of a state and an action, not {given!r}"
            )
        return given
    state, action = mdp.choices.rows(), mdp.choices.column
    if callable(given):
        pairs = zip(state.tolist(), action.tolist(), strict=True)
        allowed = [mdp.terminal[s] or bool(given(mdp.labels[s], mdp.actions[a])) for s, a in pairs]
    elif np.shape(given) == (mdp.n_states, mdp.n_actions):
        allowed = np.asarray(given)[state, action]
    else:
        raise ValueError(f"constraint must be a function or a mask {mdp.n_states, mdp.n_actions}")
    return _Mask(mdp.choices, jit.constant(np.array(allowed, bool))).allows


@attrs.frozen(eq=False)
class _ByRow:
    """A row's one value or, if it has one for each option, the best that can start."""

    indexer: Indexer
    options: Any
    values: np.ndarray
    by_option: bool
    scratch: np.ndarray

    def value(self, state: State) -> float:
        row, best = self.values[self.indexer.index(state)], -np.inf
        if not self.by_option:
            return row[0]
        for option in self.options.startable(state, self.scratch):
            best = max(best, row[option])
        return best if best > -np.inf else 0.0


def leaf(given: Any, view: View | None, task: Task) -> Any:
    mdp = task.world
    if given is None:
        return zero_value
    if callable(given) and isinstance(mdp, MDP):
        listed = [0.0 if end else given(s) for s, end in zip(mdp.labels, mdp.terminal, strict=True)]
        return Lookup(jit.constant(checks.floats("leaf", listed))).at
    if callable(given):
        return given
    values, indexer = checks.floats("leaf", given), task.indexer(view)
    if values.ndim not in (1, 2) or len(values) != indexer.size:
        raise ValueError(f"leaf must be V or Q with {indexer.size} rows, not shape {values.shape}")
    by_option = values.shape[1:] == (task.n_options,)
    values = values if by_option else values.reshape(len(values), -1).max(axis=1, keepdims=True)
    scratch = np.zeros(task.n_options, np.int32)
    return _ByRow(indexer, task.options, jit.constant(values.copy()), by_option, scratch).value

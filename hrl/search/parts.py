"""Turns what a user gives to search, in any of its forms, into what compiled code calls."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.protocols import OptionSet, World
from hrl.core.sparse import SparseIndex
from hrl.core.steps import State
from hrl.core.view import Indexer, View
from hrl.options.columns import OPTIONS
from hrl.options.option import Option, option_list
from hrl.options.sets import option_set
from hrl.search.rollouts import unconstrained, zero_value


def widest_choice(options: OptionSet) -> int:
    pairs = options.pairs(OPTIONS)
    return int(np.diff(pairs.indptr).max()) if pairs else options.calls.n_options


def rollout_options(rollout: Any, env: World, own: OptionSet, flat: OptionSet) -> OptionSet:
    """Those among which rollouts choose."""
    if rollout is None or isinstance(rollout, str):
        return flat if rollout == "random" else own
    is_list = isinstance(rollout, list) and rollout and isinstance(rollout[0], Option)
    are_options = isinstance(rollout, Option) or is_list
    options = option_list(rollout) if are_options else [Option(None, rollout, 1, "rollout")]
    return option_set(env, options)


@attrs.frozen(eq=False)
class _Mask:
    choices: SparseIndex
    allowed: np.ndarray

    def allows(self, state: int, action: int) -> bool:
        return self.allowed[self.choices.find(state, action)]


def constraint(given: Any, env: World) -> Any:
    mdp = env.traits.model
    if given is None:
        return unconstrained
    if mdp is None:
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
class _LeafValues:
    """A row's one value or, if it has one for each option, the best that can start."""

    indexer: Indexer
    options: OptionSet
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


def leaf(given: Any, view: View | None, env: World, options: OptionSet) -> Any:
    if given is None:
        return zero_value
    if callable(given):
        return env.bind(given)
    values, indexer = checks.floats("leaf", given), env.indexer(view)
    if values.ndim not in (1, 2) or len(values) != indexer.size:
        raise ValueError(f"leaf must be V or Q with {indexer.size} rows, not shape {values.shape}")
    by_option = values.shape[1:] == (options.calls.n_options,)
    values = values if by_option else values.reshape(len(values), -1).max(axis=1, keepdims=True)
    scratch = np.zeros(options.calls.n_options, np.int32)
    return _LeafValues(indexer, options, jit.constant(values.copy()), by_option, scratch).value

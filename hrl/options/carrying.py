"""Carries an option to a world whose labels or actions are others, or stand in another order."""

import functools
from typing import Any

import attrs
import numpy as np

from hrl.core import checks
from hrl.core.labels import Labels
from hrl.options.option import Local, Option, Primitive

ELSEWHERE = (False, -1, 1.0)
"""I, π and β in a state that an option has no label for: it cannot start, and it stops."""
PARTS = ("initiation", "policy", "termination")


def is_array(part: Any) -> bool:
    return isinstance(part, np.ndarray | Local | list)


def with_lists(option: Option, actions: Labels) -> Option:
    """A tuple or a range is an array too, unless it is the one action that π takes."""
    parts = dict(zip(PARTS, option.parts, strict=True))
    if isinstance(option.policy, tuple) and option.policy in (option.actions or actions):
        del parts["policy"]
    lists: dict[str, Any] = {
        name: list(part) for name, part in parts.items() if isinstance(part, tuple | range)
    }
    return attrs.evolve(option, **lists) if lists else option


def labelled(option: Option, labels: Labels | None, actions: Labels) -> Option:
    """An option whose arrays are by this world's numbers, told whose they are."""
    option = with_lists(option, actions)
    over = [labelled(child, labels, actions).standing_for(child) for child in option.over]
    whose: dict[str, Any] = {} if over == list(option.over) else {"over": over}
    if over:
        whose["policy"] = _by_place(option.policy, [child.source for child in option.over])
    if labels and not option.labels and not option.view and any(map(is_array, option.parts)):
        whose["labels"] = labels
    if not option.actions and not isinstance(option, Primitive):
        whose["actions"] = actions
    return attrs.evolve(option, **whose) if whose else option


def _by_place(policy: Any, children: list[Option]) -> Any:
    """A policy that names its children by their places, and so serves copies of them too."""
    if isinstance(policy, dict | frozendict):
        return {_by_place(k, children): _by_place(v, children) for k, v in policy.items()}
    is_child = isinstance(policy, Option) and policy.source in children
    return children.index(policy.source) if is_child else policy


def bounded(option: Option) -> Option:
    """One whose π is by label, with no I or β that would let it act beyond those labels."""
    if not option.labels or option.view or not is_array(option.policy):
        return option
    n, (can_start, _, beta) = len(option.labels), option.parts
    can_start = np.ones(n, bool) if can_start is None or can_start is True else can_start
    beta = np.full(n, float(beta)) if isinstance(beta, int | float) else beta
    return attrs.evolve(option, initiation=can_start, termination=beta)


def carried(option: Option, labels: Labels | None, actions: Labels) -> Option:
    """The same behaviour, in arrays for these actions and, unless they are None, these labels."""
    option = with_lists(option, actions)
    option = bounded(option) if labels is None or _differ(option.labels, labels) else option
    parts, subgoal = list(option.parts), option.subgoal
    if _differ(option.actions, actions) and is_array(option.policy) and not option.over:
        parts[1] = _with_actions(option, actions)
    if option.labels and labels and _differ(option.labels, labels) and not option.view:
        for part in filter(is_array, parts):
            if len(part) != len(option.labels):
                raise ValueError(
                    f"{option!r} has {len(option.labels)} labels, but {len(part)} rows"
                )
        numbers = _numbers_among(_ByDigest(option.labels), _ByDigest(labels))
        _check_states(option, numbers)
        parts = [_moved(*pair, numbers, len(labels)) for pair in zip(parts, ELSEWHERE, strict=True)]
        subgoal = tuple(int(numbers[s]) for s in subgoal if numbers[s] >= 0)
    if all(new is old for new, old in zip(parts, option.parts, strict=True)):
        return option
    fields = dict(zip(PARTS, parts, strict=True))
    labels = option.labels and (labels or option.labels)
    own = actions if is_array(option.policy) else option.actions
    return attrs.evolve(option, **fields, subgoal=subgoal, labels=labels, actions=own)


def _differ(own: Labels | None, others: Labels) -> bool:
    return own is not None and own is not others and own.digest != others.digest


@attrs.frozen
class _ByDigest:
    labels: Labels = attrs.field(eq=lambda labels: labels.digest)


@functools.lru_cache(maxsize=2)
def _numbers_among(own: _ByDigest, others: _ByDigest) -> np.ndarray:
    """Options come in dozens from one world to another."""
    return others.labels.find_all(own.labels)


def _check_states(option: Option, numbers: np.ndarray) -> None:
    assert option.labels is not None
    missing = np.flatnonzero(numbers < 0)
    acts = np.zeros(len(missing), bool)
    if is_array(option.initiation):
        acts |= _indexable(option.initiation)[missing] != 0
    if is_array(option.termination):
        acts |= _indexable(option.termination)[missing] < 1
    if is_array(option.policy) and not (
        is_array(option.initiation) or is_array(option.termination)
    ):
        acts[:] = True
    if (i := checks.first_true(acts)) is not None:
        raise ValueError(
            f"{option!r} cannot be carried to this world, which lacks the state"
            f" {option.labels[missing[i]]!r} where it acts"
        )


def _indexable(part: Any) -> Any:
    return np.asarray(part) if isinstance(part, list) else part


def _moved(part: Any, elsewhere: Any, numbers: np.ndarray, n_states: int) -> Any:
    if not is_array(part):
        return part
    part = _indexable(part)
    is_sparse = isinstance(part, Local) and part.elsewhere == elsewhere
    states = part.states if is_sparse else np.arange(len(numbers))
    states = states[numbers[states] >= 0]
    states = states[np.argsort(numbers[states])]
    if len(part.shape) == 1:
        return Local(n_states, numbers[states], part[states], elsewhere)
    rows = np.zeros((n_states, part.shape[1]))
    rows[numbers[states]] = part[states]
    return rows


def _with_actions(option: Option, actions: Labels) -> Any:
    assert option.actions is not None
    policy, numbers = _indexable(option.policy), actions.find_all(option.actions)
    values = policy.values if isinstance(policy, Local) else policy
    if values.dtype.kind not in "iuf":
        return option.policy
    used = (
        np.flatnonzero(values.any(axis=0)) if values.ndim == 2 else values[values >= 0].astype(int)
    )
    if (i := checks.first_true(numbers[used] < 0)) is not None:
        raise ValueError(
            f"{option!r} cannot be carried to this world, which lacks the action"
            f" {option.actions[used[i]]!r}"
        )
    if values.ndim == 2:
        rows = np.zeros((len(values), len(actions)))
        rows[:, numbers[used]] = values[:, used]
        return rows
    values = np.where(values >= 0, numbers[values.astype(int)], -1)
    return attrs.evolve(policy, values=values) if isinstance(policy, Local) else values

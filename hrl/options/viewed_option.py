"""Reads the parts of an option that has a view, at every index of the view."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from hrl.core.checks import SUM_TOLERANCE, first_true, floats
from hrl.options.option import Option, names_of


def over_view(
    option: Option, name: str, size: int, actions: Sequence[Any]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mask I (size,), the probabilities π (size, A), and β (size,)."""

    actions = names_of(list(option.over)) if option.over else actions

    def refuse(bad: np.ndarray, problem: str) -> None:
        if (i := first_true(bad)) is not None:
            raise ValueError(f"Option '{name}' {problem} at index {i} of its view")

    def listed(what: str, part: Any) -> np.ndarray:
        if isinstance(part, Set):
            if unknown := part - set(range(size)):
                raise ValueError(f"The {what} of '{name}' has {set(unknown)}, outside its view")
            part = part.__contains__
        part = [part.get(i, 0) for i in range(size)] if isinstance(part, Mapping) else part
        part = [part(i) for i in range(size)] if callable(part) else part
        array = floats(f"The {what} of option '{name}'", part)
        if array.shape[:1] not in [(), (size,)] or array.ndim > 1 + (what == "policy"):
            raise ValueError(f"The {what} of '{name}' has shape {array.shape}; its view, {size}")
        return array if array.ndim else np.full(size, array)

    can_start = listed("initiation", True if option.initiation is None else option.initiation) != 0
    beta = listed("termination", option.termination)
    refuse(~((beta >= 0) & (beta <= 1)), "has a termination outside [0, 1]")
    policy = listed("policy", _with_numbers(option.policy, list(actions)))
    if policy.ndim == 1:
        policy = 1.0 * (policy[:, None] == np.arange(len(actions)))
    if policy.shape[1] != len(actions):
        raise ValueError(f"The policy of '{name}' needs {len(actions)} columns: {policy.shape}")
    is_valid = (policy >= 0).all(axis=1) & (abs(policy.sum(axis=1) - 1) <= SUM_TOLERANCE)
    refuse((can_start | (beta < 1)) & ~is_valid, "has no action, or no distribution over them,")
    policy = np.where(is_valid[:, None], policy, 1.0)
    return can_start, policy / policy.sum(axis=1, keepdims=True), beta


def _with_numbers(policy: Any, actions: list[Any]) -> Any:
    """A function's answers, or one action, as rows of probabilities."""

    def row(answer: Any) -> Any:
        if isinstance(answer, list | np.ndarray):
            return answer
        chances = answer if isinstance(answer, Mapping) else {answer: 1.0}
        named = any(action in chances for action in actions)
        return [chances.get(action if named else a, 0.0) for a, action in enumerate(actions)]

    if isinstance(policy, str):
        return lambda _: row(policy)
    policy = policy.get if isinstance(policy, Mapping) else policy
    return (lambda i: row(policy(i))) if callable(policy) else policy

"""Holds the steps that a world was seen to take against their stated probabilities."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any


def with_tries(seen: Mapping[tuple[Any, ...], int]) -> Iterator[tuple[Any, int, int]]:
    """Each (state, action, ...) with its count, and the count of that state and action."""
    tries = Counter[tuple[Any, ...]]()
    for step, count in seen.items():
        tries[step[:2]] += count
    return ((step, count, tries[step[:2]]) for step, count in seen.items())


def is_unlikely(count: int, tries: int, probability: float) -> bool:
    """By Hoeffding's inequality, the true probability gives this with a chance below 1e-10."""
    return 2 * tries * (count / tries - probability) ** 2 > 24

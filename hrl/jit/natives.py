"""The few operations that Python and machine code must spell differently.

These are Python's forms. `compiler/natives.py` has the others.
"""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np


def native[F: Callable[..., Any]](function: F) -> F:
    """Marks a function whose source is not what is compiled."""
    function.has_native_form = True  # type: ignore[attr-defined]
    return function


def large[F: Callable[..., Any]](function: F) -> F:
    """Marks a function that is not worth copying into each of its callers."""
    function.is_large = True  # type: ignore[attr-defined]
    return function


def _signed(number: int) -> int:
    return (int(number) + 2**63) % 2**64 - 2**63


@native
def wrapping_add(a: int, b: int) -> int:
    """a + b, overflowing as a 64-bit integer."""
    return _signed(a + b)


@native
def wrapping_multiply(a: int, b: int) -> int:
    """a × b, overflowing as a 64-bit integer."""
    return _signed(a * b)


@native
def value_at(setting: Any, first: Any, second: Any) -> float:
    """A number itself, or else `setting.at(first, second)`."""
    return setting if isinstance(setting, Real) else setting.at(first, second)  # type: ignore[return-value]


@native
def part(vector: np.ndarray, begin: int, length: int) -> np.ndarray:
    """`vector[begin : begin + length]` of a field, for bounds that are known to be right."""
    return vector[begin : begin + length]


@native
def replaced(items: tuple[Any, ...], i: int, value: Any) -> tuple[Any, ...]:
    """A tuple of one type, with entry `i`, which must exist, replaced."""
    return (*items[:i], value, *items[i + 1 :])


def flattened(value: Any) -> list[Any]:
    return [x for item in value for x in flattened(item)] if isinstance(value, tuple) else [value]


@native
def floats(value: Any) -> tuple[float, ...]:
    """A number, or the numbers in nested tuples, as a plain tuple of floats."""
    return tuple(map(float, flattened(value)))


@native
def words(value: Any) -> tuple[int, ...]:
    """As `floats`, but as integers, with a float's bits unchanged."""
    is_float = float | np.floating
    return tuple(
        int(np.float64(x).view(np.int64) if isinstance(x, is_float) else x)
        for x in flattened(value)
    )


@native
def select(condition: bool, yes: int, no: int) -> int:
    """`yes if condition else no`, for a condition so random that a branch would cost dearly."""
    return yes if condition else no


def rebuilt(like: Any, numbers: Iterator[Any]) -> Any:
    """The next numbers, in the nested tuples of `like`."""
    if not isinstance(like, tuple):
        return next(numbers)
    return getattr(type(like), "_make", tuple)([rebuilt(item, numbers) for item in like])


@native
def cast(value: Any, like: Any) -> Any:
    """A state, with a float wherever `like` has one, and an integer wherever it has none."""
    pairs = zip(flattened(value), flattened(like), strict=True)
    return rebuilt(
        like, (float(x) if isinstance(y, float | np.floating) else int(x) for x, y in pairs)
    )


@native
def from_words(vector: np.ndarray, like: Any) -> Any:
    """The value of the type of `like` whose `words` are in a contiguous array."""

    def number(word: np.int64, kind: Any) -> Any:
        if isinstance(kind, float | np.floating):
            return float(word.view(np.float64))
        return bool(word) if isinstance(kind, bool | np.bool_) else int(word)

    return rebuilt(like, map(number, vector, flattened(like), strict=True))

"""Checks of settings at the border, since compiled code trusts what it is given."""

import difflib
import itertools
import math
import numbers
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

SUM_TOLERANCE = 1e-6
"""How far probabilities may sum from 1: enough for float32, too little for a typing slip."""

MAX_SEEDS = 10_000_000
MAX_DEPTH = 100
"""Of options that call options, and of subtasks."""

PYTHON_ONLY = {"compiles": False}
"""Metadata for an attrs field that compiled code never reads."""


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """`value` as a finite float in [low, high], or in (low, high] if `above`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value}")
    if not low <= float(value) <= high or (above and value == low):
        span = f"{'(' if above else '['}{low:g}, {high:g}{']' if high < math.inf else ')'}"
        raise ValueError(f"{name} must lie in {span}, not {value}")
    return float(value)


def whole(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int. A float such as 1e5 will do."""
    if not number(name, value).is_integer() or not least <= value < 2**63:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, allowed: Iterable[str]) -> str:
    allowed = list(allowed)
    if value not in allowed:
        raise ValueError(f"{name} cannot be {value!r}. {suggest(value, allowed)}")
    return value


def suggest(word: Any, known: Iterable[Any]) -> str:
    """A sentence that offers the nearest of the known words, or else lists them."""
    words = [str(k) for k in known]
    nearest = difflib.get_close_matches(str(word), words, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(words[:20])}{', ...' if len(words) > 20 else ''}."


def setting(
    default: Any,
    check: Callable[..., Any],
    *limits: Any,
    optional: bool = False,
    kw_only: bool = False,
    metadata: dict[str, Any] | None = None,
    **keywords: Any,
) -> Any:
    """An attrs field under one of the checks above. It may be None if that is its default."""

    def convert(value: Any, field: attrs.Attribute) -> Any:
        is_absent = value is None and (optional or default is None)
        return None if is_absent else check(field.name, value, *limits, **keywords)

    converter: Any = attrs.Converter(convert, takes_field=True)
    # Compiled code would be made anew for each value of a string.
    metadata = PYTHON_ONLY if isinstance(default, str) else metadata
    more: Any = {"kw_only": True} if kw_only else {}
    return attrs.field(default=default, converter=converter, metadata=metadata, **more)


def converted(convert: Callable[[Any], Any], default: Any = attrs.NOTHING, **more: Any) -> Any:
    """An attrs field that takes several forms, and holds one. A default of None stays None."""
    converter: Any = attrs.converters.optional(convert) if default is None else convert
    return attrs.field(default=default, converter=converter, **more)


def floats(name: str, values: Any) -> np.ndarray:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None


def first_true(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def seeds(value: Any) -> list[int]:
    """A count n as the seeds 0 to n − 1, or a list of distinct seeds."""
    if not np.iterable(value) or isinstance(value, str):
        if whole("seeds", value) > MAX_SEEDS:
            raise ValueError(f"seeds is {value}, over the limit of {MAX_SEEDS:,}")
        return list(range(int(value)))
    is_long = isinstance(value, range) and value[MAX_SEEDS:]
    if is_long or len(value := list(itertools.islice(value, MAX_SEEDS + 1))) > MAX_SEEDS:
        raise ValueError(f"seeds lists more than the limit of {MAX_SEEDS:,}")
    listed = [whole("A seed", seed, 0) for seed in value]
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(f"seeds must be a count, or a list of distinct seeds, not {listed}")
    return listed

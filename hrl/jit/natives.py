"""The few operations that Python and machine code must spell differently."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numba.core import types
from numba.extending import intrinsic, overload

from hrl.jit import arrays

F = TypeVar("F", bound=Callable[..., Any])


def _native(choose_implementation: Callable[..., Any]) -> Callable[[F], F]:
    def register(function: F) -> F:
        function.has_native_form = True  # type: ignore[attr-defined]
        overload(function, strict=False, jit_options={"forceinline": True})(choose_implementation)
        return function

    return register


def _signed(number: int) -> int:
    return (int(number) + 2**63) % 2**64 - 2**63


# Overflow of signed integers is undefined in compiled code, so these go through unsigned ones.
@_native(lambda a, b: lambda a, b: np.int64(np.uint64(a) + np.uint64(b)))
def wrapping_add(a: int, b: int) -> int:
    """a + b, overflowing as a 64-bit integer."""
    return _signed(a + b)


@_native(lambda a, b: lambda a, b: np.int64(np.uint64(a) * np.uint64(b)))
def wrapping_multiply(a: int, b: int) -> int:
    """a × b, overflowing as a 64-bit integer."""
    return _signed(a * b)


def _value_at(setting: Any, first: Any, second: Any) -> Any:
    if isinstance(setting, types.Number):
        return lambda setting, first, second: setting
    return lambda setting, first, second: setting.at(first, second)


@_native(_value_at)
def value_at(setting: Any, first: Any, second: Any) -> float:
    """A number itself, or else `setting.at(first, second)`."""
    return setting if isinstance(setting, Real) else setting.at(first, second)  # type: ignore[return-value]


@intrinsic
def _part(typing_context: Any, vector: Any, begin: Any, length: Any) -> Any:
    kind = arrays.BorrowedVector(vector.dtype, 1, not vector.mutable)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(vector)(context, builder, values[0]).data
        return arrays.make(context, builder, kind, builder.gep(data, [values[1]]), [values[2]])

    return kind(vector, types.intp, types.intp), generate


@_native(lambda vector, begin, length: lambda vector, begin, length: _part(vector, begin, length))
def part(vector: np.ndarray, begin: int, length: int) -> np.ndarray:
    """`vector[begin : begin + length]` of a field, for bounds that are known to be right."""
    return vector[begin : begin + length]

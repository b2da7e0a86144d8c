"""The few operations that Python and machine code must spell differently."""

from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numba.core import cgutils, types
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from hrl.jit import arrays

F = TypeVar("F", bound=Callable[..., Any])


def native(choose_implementation: Callable[..., Any]) -> Callable[[F], F]:
    def register(function: F) -> F:
        function.has_native_form = True  # type: ignore[attr-defined]
        overload(function, strict=False, jit_options={"forceinline": True})(choose_implementation)
        return function

    return register


def _signed(number: int) -> int:
    return (int(number) + 2**63) % 2**64 - 2**63


# Overflow of signed integers is undefined in compiled code, so these go through unsigned ones.
@native(lambda a, b: lambda a, b: np.int64(np.uint64(a) + np.uint64(b)))
def wrapping_add(a: int, b: int) -> int:
    """a + b, overflowing as a 64-bit integer."""
    return _signed(a + b)


@native(lambda a, b: lambda a, b: np.int64(np.uint64(a) * np.uint64(b)))
def wrapping_multiply(a: int, b: int) -> int:
    """a × b, overflowing as a 64-bit integer."""
    return _signed(a * b)


def _value_at(setting: Any, first: Any, second: Any) -> Any:
    if isinstance(setting, types.Number):
        return lambda setting, first, second: setting
    return lambda setting, first, second: setting.at(first, second)


@native(_value_at)
def value_at(setting: Any, first: Any, second: Any) -> float:
    """A number itself, or else `setting.at(first, second)`."""
    return setting if isinstance(setting, Real) else setting.at(first, second)  # type: ignore[return-value]


def part(vector: np.ndarray, begin: int, length: int) -> np.ndarray:
    """`vector[begin : begin + length]` of a field, for bounds that are known to be right."""
    return vector[begin : begin + length]


part.has_native_form = True  # type: ignore[attr-defined]


@type_callable(part)
def _type_of_part(context: Any) -> Any:
    def typer(vector: Any, begin: Any, length: Any) -> Any:
        is_plain = isinstance(vector, types.Array) and vector.ndim == 1 and vector.layout == "C"
        return arrays.BorrowedVector(vector.dtype, 1, not vector.mutable) if is_plain else None

    return typer


@lower_builtin(part, types.Array, types.Integer, types.Integer)
def _part(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = context.make_array(signature.args[0])(context, builder, values[0])
    begin, length = (
        context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2)
    )
    if context.enable_boundscheck:
        room = builder.add(vector.nitems, vector.nitems.type(1))
        cgutils.do_boundscheck(context, builder, begin, room)
        cgutils.do_boundscheck(context, builder, length, builder.sub(room, begin))
    start = builder.gep(vector.data, [begin])
    return arrays.make(context, builder, signature.return_type, start, [length])


@native(lambda items, i, value: lambda items, i, value: tuple_setitem(items, i, value))
def replaced(items: tuple[Any, ...], i: int, value: Any) -> tuple[Any, ...]:
    """A tuple of one type, with entry `i`, which must exist, replaced."""
    return (*items[:i], value, *items[i + 1 :])


def _leaves(context: Any, builder: Any, kind: Any, value: Any) -> list[tuple[Any, Any]]:
    if not isinstance(kind, types.BaseTuple):
        return [(kind, value)]
    items = ((item, builder.extract_value(value, i)) for i, item in enumerate(kind))
    return [leaf for item in items for leaf in _leaves(context, builder, *item)]


def _count(kind: Any) -> int:
    return sum(map(_count, kind)) if isinstance(kind, types.BaseTuple) else 1


def flattened(value: Any) -> list[Any]:
    return [x for item in value for x in flattened(item)] if isinstance(value, tuple) else [value]


@intrinsic
def _floats(typing_context: Any, value: Any) -> Any:
    kind = types.UniTuple(types.float64, _count(value))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        leaves = _leaves(context, builder, value, values[0])
        numbers = [context.cast(builder, leaf, source, types.float64) for source, leaf in leaves]
        return context.make_tuple(builder, kind, numbers)

    return kind(value), generate


@native(lambda value: lambda value: _floats(value))
def floats(value: Any) -> tuple[float, ...]:
    """A number, or the numbers in nested tuples, as a plain tuple of floats."""
    return tuple(map(float, flattened(value)))


@overload(float, strict=False, jit_options={"forceinline": True})
def _float_of_bool(flag: Any) -> Any:
    """numba lacks this, and it is how many people write a reward."""
    return (lambda flag: 1.0 if flag else 0.0) if isinstance(flag, types.Boolean) else None


@intrinsic
def _words(typing_context: Any, value: Any) -> Any:
    kind = types.UniTuple(types.int64, _count(value))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        def word(source: Any, leaf: Any) -> Any:
            if not isinstance(source, types.Float):
                return context.cast(builder, leaf, source, types.int64)
            wide = context.cast(builder, leaf, source, types.float64)
            return builder.bitcast(wide, context.get_value_type(types.int64))

        leaves = _leaves(context, builder, value, values[0])
        return context.make_tuple(builder, kind, [word(*leaf) for leaf in leaves])

    return kind(value), generate


@native(lambda value: lambda value: _words(value))
def words(value: Any) -> tuple[int, ...]:
    """As `floats`, but as integers, with a float's bits unchanged."""
    is_float = float | np.floating
    return tuple(
        int(np.float64(x).view(np.int64) if isinstance(x, is_float) else x)
        for x in flattened(value)
    )


@intrinsic
def _select(typing_context: Any, condition: Any, yes: Any, no: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@native(lambda condition, yes, no: lambda condition, yes, no: _select(condition, yes, no))
def select(condition: bool, yes: int, no: int) -> int:
    """`yes if condition else no`, for a condition so random that a branch would cost dearly."""
    return yes if condition else no


@overload(abs, strict=False)
def _abs_of_array(array: Any) -> Any:
    """numba lacks this too."""
    return (lambda array: np.abs(array)) if isinstance(array, types.Array) else None


def rebuilt(like: Any, numbers: Iterator[Any]) -> Any:
    """The next numbers, in the nested tuples of `like`."""
    if not isinstance(like, tuple):
        return next(numbers)
    return getattr(type(like), "_make", tuple)([rebuilt(item, numbers) for item in like])


@intrinsic
def _cast(typing_context: Any, value: Any, like: Any) -> Any:
    return like(like, like), lambda context, builder, _, values: values[0]


@native(lambda value, like: lambda value, like: _cast(value, like))
def cast(value: Any, like: Any) -> Any:
    """A state, with a float wherever `like` has one, and an integer wherever it has none."""
    pairs = zip(flattened(value), flattened(like), strict=True)
    return rebuilt(
        like, (float(x) if isinstance(y, float | np.floating) else int(x) for x, y in pairs)
    )


@intrinsic
def _from_words(typing_context: Any, vector: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(vector)(context, builder, values[0]).data
        words = (builder.load(cgutils.gep(builder, data, i)) for i in range(_count(like)))

        def build(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, list(map(build, kind)))
            if isinstance(kind, types.Float):
                return builder.bitcast(next(words), context.get_value_type(types.float64))
            return context.cast(builder, next(words), types.int64, kind)

        return build(like)

    return like(vector, like), generate


@native(lambda vector, like: lambda vector, like: _from_words(vector, like))
def from_words(vector: np.ndarray, like: Any) -> Any:
    """The value of the type of `like` whose `words` are in a contiguous array."""

    def number(word: np.int64, kind: Any) -> Any:
        if isinstance(kind, float | np.floating):
            return float(word.view(np.float64))
        return bool(word) if isinstance(kind, bool | np.bool_) else int(word)

    return rebuilt(like, map(number, vector, flattened(like)))

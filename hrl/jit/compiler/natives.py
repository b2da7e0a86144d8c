"""The compiled forms of the functions that are marked `native`."""

from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.cpython.unsafe.tuple import tuple_setitem
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from hrl.jit import callbacks, interrupts, natives
from hrl.jit.compiler import arrays, python


def _wrapping(instruction: str) -> Any:
    """Without the promise of no overflow that numba makes for signed integers."""

    @intrinsic
    def operation(typing_context: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values)

        return types.int64(types.int64, types.int64), generate

    return operation


@intrinsic
def _value_at(typing_context: Any, setting: Any, first: Any, second: Any) -> Any:
    if isinstance(setting, types.Number):
        return setting(setting, first, second), lambda context, builder, _, values: values[0]
    method = typing_context.resolve_getattr(setting, "at")
    signature = method.get_call_type(typing_context, (first, second), {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.get_function(method, signature)(builder, values)

    return signature.return_type(setting, *signature.args), generate


@type_callable(natives.part)
def _type_of_part(context: Any) -> Any:
    def typer(vector: Any, begin: Any, length: Any) -> Any:
        is_plain = isinstance(vector, types.Array) and vector.ndim == 1 and vector.layout == "C"
        return arrays.BorrowedVector(vector.dtype, 1, not vector.mutable) if is_plain else None

    return typer


@lower_builtin(natives.part, types.Array, types.Integer, types.Integer)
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


def _leaves(context: Any, builder: Any, kind: Any, value: Any) -> list[tuple[Any, Any]]:
    if not isinstance(kind, types.BaseTuple):
        return [(kind, value)]
    items = ((item, builder.extract_value(value, i)) for i, item in enumerate(kind))
    return [leaf for item in items for leaf in _leaves(context, builder, *item)]


def _count(kind: Any) -> int:
    return sum(map(_count, kind)) if isinstance(kind, types.BaseTuple) else 1


@intrinsic
def _floats(typing_context: Any, value: Any) -> Any:
    kind = types.UniTuple(types.float64, _count(value))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        leaves = _leaves(context, builder, value, values[0])
        numbers = [context.cast(builder, leaf, source, types.float64) for source, leaf in leaves]
        return context.make_tuple(builder, kind, numbers)

    return kind(value), generate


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


@intrinsic
def _select(typing_context: Any, condition: Any, yes: Any, no: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), generate


@intrinsic
def _cast(typing_context: Any, value: Any, like: Any) -> Any:
    return like(like, like), lambda context, builder, _, values: values[0]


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


@overload(float, strict=False, jit_options={"forceinline": True})
def _float_of_bool(flag: Any) -> Any:
    """numba lacks this, and it is how many people write a reward."""
    return (lambda flag: 1.0 if flag else 0.0) if isinstance(flag, types.Boolean) else None


@overload(abs, strict=False)
def _abs_of_array(array: Any) -> Any:
    """numba lacks this too."""
    return (lambda array: np.abs(array)) if isinstance(array, types.Array) else None


FORMS: dict[Any, Any] = {
    natives.wrapping_add: _wrapping("add"),
    natives.wrapping_multiply: _wrapping("mul"),
    natives.value_at: _value_at,
    natives.replaced: tuple_setitem,
    natives.floats: _floats,
    natives.words: _words,
    natives.select: _select,
    natives.cast: _cast,
    natives.from_words: _from_words,
    interrupts.listen: python.listen,
    callbacks.call_at: python.call,
}
"""What compiled code calls in place of each. Unlike an overload, these need no compiling."""

"""Arrays that compiled code borrows from Python: no reference counts, and fast indexing."""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_cast
from numba.extending import models, register_model
from numba.np.arrayobj import getitem_array_tuple, load_item, populate_array, store_item


class Borrowed(types.Array):
    """An array whose owner outlives the call.

    Counting negative indices from the end lengthens every step's chain of loads, so hrl's own code
    never uses them. All other code may, and always has its bounds checked.
    """

    def __init__(self, dtype: Any, ndim: int, readonly: bool, layout: str = "C") -> None:
        name = f"array({getattr(dtype, 'dtype', dtype)}, {ndim}d)"
        name = f"{'read-only ' * readonly}{'strided ' * (layout != 'C')}{name}"
        super().__init__(dtype, ndim, layout, readonly=readonly, name=name)


register_model(Borrowed)(models.ArrayModel)


def make(
    context: Any,
    builder: Any,
    kind: Borrowed,
    start: Any,
    shape: list[Any],
    strides: list[Any] | None = None,
) -> Any:
    array = context.make_array(kind)(context, builder)
    size = context.get_constant(types.intp, context.get_abi_sizeof(array.data.type.pointee))
    if not strides:
        strides = [size]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
    data = builder.bitcast(start, array.data.type)
    populate_array(array, data, shape, strides, itemsize=size, meminfo=None)
    return array._getvalue()


def unowned(context: Any, builder: Any, kind: Borrowed, value: Any) -> Any:
    """Restate that there is no owner, so that numba drops its calls to count references."""
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    return array._getvalue()


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kind = signature.args[:2]
    array, index = context.make_array(kind)(context, builder, arguments[0]), arguments[1]
    pairs = (
        [(index, index_kind)]
        if kind.ndim == 1
        else zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True)
    )
    indices = [context.cast(builder, *pair, types.intp) for pair in pairs]
    is_foreign = not builder.function.name.startswith("_ZN3hrl")
    checked = is_foreign or bool(context.enable_boundscheck)
    return cgutils.get_item_pointer(
        context, builder, kind, array, indices, wraparound=is_foreign, boundscheck=checked
    )


def _is_item(kind: Any, index: Any) -> bool:
    return len(index) == kind.ndim > 1 and all(isinstance(i, types.Integer) for i in index)


class BorrowedVector(Borrowed):
    """The one-dimensional case, in which an integer index always means one item."""


register_model(BorrowedVector)(models.ArrayModel)


@lower_builtin(operator.getitem, BorrowedVector, types.Integer)
@lower_builtin(operator.getitem, Borrowed, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if isinstance(signature.args[1], types.BaseTuple) and not _is_item(*signature.args):
        return getitem_array_tuple(context, builder, signature, arguments)
    return load_item(
        context, builder, signature.args[0], _item(context, builder, signature, arguments)
    )


@lower_builtin(operator.setitem, BorrowedVector, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, _, value_kind = signature.args
    value = context.cast(builder, arguments[2], value_kind, kind.dtype)
    store_item(context, builder, kind, value, _item(context, builder, signature, arguments))
    return context.get_dummy_value()


@lower_cast(Borrowed, types.Array)
def _as_array(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return value

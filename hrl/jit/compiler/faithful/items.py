"""Masks that fit their arrays, items that fit their dtypes, and updates that read first."""

from typing import Any

import numpy as np
from numba.core import cgutils, ir, types
from numba.np import arrayobj

from hrl.jit.compiler.faithful.base import FLOAT, WORD, Checking


class Items(Checking):
    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.SetItem):
            self.check_masks(statement.target, statement.index)
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self.check_fit(self.typeof(statement.target.name), statement.value)
        super().lower_inst(statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        if expression.op == "getitem":
            self.check_masks(expression.value, expression.index)
        if expression.op == "inplace_binop":
            operands = expression.lhs, expression.rhs
            if all(isinstance(self.typeof(x.name), types.Array) for x in operands):
                return self.updated(kind, expression)
        return super().lower_expr(kind, expression)

    def array(self, kind: Any, value: Any) -> Any:
        return self.context.make_array(kind)(self.context, self.builder, value)

    def check_masks(self, target: Any, index: Any) -> None:
        kind, index_kind = self.typeof(target.name), self.typeof(index.name)
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if not isinstance(kind, types.Array) or not any(map(_is_mask, kinds)):
            return
        builder, value = self.builder, self.loadvar(index.name)
        values = cgutils.unpack_tuple(builder, value) if is_tuple else [value]
        lengths = cgutils.unpack_tuple(builder, self.array(kind, self.loadvar(target.name)).shape)
        widths = [
            k.ndim if _is_mask(k) else int(k not in (types.none, types.ellipsis)) for k in kinds
        ]
        axis = 0
        for each, value, width in zip(kinds, values, widths, strict=True):
            if _is_mask(each):
                for i, length in enumerate(
                    cgutils.unpack_tuple(builder, self.array(each, value).shape)
                ):
                    differs = builder.icmp_signed("!=", length, lengths[axis + i])
                    self.refuse(differs, IndexError, "this mask has not the shape of its array")
            axis += kind.ndim - sum(widths) if each == types.ellipsis else width

    def check_fit(self, target: Any, value: Any) -> None:
        kind, dtype = types.unliteral(self.typeof(value.name)), getattr(target, "dtype", None)
        if not isinstance(target, types.Array) or not isinstance(dtype, types.Integer):
            return
        limits, problem = np.iinfo(dtype.name), f"this number does not fit an array of {dtype}"
        if isinstance(kind, types.Float):
            x = self.number(value, types.float64)
            self.refuse(self.builder.fcmp_unordered("!=", x, x), ValueError, "NaN is no integer")
            below = self.builder.fcmp_ordered("<=", x, FLOAT(limits.min - 1.0))
            above = self.builder.fcmp_ordered(">=", x, FLOAT(limits.max + 1.0))
        elif isinstance(kind, types.Integer) and kind != dtype and dtype.bitwidth < 64:
            x = self.number(value, types.int64)
            below = self.builder.icmp_signed("<", x, WORD(limits.min))
            above = self.builder.icmp_signed(">", x, WORD(limits.max))
        else:
            return
        self.refuse(self.builder.or_(below, above), OverflowError, problem)

    def updated(self, kind: Any, expression: Any) -> Any:
        """`a += b` and the like. Where the two may overlap, NumPy works from a copy of b."""
        context, builder, operation = self.context, self.builder, expression.fn
        kinds = [self.typeof(x.name) for x in (expression.lhs, expression.rhs)]
        values = [self.loadvar(x.name) for x in (expression.lhs, expression.rhs)]
        extents = []
        for each, value in zip(kinds, values, strict=True):
            array = self.array(each, value)
            sizes = (cgutils.unpack_tuple(builder, part) for part in (array.shape, array.strides))
            extents += arrayobj.get_array_memory_extents(
                context, builder, each, array, *sizes, array.data
            )
        result = cgutils.alloca_once(builder, context.get_value_type(kind))
        with builder.if_else(arrayobj.extents_may_overlap(context, builder, *extents)) as branches:
            with branches[0]:
                builder.store(
                    context.compile_internal(
                        builder, lambda a, b: operation(a, b.copy()), kind(*kinds), values
                    ),
                    result,
                )
            with branches[1]:
                builder.store(super().lower_expr(kind, expression), result)
        return builder.load(result)


def _is_mask(kind: Any) -> bool:
    return isinstance(kind, types.Array) and isinstance(kind.dtype, types.Boolean)

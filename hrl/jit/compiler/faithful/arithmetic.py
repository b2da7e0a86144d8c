"""Integers that do not wrap round, and `math` that raises its errors."""

import math
import operator
from typing import Any

from numba.core import cgutils, ir, types

from hrl.jit.compiler.faithful.base import FLOAT, WORD, Checking

_TOO_LARGE = (
    "an integer here needs more than the 64 bits of compiled code. Use floats, smaller numbers, or"
    " numpy.uint64 to wrap round"
)
_WITH_OVERFLOW = {
    operator.add: "sadd_with_overflow",
    operator.sub: "ssub_with_overflow",
    operator.mul: "smul_with_overflow",
}
_TO_INTEGER = (int, round, math.floor, math.ceil, math.trunc)
_REAL = types.Integer | types.Float | types.Boolean


class Arithmetic(Checking):
    def lower_expr(self, kind: Any, expression: Any) -> Any:
        function, operands = self.operation(expression)
        kinds = [self.typeof(operand.name) for operand in operands]
        if not kinds or not all(isinstance(k, _REAL) for k in kinds):
            return super().lower_expr(kind, expression)
        function = operator.pow if function is pow else function
        if any(isinstance(k, types.Float) for k in kinds):
            if function in _TO_INTEGER and isinstance(kind, types.Integer):
                self.check_whole(self.number(operands[0], types.float64))
        elif len(operands) == 2 and _is_exact(kind, kinds):
            a, b = (self.number(operand, types.int64) for operand in operands)
            if function in (operator.lshift, operator.rshift):
                return self.shifted(function, a, b)
            self.check_integers(function, a, b)
            if function is operator.sub and not kind.signed:
                is_negative = self.builder.icmp_signed("<", a, b)
                self.refuse(is_negative, OverflowError, "unsigned integers differ by less than 0")
        result = super().lower_expr(kind, expression)
        is_root = function is operator.pow and isinstance(kinds[1], types.Float)
        is_math = is_root or getattr(function, "__module__", None) == "math"
        if is_math and isinstance(kind, types.Float):
            wide = self.context.cast(self.builder, result, kind, types.float64)
            self.check_float(function, operands, wide)
        return result

    def operation(self, expression: Any) -> tuple[Any, list[Any]]:
        """The function that an expression applies, and its operands."""
        if expression.op == "binop":
            return expression.fn, [expression.lhs, expression.rhs]
        if expression.op == "inplace_binop":
            return expression.immutable_fn, [expression.lhs, expression.rhs]
        if expression.op == "call" and isinstance(expression.func, ir.Var):
            return getattr(self.typeof(expression.func.name), "typing_key", None), expression.args
        return None, []

    def check_whole(self, x: Any) -> None:
        self.refuse(self.builder.fcmp_unordered("!=", x, x), ValueError, "NaN is no integer")
        self.refuse(self.exceeds(x, 2.0**63), OverflowError, _TOO_LARGE)

    def check_integers(self, function: Any, a: Any, b: Any) -> None:
        builder = self.builder
        if function in _WITH_OVERFLOW:
            checked = getattr(builder, _WITH_OVERFLOW[function])(a, b)
            self.refuse(builder.extract_value(checked, 1), OverflowError, _TOO_LARGE)
        elif function is operator.pow:
            problem = "compiled code cannot raise an integer to a negative power: make it a float"
            self.refuse(builder.icmp_signed("<", b, WORD(0)), ValueError, problem)
            power = self.module.declare_intrinsic("llvm.pow", [FLOAT])
            size = builder.call(power, [builder.sitofp(x, FLOAT) for x in (a, b)])
            self.refuse(self.exceeds(size, 2.0**63), OverflowError, _TOO_LARGE)

    def shifted(self, function: Any, a: Any, count: Any) -> Any:
        builder = self.builder
        self.refuse(builder.icmp_signed("<", count, WORD(0)), ValueError, "negative shift count")
        is_far = builder.icmp_signed(">", count, WORD(63))
        count = builder.select(is_far, WORD(63), count)
        if function is operator.rshift:
            return builder.ashr(a, count)
        result = builder.select(is_far, WORD(0), builder.shl(a, count))
        is_lossy = builder.icmp_signed("!=", builder.ashr(result, count), a)
        self.refuse(is_lossy, OverflowError, _TOO_LARGE)
        return result

    def check_float(self, function: Any, operands: list[Any], result: Any) -> None:
        """Python's `math` and `**` make no NaN of numbers, and no infinity of finite ones."""
        builder, has_nan, has_infinity = self.builder, cgutils.false_bit, cgutils.false_bit
        for x in (self.number(operand, types.float64) for operand in operands):
            has_nan = builder.or_(has_nan, builder.fcmp_unordered("!=", x, x))
            has_infinity = builder.or_(has_infinity, self.exceeds(x, math.inf))
        is_nan = builder.and_(builder.fcmp_unordered("!=", result, result), builder.not_(has_nan))
        self.refuse(is_nan, ValueError, "math domain error")
        is_infinite = builder.and_(self.exceeds(result, math.inf), builder.not_(has_infinity))
        if function.__name__.startswith(("log", "atanh")):
            self.refuse(is_infinite, ValueError, "math domain error")
        else:
            self.refuse(is_infinite, OverflowError, "math range error")


def _is_exact(result: Any, operands: list[Any]) -> bool:
    """Whether this stands for Python's arithmetic. That of `numpy.uint64` is meant to wrap."""
    return result in (types.int64, types.uint64) and types.uint64 not in operands

"""Lets an object that stands for a number, such as a schedule, take part in arithmetic."""

import operator
from typing import Any

from numba.core import types
from numba.core.imputils import lower_cast
from numba.extending import overload

from hrl.jit.compiler.objects import ObjectType, emit_call


@lower_cast(ObjectType, types.Float)
def _as_float(context: Any, builder: Any, this: ObjectType, kind: Any, value: Any) -> Any:
    return context.cast(builder, *emit_call(context, builder, this, value, this.cls.now), kind)  # type: ignore[attr-defined]


def _is_number(kind: Any) -> bool:
    return isinstance(kind, ObjectType) and kind.is_number


@overload(float, strict=False, jit_options={"forceinline": True})
def _float_of_object(this: Any) -> Any:
    return (lambda this: this * 1.0) if _is_number(this) else None


@overload(abs, strict=False, jit_options={"forceinline": True})
def _abs_of_object(this: Any) -> Any:
    return (lambda this: abs(this * 1.0)) if _is_number(this) else None


def _teach(operation: Any) -> None:
    """numba converts the operands of numbers' operators, but of no other function."""

    @overload(operation, strict=False)
    def converting(a: Any, b: Any) -> Any:
        if operation not in (min, max) and not any(isinstance(x, types.Array) for x in (a, b)):
            return None
        if _is_number(a):
            return lambda a, b: operation(float(a), b)
        return (lambda a, b: operation(a, float(b))) if _is_number(b) else None


for _name in ("add", "sub", "mul", "truediv", "pow", "iadd", "isub", "imul", "itruediv"):
    _teach(getattr(operator, _name))
_teach(min)
_teach(max)

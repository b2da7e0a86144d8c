"""Passes that refuse, with the line, what numba would compile to another meaning than Python's."""

import operator
import random
from typing import Any

import numpy as np
from numba.core import compiler_machinery, errors, ir, ir_utils, types

from hrl.jit.errors import USE_RNG


class _Refusal(compiler_machinery.AnalysisPass):
    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                if problem := self.problem(state, statement):
                    raise errors.TypingError(problem, loc=statement.loc)
        return False

    def problem(self, state: Any, statement: Any) -> str | None:
        raise NotImplementedError


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class RefuseTruncation(_Refusal):
    """numba would round a float that is assigned to an integer field, where Python keeps it."""

    _name = "hrl_refuse_truncation"

    def problem(self, state: Any, statement: Any) -> str | None:
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            target, value = (state.typemap[x.name] for x in (statement.target, statement.value))
            item = (
                target.dtype
                if isinstance(target, types.List)
                else getattr(target, "value_type", None)
            )
            if item and _loses(value, item):
                return (
                    f"these items began as {item}, which cannot hold this value: begin with floats"
                )
        if not isinstance(statement, ir.SetAttr):
            return None
        field = state.calltypes[statement].args[1]
        if not _loses(state.typemap[statement.value.name], field):
            return None
        return (
            f"field '{statement.attr}' began as {field}, which cannot hold this value: annotate it"
            " as float, or give it a first value of the right kind"
        )


def _loses(value: Any, field: Any) -> bool:
    if isinstance(field, types.BaseTuple) and isinstance(value, types.BaseTuple):
        names = [getattr(kind, "fields", None) for kind in (value, field)]
        is_renamed = None not in names and names[0] != names[1]
        return is_renamed or any(map(_loses, value, field, strict=False))
    if isinstance(field, types.Boolean):
        return not isinstance(value, types.Boolean)
    if isinstance(field, types.Number) and not isinstance(value, types.Number | types.Boolean):
        return not isinstance(value, types.Optional | types.IntEnumMember)
    return isinstance(field, types.Integer) and isinstance(value, types.Float)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class RefuseOtherMeanings(_Refusal):
    _name = "hrl_refuse_other_meanings"

    def problem(self, state: Any, statement: Any) -> str | None:
        value = statement.value if isinstance(statement, ir.Assign) else None
        check = getattr(self, f"in_{value.op}", None) if isinstance(value, ir.Expr) else None
        return check and check(state, value)

    def in_getattr(self, state: Any, value: Any) -> str | None:
        is_flat = value.attr == "flat" and isinstance(state.typemap[value.value.name], types.Array)
        return "compiled code cannot check the indices of .flat: use .ravel()" if is_flat else None

    def in_unary(self, state: Any, value: Any) -> str | None:
        if value.fn is not operator.invert or state.typemap[value.value.name] != types.boolean:
            return None
        source = ir_utils.guard(ir_utils.get_definition, state.func_ir, value.value)
        is_item = getattr(source, "op", None) in ("getitem", "static_getitem")
        if is_item and isinstance(state.typemap[source.value.name], types.Array):
            return None
        return "~True is -2 in Python, and False in compiled code: write not"

    def in_binop(self, state: Any, value: Any) -> str | None:
        left, right = (state.typemap[x.name] for x in (value.lhs, value.rhs))
        if value.fn in (operator.eq, operator.ne) and any(
            hasattr(x, "is_number") for x in (left, right)
        ):
            return "== would compare this object itself: for a schedule's value, use float()"
        if value.fn is operator.contains and isinstance(left, types.Set | types.List):
            return (
                "the items here are of another kind: use a tuple"
                if _loses(right, left.dtype)
                else None
            )
        return None

    def in_call(self, state: Any, value: Any) -> str | None:
        function = getattr(state.typemap[value.func.name], "typing_key", None)
        has_float = any(isinstance(state.typemap[x.name], types.Float) for x in value.args)
        return (
            "a range or a slice takes integers"
            if has_float and function in (range, slice)
            else None
        )


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class RefuseGlobalRandomness(_Refusal):
    """In compiled code these draw from streams of numba's own, one for each thread."""

    _name = "hrl_refuse_global_randomness"

    def problem(self, state: Any, statement: Any) -> str | None:
        value = _named(state.func_ir, statement.value) if isinstance(statement, ir.Assign) else None
        is_stream = isinstance(
            getattr(value, "__self__", value),
            random.Random | np.random.RandomState | np.random.Generator,
        )
        is_module = value is random or value is np.random
        is_function = callable(value) and str(value.__module__).startswith("numpy.random")
        return USE_RNG if is_stream or is_module or is_function else None


def _named(function: Any, expression: Any) -> Any:
    """The object behind a global name, or behind an attribute of one."""
    if isinstance(expression, ir.Global | ir.FreeVar):
        return expression.value
    if isinstance(expression, ir.Expr) and expression.op == "getattr":
        owner = ir_utils.guard(ir_utils.get_definition, function, expression.value)
        return getattr(_named(function, owner), "__dict__", {}).get(expression.attr)
    return None

"""Passes that refuse, with the line, what numba would compile to another meaning than Python's."""

import operator
import random
from typing import Any

import numpy as np
from numba.core import compiler_machinery, errors, ir, ir_utils, types

USE_RNG = (
    "the global generators of numpy.random and random are not fixed by a run's seed. Draw from"
    " rng, or in an agent self.rng, which have random(), integers(n) and normal()"
)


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
        return is_renamed or any(map(_loses, value, field))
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
        if not isinstance(value, ir.Expr) or value.op not in ("getattr", "unary"):
            return None
        operand = state.typemap[value.value.name]
        if value.op == "getattr":
            is_flat = value.attr == "flat" and isinstance(operand, types.Array)
            return (
                "compiled code cannot check the indices of .flat: use .ravel()" if is_flat else None
            )
        source = ir_utils.guard(ir_utils.get_definition, state.func_ir, value.value)
        is_item = getattr(source, "op", None) in ("getitem", "static_getitem")
        if value.fn is operator.invert and isinstance(operand, types.Boolean) and not is_item:
            return "~True is -2 in Python, and False in compiled code: write not"
        return None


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

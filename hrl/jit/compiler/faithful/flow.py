"""Loops that listen for Ctrl-C, and variables that know whether they have a value."""

import dis
from typing import Any

from llvmlite import ir as llvm
from numba.core import analysis, cgutils, errors, ir, types

from hrl.jit.compiler import python
from hrl.jit.compiler.faithful.base import WORD, Checking

_TURNS = 64


class Flow(Checking):
    def pre_lower(self) -> None:
        super().pre_lower()
        graph = analysis.compute_cfg_from_blocks(self.blocks)
        loops = graph.loops()
        self.loop_heads = [
            self.blocks[h] for h, loop in loops.items() if self.may_last(loop, loops)
        ]
        self.second = cgutils.alloca_once_value(self.builder, WORD(0))
        self.turns = cgutils.alloca_once_value(self.builder, WORD(0))
        self.is_set = {
            name: cgutils.alloca_once_value(self.builder, cgutils.false_bit)
            for name in _perhaps_unset(self.func_ir, graph)
        }

    def may_last(self, loop: Any, loops: dict[int, Any]) -> bool:
        """A `for` over plain arithmetic is soon done, and listening would slow it."""
        blocks = [self.blocks[label] for label in loop.body]
        calls = (call.func for block in blocks for call in block.find_exprs("call"))
        return (
            not any(self.blocks[loop.header].find_exprs("iternext"))
            or len(loop.body.intersection(loops)) > 1
            or any(
                not isinstance(self.typeof(f.name), types.Function | types.NumberClass)
                for f in calls
            )
        )

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if any(block is head for head in self.loop_heads):
            self.listen()

    def listen(self) -> None:
        """Look at the clock every so many turns, and poll when it has come to another second."""
        builder = self.builder
        turns = builder.add(builder.load(self.turns), WORD(1))
        builder.store(turns, self.turns)
        with cgutils.if_unlikely(
            builder, cgutils.is_null(builder, builder.urem(turns, WORD(_TURNS)))
        ):
            kind = llvm.FunctionType(WORD, [cgutils.voidptr_t])
            time = cgutils.get_or_insert_function(self.module, kind, "time")
            before, now = builder.load(self.second), builder.call(time, [cgutils.voidptr_t(None)])
            builder.store(now, self.second)
            is_later = builder.icmp_signed("!=", before, now)
            with builder.if_then(builder.and_(is_later, cgutils.is_not_null(builder, before))):
                python.emit_poll(self.context, builder)

    def lower_inst(self, statement: Any) -> None:
        target = statement.target if isinstance(statement, ir.Assign) else None
        if not self.is_set or isinstance(statement, ir.Del) or _is_bookkeeping(statement):
            return super().lower_inst(statement)
        for name in {_own_name(v) for v in statement.list_vars() if v is not target} & {
            *self.is_set
        }:
            is_unset = self.builder.not_(self.builder.load(self.is_set[name]))
            self.refuse(is_unset, UnboundLocalError, f"'{name}' is read before it has a value")
        super().lower_inst(statement)
        if target is not None and _own_name(target) in self.is_set:
            self.builder.store(cgutils.true_bit, self.is_set[_own_name(target)])


def _own_name(variable: Any) -> str:
    """numba numbers the versions of a variable: x, x.1, x.2."""
    return variable.name.partition(".")[0]


def _is_nothing(statement: Any) -> bool:
    value = statement.value if isinstance(statement, ir.Assign) else None
    return isinstance(value, ir.Expr) and value.op in ("null", "undef")


def _is_bookkeeping(statement: Any) -> bool:
    """Whether this is numba's own assignment, where two versions of a variable meet."""
    is_copy = isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)
    return _is_nothing(statement) or (
        is_copy and _own_name(statement.value) == _own_name(statement.target)
    )


def _perhaps_unset(function: Any, graph: Any) -> list[str]:
    """The user's variables that some path reaches without a value."""
    uses = analysis.compute_use_defs(function.blocks)
    live = analysis.compute_live_map(graph, function.blocks, uses.usemap, uses.defmap)
    names = {name.partition(".")[0] for name in live[graph.entry_point()]}
    for block in function.blocks.values():
        names |= {_own_name(statement.target) for statement in block.body if _is_nothing(statement)}
    code = function.func_id.code
    steps, unset = list(dis.get_instructions(code)), names & set(code.co_varnames)
    # A comprehension saves its variable, set or not, and numba then loses track of which it was.
    saved = {step.argval for step in steps if step.opname == "LOAD_FAST_AND_CLEAR"}
    for step in steps:
        if step.opname == "LOAD_FAST_CHECK" and step.argval in unset & saved:
            raise errors.TypingError(
                f"'{step.argval}' may have no value here, and a comprehension has a variable of the"
                " same name: rename one",
                loc=ir.Loc(code.co_filename, step.line_number),
            )
    return sorted(unset - saved)

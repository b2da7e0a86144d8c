"""numba's compiler, made stricter about assignments, and stopped short of machine code."""

from typing import Any

from numba.core import compiler, compiler_machinery, errors, ir, typed_passes, types

from hrl.jit.fragments import Fragment


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class RefuseTruncation(compiler_machinery.AnalysisPass):
    """numba would round a float that is assigned to an integer field, where Python keeps it."""

    _name = "hrl_refuse_truncation"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.find_insts(ir.SetAttr):
                field = state.calltypes[statement].args[1]
                if _loses(state.typemap[statement.value.name], field):
                    raise errors.TypingError(
                        f"field '{statement.attr}' began as {field}, which cannot hold this value:"
                        " annotate it as float, or give it a first value of the right kind",
                        loc=statement.loc,
                    )
        return False


def _loses(value: Any, field: Any) -> bool:
    if isinstance(field, types.BaseTuple) and isinstance(value, types.BaseTuple):
        return any(map(_loses, value, field))
    if isinstance(field, types.Boolean):
        return not isinstance(value, types.Boolean)
    return isinstance(field, types.Integer) and isinstance(value, types.Float)


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        self.state.library = Fragment(self.state.targetctx.codegen(), "fragment")
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(RefuseTruncation, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]

"""numba's compiler, made stricter, and stopped short of machine code."""

from typing import Any

from numba.core import compiler, config, ir, typed_passes, untyped_passes

from hrl.jit import interrupts
from hrl.jit.compiler import internals
from hrl.jit.compiler.faithful import FaithfulLowering
from hrl.jit.compiler.refusals import RefuseGlobalRandomness, RefuseOtherMeanings, RefuseTruncation
from hrl.jit.compiler.reports import blamed_on

ALWAYS_CHECKED = config.BOUNDSCHECK
_compiling: list[Any] = []
"""The flags of the functions being compiled, callers first. numba compiles under one lock."""


def caller_is_checked() -> bool:
    return bool(_compiling and _compiling[-1].boundscheck)


class Pipeline(compiler.CompilerBase):
    lowering: Any = typed_passes.NativeLowering

    def compile_extra(self, function: Any) -> Any:
        interrupts.poll()
        _compiling.append(self.state.flags)
        # numba's own versions of NumPy's functions check bounds only under this setting.
        before, config.BOUNDSCHECK = (
            config.BOUNDSCHECK,
            self.state.flags.boundscheck or ALWAYS_CHECKED,
        )
        try:
            with blamed_on(ir.Loc(function.__code__.co_filename, function.__code__.co_firstlineno)):
                return super().compile_extra(function)
        finally:
            config.BOUNDSCHECK = before
            _compiling.pop()

    def define_pipelines(self) -> list[Any]:
        internals.defer_machine_code(self.state)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes = [
            (self.lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in passes.passes
        ]
        passes.add_pass_after(RefuseGlobalRandomness, untyped_passes.InlineClosureLikes)
        for refusal in (RefuseTruncation, RefuseOtherMeanings):
            passes.add_pass_after(refusal, typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]


class FaithfulPipeline(Pipeline):
    """For users' code."""

    lowering = FaithfulLowering

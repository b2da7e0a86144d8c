"""Lowers users' code with the checks that Python makes and numba leaves out.

numba lets integers wrap round, gives NaN for `math.sqrt(-1)` and 0 for a variable that was never
set, and never hears Ctrl-C. Here such code does what Python does, or raises an error with its line.
"""

from typing import Any

from numba.core import compiler_machinery, typed_passes

from hrl.jit.compiler.faithful.arithmetic import Arithmetic
from hrl.jit.compiler.faithful.flow import Flow
from hrl.jit.compiler.faithful.items import Items
from hrl.jit.compiler.reports import blamed_on


class _Lower(Flow, Arithmetic, Items):
    def lower_inst(self, statement: Any) -> None:
        with blamed_on(statement.loc):
            super().lower_inst(statement)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class FaithfulLowering(typed_passes.BaseNativeLowering):
    _name = "hrl_faithful_lowering"

    @property
    def lowering_class(self) -> type:
        return _Lower

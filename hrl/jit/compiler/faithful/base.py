"""What the checks share."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, lowering

WORD, FLOAT = ir.IntType(64), ir.DoubleType()


class Checking(lowering.Lower):
    def refuse(self, condition: Any, kind: type, problem: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            where = f'File "{self.loc.filename}", line {self.loc.line}'
            self.return_exception(kind, (f"{where}: {problem}",), self.loc)

    def number(self, variable: Any, kind: Any) -> Any:
        value = self.loadvar(variable.name)
        return self.context.cast(self.builder, value, self.typeof(variable.name), kind)

    def exceeds(self, x: Any, bound: float) -> Any:
        """Whether |x| is at least the bound, or NaN."""
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [FLOAT]), [x])
        return self.builder.fcmp_unordered(">=", size, FLOAT(bound))

"""Two changes to a function's bytecode. Only numba reads the result: Python never runs it."""

import dis
import functools
import inspect
import itertools
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from hrl.jit import deferred, origins

_NOP = bytes([dis.opmap["NOP"], 0])
_SUPER = ["LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "LOAD_SUPER_ATTR"]


def without_super(code: CodeType) -> tuple[CodeType, dict[str, str]]:
    """Turn each `super().method(...)` into `name(self, ...)`, and give the method of each name."""
    steps, patched, methods = list(dis.get_instructions(code)), bytearray(code.co_code), {}
    names = list(code.co_names)
    for i, step in enumerate(steps[: -len(_SUPER)]):
        *call, after = steps[i : i + len(_SUPER) + 1]
        is_super = step.argval == "super" and len(call) == len(_SUPER)
        if not is_super or not all(
            map(str.startswith, (s.opname for s in call), _SUPER, strict=True)
        ):
            continue
        name = f"super().{call[-1].argval}"
        methods[name] = call[-1].argval
        names.append(name)
        patched[step.offset + 1] = (len(names) - 1) << 1
        load_self = bytes([dis.opmap["LOAD_FAST"], 0])
        room = (after.offset - call[1].offset) // 2
        patched[call[1].offset : after.offset] = load_self + _NOP * (room - 1)
    return code.replace(co_code=bytes(patched), co_names=tuple(names)), methods


def _is_data(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_data, value))
    if isinstance(value, np.ndarray):
        return type(value) is np.ndarray and value.dtype.kind in "biuf" and value.ndim > 0
    return type(value) in (bool, float, np.bool_, np.int64, np.float64) or (
        type(value) is int and abs(value) < 2**63
    )


def with_data_as_arguments(function: FunctionType) -> Any:
    """A partial that passes in the numbers and arrays of a function's closure and defaults.

    So the lambdas that a loop makes are one piece of code. A function with none is left as it is.
    """
    code = function.__code__
    parameters = deferred.parameters_of(function, follow_wrapped=False)
    closure = dict(zip(code.co_freevars, origins.closure_of(function), strict=True))
    passed = {name: value for name, value in closure.items() if _is_data(value)}
    defaults = {p.name: p.default for p in parameters if _is_data(p.default)}
    is_simple = (
        all(step.opname != "STORE_DEREF" for step in dis.get_instructions(code))
        and all(p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters)
        and len(parameters) == code.co_argcount
        and not any(isinstance(constant, CodeType) for constant in code.co_consts)
        and not code.co_cellvars
        and len(code.co_varnames) + len(closure) < 256
    )
    if not is_simple or not (passed or defaults):
        return function
    cells = dict(zip(closure, function.__closure__ or (), strict=True))
    kept = tuple(cell for name, cell in cells.items() if name not in passed)
    twin: Any = FunctionType(_as_locals(code, list(passed)), function.__globals__, closure=kept)
    parameters = [p.replace(default=None) if p.name in defaults else p for p in parameters]
    leading = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in passed]
    twin.__signature__ = inspect.Signature(leading + parameters)
    twin.__defaults__ = tuple(p.default for p in parameters if p.default is not p.empty) or None
    return functools.partial(twin, *passed.values(), **defaults)


def _as_locals(code: CodeType, moved: list[str]) -> CodeType:
    """Make some free variables local."""
    local = (*code.co_varnames, *moved)
    free = tuple(itertools.filterfalse(moved.__contains__, code.co_freevars))
    patched = bytearray(code.co_code)
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_DEREF":
            name = "LOAD_FAST" if step.argval in moved else step.opname
            place = (local + free).index(step.argval)
            patched[step.offset : step.offset + 2] = bytes([dis.opmap[name], place])
    return code.replace(
        co_code=bytes(patched), co_varnames=local, co_nlocals=len(local), co_freevars=free
    )

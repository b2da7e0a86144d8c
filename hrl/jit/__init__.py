"""Compiles ordinary Python: plain functions and the methods of attrs classes.

`Compiled(function, *arguments)` runs `function(*arguments)` as machine code, and leaves the
arguments as the interpreter would have left them. No other package knows that numba does this.
"""

from hrl.jit.callbacks import Callback
from hrl.jit.compiled import Compiled, call, uncompiled
from hrl.jit.errors import CompileError
from hrl.jit.fingerprint import fingerprint
from hrl.jit.functions import large
from hrl.jit.layout import SHAPE
from hrl.jit.natives import (
    flattened,
    floats,
    part,
    replaced,
    select,
    value_at,
    words,
    wrapping_add,
    wrapping_multiply,
)
from hrl.jit.state import Snapshot, clone, constant, fields_of
from hrl.jit.switch import switch

__all__ = [
    "SHAPE",
    "Callback",
    "CompileError",
    "Compiled",
    "Snapshot",
    "call",
    "clone",
    "constant",
    "fields_of",
    "fingerprint",
    "flattened",
    "floats",
    "large",
    "part",
    "replaced",
    "select",
    "switch",
    "uncompiled",
    "value_at",
    "words",
    "wrapping_add",
    "wrapping_multiply",
]

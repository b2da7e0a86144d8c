"""Compiles ordinary Python: plain functions and the methods of attrs classes.

`Compiled(function, *arguments)` runs `function(*arguments)` as machine code, and leaves the
arguments as the interpreter would have left them. No other package knows that numba does this.
"""

from hrl.jit import numeric  # noqa: F401  (It registers its overloads.)
from hrl.jit.callbacks import Callback
from hrl.jit.compiled import Compiled, call, uncompiled
from hrl.jit.copying import clone, is_plain
from hrl.jit.errors import CompileError
from hrl.jit.fingerprint import fingerprint
from hrl.jit.functions import large
from hrl.jit.interrupts import Cancelled, listen, poll, stopped_by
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
from hrl.jit.origins import closure_of, declares, is_builtin, is_users, members, names_in
from hrl.jit.refusals import USE_RNG
from hrl.jit.state import Snapshot, children, constant, fields_of, parts_of
from hrl.jit.switch import switch

__all__ = [
    "SHAPE",
    "USE_RNG",
    "Callback",
    "Cancelled",
    "CompileError",
    "Compiled",
    "Snapshot",
    "call",
    "children",
    "clone",
    "closure_of",
    "constant",
    "declares",
    "fields_of",
    "fingerprint",
    "flattened",
    "floats",
    "is_builtin",
    "is_plain",
    "is_users",
    "large",
    "listen",
    "members",
    "names_in",
    "part",
    "parts_of",
    "poll",
    "replaced",
    "select",
    "stopped_by",
    "switch",
    "uncompiled",
    "value_at",
    "words",
    "wrapping_add",
    "wrapping_multiply",
]

"""Compiles ordinary Python: plain functions and the methods of attrs classes.

`Compiled(function, *arguments)` runs `function(*arguments)` as machine code, and leaves the
arguments as the interpreter would have left them. Only `hrl.jit.compiler` knows numba, and
it is imported only for code that is not in the cache.
"""

from hrl.jit.callbacks import Callback
from hrl.jit.compiled import Compiled, call, uncompiled
from hrl.jit.copying import all_parts, clone, detached, is_plain, overlapping, overwrite, own_fields
from hrl.jit.deferred import all_in, imported, named_in, parameters_of
from hrl.jit.errors import USE_RNG, CompileError
from hrl.jit.fingerprint import fingerprint, settled
from hrl.jit.interrupts import Cancelled, listen, poll, stopped_by
from hrl.jit.layout import LONG_RUN, SHAPE
from hrl.jit.natives import (
    cast,
    flattened,
    floats,
    from_words,
    large,
    part,
    rebuilt,
    replaced,
    select,
    value_at,
    words,
    wrapping_add,
    wrapping_multiply,
)
from hrl.jit.origins import (
    captured_by,
    closure_of,
    declares,
    is_builtin,
    is_frozen,
    is_jitted,
    is_library,
    is_named_tuple,
    is_twin,
    is_users,
    members,
    module_of,
    names_in,
)
from hrl.jit.parallel import available_cores, in_parallel
from hrl.jit.repeats import Repeats
from hrl.jit.state import (
    SCRATCH,
    Moment,
    Snapshot,
    children,
    constant,
    fields_of,
    is_object,
    lasting_children,
    parts_of,
    scratch_of,
)
from hrl.jit.switch import Switch

__all__ = [
    "LONG_RUN",
    "SCRATCH",
    "SHAPE",
    "USE_RNG",
    "Callback",
    "Cancelled",
    "CompileError",
    "Compiled",
    "Moment",
    "Repeats",
    "Snapshot",
    "Switch",
    "all_in",
    "all_parts",
    "available_cores",
    "call",
    "captured_by",
    "cast",
    "children",
    "clone",
    "closure_of",
    "constant",
    "declares",
    "detached",
    "fields_of",
    "fingerprint",
    "flattened",
    "floats",
    "from_words",
    "imported",
    "in_parallel",
    "is_builtin",
    "is_frozen",
    "is_jitted",
    "is_library",
    "is_named_tuple",
    "is_object",
    "is_plain",
    "is_twin",
    "is_users",
    "large",
    "lasting_children",
    "listen",
    "members",
    "module_of",
    "named_in",
    "names_in",
    "overlapping",
    "overwrite",
    "own_fields",
    "parameters_of",
    "part",
    "parts_of",
    "poll",
    "rebuilt",
    "replaced",
    "scratch_of",
    "select",
    "settled",
    "stopped_by",
    "uncompiled",
    "value_at",
    "words",
    "wrapping_add",
    "wrapping_multiply",
]

"""The compiled entry point: unpacks a layout's words, calls a function, and packs them again."""

import functools
import sys
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import registry, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from hrl.jit import internals, interrupts
from hrl.jit.fingerprint import digest, fingerprint, is_own
from hrl.jit.frame import Frame, Node
from hrl.jit.functions import dispatcher
from hrl.jit.layout import Layout
from hrl.jit.pipeline import ALWAYS_CHECKED

_entries: dict[str, Any] = {}
_targets: dict[str, tuple[FunctionType, list[Node]]] = {}


@functools.cache
def _compiler_digest() -> str:
    """Of all that shapes machine code but its source. Nodes with other CPUs may share a cache."""
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    machine = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, np.__version__
    return digest(sources, machine, versions, ALWAYS_CHECKED, internals.IS_TESTED)


def entry_point(function: FunctionType, layout: Layout) -> Any:
    """A compiled function that takes the address of the layout's words.

    Only hrl's own code is kept on disk, each entry in a file named by its digest. So no edit can
    be answered with old code, and no file names a class that may later be gone.
    """
    kinds = [str(node.kind) for node in layout.arguments]
    key = digest(_compiler_digest(), fingerprint(function), kinds, layout.links)
    if key not in _entries:
        _targets[key] = function, layout.arguments
        keep = is_own(function) and not layout.has_user_code
        _entries[key] = interrupts.patiently(lambda: _compiled(function, key, keep))
    return _entries[key].entry_point


def _compiled(function: FunctionType, key: str, keep: bool) -> Any:
    def entry(address: int) -> Any:
        return _enter(key, address)

    entry.__qualname__ = f"{function.__qualname__}_{key}"
    compiled = numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
    if keep:
        internals.keep_on_disk(compiled)
    with global_compiler_lock:
        compiled.compile((types.int64,))
        (result,) = compiled.overloads.values()
        internals.attach_environments(result.library)
    return result


@intrinsic(prefer_literal=True)
def _enter(typing_context: Any, key: Any, address: Any) -> Any:
    if not isinstance(key, types.StringLiteral):
        return None
    function, arguments = _targets[key.literal_value]
    target = types.Dispatcher(dispatcher(function))
    signature = target.get_call_type(typing_context, [node.kind for node in arguments], {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        frame = Frame(context, builder, values[1])
        result = context.get_function(target, signature)(builder, list(map(frame.read, arguments)))
        frame.write_back()
        return result

    return signature.return_type(key, address), generate

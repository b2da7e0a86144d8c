"""The compiled entry point: unpacks a layout's words, calls a function, and packs them again."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from hrl.jit import origins
from hrl.jit.compiler import internals, numeric  # noqa: F401  (It registers its overloads.)
from hrl.jit.compiler.frame import Frame, Kinds
from hrl.jit.compiler.functions import dispatcher
from hrl.jit.compiler.reports import shortened
from hrl.jit.machine_code import MachineCode
from hrl.jit.nodes import Node

_targets: dict[str, tuple[FunctionType, list[Node]]] = {}
_dispatchers: list[Any] = []
"""Each owns the machine code of an entry point."""


def compile_entry(
    function: FunctionType, arguments: list[Node], key: str, is_own: bool
) -> tuple[Callable[[int], Any], MachineCode | None]:
    """A function of the address of the words and, if another process could run it, its code."""

    def entry(address: int) -> Any:
        return _enter(key, address)

    entry.__qualname__ = f"{function.__qualname__}_{key}"
    compiled = numba.njit(entry, nogil=True, no_cfunc_wrapper=True)
    if is_own:
        internals.fall_back_on_numbas_cache(compiled)
    with global_compiler_lock, shortened():
        _targets[key] = function, arguments
        compiled.compile((types.int64,))
        _dispatchers.append(compiled)
        (result,) = compiled.overloads.values()
        internals.attach_environments(result.library)
        is_portable = is_own or not (
            _names_a_class(result.signature.return_type) or internals.is_extended()
        )
        return result.entry_point, internals.machine_code(result) if is_portable else None


def _names_a_class(kind: Any) -> bool:
    """Whether to return this would take one of a user's classes."""
    is_users = origins.is_users(getattr(kind, "instance_class", tuple))
    return is_users or (isinstance(kind, types.BaseTuple) and any(map(_names_a_class, kind)))


@intrinsic(prefer_literal=True)
def _enter(typing_context: Any, key: Any, address: Any) -> Any:
    if not isinstance(key, types.StringLiteral):
        return None
    function, arguments = _targets[key.literal_value]
    target, kinds = types.Dispatcher(dispatcher(function)), Kinds()
    signature = target.get_call_type(typing_context, [kinds[node] for node in arguments], {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        frame = Frame(context, builder, values[1], kinds)
        result = context.get_function(target, signature)(builder, list(map(frame.read, arguments)))
        frame.write_back()
        return result

    return signature.return_type(key, address), generate

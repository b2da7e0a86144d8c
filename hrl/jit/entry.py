"""The compiled entry point: unpacks a layout's words, calls a function, and packs them again."""

from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from hrl.jit import arrays, cache, interrupts
from hrl.jit.fingerprint import digest, fingerprint, is_own
from hrl.jit.fragments import attach_environments
from hrl.jit.functions import dispatcher
from hrl.jit.layout import Layout, Node
from hrl.jit.objects import Method, ObjectType

_WORD = ir.IntType(64)
_entries: dict[str, Any] = {}
_targets: dict[str, tuple[FunctionType, list[Node]]] = {}


def entry_point(function: FunctionType, layout: Layout) -> Any:
    """A compiled function that takes the address of the layout's words.

    Only hrl's own code is kept on disk, each entry in a file named by its digest. So no edit can
    be answered with old code, and no file names a class that may later be gone.
    """
    kinds = [str(node.kind) for node in layout.arguments]
    key = digest(cache.compiler_digest(), fingerprint(function), kinds, layout.links)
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
        cache.keep_on_disk(compiled)
    with global_compiler_lock:
        compiled.compile((types.int64,))
        (result,) = compiled.overloads.values()
        attach_environments(result.library)
    return result


@intrinsic(prefer_literal=True)
def _enter(typing_context: Any, key: Any, address: Any) -> Any:
    if not isinstance(key, types.StringLiteral):
        return None
    function, arguments = _targets[key.literal_value]
    target = types.Dispatcher(dispatcher(function))
    signature = target.get_call_type(typing_context, [node.kind for node in arguments], {})

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        frame = _Frame(context, builder, values[1])
        result = context.get_function(target, signature)(builder, list(map(frame.read, arguments)))
        frame.write_back()
        return result

    return signature.return_type(key, address), generate


class _Frame:
    """Emits the code that copies objects from the words to the stack, and back."""

    def __init__(self, context: Any, builder: Any, address: Any) -> None:
        self.context, self.builder = context, builder
        self.words = builder.inttoptr(address, _WORD.as_pointer())
        self.objects: dict[Node, Any] = {}

    def word(self, position: int, kind: Any = types.int64) -> Any:
        pointer = self.builder.gep(self.words, [_WORD(position)])
        return self.builder.bitcast(pointer, self.context.get_data_type(kind).as_pointer())

    def read(self, node: Node) -> Any:
        context, builder, kind = self.context, self.builder, node.kind
        if isinstance(kind, ObjectType):
            return self.read_object(node)
        if isinstance(kind, Method):
            return self.read(node.children[0])
        if isinstance(kind, types.BaseTuple):
            return context.make_tuple(builder, kind, list(map(self.read, node.children)))
        if isinstance(kind, arrays.Borrowed):
            address, *sizes = (builder.load(self.word(node.word + i)) for i in range(node.size))
            start = builder.inttoptr(address, cgutils.voidptr_t)
            return arrays.make(
                context, builder, kind, start, sizes[: kind.ndim], sizes[kind.ndim :]
            )
        if node.known is not None:
            return context.get_constant(kind, node.known)
        if node.word < 0:
            return context.get_constant_null(kind)
        return context.unpack_value(builder, kind, self.word(node.word, kind))

    def read_object(self, node: Node) -> Any:
        if node not in self.objects:
            struct = cgutils.alloca_once(self.builder, node.kind.struct(self.context))
            self.objects[node] = self.builder.bitcast(struct, cgutils.voidptr_t)
            for pointer, child in self.fields(node):
                self.builder.store(self.read(child), pointer)
        return self.objects[node]

    def fields(self, node: Node) -> list[tuple[Any, Node]]:
        return [
            (node.kind.pointer_to(name, self.context, self.builder, self.objects[node]), child)
            for name, child in zip(node.kind.fields, node.children, strict=True)
        ]

    def write_back(self) -> None:
        for node in self.objects:
            for pointer, child in self.fields(node):
                if child.assignable:
                    self.write(child, self.builder.load(pointer))

    def write(self, node: Node, value: Any) -> None:
        if not isinstance(node.kind, types.BaseTuple):
            self.context.pack_value(self.builder, node.kind, value, self.word(node.word, node.kind))
        for position, child in enumerate(node.children):
            self.write(child, self.builder.extract_value(value, position))

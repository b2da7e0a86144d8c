"""The code that makes objects on the stack out of a block of words, and writes them back."""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from hrl.jit import nodes
from hrl.jit.compiler import arrays
from hrl.jit.compiler.objects import FunctionField, Method, object_type
from hrl.jit.fingerprint import digest
from hrl.jit.nodes import Node

_WORD = ir.IntType(64)
_NUMBERS = {bool: types.boolean, int: types.int64, float: types.float64}


class Kinds(dict[Node, Any]):
    """The type of each node."""

    def __missing__(self, node: Node) -> Any:
        self[node] = self._of(node, [self[child] for child in node.children])
        return self[node]

    def _of(self, node: Node, children: list[Any]) -> Any:
        match node:
            case nodes.Number():
                return _NUMBERS[node.kind]
            case nodes.Array():
                cls = arrays.BorrowedVector if node.ndim == 1 else arrays.Borrowed
                layout = "C" if node.is_contiguous else "A"
                return cls(numba.from_dtype(node.dtype), node.ndim, not node.is_writeable, layout)
            case nodes.Tuple():
                return types.BaseTuple.from_types(children, node.cls)
            case nodes.Object():
                return object_type(node.cls, dict(zip(node.fields, children, strict=True)))
            case nodes.Function() if children:
                return Method(children[0], node.function)
            case nodes.Function():
                return FunctionField(node.function)
            case nodes.Text():
                return types.literal(node.text)
            case nodes.Blocks():
                return SeriesType(node, self)
        return types.none


class Frame:
    """Emits the code that copies objects from the words to the stack, and back."""

    def __init__(self, context: Any, builder: Any, address: Any, kinds: Kinds) -> None:
        self.context, self.builder, self.kinds = context, builder, kinds
        self.words = builder.inttoptr(address, _WORD.as_pointer())
        self.objects: dict[nodes.Object, Any] = {}

    def word(self, position: int, kind: Any = types.int64) -> Any:
        pointer = self.builder.gep(self.words, [_WORD(position)])
        return self.builder.bitcast(pointer, self.context.get_data_type(kind).as_pointer())

    def read(self, node: Node) -> Any:
        context, builder, kind = self.context, self.builder, self.kinds[node]
        if isinstance(node, nodes.Object):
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
        if isinstance(node, nodes.Number) and node.known is not None:
            return context.get_constant(kind, node.known)
        if node.word < 0:
            return context.get_constant_null(kind)
        return context.unpack_value(builder, kind, self.word(node.word, kind))

    def read_object(self, node: nodes.Object) -> Any:
        if node not in self.objects:
            kind = self.kinds[node]
            struct = cgutils.alloca_once(self.builder, kind.struct(self.context))
            this = self.objects[node] = self.builder.bitcast(struct, cgutils.voidptr_t)
            for name, child in zip(node.fields, node.children, strict=True):
                kind.store(name, self.context, self.builder, this, self.read(child))
        return self.objects[node]

    def write_back(self) -> None:
        for node, this in self.objects.items():
            for name, child in zip(node.fields, node.children, strict=True):
                if child.assignable:
                    self.write(child, self.kinds[node].load(name, self.context, self.builder, this))

    def write(self, node: Node, value: Any) -> None:
        if not isinstance(kind := self.kinds[node], types.BaseTuple):
            self.context.pack_value(self.builder, kind, value, self.word(node.word, kind))
        for position, child in enumerate(node.children):
            self.write(child, self.builder.extract_value(value, position))


class SeriesType(types.Type):
    def __init__(self, blocks: nodes.Blocks, kinds: Kinds) -> None:
        self.blocks, self.kinds, self.item = blocks, kinds, kinds[blocks.item]
        super().__init__(f"series({self.item}, {digest(blocks.name)})")


register_model(SeriesType)(models.OpaqueModel)


@infer_global(operator.getitem)
class _ItemType(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        series = arguments[0]
        return series.item(series, types.int64) if isinstance(series, SeriesType) else None


@lower_builtin(operator.getitem, SeriesType, types.int64)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The item is made on the stack of the function that asks for it, which must not return it."""
    series = signature.args[0]
    offset = builder.mul(values[1], _WORD(8 * series.blocks.width))
    address = builder.add(builder.ptrtoint(values[0], _WORD), offset)
    return Frame(context, builder, address, series.kinds).read(series.blocks.item)

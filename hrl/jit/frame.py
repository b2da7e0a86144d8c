"""The code that makes objects on the stack out of a block of words, and writes them back."""

import operator
from collections.abc import Iterator
from typing import Any

import attrs
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from hrl.jit import arrays
from hrl.jit.objects import Method, ObjectType

_WORD = ir.IntType(64)


@attrs.define(eq=False)
class Node:
    """A value's type in compiled code, and where its parts lie in the block."""

    kind: Any
    children: list["Node"] = attrs.Factory(list)
    word: int = -1
    assignable: bool = False
    known: int | None = None
    """Its value, where that is compiled in."""

    @property
    def size(self) -> int:
        """Its words. An array has its address, its shape and, unless it is contiguous, strides."""
        if not isinstance(self.kind, arrays.Borrowed):
            return 1
        return 1 + self.kind.ndim * (1 if self.kind.layout == "C" else 2)

    def numbers(self) -> Iterator["Node"]:
        if isinstance(self.kind, types.Number | types.Boolean):
            yield self
        for child in self.children:
            yield from child.numbers()


class Frame:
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


class SeriesType(types.Type):
    """Unchanging objects of one type, whose blocks of `width` words lie end to end."""

    def __init__(self, item: Node, width: int, links: str) -> None:
        self.item, self.width = item, width
        super().__init__(f"series({item.kind}, {links})")


register_model(SeriesType)(models.OpaqueModel)


@infer_global(operator.getitem)
class _ItemType(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        series = arguments[0]
        return series.item.kind(series, types.int64) if isinstance(series, SeriesType) else None


@lower_builtin(operator.getitem, SeriesType, types.int64)
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The item is made on the stack of the function that asks for it, which must not return it."""
    series = signature.args[0]
    offset = builder.mul(values[1], _WORD(8 * series.width))
    address = builder.add(builder.ptrtoint(values[0], _WORD), offset)
    return Frame(context, builder, address).read(series.item)

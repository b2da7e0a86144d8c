"""What compiled code needs to know of a value: its kind, its parts, and where its words lie."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np


@attrs.define(eq=False)
class Node:
    """A value that takes no words, such as None, or the base of the others.

    Attributes:
        name: the same for two nodes, in any process, only if the same machine code serves both.
        word: its first in the block or, for an object, its number among the objects.
    """

    name: str
    children: list[Node] = attrs.field(factory=list, kw_only=True)
    word: int = attrs.field(default=-1, init=False)
    assignable: bool = attrs.field(default=False, init=False)

    @property
    def size(self) -> int:
        return 1

    def is_value(self) -> bool:
        """Whether it is a number or a tuple of numbers, at any depth."""
        return False

    def numbers(self) -> Iterator[Number]:
        for child in self.children:
            yield from child.numbers()


@attrs.define(eq=False)
class Number(Node):
    """`kind` is bool, int or float. `known` is its value, where that is compiled in."""

    kind: type
    known: int | None = None

    def is_value(self) -> bool:
        return True

    def numbers(self) -> Iterator[Number]:
        yield self


@attrs.define(eq=False)
class Array(Node):
    dtype: np.dtype
    ndim: int
    is_writeable: bool
    is_contiguous: bool

    @property
    def size(self) -> int:
        """Its address, its shape and, unless it is contiguous, its strides."""
        return 1 + self.ndim * (1 if self.is_contiguous else 2)


@attrs.define(eq=False)
class Tuple(Node):
    cls: type

    def is_value(self) -> bool:
        return all(child.is_value() for child in self.children)


@attrs.define(eq=False)
class Object(Node):
    cls: type
    fields: list[str]


@attrs.define(eq=False)
class Function(Node):
    """If it has a child, it is a method of that."""

    function: Any


@attrs.define(eq=False)
class Text(Node):
    text: str


@attrs.define(eq=False)
class Blocks(Node):
    """The address of unchanging objects like `item`, end to end, of `width` words each."""

    item: Node
    width: int

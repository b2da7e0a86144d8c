"""How a graph of Python objects crosses into compiled code: as one block of 8-byte words."""

import functools
import struct
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

import attrs
import numpy as np

from hrl.jit import bytecode, deferred, nodes, partials
from hrl.jit.fingerprint import Walk, digest, walked
from hrl.jit.natives import flattened
from hrl.jit.nodes import Node
from hrl.jit.origins import annotated, is_builtin, is_frozen, is_jitted, is_named_tuple
from hrl.jit.state import assigning, fields_of, is_object, parts_of
from hrl.jit.switch import Series, Switch

SHAPE = {"shape": True}
"""Metadata for an integer or a flag that never changes, and that a long call may compile in."""
LONG_RUN = 5_000_000
"""The steps from which it pays to compile those in."""

_CODES = {"bool": "?7x", "int": "q", "float": "d"}
_FITTING: dict[type, Any] = {
    bool: bool | np.bool_,
    int: int | np.integer,
    float: float | int | np.floating | np.integer,
}


class Layout:
    """The words of some arguments, which `store` and `load` keep equal to the Python objects.

    The numbers that can be assigned to come first, so that one `struct` call moves them all.

    Attributes:
        frees_closures: whether, in a switch, functions take their closures' data as arguments.
        has_freed: whether any does.
        assignable: the owner, name and node of each field of numbers that can be assigned to.
        code: each class and function that it holds, with all that compiling it would freeze.

    The unchanging items of switches are not laid out again, if an `earlier` layout has them.
    """

    def __init__(
        self,
        arguments: tuple[Any, ...],
        specialise: bool = False,
        frees_closures: bool = True,
        is_item: bool = False,
        earlier: Layout | None = None,
    ) -> None:
        self._specialise, self.frees_closures, self._is_item = specialise, frees_closures, is_item
        self.has_freed = False
        self.code: dict[Any, Walk] = {}
        self.objects: dict[int, Node] = {}
        self.links: list[Any] = []
        self._fixed: list[tuple[Node, Any]] = []
        self.assignable: list[tuple[Any, str, Node]] = []
        self._arrays: list[list[Any]] = []
        self._others: list[tuple[Any, str, Any]] = []
        self._users_numbers: list[tuple[Any, str, Node]] = []
        self._open: set[int] = set()
        self._held: list[Any] = []
        self._items: dict[int, tuple[Any, Layout]] = {}
        self._earlier_items = earlier._items if earlier else {}
        self._switches: dict[int, Any] = {}
        self.arguments = [self._visit(argument) for argument in arguments]
        if None in self.arguments:
            unusable = arguments[self.arguments.index(None)]
            raise TypeError(f"Compiled code cannot use a {type(unusable).__name__}")
        self._place()
        self.has_user_code = not all(walk.is_own for walk in self.code.values())

    @property
    def name(self) -> str:
        """The same for two layouts, in any process, only if the same machine code serves both."""
        return digest([node.name for node in self.arguments], self.links)

    def _digest_of(self, code: Any) -> str:
        if code not in self.code:
            self.code[code] = walked(code)
        return self.code[code].digest

    def _visit(self, value: Any, annotation: Any = None) -> Any:
        """The node of a value, or None if only Python can use it."""
        if isinstance(value, bool | int | float | np.bool_ | np.integer | np.floating):
            kind = _number_type(value, annotation)
            return self._word(nodes.Number(kind.__name__, kind), value)
        if array := _array_node(value):
            return self._word(array, value)
        if isinstance(value, tuple):
            return self._visit_tuple(value)
        if isinstance(value, Switch):
            return self._visit_switch(value)
        if isinstance(value, Series):
            return self._visit_series(value)
        if is_object(value):
            return self._visit_object(value)
        if isinstance(value, FunctionType) and self._is_item and self.frees_closures:
            given, value = value, bytecode.with_data_as_arguments(value)
            self.has_freed |= value is not given
        if isinstance(value, FunctionType) or is_jitted(value):
            return nodes.Function(self._digest_of(value), value)
        if isinstance(value, functools.partial):
            self._held.append(partials.as_method(value))  # Objects are known by their ids.
            return self._visit(self._held[-1])
        if isinstance(value, MethodType) and (owner := self._visit(value.__self__)):
            name = digest(owner.name, self._digest_of(value.__func__))
            return nodes.Function(name, value.__func__, children=[owner])
        if isinstance(value, str):
            return nodes.Text(repr(value), value) if annotated(annotation) == "str" else None
        return Node("None") if value is None else None

    def _word(self, node: Node, value: Any) -> Node:
        self._fixed.append((node, value))
        return node

    def _visit_tuple(self, value: tuple[Any, ...]) -> Node | None:
        cls = type(value)
        hints = {} if cls is tuple else deferred.hints_of(cls)
        names = getattr(cls, "_fields", [""] * len(value))
        children = [self._visit(v, hints.get(name)) for name, v in zip(names, value, strict=True)]
        if None in children:
            return None
        name = digest(cls is tuple or self._digest_of(cls), [child.name for child in children])
        return nodes.Tuple(name, cls, children=children)

    def _visit_switch(self, switch: Switch) -> Node:
        if id(switch) not in self._switches:
            branches: dict[Any, Any] = {}
            members: dict[Any, list[int]] = {}
            for i, item in enumerate(switch.items):
                key: Any = i
                if layout := self._layout_of(item):
                    key = layout.name
                    branches.setdefault(key, Series()).append(layout)
                else:
                    branches[key] = item
                members.setdefault(key, []).append(i)
            if not switch.is_open and len(branches) == len(switch.items):
                branches = dict(enumerate(switch.items))
            branched = switch.branched(list(branches.values()), list(members.values()))
            self._switches[id(switch)] = branched
        return self._visit(self._switches[id(switch)])

    def _layout_of(self, item: Any) -> Layout | None:
        """That of an item of a switch, if nothing in it can be assigned to."""
        if id(item) in self._earlier_items:
            self._items[id(item)] = self._earlier_items[id(item)]
        elif all(is_frozen(type(part)) for part in parts_of(item) if is_object(part)):
            layout = Layout((item,), frees_closures=self.frees_closures, is_item=True)
            self._items[id(item)] = item, layout
        return self._items.get(id(item), (None, None))[1]

    def _visit_series(self, layouts: Series) -> Node:
        first, words = layouts[0], np.concatenate([layout.words for layout in layouts])
        self._held.append(words)
        self.code |= first.code
        self.has_freed |= any(layout.has_freed for layout in layouts)
        node = nodes.Blocks(f"blocks of {first.name}", first.arguments[0], len(first.words))
        return self._word(node, words.ctypes.data)

    def _visit_object(self, value: Any) -> Node:
        if id(value) not in self.objects:
            cls, children = type(value), {}
            if id(value) in self._open:
                raise TypeError(
                    f"A {cls.__name__} holds something that holds it in turn, which cannot be"
                    " compiled. Pass it to that as an argument"
                )
            self._open.add(id(value))
            # A user's methods might assign to a field that hrl's never do.
            specialise = self._specialise and is_builtin(cls)
            declared = attrs.fields_dict(cls)
            for name, field in fields_of(value).items():
                if child := self._visit(field, declared[name].type if name in declared else None):
                    children[name] = child
                    self._watch(value, name, child)
                    if specialise and name in declared and "shape" in declared[name].metadata:
                        child.known = int(field)
                        self.links.append((name, child.known))
            name = digest(self._digest_of(cls), [(n, child.name) for n, child in children.items()])
            node = nodes.Object(name, cls, list(children), children=list(children.values()))
            node.word, self.objects[id(value)] = len(self.objects), node
        self.links.append(self.objects[id(value)].word)
        return self.objects[id(value)]

    def _watch(self, owner: Any, name: str, node: Node) -> None:
        if is_frozen(type(owner)):
            return
        if isinstance(node, nodes.Array):
            self._arrays.append([owner, name, node, getattr(owner, name)])
        elif node.is_value():
            node.assignable = True
            self.assignable.append((owner, name, node))
            if not is_builtin(type(owner)):
                self._users_numbers.append((owner, name, node))
        else:
            self._others.append((owner, name, getattr(owner, name)))

    def is_current(self) -> bool:
        """Whether `store` can carry all that Python has assigned."""
        for owner, name, value in self._others:
            if getattr(owner, name) is not value:
                return False
        for owner, name, node, known in self._arrays:
            array = getattr(owner, name)
            if array is not known and getattr(_array_node(array), "name", None) != node.name:
                return False
        return all(_fits(getattr(o, name), node) for o, name, node in self._users_numbers)

    def _place(self) -> None:
        self.assignable.sort(key=lambda entry: entry[2].name not in _CODES)
        self._owners = [owner for owner, _, node in self.assignable if node.name in _CODES]
        self._names = [name for _, name, node in self.assignable if node.name in _CODES]
        self._assign = assigning([x[0] for x in self.assignable], [x[1] for x in self.assignable])
        self._tuples = self.assignable[len(self._names) :]
        moving = [leaf for *_, node in self.assignable for leaf in node.numbers()]
        self._format = struct.Struct("=" + "".join(_CODES[node.name] for node in moving))
        size = 0
        for node in moving + [node for node, _ in self._fixed]:
            if node.word < 0:
                node.word, size = size, size + node.size
        self.words: Any = np.zeros(size, np.int64)
        for node, value in self._fixed:
            self._write(node, value)

    def _write(self, node: Node, value: Any) -> None:
        if not isinstance(node, nodes.Array):
            struct.pack_into("=" + _CODES.get(node.name, "q"), self.words, 8 * node.word, value)
        else:
            words = value.ctypes.data, *value.shape, *value.strides
            self.words[node.word : node.word + node.size] = words[: node.size]

    def store(self) -> None:
        """Bring the words up to date with what Python has assigned."""
        values = list(map(getattr, self._owners, self._names, strict=True))
        for owner, name, _ in self._tuples:
            values += flattened(getattr(owner, name))
        self._format.pack_into(self.words, 0, *values)
        for entry in self._arrays:
            owner, name, node, known = entry
            if getattr(owner, name) is not known:
                entry[3] = getattr(owner, name)
                self._write(node, entry[3])

    def values(self) -> tuple[Any, ...]:
        """Those of the `assignable` fields, as the words have them."""
        numbers = self._format.unpack_from(self.words)
        if not self._tuples:
            return numbers
        rest = iter(numbers[len(self._names) :])
        return *numbers[: len(self._names)], *(_rebuild(node, rest) for *_, node in self._tuples)

    def load(self) -> None:
        """Bring the objects up to date with what compiled code has assigned."""
        self._assign(self.values())


def _array_node(value: Any) -> nodes.Array | None:
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray | np.matrix):
        return None
    dtype, flags = value.dtype, value.flags
    if dtype.kind not in "biufV" or not value.ndim or not dtype.isnative:
        return None
    kind = dtype, value.ndim, flags.writeable, flags.c_contiguous
    return nodes.Array(_spelled(*kind), *kind)


@functools.cache
def _spelled(*kind: Any) -> str:
    return repr(kind)


def _fits(value: Any, node: Node) -> bool:
    """Whether the node's words hold the value without loss."""
    if isinstance(node, nodes.Number):
        return isinstance(value, _FITTING[node.kind])
    is_alike = isinstance(value, tuple) and len(value) == len(node.children)
    return is_alike and all(map(_fits, value, node.children, strict=True))


def _number_type(value: Any, annotation: Any) -> type:
    if annotated(annotation) == "float" or isinstance(value, float | np.floating):
        return float
    return bool if isinstance(value, bool | np.bool_) else int


def _rebuild(node: Node, values: Iterator[Any]) -> Any:
    if not isinstance(node, nodes.Tuple):
        return next(values)
    items = [_rebuild(child, values) for child in node.children]
    return node.cls(*items) if is_named_tuple(node.cls) else tuple(items)

"""Builds again what an `Encoder` wrote. It imports nothing, and calls nothing that a file names."""

import base64
import collections
import functools
import math
from pathlib import Path
from types import CellType, FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from hrl import jit
from hrl.core.labels import Cells, Labels
from hrl.core.missing import Missing
from hrl.options.option import Primitive
from hrl.results.definitions import Definitions, named
from hrl.results.encoding import CONTAINERS

_SIMPLE = {cls.__name__: cls for cls in (bool, int, float, str, tuple)} | CONTAINERS
_BIT_GENERATORS = ("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64")


class Decoder:
    """What cannot change is built once. All else is built anew at each `decode`."""

    def __init__(self, nodes: list[dict[str, Any]], frames: bytes) -> None:
        self._nodes, self._frames = nodes, memoryview(frames)
        self._constants: dict[int, Any] = {}
        self._latest_frames: dict[int, Any] = {}
        self._definitions = Definitions()

    def decode(self, value: Any, place: int) -> Any:
        """`place` picks among the values of whatever differs by seed."""
        self._place, self._built = place, collections.ChainMap[int, Any]({}, self._constants)
        try:
            decoded = self._value(value)
        except ValueError:
            self._definitions = Definitions()  # What it lacks may be defined by the next time.
            raise
        self._constants |= {n: x for n, x in self._built.maps[0].items() if _is_constant(x)}
        return decoded

    def _value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        match value:
            case {"node": number}:
                if number not in self._built:
                    node = self._nodes[number]
                    self._built[number] = _BUILDERS[node["kind"]](self, node, number)
                return self._built[number]
            case {"each": values}:
                return self._value(values[self._place])
            case {"tuple": items}:
                kind: Any = "class" in value and self._definitions.find_class(*value["class"])
                if not jit.is_named_tuple(kind):
                    return tuple(map(self._value, items))
                added = [kind._field_defaults.get(name) for name in kind._fields[len(items) :]]
                return tuple.__new__(kind, [*map(self._value, items), *added])
            case {"member": name, "class": cls}:
                return self._class(cls).__members__[name]
            case {"number": number, "dtype": dtype}:
                return np.dtype(dtype).type(number)
            case {"frozenset": items}:
                return frozenset(map(self._value, items))
            case {"frozendict": pairs}:
                return frozendict(map(self._value, pairs))
            case {"path": text}:
                return Path(text)
            case {"range": bounds}:
                return range(*bounds)
        return base64.b64decode(value["bytes"])

    def _class(self, name: list[str]) -> Any:
        if (cls := self._definitions.find_class(*name)) is None:
            raise ValueError(
                f"This needs the class {name[1]} of the module {name[0]}. Import or define it"
                " first, and not lazily, since loading a study runs no code"
            )
        return cls

    def _named_class(self, node: dict[str, Any], number: int) -> Any:
        module, path, *_ = node["class"]
        cls = (
            _SIMPLE.get(path)
            if module == "builtins"
            else self._definitions.find_class(*node["class"])
        )
        return cls or Missing(f"a study cannot hold the class {path}")

    def _object(self, node: dict[str, Any], number: int) -> Any:
        made = self._built[number] = object.__new__(self._class(node["class"]))
        fields = {name: self._value(value) for name, value in node["fields"].items()}
        for name, value in (fields.pop("__dict__", {}) | fields).items():
            if isinstance(getattr(type(made), name, None), MemberDescriptorType):
                object.__setattr__(made, name, value)
            elif type(made).__dictoffset__:
                vars(made)[name] = value
            else:
                raise ValueError(
                    f"The class {type(made).__name__} has lost its field '{name}' since"
                )
        return made

    def _container(self, node: dict[str, Any], number: int) -> Any:
        if "factory" in node:
            made: Any = collections.defaultdict(self._value(node["factory"]))
        else:
            made = (
                collections.deque(maxlen=node["maxlen"])
                if "maxlen" in node
                else CONTAINERS[node["class"]]()
            )
        self._built[number], items = made, map(self._value, node["items"])
        if "values" in node:
            target = vars(made) if isinstance(made, SimpleNamespace) else made
            for key, value in zip(items, node["values"], strict=True):
                target[key] = self._value(value)
        else:
            (made.update if isinstance(made, set) else made.extend)(items)
        return made

    def _array(self, node: dict[str, Any], number: int) -> np.ndarray:
        dtype, shape = np.lib.format.descr_to_dtype(self._value(node["dtype"])), node["shape"]
        size, per_frame = math.prod(shape) * dtype.itemsize, node["per_frame"]
        frame, place = divmod(self._place if node["count"] > 1 else 0, per_frame)
        (begin, length), count = (
            node["frames"][frame],
            min(per_frame, node["count"] - frame * per_frame),
        )
        known, raw = self._latest_frames.get(number, (None, None))
        if known != frame:
            raw = pa.decompress(self._frames[begin : begin + length], count * size, "zstd")
        if count > 1:
            self._latest_frames[number] = frame, raw
        array = np.frombuffer(raw[place * size : (place + 1) * size], dtype).reshape(shape).copy()
        array.flags.writeable = node["writeable"]
        return array

    def _view(self, node: dict[str, Any], number: int) -> np.ndarray:
        dtype, base = (
            np.lib.format.descr_to_dtype(self._value(node["dtype"])),
            self._value(node["of"]),
        )
        if dtype.hasobject:
            raise ValueError("A study holds no arrays of objects")
        return np.ndarray(node["shape"], dtype, base, node["offset"], node["strides"])

    def _function(self, node: dict[str, Any], number: int) -> Any:
        module, path = node["name"]
        function = named(module, path)
        is_named = isinstance(function, FunctionType) and function.__code__.co_qualname == path
        if jit.is_jitted(function) or (is_named and not jit.is_library(function)):
            return function
        found = "code" in node and self._definitions.find_code(module, path, node["code"])
        if not found:
            return Missing(
                f"the function {path} of the module {module} is not defined here as it was"
            )
        cells = tuple(CellType() for _ in found[0].co_freevars)
        function = self._built[number] = FunctionType(*found, closure=cells)
        values, function.__defaults__, function.__kwdefaults__ = self._value(node["holds"])
        for cell, value in zip(cells, values, strict=True):
            cell.cell_contents = value
        return function

    def _method(self, node: dict[str, Any], number: int) -> Any:
        owner = self._value(node["of"])
        function = getattr(type(owner), node["name"], None)
        if isinstance(function, FunctionType):
            return MethodType(function, owner)
        return (
            owner
            if isinstance(owner, Missing)
            else Missing(f"a study cannot hold the method {node['name']}")
        )

    def _partial(self, node: dict[str, Any], number: int) -> Any:
        function, arguments, keywords = self._value(node["parts"])
        return functools.partial(function, *arguments, **dict(keywords))

    def _generator(self, node: dict[str, Any], number: int) -> Any:
        state = self._value(node["state"])
        bits = getattr(np.random, _BIT_GENERATORS[_BIT_GENERATORS.index(state["bit_generator"])])(0)
        bits.state = state
        return np.random.Generator(bits)


_BUILDERS: dict[str, Any] = {
    "object": Decoder._object,
    "container": Decoder._container,
    "array": Decoder._array,
    "view": Decoder._view,
    "function": Decoder._function,
    "method": Decoder._method,
    "partial": Decoder._partial,
    "generator": Decoder._generator,
    "class": Decoder._named_class,
    "copy": lambda decoder, node, _: list(decoder._value(node["of"])),
    "cells": lambda decoder, node, _: Cells(decoder._value(node["open"])),
    "labels": lambda decoder, node, _: Labels(decoder._value(node["names"])),
    "primitive": lambda decoder, node, _: Primitive(None, node["action"], True, node["name"]),
    "missing": lambda decoder, node, _: Missing(node["why"], node.get("digest")),
}


def _is_constant(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return not value.flags.writeable
    return isinstance(value, FunctionType) or getattr(type(value), "compiles", True) is False

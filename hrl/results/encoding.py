"""Writes a graph of objects as plain data, and its arrays as Zstandard frames."""

import base64
import collections
import enum
import functools
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import attrs
import numpy as np
import pyarrow as pa

from hrl import jit
from hrl.core.code import read
from hrl.core.digests import contents_digest
from hrl.core.fields import is_cached
from hrl.core.labels import Cells, Labels
from hrl.core.missing import Missing
from hrl.options.option import Primitive
from hrl.results.definitions import is_rebuildable, name_of

CONTAINERS: dict[str, Any] = {
    cls.__name__: cls
    for cls in (list, set, dict, collections.Counter, collections.OrderedDict, SimpleNamespace)
}
_PLAIN = {type(None), bool, int, float, str}
_FRAME_BYTES = 2**24


class Encoder:
    """Anything that others may refer to becomes one of the `nodes`.

    Attributes:
        stand_ins: by id, what to write in place of some objects.
    """

    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.frames: list[Any] = []
        self.stand_ins: dict[int, Any] = {}
        self._size = 0
        self._lists: dict[tuple[int, ...], Any] = {}
        self._behind_varying: set[int] = set()
        self._known: dict[int, tuple[int, Any]] = {}
        self._fields: dict[tuple[int, str | None], list[Any]] = {}
        self._arrays: dict[int, tuple[list[Any], Callable[[list[Any]], bytes]]] = {}

    def vary(self, snapshot: jit.Snapshot, moments: list[Any]) -> None:
        """Have all that a snapshot covers written once for each of these moments."""
        by_field = zip(*(moment.fields for moment in moments), strict=True)
        for owner, name, values in zip(snapshot.owners, snapshot.names, by_field, strict=True):
            self._fields[id(owner), name] = list(values)
        for i, attributes in enumerate(snapshot.dicts):
            self._fields[id(attributes), None] = [moment.dicts[i] for moment in moments]
        self._behind_varying |= {id(array.base) for array in snapshot.arrays}
        for i, array in enumerate(snapshot.arrays):
            self._arrays[id(array)] = moments, functools.partial(snapshot.raw_contents, i=i)

    def encode(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if inline := self._inline(value):
            return inline
        if id(value) not in self._known:
            number = len(self.nodes)
            self._known[id(value)] = number, value  # Held, so that its id cannot pass to another.
            self.nodes.append({})
            self.nodes[number] = self._node(self.stand_ins.get(id(value), value))
        return {"node": self._known[id(value)][0]}

    def _all(self, values: Any) -> list[Any]:
        values = list(values)
        return values if _PLAIN.issuperset(map(type, values)) else list(map(self.encode, values))

    def _inline(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, enum.Enum):
            return {"member": value.name, "class": name_of(type(value))}
        if isinstance(value, tuple):
            return {"tuple": self._all(value)} | (
                {} if type(value) is tuple else {"class": name_of(type(value))}
            )
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            return {"number": value.item(), "dtype": value.dtype.str}
        if isinstance(value, frozenset):
            return {"frozenset": self._all(value)}
        if isinstance(value, frozendict):
            return {"frozendict": self._all(value.items())}
        if isinstance(value, Path):
            return {"path": str(value)}
        if isinstance(value, range):
            return {"range": [value.start, value.stop, value.step]}
        return {"bytes": base64.b64encode(value).decode()} if isinstance(value, bytes) else None

    def _node(self, value: Any) -> dict[str, Any]:
        cls = type(value)
        if cls is Primitive:  # A graph has one for each state.
            return {"kind": "primitive", "action": value.policy, "name": value.name}
        if cls is list and value and set(map(type, value)) == {Primitive}:
            return {"kind": "copy", "of": self._written_once(value)}
        if isinstance(value, Missing):
            return {"kind": "missing", "why": value.why}
        if getattr(cls, "is_stored", True) is False:
            why = "a study holds no world: give this agent to run or play, or read table.arrays()"
            return {"kind": "missing", "why": why}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return self._view(value) or self._array(value)
        if isinstance(value, Cells):
            return {"kind": "cells", "open": self.encode(value.numbers >= 0)}
        if isinstance(value, Labels):
            names = value[:]
            return {
                "kind": "labels",
                "names": self.encode(names if isinstance(names, range) else tuple(names)),
            }
        node = self._container(value) or self._callable(value)
        if node is None and is_rebuildable(cls):
            node = self._object(value)
        why = f"a study cannot hold a {cls.__name__}"
        return node or {"kind": "missing", "why": why, "digest": contents_digest(value)}

    def _written_once(self, items: list[Any]) -> Any:
        """The same long list stands in several places, and is written once."""
        if (key := tuple(map(id, items))) not in self._lists:
            encoded = self._all(items)
            self._lists[key] = {"node": len(self.nodes)}
            self.nodes.append({"kind": "container", "class": "list", "items": encoded})
        return self._lists[key]

    def _container(self, value: Any) -> dict[str, Any] | None:
        cls, extra = type(value), {}
        if cls is collections.defaultdict:
            extra = {"factory": self.encode(value.default_factory)}
        elif cls is collections.deque:
            extra = {"maxlen": value.maxlen}
        elif cls is np.random.Generator:
            return {"kind": "generator", "state": self.encode(value.bit_generator.state)}
        elif cls not in CONTAINERS.values():
            return None
        items = vars(value) if cls is SimpleNamespace else value
        if isinstance(items, dict):
            extra["values"] = self._all(items.values())
        return {"kind": "container", "class": cls.__name__, "items": self._all(items), **extra}

    def _callable(self, value: Any) -> dict[str, Any] | None:
        if isinstance(value, type):
            return {"kind": "class", "class": name_of(value)}
        if isinstance(value, MethodType):
            return {"kind": "method", "of": self.encode(value.__self__), "name": value.__name__}
        if isinstance(value, functools.partial):
            parts = value.func, value.args, tuple(value.keywords.items())
            return {"kind": "partial", "parts": self.encode(parts)}
        if jit.is_jitted(value):
            return {"kind": "function", "name": [jit.module_of(value.py_func), value.__qualname__]}
        if not isinstance(value, FunctionType) or jit.is_library(value):
            return None
        held = tuple(jit.closure_of(value)), value.__defaults__, value.__kwdefaults__
        name = [jit.module_of(value), value.__code__.co_qualname]
        code = read(value.__code__).digest
        return {"kind": "function", "name": name, "code": code, "holds": self.encode(held)}

    def _object(self, value: Any) -> dict[str, Any]:
        cls, fields = type(value), {}
        declared = attrs.fields_dict(cls) if attrs.has(cls) else {}
        attributes = getattr(value, "__dict__", {})
        if varying := self._fields.get((id(attributes), None)):
            dicts = [{n: x for n, x in each.items() if not is_cached(cls, n)} for each in varying]
            fields["__dict__"], attributes = self._each(dicts), {}
        others = [name for name in attributes if not is_cached(cls, name)]
        for name in (name for name in [*declared, *others] if hasattr(value, name)):
            values = self._fields.get((id(value), name), [getattr(value, name)])
            fields[name] = None if name in jit.scratch_of(value) else self._each(values)
        return {"kind": "object", "class": name_of(cls), "fields": fields}

    def _each(self, values: list[Any]) -> Any:
        if len(set(map(id, values))) == 1:
            return self.encode(values[0])
        return {"each": self._all(values)}

    def _view(self, array: np.ndarray) -> dict[str, Any] | None:
        """An array that lies in another's memory, and is not written for each seed."""
        base = array.base
        if not isinstance(base, np.ndarray) or not array.flags.writeable or not array.size:
            return None
        is_plain = base.flags.c_contiguous and base.flags.writeable and not base.dtype.hasobject
        if not is_plain or id(base) in self._behind_varying:
            return None
        return {
            "kind": "view",
            "of": self.encode(base),
            "dtype": self.encode(np.lib.format.dtype_to_descr(array.dtype)),
            "shape": array.shape,
            "offset": array.ctypes.data - base.ctypes.data,
            "strides": array.strides,
        }

    def _array(self, array: np.ndarray) -> dict[str, Any]:
        versions, raw_contents = self._arrays.get(id(array), ([None], lambda _: array.tobytes()))
        per_frame, frames = max(1, _FRAME_BYTES // max(array.nbytes, 1)), []
        for begin in range(0, len(versions), per_frame):
            raw = raw_contents(versions[begin : begin + per_frame])
            self.frames.append(pa.compress(raw, "zstd", asbytes=True))
            frames.append([self._size, len(self.frames[-1])])
            self._size += len(self.frames[-1])
        return {
            "kind": "array",
            "dtype": self.encode(np.lib.format.dtype_to_descr(array.dtype)),
            "shape": array.shape,
            "writeable": array.flags.writeable,
            "count": len(versions),
            "per_frame": per_frame,
            "frames": frames,
        }

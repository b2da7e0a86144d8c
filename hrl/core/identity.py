"""Digests of objects together with the code that they can run, the same in any process.

Users' functions and classes are followed through every global, closure and import that they name.
hrl's and libraries' go by their names, and their modules are noted.
"""

import contextlib
import enum
import functools
import gc
import hashlib
import importlib
import inspect
import io
import os
import random
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from importlib import metadata
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, Generic, TypeAliasType

import numpy as np

from hrl import jit
from hrl.core import code
from hrl.core.fields import fields, is_open

_PLAIN = {type(None), bool, int, float, complex, str, bytes, range, type(...)}
_NUMERICAL = ("numpy", "scipy", "numba")
_IDLE_METHODS = ("__repr__", "__hash__", "__annotate_func__")
_CALLS_ANY_METHOD = {"getattr", "attrgetter", "methodcaller", "vars", "__dict__", "eval", "exec"}
_READS_ANY_GLOBAL = {"globals", "eval", "exec"}


class Identity:
    """One of hrl's classes may say what stands for an instance, in a method `as_identity`.

    Attributes:
        is_lenient: whether to pass over the lists, sets and dicts in globals and in classes, which
            often hold logs and caches.
        has_users_code: whether `of` has met any.
        definitions: by name, a digest of the code of each of the user's functions that it has met.
        words: every name that those mention.
        met: all that the latest digest covers.
    """

    def __init__(self, is_lenient: bool = False) -> None:
        self.is_lenient, self.has_users_code = is_lenient, False
        self.met: list[Any] = []
        self.definitions: dict[str, str] = {}
        self._modules: set[str] = set()
        self.words: set[str] = set()
        self._open_sets: set[int] = set()
        self._uncalled: list[tuple[str, FunctionType]] = []

    def copy(self) -> Identity:
        twin = Identity()
        twin.has_users_code, twin.definitions = self.has_users_code, dict(self.definitions)
        twin._modules, twin.words = set(self._modules), set(self.words)
        twin._uncalled = list(self._uncalled)
        return twin

    def of(self, root: Any) -> str:
        hasher, pending = hashlib.sha256(), [root]
        places: dict[int, int] = {}
        for place, thing in enumerate(pending):
            if type(thing) in _PLAIN:
                hasher.update(f"{thing!r},".encode(errors="surrogatepass"))
            elif id(thing) in places:
                hasher.update(f"@{places[id(thing)]},".encode())
            else:
                if not _is_a_value(thing):
                    places[id(thing)] = place
                parts = self._parts_or_doubt(thing)
                hasher.update(f"{type(thing).__qualname__}({len(parts)}),".encode())
                pending += parts
            if place == len(pending) - 1 and not self._open_sets:
                pending += self._now_called()
        self.met = pending
        return hasher.hexdigest()[:16]

    def _now_called(self) -> list[Any]:
        """The methods that were set aside, and that some code has named since."""
        names_any = not self.words.isdisjoint(_CALLS_ANY_METHOD)
        called = [pair for pair in self._uncalled if names_any or pair[0] in self.words]
        self._uncalled = [pair for pair in self._uncalled if pair not in called]
        return _flat(called)

    def own_modules(self) -> set[str]:
        """Those of hrl's that it has met."""
        return {name for name in self._modules if name.partition(".")[0] == "hrl"}

    def libraries(self) -> dict[str, str]:
        """The versions of those that it has met, and of those that every run uses."""
        packages = {name.partition(".")[0] for name in self._modules - self.own_modules()}
        versions = {name: _version(name) for name in sorted(packages.union(_NUMERICAL))}
        return {name: version for name, version in versions.items() if version}

    def _is_users(self, thing: Any) -> bool:
        is_users = _is_written_here(thing)
        self.has_users_code |= jit.is_users(thing)
        if not is_users:
            self._modules.add(jit.module_of(thing))
        return is_users

    def _parts_or_doubt(self, thing: Any) -> list[Any]:
        """What cannot be read, such as a closed archive, may have changed."""
        try:
            return self._parts(thing)
        except Exception:
            return [] if self.is_lenient else [uuid.uuid4().hex]

    def _parts(self, thing: Any) -> list[Any]:
        cls = type(thing)
        if cls in (tuple, list):
            return [repr(thing)] if _are_plain(thing) else list(thing)
        if cls is dict:
            return [list(thing), list(thing.values())]
        if isinstance(thing, np.ndarray | np.generic):
            return [*_of_array(np.asarray(thing)), *_flat(sorted(dict(_attributes(thing)).items()))]
        if isinstance(thing, set | frozenset):
            return self._of_set(thing)
        if isinstance(thing, FunctionType):
            return self._of_function(thing)
        if isinstance(thing, type):
            return self._of_class(thing)
        if isinstance(thing, ModuleType):
            names = jit.all_in(thing) if self._is_users(thing) else {}
            return [thing.__name__, *_flat(_ordinary(names))]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, functools.cached_property):
            return [thing.func]
        if isinstance(thing, TypeAliasType):
            return [thing.__name__, *_value_of(thing)]
        if isinstance(thing, enum.Enum):
            return [cls, thing.name, thing.value]
        if isinstance(thing, np.random.Generator):
            return [thing.bit_generator.state]
        if jit.is_jitted(thing):
            return [thing.py_func, repr(thing.targetoptions)]
        return self._of_object(thing)

    def _of_set(self, items: Any) -> list[Any]:
        if id(items) in self._open_sets:
            return []
        self._open_sets.add(id(items))
        digests = sorted(repr(x) if _are_plain([x]) else self.of(x) for x in items)
        self._open_sets.remove(id(items))
        return digests

    def _of_function(self, function: FunctionType) -> list[Any]:
        name = [jit.module_of(function), function.__code__.co_qualname]
        held = [*jit.closure_of(function), function.__defaults__, function.__kwdefaults__]
        if not self._is_users(function):
            is_made = "<locals>" in name[1]
            return [*name, *held] if is_made else name
        reading, namespace = code.read(function.__code__), function.__globals__
        self.words |= reading.words
        if "<" not in name[1] and function.__code__.co_filename[:1] != "<":
            self.definitions[".".join(name)] = reading.digest
        imported = [_imported(module, namespace) for module in reading.imports]
        named = [_resolved(namespace, path) for path in reading.names if path[0] in namespace]
        if any(p[0] in _READS_ANY_GLOBAL or p[:2] == ("sys", "modules") for p in reading.names):
            named += _flat(_ordinary(namespace))
        if "__subclasses__" in reading.words:
            named += [tuple(type.__subclasses__(x)) for x in named if isinstance(x, type)]
        attributes = dict(_ordinary(vars(function)))
        return [*name, reading.digest, *held, *self._heeded(named), *imported, attributes]

    def _heeded(self, values: list[Any]) -> list[Any]:
        return [x for x in values if not (self.is_lenient and isinstance(x, list | set | dict))]

    def _of_class(self, cls: type) -> list[Any]:
        name, members = [jit.module_of(cls), cls.__qualname__], vars(cls).items()
        if self._is_users(cls):
            extra = {n: x for n, x in members if _is_extra(cls, n, x)}
            self._uncalled += extra.items()
            own = _flat((n, x) for n, x in members if _can_run(n, x) and n not in extra)
            return [*name, type(cls), *cls.__bases__, *self._heeded(own)]
        # A user may have put a function of their own into it.
        functions = (x for _, x in members if type(x) is FunctionType)
        patched = [x for x in functions if not jit.is_builtin(x) and _is_typed_by_a_user(x)]
        return [*name, *patched, *(base for base in cls.__bases__ if base is not object)]

    def _of_object(self, thing: Any) -> list[Any]:
        cls = type(thing)
        if hasattr(cls, "as_identity"):
            return [cls, thing.as_identity()]
        if getattr(cls, "is_stored", True) is False or _is_ambient(thing):
            return [cls]
        if isinstance(thing, Mapping) and jit.is_library(cls):
            return [getattr(thing, "default_factory", None), *_flat(thing.items())]
        if isinstance(thing, BuiltinFunctionType):
            owner = thing.__self__
            return [thing.__name__, owner.__name__ if isinstance(owner, ModuleType) else owner]
        if isinstance(thing, staticmethod | classmethod) or "__wrapped__" in _attributes(thing):
            return [cls, thing.__wrapped__, *_flat(_ordinary(_attributes(thing)))]
        if isinstance(thing, ContextVar):
            return [thing.get(None)]
        if is_open(cls):
            return [cls, *_flat(sorted(fields(thing).items()))]
        return [cls, *_state_of(thing)]


def _is_written_here(thing: Any) -> bool:
    return jit.is_users(thing) and not code.release_of(jit.module_of(thing).partition(".")[0])


def _is_typed_by_a_user(function: FunctionType) -> bool:
    """Unlike the methods that attrs and dataclasses generate, which belong to no module."""
    return jit.module_of(function) in sys.modules and jit.is_users(function)


def _is_ambient(thing: Any) -> bool:
    """What belongs to the process, and differs in the next one."""
    generators = random.random.__self__, np.random.random.__self__  # type: ignore[attr-defined]
    return isinstance(thing, io.IOBase) or any(thing is x for x in (os.environ, *generators))


def _state_of(thing: Any) -> list[Any]:
    """As pickle would find it or, where that cannot, as the garbage collector does."""
    if isinstance(thing, np.ufunc) and getattr(np, thing.__name__, None) is not thing:
        return [thing.__name__, *filter(inspect.isfunction, gc.get_referents(thing))]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        return [x for x in gc.get_referents(thing) if not isinstance(x, FrameType | CodeType)]
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[1:3], *(list(items or ()) for items in reduced[3:5])]


def _value_of(alias: TypeAliasType) -> list[Any]:
    """It has none if it names what only a type checker knows."""
    with contextlib.suppress(NameError):
        return [alias.__value__]
    return []


def _ordinary(namespace: Any) -> list[tuple[str, Any]]:
    return [(name, jit.imported(x)) for name, x in dict(namespace).items() if name[:2] != "__"]


def _attributes(thing: Any) -> Any:
    return getattr(thing, "__dict__", ())


def _flat(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return [item for pair in pairs for item in pair]


def _are_plain(items: Any) -> bool:
    """Whether these are numbers, texts, and tuples of those, which `repr` spells out."""
    kinds = set(map(type, items))
    if tuple not in kinds or not kinds <= _PLAIN | {tuple}:
        return kinds <= _PLAIN
    return _are_plain([x for item in items if type(item) is tuple for x in item])


def _is_a_value(thing: Any) -> bool:
    """Whether it makes no difference if two holders share this, or have one each."""
    if isinstance(thing, np.ndarray):
        return not thing.flags.writeable and not thing.dtype.hasobject
    return isinstance(thing, tuple | frozenset | np.generic | np.dtype | MethodType)


def _of_array(array: np.ndarray) -> list[Any]:
    if array.dtype.hasobject:
        return [array.shape, array.tolist()]
    contents = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return [str(array.dtype), array.shape, hashlib.sha256(contents.data).digest()]


def _can_run(name: str, member: Any) -> bool:
    """Whether a member of a class is more than a note on it."""
    is_special = name[:1] == name[-1:] == "_" or name == "_abc_impl"
    is_code = isinstance(member, FunctionType | property) or hasattr(member, "__wrapped__")
    return not is_special or (is_code and name not in _IDLE_METHODS)


def _is_extra(cls: type, name: str, member: Any) -> bool:
    """Whether this is a method of an agent or a world that only the user's own code could call."""
    bases = [
        base for base in cls.__mro__[:-1] if not _is_written_here(base) and base is not Generic
    ]
    is_known = bases and all(jit.module_of(b).startswith(("hrl.", "gymnasium.")) for b in bases)
    if not is_known or type(member) is not FunctionType or name[:2] == "__":
        return False
    return name == "render" or not any(name in vars(base) for base in bases)


def _resolved(namespace: dict[str, Any], path: tuple[str, ...]) -> Any:
    """A global or, from a module that is not a library, just the attribute that is taken."""
    value = jit.imported(namespace[path[0]])
    for name in path[1:]:
        is_followed = isinstance(value, ModuleType) and not jit.is_library(value)
        if not is_followed or not (found := jit.named_in(value, [name])):
            break
        value = found[name]
    return value


def _imported(module: str, namespace: dict[str, Any]) -> ModuleType | None:
    with contextlib.suppress(Exception, SystemExit):
        return importlib.import_module(module, namespace.get("__package__"))
    return None


def _version(package: str) -> str | None:
    if package in _NUMERICAL and package not in sys.modules:
        return _installed_version(package)
    module = sys.modules.get(package) or _imported(package, {})
    if module is None or package in sys.stdlib_module_names:
        return None
    return (
        getattr(module, "__version__", None) if jit.is_library(module) else code.release_of(package)
    )


_installed_version = functools.cache(metadata.version)

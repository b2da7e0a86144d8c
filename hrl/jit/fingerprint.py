"""Digests of everything that compiling a function or a class freezes into machine code.

numba notices only a change to the file of the outermost function. A fingerprint follows helpers,
constants and closures too, and compiled code is never looked up by anything else. It fails closed:
code that it cannot read counts as new in each object, and data that it cannot read is withheld from
the compiler.
"""

import abc
import contextlib
import enum
import functools
import hashlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from hrl.jit import deferred, origins


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def fingerprint(thing: Any) -> str:
    """Of a function or a class, within this process."""
    return walked(thing).local_digest


class Walk:
    """Describes a function or class, and then each function, module and class that it names.

    Attributes:
        digest: the same in any process, if it `is_lasting`, and wherever the code stands.
        local_digest: also tells apart users' classes that are alike, and code that has moved.
        is_own: whether all that it reaches is hrl's own, or a library's.
        codes: those of users' functions.
        bindings: each namespace and name that was read, with what it held.
    """

    def __init__(self, root: Any) -> None:
        self.is_own = self.is_lasting = True
        self.codes: list[CodeType] = []
        self._serials: list[int] = []
        self.bindings: list[tuple[Mapping[str, Any], str, Any]] = []
        self._numbers: dict[Any, int] = {}
        self._pending: list[tuple[Any, list[str]]] = []
        parts: list[object] = []
        if origins.has_methods(root):
            self.is_own = origins.is_builtin(root)
            self._pending.append((root, list(origins.compiled_members(root))))
            parts += _manners(root)
        else:
            parts += self._describe(root, [])
        for source, names in self._pending:
            parts += self._describe_source(source, names)
        self.digest = digest(parts)
        self.local_digest = digest(self.digest, self._serials, origins.places(self.codes))

    def is_current(self) -> bool:
        return all(namespace.get(name) is value for namespace, name, value in self.bindings)

    def _describe(self, value: Any, names: list[str]) -> Iterator[object]:
        """Yield what determines `value`; of a module or class, only what is among `names`."""
        if isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames, value.co_freevars
            yield value.co_argcount, value.co_kwonlyargcount, value.co_exceptiontable
            yield from self._describe(value.co_consts, names)
        elif isinstance(value, tuple):
            yield len(value)
            for item in (type(value), *value):
                yield from self._describe(item, names)
        elif isinstance(value, property):
            yield from self._describe(("property", value.fget), names)
        elif isinstance(value, staticmethod):
            yield from self._describe(("static", value.__func__), names)
        elif isinstance(value, functools.partial):
            self.is_lasting &= not any(map(_holds_jitted, (*value.args, *value.keywords.values())))
            yield from self._describe((value.func, value.args, *value.keywords.items()), names)
        elif isinstance(value, enum.Enum):
            yield from self._describe((type(value), value.name, value.value), names)
        elif origins.is_constant(value):
            yield _spelled(value)
        elif origins.is_jitted(value):
            yield repr(origins.fixed_signatures(value)), repr(value.locals)
            yield value.targetoptions.get("error_model")
            yield from self._describe(value.py_func, names)
        elif origins.is_source(value) or origins.has_methods(value):
            yield self._number(value, names)
        elif isinstance(value, ModuleType):
            yield value.__name__, list(_constants_in(value, names))
        elif isinstance(value, type):
            yield from self._describe_class(value)
        elif callable(value):
            yield self._identity(value)
        else:
            yield "withheld"

    def _number(self, source: Any, names: list[str]) -> int:
        """Its place among the things to describe."""
        key = source if isinstance(source, FunctionType) else (source, tuple(names))
        if key not in self._numbers:
            self._numbers[key] = len(self._pending)
            self._pending.append((source, names))
        return self._numbers[key]

    def _identity(self, code: Any) -> object:
        """A name where that settles the matter, as it does in hrl and its libraries."""
        if isinstance(code, np.ufunc | BuiltinFunctionType):
            return getattr(code, "__module__", None), code.__name__
        is_fixed = origins.is_builtin(code) or origins.is_library(code)
        is_generated = origins.module_of(type(code)).startswith("numba.") or "<locals>" in str(
            name := getattr(code, "__qualname__", "<locals>")
        )
        if is_fixed and not is_generated:
            return origins.module_of(code), name
        self.is_own = False
        if _is_only_described(code):
            self._serials.append(origins.serial(code))
            return origins.module_of(code), name, self._serials.index(origins.serial(code))
        self.is_lasting = False
        return origins.serial(code)

    def _describe_class(self, cls: Any) -> Iterator[object]:
        # To numba, a class that is defined again is another type, however alike the two are.
        yield self._identity(cls)
        if origins.is_named_tuple(cls):
            hints = deferred.hints_of(cls)
            yield cls._fields, [origins.annotated(hint) for hint in hints.values()]
            yield origins.has_own_operators(cls)
            yield from self._describe(tuple(cls._field_defaults.values()), [])
        elif issubclass(cls, enum.Enum):
            yield [base.__name__ for base in cls.__mro__]
            values = [(name, member.value) for name, member in cls.__members__.items()]
            yield [(name, _spelled(value)) for name, value in values if origins.is_constant(value)]

    def _describe_source(self, source: Any, names: list[str]) -> Iterator[object]:
        self.is_own &= origins.is_builtin(source)
        yield origins.module_of(source), getattr(source, "__qualname__", None)
        if isinstance(source, FunctionType):
            names = origins.names_in(source.__code__)
            namespace: Any = source.__globals__
            self.codes += [] if origins.is_builtin(source) else [source.__code__]
            defaults = source.__defaults__, *(source.__kwdefaults__ or {}).items()
            cells = tuple(origins.closure_of(source))
            self.is_lasting &= not any(map(_holds_jitted, (defaults, *cells)))
            yield from self._describe((source.__code__, defaults, cells), names)
        else:
            namespace = origins.compiled_members(source) if isinstance(source, type) else source
        named = deferred.named_in(namespace, names)
        if isinstance(source, FunctionType):
            homes = [source.__globals__]
        else:
            homes = list(map(vars, source.__mro__[:-1] if isinstance(source, type) else [source]))
        for name, value in named.items():
            self.bindings += [(home, name, home.get(name)) for home in homes]
            self.is_lasting &= not _holds_jitted(value)
            yield name
            yield from self._describe(value, names)
        for name in _overridden(source, names) if isinstance(source, type) else ():
            self.bindings += [(home, name, home.get(name)) for home in homes]
            yield [base.__qualname__ for base in source.__mro__]
            yield from self._describe(tuple(home.get(name) for home in homes), names)


def _is_only_described(code: Any) -> bool:
    """Whether machine code cannot hold this callable, as it holds the class of an exception."""
    if type(code) in (type, abc.ABCMeta, enum.EnumType):
        return not issubclass(code, BaseException)
    return type(code) is type(functools.cache(id))


def _manners(cls: type) -> list[object]:
    """What the compiler reads from the special methods of an attrs class."""
    watched = [name for name in attrs.fields_dict(cls) if origins.watches_assignment(cls, name)]
    is_guarded = origins.watches_assignment(cls, "")
    return [origins.is_frozen(cls), is_guarded, watched, hasattr(cls, "__float__")]


def _constants_in(library: ModuleType, names: list[str]) -> Iterator[object]:
    """Those of these names, in it and in the modules that they lead to, that hold data."""
    modules = [library]
    for module in modules:
        for name in (name for name in names if name in vars(module)):
            value = vars(module)[name]
            if isinstance(value, ModuleType) and value not in modules:
                modules.append(value)
            elif origins.is_constant(value):
                yield module.__name__, name, _spelled(value)


def _overridden(cls: type, names: list[str]) -> list[str]:
    """Those that super() may reach. hrl's own classes call it only in Python."""
    if origins.is_builtin(cls):
        return []
    return [name for name in names if sum(name in vars(base) for base in cls.__mro__) > 1]


def _holds_jitted(value: Any) -> bool:
    """In a tuple or a default, numba's own compiled form is called, with all that it once froze."""
    return isinstance(value, tuple) and any(origins.is_jitted(x) or _holds_jitted(x) for x in value)


def _spelled(value: Any) -> object:
    if isinstance(value, tuple):
        return list(map(_spelled, value))
    if isinstance(value, np.ndarray | np.generic):
        contents = hashlib.sha256(value.tobytes()).digest()
        return type(value).__name__, repr(value.dtype), value.shape, contents
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


_own_walks: dict[Any, Walk] = {}


_settled: ContextVar[dict[type, Walk] | None] = ContextVar("settled", default=None)


@contextlib.contextmanager
def settled(walks: dict[type, Any]) -> Iterator[None]:
    """Meanwhile each class is taken to be as it was when it first came into these `walks`."""
    token = _settled.set(walks)
    try:
        yield
    finally:
        _settled.reset(token)


def walked(thing: Any) -> Walk:
    """hrl's own code is walked again only if one of its names has been given another value."""
    known = _settled.get() if isinstance(thing, type) else None
    if known is not None and thing in known:
        return known[thing]
    walk = _own_walks.get(thing)
    if walk is None or not walk.is_current():
        walk = Walk(thing)
        if walk.is_own:
            _own_walks[thing] = walk
    if known is not None:
        known[thing] = walk
    return walk

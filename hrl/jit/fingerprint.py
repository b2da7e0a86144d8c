"""Digests of everything that compiling a function or a class freezes into machine code.

numba notices only a change to the file of the outermost function. A fingerprint follows helpers,
constants and closures too, and compiled code is never looked up by anything else.
"""

import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

_KNOWN_TO_NUMBA = sys.stdlib_module_names | {"numpy", "scipy", "numba", "llvmlite"}
_serials: dict[int, tuple[int, Any]] = {}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _package(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return (name or "").partition(".")[0]


def is_builtin(thing: Any) -> bool:
    """Whether a function or class is part of hrl, and so cannot change while Python runs."""
    return _package(thing) == "hrl"


def annotated(hint: Any) -> str:
    """The name of a simple annotation, however it was written."""
    return getattr(hint, "__forward_arg__", None) or getattr(hint, "__name__", None) or str(hint)


def serial(thing: Any) -> int:
    """A number that no other object of this process gets, even once this one is dropped."""
    return _serials.setdefault(id(thing), (len(_serials), thing))[0]


def is_source(thing: Any) -> bool:
    """Whether this is a function or module whose Python source is ours to compile."""
    return (
        isinstance(thing, FunctionType | ModuleType)
        and _package(thing) not in _KNOWN_TO_NUMBA
        and not hasattr(thing, "has_native_form")
    )


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that the code, or code nested in it, may read."""
    nested = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return sorted(set(code.co_names).union(*nested))


def members(cls: type) -> dict[str, Any]:
    """The methods, properties and class constants that compiled code can reach on an instance."""
    found = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return {
        name: value
        for name, value in found.items()
        if not name.startswith("__") and not inspect.ismemberdescriptor(value)
    }


def has_methods(thing: Any) -> bool:
    """Whether this is a class whose methods compiled code may call, as in `Base.method(self)`."""
    return isinstance(thing, type) and attrs.has(thing)


def namespace_of(thing: Any) -> dict[str, Any]:
    if isinstance(thing, ModuleType):
        return vars(thing)
    return {name: getattr(thing, name) for name in members(thing)}


def fingerprint(thing: FunctionType | type) -> str:
    return _builtin_fingerprint(thing) if is_builtin(thing) else _fingerprint(thing)


def _fingerprint(thing: Any) -> str:
    parts = members(thing) if isinstance(thing, type) else {"": thing}
    seen: set[object] = set()
    described = [(name, *_describe(part, [], seen)) for name, part in parts.items()]
    return digest(thing.__module__, thing.__qualname__, described)


_builtin_fingerprint = functools.cache(_fingerprint)


def _describe(value: Any, names: list[str], seen: set[object]) -> Iterator[object]:
    """Yield what determines `value`; of a module, only the attributes among `names`."""
    if isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, tuple | list):
        yield type(value).__name__, getattr(value, "_fields", len(value))
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, property | staticmethod):
        yield from _describe(getattr(value, "fget", None) or value.__func__, names, seen)  # type: ignore[union-attr]
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, frozenset | set):
        yield sorted(map(repr, value))
    elif isinstance(value, int | float | complex | str | bytes | np.generic | None):
        yield repr(value)
    elif has_methods(value):
        yield from _describe_source(value, names, seen)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", None)
        # To numba, a class that is defined again is another type, however alike the two are.
        yield None if is_builtin(value) or _package(value) in _KNOWN_TO_NUMBA else serial(value)
        yield repr(getattr(value, "__annotations__", None) if hasattr(value, "_fields") else None)
        yield repr(getattr(value, "_field_defaults", None) or getattr(value, "__members__", None))
    elif is_source(value) and _can_be_edited(value):
        yield from _describe_source(value, names, seen)
    elif hasattr(value, "py_func"):
        yield serial(value)  # Already compiled by its author, so only a new one differs.
    else:
        yield getattr(value, "__name__", type(value).__name__)


def _can_be_edited(value: FunctionType | ModuleType) -> bool:
    file = vars(value).get("__file__") if isinstance(value, ModuleType) else inspect.getfile(value)
    return is_builtin(value) or "site-packages" not in (file or "")


def _describe_source(value: Any, names: list[str], seen: set[object]) -> Iterator[object]:
    yield value.__name__
    visit = value if isinstance(value, FunctionType) else (value, tuple(names))
    if visit in seen:
        return
    seen.add(visit)
    if not isinstance(value, FunctionType):
        namespace = namespace_of(value)
    else:
        names, namespace = names_in(value.__code__), value.__globals__
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, list((value.__kwdefaults__ or {}).items())
        yield from _describe((value.__code__, defaults, cells), names, seen)
    for name in names:
        if name in namespace:
            yield name
            yield from _describe(namespace[name], names, seen)

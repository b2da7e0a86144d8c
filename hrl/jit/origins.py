"""Whose a function, class or value is, and so whether and how it can be compiled."""

import enum
import functools
import inspect
import sys
import sysconfig
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import attrs
import numpy as np

from hrl.jit.deferred import named_in

_LIBRARIES = {
    *("attr", "attrs", "gymnasium", "hydra", "llvmlite", "matplotlib", "networkx", "numba"),
    *("numpy", "omegaconf", "pandas", "PIL", "pyarrow", "scipy", "tqdm", "yaml"),
}
_PLAIN = (bool, int, float, complex, str, bytes, type(None), type(...), range, slice, frozenset)
TWIN = "<for numba>"
_serials: dict[int, tuple[int, Any]] = {}


def module_of(thing: Any) -> str:
    if isinstance(thing, FunctionType):  # Whose `__module__` may be that of a function it wraps.
        return thing.__globals__.get("__name__") or ""
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return name if isinstance(name, str) else ""


def is_builtin(thing: Any) -> bool:
    """Whether a function, class or module is defined in hrl."""
    return module_of(thing).partition(".")[0] == "hrl"


def is_library(thing: Any) -> bool:
    """Whether it is defined by Python, or by a package that hrl depends on."""
    package = module_of(thing).partition(".")[0]
    return package in _LIBRARIES or _is_standard(package)


def _is_standard(package: str) -> bool:
    """A user's own module may have the name of a standard one."""
    file = getattr(sys.modules.get(package), "__file__", None)
    return package in sys.stdlib_module_names and (not file or file.startswith(_standard_folders()))


@functools.cache
def _standard_folders() -> tuple[str, ...]:
    return sysconfig.get_path("stdlib"), sys.base_prefix + "/lib", sys.base_exec_prefix + "/lib"


def is_source(thing: Any) -> bool:
    """Whether this is a function or module whose Python source is ours to compile."""
    return (
        isinstance(thing, FunctionType | ModuleType)
        and not is_library(thing)
        and "has_native_form" not in vars(thing)
    )


def is_jitted(thing: Any) -> bool:
    """Whether its author has put this function under `numba.njit`."""
    return type(thing).__name__ == "CPUDispatcher"


def is_constant(value: Any) -> bool:
    """Whether this is data, all of which a fingerprint can see."""
    if isinstance(value, tuple):
        return all(map(is_constant, value))
    if isinstance(value, np.ndarray | np.generic):
        return not value.dtype.hasobject
    if isinstance(value, enum.Enum):
        return is_constant(value.value)
    return type(value) in _PLAIN or isinstance(value, np.dtype)


def is_named_tuple(thing: Any) -> bool:
    return isinstance(thing, type) and issubclass(thing, tuple) and hasattr(thing, "_fields")


def has_methods(thing: Any) -> bool:
    """Whether this is a class whose methods compiled code may call, as in `Base.method(self)`."""
    return isinstance(thing, type) and attrs.has(thing)


def annotated(hint: Any) -> str:
    """The name of a simple annotation, however it was written."""
    return getattr(hint, "__forward_arg__", None) or getattr(hint, "__name__", None) or str(hint)


def serial(thing: Any) -> int:
    """A number that no other object of this process gets, even once this one is dropped."""
    return _serials.setdefault(id(thing), (len(_serials), thing))[0]


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that the code, or code nested in it, may read."""
    nested = (names_in(c) for c in code.co_consts if isinstance(c, CodeType))
    return sorted(set(code.co_names).union(*nested))


def closure_of(function: FunctionType) -> list[Any]:
    """The values in its cells, with a new object for a cell that is still empty."""
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:
            values.append(object())
    return values


def members(cls: type) -> dict[str, Any]:
    """Its methods, properties and constants, with those that it inherits."""
    found = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return {
        name: value
        for name, value in found.items()
        if not name.startswith("__") and not inspect.ismemberdescriptor(value)
    }


def compiled_members(cls: type) -> dict[str, Any]:
    """Those that compiled code can reach. A class may list the others in `_in_python`."""
    in_python = getattr(cls, "_in_python", ())
    return {name: value for name, value in members(cls).items() if name not in in_python}


def namespace_of(thing: Any, names: list[str]) -> dict[str, Any]:
    """Those of these names that compiled code can take from a module or a class."""
    if isinstance(thing, ModuleType):
        return named_in(thing, names)
    members = named_in(compiled_members(thing), names).items()
    return {name: x.__func__ if isinstance(x, staticmethod) else x for name, x in members}


def declares(cls: type, field: str) -> type | None:
    """The class that declares one of this one's attrs fields."""
    for base in cls.__mro__:
        if any(f.name == field and not f.inherited for f in vars(base).get("__attrs_attrs__", ())):
            return base
    return None


def is_users(thing: Any) -> bool:
    return not is_builtin(thing) and not is_library(thing)


def calls_super(thing: Any) -> bool:
    return isinstance(thing, FunctionType) and "super" in thing.__code__.co_names


def captured_by(function: Any) -> list[Any]:
    """What a plain function holds in its closure and its defaults."""
    is_plain = isinstance(function, FunctionType)
    return [*closure_of(function), *(function.__defaults__ or ())] if is_plain else []


def is_twin(function: FunctionType) -> bool:
    """Whether this is a copy of a function that was made for the compiler."""
    return TWIN in function.__globals__


def fixed_signatures(jitted: Any) -> list[Any]:
    """Those that a function under `numba.njit` was given, and is held to."""
    return [] if getattr(jitted, "_can_compile", True) else jitted.nopython_signatures


def is_frozen(cls: type) -> bool:
    return cls.__setattr__.__name__ == "_frozen_setattrs"


def watches_assignment(cls: type, name: str) -> bool:
    """Whether Python would run some code of the user's on assigning to this field."""
    setter = cls.__setattr__
    if not isinstance(setter, FunctionType):
        return False
    if not setter.__globals__["__name__"].startswith("attr."):
        return True
    field = attrs.fields_dict(cls).get(name)
    if field is None or field.on_setattr is attrs.setters.NO_OP or is_builtin(declares(cls, name)):
        return False
    return bool(field.on_setattr or field.validator) or field.converter not in (None, float)


def has_own_operators(named_tuple: Any) -> bool:
    """numba would pass over a `__new__` or an `__eq__` that a user has written."""
    members = (item for base in named_tuple.__mro__ for item in vars(base).items())
    functions = ((name, getattr(member, "__func__", member)) for name, member in members)
    return any(
        name.startswith("__")
        and name not in ("__repr__", "__str__")
        and isinstance(function, FunctionType)
        and is_users(function)
        and not module_of(function).startswith("namedtuple_")
        for name, function in functions
    )


def places(codes: Iterable[CodeType]) -> list[tuple[str, int]]:
    """The file and line of each instruction, nested code's included."""
    found = []
    for code in codes:
        found += [(code.co_filename, line or 0) for line, *_ in code.co_positions()]
        found += places(constant for constant in code.co_consts if isinstance(constant, CodeType))
    return found

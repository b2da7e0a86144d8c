"""Turns a plain function, and every helper that it reaches, into numba dispatchers.

hrl's own code checks no bounds when hrl calls it. Users' code does, and so does all that it calls.
"""

import functools
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import errors, types
from numba.extending import models, register_model, typeof_impl

from hrl.jit import bytecode, deferred, origins, partials
from hrl.jit.compiler import natives
from hrl.jit.compiler.pipeline import FaithfulPipeline, Pipeline
from hrl.jit.fingerprint import digest, fingerprint

_FRAGMENT = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_dispatchers: dict[str, Any] = {}


def dispatcher(given: Any, checked: bool = False) -> Any:
    """The compiled form of a function, as its helpers and constants stand now.

    One that is under `numba.njit` keeps its signatures, and numba's arithmetic.
    """
    jitted = given if origins.is_jitted(given) else None
    function = jitted.py_func if jitted else given
    trusted = origins.is_builtin(function)
    checked = checked or not trusted
    key = digest(fingerprint(given), checked)
    if key in _dispatchers:
        return _dispatchers[key]
    namespace: dict[str, Any] = {
        "__name__": origins.module_of(function),
        "__builtins__": __builtins__,
    }
    namespace[origins.TWIN] = True
    cells = tuple(CellType() for _ in function.__closure__ or ())
    code = function.__code__
    if origins.calls_super(function) and "__class__" in code.co_freevars:
        code, methods = bytecode.without_super(code)
        namespace |= {name: _Overridden(function, method) for name, method in methods.items()}
    twin: Any = FunctionType(code, namespace, None, function.__defaults__, cells)
    if "__signature__" in vars(function):
        twin.__signature__ = function.__signature__
    # Symbols are named after this, and two of one name in a process would be taken for one.
    is_large = hasattr(function, "is_large")
    twin.__qualname__ = f"{function.__qualname__}{'_large' * is_large}_{key}"
    settings: dict[str, Any] = {
        "pipeline_class": Pipeline if trusted or jitted else FaithfulPipeline,
        "boundscheck": checked or None,
        "error_model": "numpy" if trusted else "python",
    }
    if jitted:
        settings["error_model"] = jitted.targetoptions.get("error_model", "python")
        settings["locals"] = jitted.locals
    translation = _Translation(origins.names_in(function.__code__), checked)
    twin.__defaults__ = translation.admitted(function.__defaults__)
    keywords = (function.__kwdefaults__ or {}).items()
    twin.__kwdefaults__ = {name: translation.admitted(x) for name, x in keywords} or None
    compiled = _dispatchers[key] = numba.njit(
        twin, forceinline=not is_large, **settings, **_FRAGMENT
    )
    try:
        namespace.update(translation.of_names(function.__globals__))
        for cell, value in zip(cells, origins.closure_of(function), strict=True):
            cell.cell_contents = translation.of(value)
        if jitted and (signatures := origins.fixed_signatures(jitted)):
            for signature in signatures:
                compiled.compile(signature)
            compiled.disable_compile()
    except BaseException:
        del _dispatchers[key]
        raise
    return compiled


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__} at {len(cls.__mro__)}"


class _Overridden(types.Callable, types.Dummy):
    """`super().name` in a method, as a function of `self`, whose class says what comes next."""

    def __init__(self, caller: FunctionType, name: str) -> None:
        closure = dict(zip(caller.__code__.co_freevars, origins.closure_of(caller), strict=True))
        self.owner, self.method = _name_of(closure["__class__"]), name
        super().__init__(f"super({self.owner}).{name}")

    def function_for(self, this: Any) -> Any:
        # By name, since equal classes share their compiled code.
        bases = this.cls.__mro__
        for base in bases[list(map(_name_of, bases)).index(self.owner) + 1 :]:
            if self.method in vars(base) and self.method in origins.compiled_members(this.cls):
                return dispatcher(vars(base)[self.method], checked=True)
        raise errors.TypingError(f"no base of this class has a method '{self.method}'")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        arguments = [types.unliteral(argument) for argument in arguments]
        function = types.Dispatcher(self.function_for(arguments[0]))
        return function.get_call_type(context, arguments, keywords)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self.function_for(signature.args[0]).get_overload(signature.args)


register_model(_Overridden)(models.OpaqueModel)
typeof_impl.register(_Overridden)(lambda value, context: value)


class _Translation:
    """What compiled code sees in place of the values that a function names."""

    def __init__(self, names: list[str], checked: bool) -> None:
        self.names, self.checked = names, checked
        self.modules: dict[Any, ModuleType] = {}

    def of_names(self, namespace: dict[str, Any]) -> dict[str, Any]:
        return {name: self.of(x) for name, x in deferred.named_in(namespace, self.names).items()}

    def of(self, value: Any) -> Any:
        if origins.is_named_tuple(value):
            return _stand_in(value)() if origins.has_own_operators(value) else _constructor(value)
        if isinstance(value, functools.partial):
            return dispatcher(partials.as_function(value), self.checked)
        if origins.is_jitted(value) or (
            isinstance(value, FunctionType) and origins.is_source(value)
        ):
            return dispatcher(value, self.checked)
        if isinstance(value, FunctionType) and value in natives.FORMS:
            return natives.FORMS[value]
        if not origins.is_source(value) and not origins.has_methods(value):
            return self.admitted(value)
        if value not in self.modules:
            module = self.modules[value] = ModuleType(value.__name__)
            vars(module).update(self.of_names(origins.namespace_of(value, self.names)))
        return self.modules[value]

    def admitted(self, value: Any) -> Any:
        """Data as it is now. What a fingerprint cannot see becomes something that numba refuses."""
        if isinstance(value, tuple):
            return getattr(type(value), "_make", tuple)(map(self.admitted, value))
        if origins.is_constant(value):
            return value.copy() if isinstance(value, np.ndarray) else value
        if isinstance(value, ModuleType):
            return self.of(value) if origins.is_source(value) else value
        return value if callable(value) else _stand_in(type(value))()


def _stand_in(cls: type) -> type:
    return type(cls.__name__, (), {"__module__": cls.__module__})


@functools.cache
def _constructor(cls: Any) -> Any:
    """Builds a named tuple with its annotated types, so that `Pair(0, 1)` is a `Pair(0.5, 1)`."""
    hints = deferred.hints_of(cls)
    # Multiplying widens a small integer but, unlike int(), would not hide a float.
    casts = {"float": "float({})", "int": "{} * 1"}
    parts = [casts.get(origins.annotated(hints.get(n)), "{}").format(n) for n in cls._fields]
    namespace = {"_cls": cls, "__name__": __name__}
    exec(f"def make({', '.join(cls._fields)}): return _cls({', '.join(parts)})", namespace)
    make = namespace["make"]
    make.__defaults__ = tuple(cls._field_defaults.values()) or None
    make.__qualname__ = f"make_{digest(cls.__module__, cls.__qualname__, parts)}"
    return numba.njit(make, pipeline_class=Pipeline, forceinline=True, **_FRAGMENT)

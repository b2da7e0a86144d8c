"""`functools.partial`, in the two forms that can be compiled."""

import functools
import inspect
from types import FunctionType, MethodType
from typing import Any

import attrs

from hrl.jit.deferred import parameters_of


def _parts(partial: functools.partial) -> dict[str, Any]:
    positional = {f"argument{i}": value for i, value in enumerate(partial.args)}
    keywords = {f"keyword_{name}": value for name, value in partial.keywords.items()}
    return {"function": partial.func, **positional, **keywords}


def _source(partial: functools.partial, prefix: str) -> tuple[str, str]:
    """The parameters that are left, and the call. `prefix` leads to each of the parts."""
    parameters = parameters_of(partial)
    free = [f"free{i}" for i, p in enumerate(parameters) if _is_needed(p)]
    arguments = [f"{prefix}argument{i}" for i in range(len(partial.args))] + free
    arguments += [f"{name}={prefix}keyword_{name}" for name in partial.keywords]
    return ", ".join(free), f"{prefix}function({', '.join(arguments)})"


def _is_needed(parameter: inspect.Parameter) -> bool:
    is_positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    return is_positional and parameter.default is parameter.empty


def as_function(partial: functools.partial) -> FunctionType:
    """For a global or a closure's variable, whose arguments are compiled in."""
    namespace = {"__name__": "partial", **_parts(partial)}
    exec("def partial({}): return {}".format(*_source(partial, "")), namespace)
    return namespace["partial"]


def as_method(partial: functools.partial) -> MethodType:
    """For a field, whose arguments stay the arrays and objects that they are."""
    parts = _parts(partial)
    kinds = tuple((name, isinstance(part, str)) for name, part in parts.items())
    return _holder(kinds, *_source(partial, "self."))(*parts.values()).call


@functools.cache
def _holder(kinds: tuple[tuple[str, bool], ...], free: str, call: str) -> type:
    lines = [f" {name}: {'str' if is_text else 'object'}" for name, is_text in kinds]
    lines = ["class Partial:", *lines, f" def call(self, {free}): return {call}"]
    namespace: dict[str, Any] = {"__name__": __name__}
    exec("\n".join(lines), namespace)
    return attrs.frozen(namespace["Partial"], eq=False)

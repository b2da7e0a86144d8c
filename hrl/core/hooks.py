"""Reads users' classes, to refuse what would otherwise be ignored or misread without a word."""

import difflib
import dis
import inspect
import itertools
from collections.abc import Iterable
from types import FunctionType

from hrl import jit


def users_methods(cls: type) -> dict[str, FunctionType]:
    members = jit.members(cls).items()
    return {name: x for name, x in members if inspect.isfunction(x) and not jit.is_builtin(x)}


def reached_from(cls: type, names: Iterable[str]) -> list[FunctionType]:
    """Those of these methods that are the user's, and the methods and helpers that they name."""
    methods = users_methods(cls)
    found = [methods[name] for name in names if name in methods]
    for function in found:
        for name in jit.names_in(function.__code__):
            for other in (methods.get(name), jit.imported(function.__globals__.get(name))):
                if inspect.isfunction(other) and jit.is_users(other) and other not in found:
                    found.append(other)
    return found


def names_in(functions: Iterable[FunctionType]) -> set[str]:
    return {name for function in functions for name in jit.names_in(function.__code__)}


def attributes(functions: Iterable[FunctionType], operation: str) -> set[tuple[str, str]]:
    """Each variable and attribute, as in `t.steps`, under "LOAD_ATTR" or "STORE_ATTR".

    The variable is "" if the attribute is not taken directly of one, as in an update by `+=`.
    """
    pairs = (p for f in functions for p in itertools.pairwise(dis.get_instructions(f)))
    return {
        (jit.flattened(before.argval)[-1] if "LOAD_FAST" in before.opname else "", step.argval)
        for before, step in pairs
        if step.opname == operation
    }


def check_spelling(cls: type) -> None:
    """Refuse a user's method that nothing calls, if it looks like a hook that is left out."""
    if jit.is_builtin(cls):
        return
    own = [base for base in cls.__mro__ if jit.is_builtin(base)]
    hooks = {n: x for base in own for n, x in vars(base).items() if inspect.isfunction(x)}
    methods = users_methods(cls)
    reached = reached_from(cls, methods)
    for name, method in methods.items():
        if name in hooks or name in names_in(f for f in reached if f is not method):
            continue
        width = method.__code__.co_argcount
        alike = [h for h in hooks if h not in methods and hooks[h].__code__.co_argcount == width]
        closeness = 0.7 if name.startswith("learn") else 0.85
        for hook in difflib.get_close_matches(name.lower(), sorted(alike), 1, closeness):
            raise TypeError(
                f"{cls.__name__}.{name} would never be called. Did you mean '{hook}'? If not, give"
                " it a name less like that"
            )


def check_called(cls: type, name: str, advice: str) -> None:
    """Refuse a user's method that none of the others calls."""
    methods = users_methods(cls)
    if name not in names_in(reached_from(cls, methods.keys() - {name})):
        raise TypeError(f"{cls.__name__}.{name} would never be called. {advice}")

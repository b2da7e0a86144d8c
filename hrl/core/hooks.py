"""Catches a misspelt hook, which would otherwise be a method that nothing ever calls."""

import difflib
import inspect

from hrl import jit


def check_spelling(cls: type) -> None:
    """Refuse a user's method that no other calls, if it looks like a hook that is left out."""
    if jit.is_builtin(cls):
        return
    own = [base for base in cls.__mro__ if jit.is_builtin(base)]
    hooks = {name for base in own for name, x in vars(base).items() if inspect.isfunction(x)}
    functions = {n: x for n, x in jit.members(cls).items() if inspect.isfunction(x)}
    users = [name for name, function in functions.items() if not jit.is_builtin(function)]
    called = {name for user in users for name in jit.names_in(functions[user].__code__)}
    left_out = sorted(name for name in hooks.difference(users) if not name.startswith("_"))
    for name in (name for name in users if name not in hooks | called):
        closeness = 0.6 if name.startswith("learn_from") else 0.85
        for hook in difflib.get_close_matches(name.lower(), left_out, 1, closeness):
            raise TypeError(
                f"{cls.__name__}.{name} would never be called. Did you mean '{hook}'? If not, give"
                " it a name less like that"
            )

"""The one way from a piece of config to an object: call its `_target_` with its other keys."""

import functools
import inspect
import pkgutil
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from hrl import jit
from hrl.cli.terms import OWN_COPY, ConfigError
from hrl.core import checks
from hrl.options.option import Option, option_list

_SPECIAL = ("_target_", "_partial_")
_FUNCTIONS = (
    "arbiter",
    "view",
    "constraint",
    "rollout",
    "leaf",
    "initiation",
    "policy",
    "termination",
)
"""The keys under which a dotted name stands for the function, or other object, of that name."""


@functools.cache
def locate(path: str) -> Any:
    """The class or function of that dotted name, if Hydra allows it as a target."""
    try:
        return instantiate({"_target_": path, "_partial_": True}).func
    except InstantiationException as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, ImportError | AttributeError | InstantiationException | ValueError):
            raise ConfigError(f"Cannot find '{path}': {cause}") from None
        raise cause from None


@functools.cache
def parameters(path: str) -> dict[str, inspect.Parameter]:
    return {parameter.name: parameter for parameter in jit.parameters_of(locate(path))}


def _names_a_function(key: str, value: Any) -> bool:
    return key in _FUNCTIONS and isinstance(value, str) and "." in value


def named(path: str) -> Any:
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"Cannot find '{path}': {error}") from None
    return locate(path) if callable(found) else found


def check_keys(node: Any, where: str) -> None:
    """Refuse targets that cannot be found, and keys that they do not take."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        return
    known = parameters(node["_target_"]) if "_target_" in node else None
    takes_any = known is None or any(p.kind is p.VAR_KEYWORD for p in known.values())
    for key, value in node.items():
        if not takes_any and key not in _SPECIAL and key not in (known or ()):
            raise ConfigError(f"Unknown key '{where}.{key}'. {checks.suggest(key, known or ())}")
        check_keys(value, f"{where}.{key}")


def build(node: Any, *arguments: Any, **keywords: Any) -> Any:
    """With `_partial_: true` and no other key, a target stands for itself and is not called."""
    if isinstance(node, list):
        return [build(item) for item in node]
    if not isinstance(node, dict):
        return node
    path = node.get("_target_")
    if path is None:
        return {key: build(value) for key, value in node.items()}
    for key in (key for key in node if key not in _SPECIAL):
        is_function = _names_a_function(key, node[key])
        keywords[key] = named(node[key]) if is_function else build(node[key])
    if node.get("_partial_"):
        return functools.partial(locate(path), **keywords) if keywords else locate(path)
    return locate(path)(*arguments, **keywords)


def joined(node: dict[str, Any]) -> dict[str, Any]:
    """The `options` group, with each flat config under its own name if it is not alone."""
    copies = {key: part for key, part in node.items() if str(key).startswith(OWN_COPY)}
    rest = {key: value for key, value in node.items() if key not in copies}
    flat_keys = {key for part in copies.values() for key in part}
    others = [key for key in rest if key not in flat_keys]
    takes = parameters(rest["_target_"]) if "_target_" in rest else {}
    is_part = {k: isinstance(rest[k], dict) and k not in takes for k in others}
    if not copies or (len(copies) == 1 and not any(is_part.values())):
        return rest
    parts = {
        key.removeprefix(OWN_COPY): dict(part)
        for key, part in node.items()
        if key in copies or is_part.get(key)
    }
    names = [key.removeprefix(OWN_COPY) for key in copies]
    as_written = {key: value for part in copies.values() for key, value in part.items()}
    for key, value in rest.items():
        if key in names and is_part.get(key):
            parts[key] = copies[OWN_COPY + key] | value
        elif not is_part.get(key) and (key not in as_written or value != as_written[key]):
            if len(names) > 1:
                raise ConfigError(
                    f"Say whose 'options.{key}' this is, as in options.{names[0]}.{key}"
                )
            parts[names[0]][key] = value
    return parts


def option_parts(node: dict[str, Any]) -> dict[str, Any]:
    """The `options` group is one target, or several by name. Each is called with the world."""
    parts = {"": node} if "_target_" in node else {k: v for k, v in node.items() if v is not None}
    for name, part in parts.items():
        if not isinstance(part, dict) or "_target_" not in part:
            others = [k for k, v in parts.items() if isinstance(v, dict) and "_target_" in v]
            raise ConfigError(f"Unknown key 'options.{name}'. {checks.suggest(name, others)}")
    return parts


def build_options(node: dict[str, Any], world: Any) -> list[Option]:
    return [o for part in option_parts(node).values() for o in option_list(build(part, world))]

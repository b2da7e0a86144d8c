"""The one way from a piece of config to an object: call its `_target_` with its other keys."""

import functools
import inspect
import pkgutil
from collections.abc import Iterator
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from hrl.cli import sources
from hrl.cli.schema import Config, ConfigError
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
_read_on_import: dict[str, str | None] = {}


@functools.cache
def locate(path: str) -> Any:
    """The class or function of that dotted name, if Hydra allows it as a target."""
    try:
        with sources.recording() as files:
            target = instantiate({"_target_": path, "_partial_": True}).func
        _read_on_import.update(files)
        return target
    except InstantiationException as error:
        cause: BaseException = error
        while cause.__cause__ is not None:
            cause = cause.__cause__
        if isinstance(cause, ImportError | AttributeError | InstantiationException | ValueError):
            raise ConfigError(f"Cannot find '{path}': {cause}") from None
        raise cause from None


def files_read_on_import(targets: list[str]) -> dict[str, str | None]:
    """A module is imported once, so all jobs with a user's target answer for what any read."""
    return _read_on_import if any(not path.startswith("hrl.") for path in targets) else {}


@functools.cache
def parameters(path: str) -> dict[str, inspect.Parameter]:
    return dict(inspect.signature(locate(path)).parameters)


def _names_a_function(key: str, value: Any) -> bool:
    return key in _FUNCTIONS and isinstance(value, str) and "." in value


def _named(path: str) -> Any:
    try:
        with sources.recording() as files:
            found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise ConfigError(f"Cannot find '{path}': {error}") from None
    _read_on_import.update(files)
    return locate(path) if callable(found) else found


def targets_of(config: Config) -> list[str]:
    return [t for g in ("env", "options", "agent") for t in _targets(getattr(config, g), g)]


def _targets(node: Any, where: str) -> Iterator[str]:
    """The dotted names in a piece of config. On the way, refuse keys that they do not take."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        return
    path = node.get("_target_")
    if path is not None:
        yield path
        known = parameters(path)
        takes_any = any(p.kind is p.VAR_KEYWORD for p in known.values())
    for key, value in node.items():
        if path is not None and key not in _SPECIAL:
            if key not in known and not takes_any:
                raise ConfigError(f"Unknown key '{where}.{key}'. {checks.suggest(key, known)}")
            if _names_a_function(key, value):
                yield value
        yield from _targets(value, f"{where}.{key}")


def build(node: Any, *arguments: Any, **keywords: Any) -> Any:
    """With `_partial_: true` and no other key, a target stands for itself and is not called."""
    if isinstance(node, list):
        return [build(item) for item in node]
    if not isinstance(node, dict):
        return node
    path = node.get("_target_")
    if path is None:
        return {key: build(value) for key, value in node.items()}
    for key in node.keys() - set(_SPECIAL):
        is_function = _names_a_function(key, node[key])
        keywords[key] = _named(node[key]) if is_function else build(node[key])
    if node.get("_partial_"):
        return functools.partial(locate(path), **keywords) if keywords else locate(path)
    return locate(path)(*arguments, **keywords)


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

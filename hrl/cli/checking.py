"""From the plain data of one job's config to a `Config`, with every mistake named."""

from typing import Any

from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf

from hrl.cli import build
from hrl.cli.schema import Config, ConfigError

_PRIMITIVES = {"primitives": {"_target_": "hrl.primitives"}}
_GROUPS = ("env", "options", "agent")


def resolved(config: DictConfig) -> Any:
    try:
        return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    except MissingMandatoryValue as error:
        raise ConfigError(f"This config needs a value: give {error.full_key}=...") from None


def choices_of(hydra: Any) -> dict[str, Any]:
    """The key `choices`, unless the config is a stored one, which has its own."""
    chosen = hydra.runtime.choices
    if "env" not in chosen:
        return {}
    names = {group: chosen.get(group) or "none" for group in _GROUPS}
    return {"choices": {g: n if isinstance(n, str) else "+".join(n) for g, n in names.items()}}


def checked(data: dict[str, Any], notes: set[str]) -> Config:
    """Whatever the user should be told is added to `notes`."""
    data = {key: value for key, value in data.items() if key != "jobs"}
    if isinstance(data.get("options"), dict):
        data["options"] = build.joined(data["options"])
    agent, env = (_target(data.get(group)) for group in ("agent", "env"))
    if agent and "options" not in build.parameters(agent) and data.get("options") != _PRIMITIVES:
        notes.add(f"{agent} takes no options, so it runs on the primitives.")
        data["options"] = _PRIMITIVES
        data["choices"] = {**data.get("choices", {}), "options": "primitives"}
    if data.get("episodes") is None and data.get("steps") is None:
        is_continuing = env and getattr(build.locate(env), "continuing", False)
        data |= {"steps": 10**6} if is_continuing else {"episodes": 1000}
    config = Config.of(data)
    for group in ("env", "agent"):
        if getattr(config, group) is not None and "_target_" not in getattr(config, group):
            raise ConfigError(f"The {group} config has no _target_: name a class or function")
    build.option_parts(config.options)
    for key in (*_GROUPS, "callback"):
        build.check_keys(getattr(config, key), key)
    if isinstance(config.callback, str):
        build.named(config.callback)
    return config


def _target(node: Any) -> str | None:
    return node.get("_target_") if isinstance(node, dict) else None

"""From the plain data of one job's config to a `Config`, with every mistake named."""

import re
from pathlib import Path
from typing import Any

from hrl.cli import build
from hrl.cli.schema import Config
from hrl.cli.terms import GROUPS, ConfigError

_PRIMITIVES = {"primitives": {"_target_": "hrl.primitives"}}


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
    for key in (*GROUPS, "callback"):
        build.check_keys(getattr(config, key), key)
    _check_callback(config.callback)
    _check_start(config)
    return config


def _check_callback(node: Any) -> None:
    found = build.named(node) if isinstance(node, str) else node
    if node is not None and not _target(node) and (isinstance(found, type) or not callable(found)):
        raise ConfigError(
            f"callback must name a function of the new rows, or have a _target_, not {node!r}."
            " For TensorBoard, give tensorboard=true"
        )


def _check_start(config: Config) -> None:
    if config.start_from is None:
        return
    folder = Path(config.start_from).expanduser()
    if not (folder / "jobs").is_dir():
        is_stored = re.fullmatch("[0-9a-f]{16}", config.start_from)
        raise ConfigError(
            "This job went on from another with other settings, so only its commands can repeat it"
            if is_stored
            else f"start_from must be a study, but {folder} holds none"
        )
    if folder.resolve() == Path(config.out).resolve():
        raise ConfigError("A study cannot go on from itself: give another folder as out=")


def _target(node: Any) -> str | None:
    return node.get("_target_") if isinstance(node, dict) else None

"""The top level of a config. The groups' keys are checked against their `_target_`s."""

import os
from typing import Any

import attrs

from hrl.cli.terms import GROUPS, ConfigError
from hrl.core import checks
from hrl.results.scores import MEASURES
from hrl.runner.budget import Budget


def _names(value: Any) -> list[str]:
    return [] if value is None else [value] if isinstance(value, str) else list(value)


def _text(value: Any) -> str | None:
    return None if value is None else str(value)


@attrs.frozen(kw_only=True)
class Config(Budget):
    """conf/base.yaml explains each key."""

    env: dict[str, Any]
    options: dict[str, Any]
    agent: dict[str, Any] | None = checks.converted(lambda node: node or None)
    choices: dict[str, str] = attrs.Factory(dict)
    name: str | None = attrs.field(default=None, converter=_text)
    seeds: list[int] = attrs.field(default=1, converter=checks.seeds)
    workers: int | None = checks.setting(None, checks.whole)
    out: str = checks.converted(lambda path: os.path.expanduser(str(path)), "results")
    metric: str | None = None
    measure: str = checks.setting("auc", checks.one_of, MEASURES)
    x: str | None = checks.setting(None, checks.one_of, ["episodes", "steps"])
    leave_out: list[str] = attrs.field(default=None, converter=_names)
    start_from: str | None = attrs.field(default=None, converter=_text)
    callback: Any = None
    tensorboard: bool = attrs.field(default=False, converter=attrs.converters.to_bool)
    show: list[str] = attrs.field(default=None, converter=_names)

    @classmethod
    def of(cls, data: dict[str, Any]) -> Config:
        known = attrs.fields_dict(cls)
        for key in data.keys() - known.keys():
            raise ConfigError(f"Unknown key '{key}'. {checks.suggest(key, [*known, 'experiment'])}")
        for group in GROUPS:
            if not isinstance(data.get(group, 0), dict | None):
                raise ConfigError(
                    f"'{group}' must be a config from the group {group}/, not {data.get(group)!r}."
                    " A config.yaml of your own should begin with 'defaults: [base, _self_]'"
                )
        try:
            return cls(**data)
        except TypeError as error:
            raise ConfigError(str(error)) from None

    @property
    def agent_name(self) -> str:
        return self.name or self.choices.get("agent", "agent")

    def into(self, out: str) -> Config:
        return self if out == self.out else attrs.evolve(self, out=out)

    def budget(self) -> Budget:
        return Budget(**{name: getattr(self, name) for name in attrs.fields_dict(Budget)})

    def identity(self) -> dict[str, Any]:
        """All that decides a seed's numbers or their name, and nothing else."""
        groups = {key: getattr(self, key) for key in ("choices", *GROUPS)}
        return {**groups, "name": self.name, **attrs.asdict(self.budget())}

"""Turns a command line into the config of each job.

Hydra takes longer to compose a config than a job takes to run. So it composes once for each
combination of group choices, and plain values are then set on copies.
"""

import functools
import itertools
import math
import operator
import shlex
from typing import Any, NamedTuple

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.types import RunMode
from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf

from hrl.cli.terms import GROUPS, ConfigError
lazy from hrl.core import checks

MAX_JOBS = 100_000
_BUDGETS = {"episodes": "steps", "steps": "episodes"}


class Composed(NamedTuple):
    """A config under some group choices: with `hydra`, and as plain data without it."""

    whole: DictConfig
    plain: dict[str, Any]
    interpolates: bool
    choices: dict[str, Any]
    swept_params: list[str]


class Composer:
    """A line is one override. Unlike Hydra's, one that adds a key need not begin with +."""

    def __init__(self, loader: ConfigLoader, config_name: str) -> None:
        self.loader, self.config_name = loader, config_name
        self.parser = OverridesParser.create(loader)
        self._parsed: dict[str, Override] = {}
        self._is_group: dict[str, bool] = {}
        self._composed: dict[tuple[str, ...], Composed] = {}
        self._leaves: dict[Any, Any] = {}

    def parse(self, line: str) -> Override:
        if line not in self._parsed:
            self._parsed[line] = self.parser.parse_overrides([line])[0]
        return self._parsed[line]

    def is_value(self, line: str) -> bool:
        """Whether it sets a value of the job's, and neither a choice nor one of Hydra's."""
        override = self.parse(line)
        if (key := override.key_or_group) not in self._is_group:
            parent, _, name = key.rpartition("/")
            self._is_group[key] = name in self.loader.list_groups(parent)
        is_choice = self._is_group[key] and not isinstance(override.value(), dict)
        return not is_choice and not override.is_hydra_override()

    def composed(self, lines: list[str]) -> Composed:
        return self._compose(tuple(itertools.filterfalse(self.is_value, lines)))

    def _compose(self, lines: tuple[str, ...]) -> Composed:
        if lines not in self._composed:
            whole = self.loader.load_configuration(
                self.config_name, list(lines), RunMode.RUN, False
            )
            plain: Any = OmegaConf.to_container(whole)
            del plain["hydra"]
            params = OmegaConf.select(whole, "hydra.sweeper.params") or {}
            self._composed[lines] = Composed(
                whole=whole,
                plain=plain,
                interpolates="${" in repr(plain),
                choices=choices_of(whole.hydra),
                swept_params=[f"{key}={value}" for key, value in params.items()],
            )
        return self._composed[lines]

    def tidied(self, lines: list[str]) -> list[str]:
        """The last of each key. One budget puts out the other, and a sweep of seeds lists them."""
        by_key = {}
        for line in lines:
            override = self.parse(line)
            if override.key_or_group == "seeds" and override.is_discrete_sweep():
                line = f"seeds={_listed_seeds(override)}"
            is_merged = override.key_or_group in GROUPS and self.is_value(line)
            by_key[override.key_or_group, line if is_merged else override.package] = line
        unset = [other for key, other in _BUDGETS.items() if (key, None) in by_key]
        return [f"{k}=null" for k in unset if (k, None) not in by_key] + list(by_key.values())

    def expand(self, lines: list[str]) -> list[list[str]]:
        """Every combination of the swept values."""
        choices = list(map(self._choices, self.tidied(lines)))
        if math.prod(map(len, choices)) > MAX_JOBS:
            raise ConfigError(f"This sweep has more than the limit of {MAX_JOBS:,} jobs")
        return list(map(list, itertools.product(*choices)))

    def _choices(self, line: str) -> list[str]:
        override = self.parse(line)
        if not override.is_sweep_override():
            return [line]
        if override.is_hydra_override():
            raise ConfigError(f"'{line}' sweeps one of Hydra's own settings, which cannot be done")
        if not override.is_discrete_sweep():
            raise ConfigError(f"A grid cannot sweep '{line}'. To tune it, add hydra/sweeper=optuna")
        values = itertools.islice(override.sweep_string_iterator(), MAX_JOBS + 1)
        return [f"{override.get_key_element()}={value}" for value in values]

    def first(self, lines: list[str]) -> list[str]:
        """One job of a sweep of any kind."""

        def one(override: Override) -> Any:
            if override.is_interval_sweep():
                span: Any = override.value()
                return type(span.start)((span.start + span.end) / 2)
            return next(override.sweep_string_iterator())

        return [
            f"{o.get_key_element()}={one(o)}"
            if (o := self.parse(line)).is_sweep_override()
            else line
            for line in self.tidied(lines)
        ]

    def grid(self, lines: list[str], with_params: bool) -> list[list[str]]:
        """The lines of each job. The command line overrides each of an experiment's `jobs`."""
        jobs: list[list[str]] = []
        for command in self.expand(lines):
            for start in self._starting_points(command, with_params):
                jobs += self.expand(start + command) if start else [command]
            if len(jobs) > MAX_JOBS:
                raise ConfigError(f"This sweep has more than the limit of {MAX_JOBS:,} jobs")
        return jobs

    def _starting_points(self, command: list[str], with_params: bool) -> list[list[str]]:
        params = self.composed(command).swept_params if with_params else []
        return [params + _split(line) for line in self.listed_jobs(command) or [""]]

    def listed_jobs(self, command: list[str]) -> list[str]:
        typed = [o.value() for o in map(self.parse, command) if o.key_or_group == "jobs"]
        jobs: Any = typed[-1] if typed else self.composed(command).plain.get("jobs")
        if not isinstance(jobs or [], list) or not all(isinstance(x, str) for x in jobs or []):
            raise ConfigError(
                f"'jobs' must list texts, each the overrides of one job, not {jobs!r}"
            )
        return jobs or []

    def data(self, lines: list[str], number: int = 0) -> dict[str, Any]:
        """The resolved config of the job that has this number in its sweep."""
        composed = self.composed(lines)
        values = list(filter(self.is_value, lines))
        if composed.interpolates or "${" in "".join(values):
            data = self._interpolated(lines, number)
        else:
            data = self._set(composed, composed.plain, (), values)
            if "'???'" in repr(data):
                resolved(OmegaConf.create(data))
        return data | composed.choices

    def _set(self, composed: Composed, node: Any, path: tuple[str, ...], lines: list[str]) -> Any:
        """The node at this path, under its lines. Each leaf is set once for a whole sweep."""
        node, depth = dict(node), len(path)
        for key in dict.fromkeys(self._keys(line)[depth] for line in lines):
            own, child = [x for x in lines if self._keys(x)[depth] == key], node.get(key)
            has_names = isinstance(child, dict) and all(isinstance(name, str) for name in child)
            if has_names and all(len(self._keys(line)) > depth + 1 for line in own):
                node[key] = self._set(composed, child, (*path, key), own)
                continue
            if (known := (id(composed), *own)) not in self._leaves:
                top = {k: v for k, v in composed.plain.items() if k == (*path, key)[0]}
                whole: Any = OmegaConf.to_container(self._updated(top, tuple(own)))
                self._leaves[known] = functools.reduce(operator.getitem, path, whole)
            if key in self._leaves[known]:
                node[key] = self._leaves[known][key]
            else:
                del node[key]
        return node

    def _keys(self, line: str) -> list[str]:
        return self.parse(line).key_or_group.replace("[", ".").replace("]", "").split(".")

    def _interpolated(self, lines: list[str], number: int) -> dict[str, Any]:
        config = self.unresolved(lines)
        if "${hydra:" in repr(config):
            whole = self.whole(lines)
            whole.hydra.job.id = whole.hydra.job.num = number
            whole.hydra.runtime.output_dir = whole.hydra.run.dir
            HydraConfig.instance().set_config(whole)
        return resolved(config)

    def whole(self, lines: list[str]) -> DictConfig:
        """A job's config, as Hydra itself composes it."""
        exact = [*self.for_hydra(lines), self.unlisted(lines)]
        return self.loader.load_configuration(self.config_name, exact, RunMode.RUN, False)

    def unlisted(self, lines: list[str]) -> str:
        """The override that keeps hrl's own out of `hydra.job.override_dirname`."""
        key = "hydra.job.config.override_dirname.exclude_keys"
        own = [name for name in _BUDGETS if f"{name}=null" in lines]
        return f"{key}={[*OmegaConf.select(self.composed(lines).whole, key), 'out', *own]}"

    def unresolved(self, lines: list[str]) -> DictConfig:
        return self._updated(self.composed(lines).plain, tuple(filter(self.is_value, lines)))

    def _updated(self, plain: dict[str, Any], lines: tuple[str, ...]) -> DictConfig:
        config = OmegaConf.create(plain)
        for override in map(self.parse, lines):
            key = override.key_or_group
            if override.is_delete():
                parent, _, leaf = key.rpartition(".")
                node = OmegaConf.select(config, parent)
                if not isinstance(node, DictConfig) or leaf not in node:
                    raise ConfigError(f"Cannot delete '{key}', which is not in the config")
                del node[leaf]
            else:
                OmegaConf.update(config, key, override.value(), force_add=True)
        return config

    def for_hydra(self, lines: list[str]) -> list[str]:
        """The same overrides, as Hydra needs them to be written. They may be sweeps."""
        config, absent, exact = self.composed(self.first(lines)).whole, object(), []
        may_lack = any(self.parse(x).is_sweep_override() and not self.is_value(x) for x in lines)
        for line in lines:
            override = self.parse(line)
            if not self.is_value(line):
                exact.append(line)
                continue
            key = override.key_or_group
            held = OmegaConf.select(config, key, default=absent, throw_on_resolution_failure=False)
            if override.is_delete():
                exact += [f"{key}=0"] * (held is None) + [line]  # Hydra cannot delete a null.
            elif may_lack or held is absent or "{" in line or line.startswith("+"):
                exact.append("++" + line.lstrip("+"))
            else:
                exact.append(line)
        return exact


def _listed_seeds(override: Override) -> str:
    values = list(itertools.islice(override.sweep_iterator(), checks.MAX_SEEDS + 1))
    seeds = (seed for value in values for seed in (value if isinstance(value, list) else [value]))
    return f"[{','.join(map(str, dict.fromkeys(seeds)))}]"


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise ConfigError(f"Cannot read the job {line!r}: {error}") from None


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
    names = {group: chosen.get(group) or "none" for group in GROUPS}
    return {"choices": {g: n if isinstance(n, str) else "+".join(n) for g, n in names.items()}}

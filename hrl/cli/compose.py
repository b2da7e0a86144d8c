"""Turns a command line into the config of each job.

Hydra takes longer to compose a config than a job takes to run. So it composes once for each
combination of group choices, and plain values are then set on copies.
"""

import copy
import re
import shlex
import sys
from pathlib import Path
from typing import Any

import attrs
from hydra import version
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, MissingMandatoryValue, OmegaConf

from hrl.cli import build
from hrl.cli.schema import Config, ConfigError
from hrl.results import provenance

MAX_JOBS = 100_000
_BUDGETS = {"episodes": "steps", "steps": "episodes"}
_PRIMITIVES = {"primitives": {"_target_": "hrl.primitives"}}


class UserConfigs(FileConfigSource):
    """A folder of configs that, like Windows editors, may begin with a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "user"

    def load_config(self, config_path: str) -> ConfigResult:
        file = Path(self.path, self._normalize_file_name(config_path))
        try:
            with file.open(encoding="utf-8-sig") as stream:
                package = re.search(r"^#\s*@package\s+(\S+)", stream.read(), re.MULTILINE)
                stream.seek(0)
                config = OmegaConf.load(stream)
        except UnicodeDecodeError:
            raise ConfigError(f"{file} is not UTF-8 text: save it as UTF-8") from None
        # An experiment sets keys at the top level, which Hydra must be told on its first line.
        usual = "_global_" if config_path.startswith("experiment/") else None
        header = {"package": package[1] if package else usual}
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)


def start_hydra(folders: list[str]) -> Hydra:
    """The user's folders are searched before the built-in configs, and can be imported from."""
    version.setbase("1.3")
    search_path = create_config_search_path("pkg://hrl.conf")
    SourcesRegistry.instance().register(UserConfigs)
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise ConfigError(f"The config folder {folder} does not exist")
        search_path.prepend("command-line", f"user://{folder.resolve()}")
    allow_imports(folders)
    GlobalHydra.instance().clear()
    return Hydra.create_main_hydra2("hrl", search_path)


def allow_imports(folders: list[str]) -> None:
    sys.path += [p for p in (str(Path(f).resolve()) for f in [".", *folders]) if p not in sys.path]


class Composer:
    def __init__(self, hydra: Hydra, config_name: str) -> None:
        self.loader, self.config_name = hydra.config_loader, config_name
        self.parser = OverridesParser.create(self.loader)
        self.groups = set(hydra.list_all_config_groups())
        self._composed: dict[tuple[str, ...], tuple[DictConfig, DictConfig]] = {}
        self._parsed: dict[str, Override] = {}
        self.notes: set[str] = set()

    def parse(self, line: str) -> Override:
        if line not in self._parsed:
            self._parsed[line] = self.parser.parse_overrides([line])[0]
        return self._parsed[line]

    def _needs_hydra(self, line: str) -> bool:
        override = self.parse(line)
        is_choice = override.key_or_group in self.groups and not isinstance(override.value(), dict)
        return is_choice or override.is_hydra_override()

    def composed(self, lines: list[str]) -> tuple[DictConfig, DictConfig]:
        """The whole config under these lines' group choices, and the same without `hydra`."""
        key = tuple(filter(self._needs_hydra, lines))
        if key not in self._composed:
            whole = self.loader.load_configuration(self.config_name, list(key), RunMode.RUN, False)
            HydraConfig.instance().set_config(whole)
            plain: Any = OmegaConf.to_container(whole)
            del plain["hydra"]
            chosen = whole.hydra.runtime.choices
            if "env" in chosen:
                names = {g: chosen.get(g) or "none" for g in ("env", "options", "agent")}
                plain["choices"] = {g: _choice_name(n) for g, n in names.items()}
                default_out = f"results/{chosen.get('experiment') or names['env']}"
                plain["out"] = plain.get("out") or default_out
            self._composed[key] = whole, OmegaConf.create(plain)
        return self._composed[key]

    def expand(self, lines: list[str]) -> list[list[str]]:
        """Every combination of the swept values. Of two lines with one key, the later holds."""
        overrides = list({(o := self.parse(x)).key_or_group: o for x in lines}.values())
        count = 1
        for override in overrides:
            if override.is_discrete_sweep():
                values = zip(range(MAX_JOBS + 1), override.sweep_string_iterator(), strict=False)
                count *= sum(1 for _ in values)
        if count > MAX_JOBS:
            raise ConfigError(f"This sweep has more than the limit of {MAX_JOBS:,} jobs")
        return BasicSweeper.split_arguments(overrides, None)[0]

    def resolved(self, lines: list[str]) -> dict[str, Any]:
        config = copy.deepcopy(self.composed(lines)[1])
        for override in (self.parse(line) for line in lines if not self._needs_hydra(line)):
            key = override.key_or_group
            if override.is_delete():
                parent, _, leaf = key.rpartition(".")
                node = OmegaConf.select(config, parent)
                if not isinstance(node, DictConfig) or leaf not in node:
                    raise ConfigError(f"Cannot delete '{key}', which is not in the config")
                del node[leaf]
            else:
                OmegaConf.update(config, key, override.value(), force_add=True)
        try:
            return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[return-value]
        except MissingMandatoryValue as error:
            raise ConfigError(f"This config needs a value: give {error.full_key}=...") from None

    def jobs(self, lines: list[str], multirun: bool) -> list[Config]:
        """The command line overrides each of an experiment's own `jobs`."""
        keys = {self.parse(line).key_or_group for line in lines}
        for line in lines:
            if self.parse(line).is_sweep_override() and not multirun:
                raise ConfigError(f"'{line}' is a sweep. Add -m, or quote the value or use [a,b]")
        lines = [f"{other}=null" for key, other in _BUDGETS.items() if key in keys] + lines
        configs: dict[str, Config] = {}
        for command in self.expand(lines):
            for start in self._starting_points(command):
                for job in self.expand(start + command) if start else [command]:
                    config = self._checked(self.resolved(job))
                    key = provenance.digest(config.identity())
                    earlier = configs.get(key, config)
                    seeds = list(dict.fromkeys(earlier.seeds + config.seeds))
                    configs[key] = (
                        config if earlier is config else attrs.evolve(config, seeds=seeds)
                    )
        return list(configs.values())

    def _starting_points(self, command: list[str]) -> list[list[str]]:
        whole, plain = self.composed(command)
        params = [
            f"{key}={value}" for key, value in (whole.hydra.sweeper.get("params") or {}).items()
        ]
        return [params + shlex.split(line) for line in plain.get("jobs") or [""]]

    def _checked(self, data: dict[str, Any]) -> Config:
        data.pop("jobs", None)
        agent = data.get("agent")
        takes_options = (
            not isinstance(agent, dict)
            or "_target_" not in agent
            or "options" in build.parameters(agent["_target_"])
        )
        if not takes_options and data.get("options") != _PRIMITIVES:
            self.notes.add(f"{agent['_target_']} takes no options, so it runs on the primitives.")  # type: ignore[index]
            data["options"] = _PRIMITIVES
            data["choices"] = {**data.get("choices", {}), "options": "primitives"}
        if data.get("episodes") is None and data.get("steps") is None:
            env = data.get("env")
            target = (
                build.locate(env["_target_"])
                if isinstance(env, dict) and "_target_" in env
                else None
            )
            data |= {"steps": 10**6} if getattr(target, "continuing", False) else {"episodes": 1000}
        config = Config.of(data)
        for group in ("env", "agent"):
            if getattr(config, group) is not None and "_target_" not in getattr(config, group):
                raise ConfigError(f"The {group} config has no _target_: name a class or function")
        build.option_parts(config.options)
        build.targets_of(config)
        return config


def _choice_name(choice: Any) -> str:
    return choice if isinstance(choice, str) else "+".join(choice)

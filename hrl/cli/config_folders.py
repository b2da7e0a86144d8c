"""Has Hydra search the user's config folders before the built-in configs."""

import re
import sys
from pathlib import Path
from typing import ClassVar

from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf

from hrl.cli.terms import OWN_COPY, ConfigError


class UserConfigs(ConfigSource):
    """A folder of configs that, like Windows editors, may begin with a byte-order mark."""

    @staticmethod
    def scheme() -> str:
        return "user"

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path).is_file()

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        names: list[str] = []
        for path in Path(self.path, config_path).iterdir():
            inner = str(Path(config_path, path.name))
            self._list_add_result(names, inner, path.name, results_filter)
        return sorted(set(names))

    def _file(self, config_path: str) -> Path:
        return Path(self.path, config_path.removesuffix(".yaml") + ".yaml")

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path)
        try:
            with file.open(encoding="utf-8-sig") as stream:
                package = re.search(r"^#\s*@package\s+(\S+)", stream.read(), re.MULTILINE)
                stream.seek(0)
                config = OmegaConf.load(stream)
        except UnicodeDecodeError:
            raise ConfigError(f"{file} is not UTF-8 text: save it as UTF-8") from None
        is_flat = isinstance(config, DictConfig) and "_target_" in config
        if is_flat and config_path.startswith("options/") and not package:
            own = {k: v for k, v in OmegaConf.to_container(config).items() if k != "defaults"}  # type: ignore[union-attr]
            config[OWN_COPY + file.stem] = own  # type: ignore[index]
        # An experiment sets keys at the top level, which Hydra must be told on its first line.
        usual = "_global_" if config_path.startswith("experiment/") else None
        header = {"package": package[1] if package else usual}
        return ConfigResult(self.provider, self.full_path(), config, header)


class _UsersFirst(SearchPathPlugin):
    folders: ClassVar[list[Path]] = []

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.prepend("command-line", f"user://{folder}")


def use(folders: list[str]) -> None:
    """Search these, and let targets be imported from them and from the working folder."""
    for folder in (folder for folder in folders if not Path(folder).is_dir()):
        raise ConfigError(f"The config folder {folder} does not exist")
    _UsersFirst.folders[:] = [Path(folder).resolve() for folder in folders]
    Plugins.instance().register(UserConfigs)
    Plugins.instance().register(_UsersFirst)
    allow_imports([str(path) for path in [Path.cwd(), *_UsersFirst.folders]])


def allow_imports(folders: list[str]) -> None:
    sys.path += [folder for folder in folders if folder not in sys.path]

"""The `hrl` command."""

import argparse
import gc
from importlib import metadata

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra

from hrl.cli import config_folders
from hrl.cli.compose import Composer
from hrl.cli.guard import guarded
from hrl.cli.starting import start
from hrl.cli.terms import CONFIGS, GRID
from hrl.collector import uncollected
from hrl.core.patching import patched
lazy from hrl.cli import grid, running

_ASKING = ("help", "hydra_help", "info", "shell_completion")


def main(argv: list[str] | None = None) -> int:
    # Hydra would copy its whole store to list each group, though it copies what it takes from it.
    with patched(ConfigStore, __deepcopy__=lambda store, memo: store):
        return guarded("hrl", lambda: _main(_parser().parse_intermixed_args(argv), argv is None))


def _parser() -> argparse.ArgumentParser:
    """Hydra's flags, which hrl must know before Hydra starts."""
    parser = argparse.ArgumentParser("hrl", add_help=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--version", action="version", version=f"hrl {metadata.version('hrl')}")
    for flags in ["--help -h", "--hydra-help", "--shell-completion -sc", "--resolve"]:
        parser.add_argument(*flags.split(), action="store_true")
    for flags in ["--config-path -cp", "--config-dir -cd", "--package -p"]:
        parser.add_argument(*flags.split())
    parser.add_argument("--config-name", "-cn", default="config")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
    parser.add_argument("--info", "-i", nargs="?", const="all")
    return parser


def _main(arguments: argparse.Namespace, is_whole_process: bool) -> int:
    config_folders.use([f for f in (arguments.config_dir, arguments.config_path) if f])
    sweeper = {"_target_": GRID, "max_batch_size": None, "params": None}
    ConfigStore.instance().store("basic", sweeper, "hydra/sweeper", provider="hrl")
    GlobalHydra.instance().clear()
    with hydra.initialize_config_module(CONFIGS, "hrl", "1.3"):
        composer = Composer(GlobalHydra.instance().config_loader(), arguments.config_name)
    if arguments.cfg in ("hydra", "all") or any(getattr(arguments, flag) for flag in _ASKING):
        with uncollected():
            return _ask_hydra(composer, arguments)
    with uncollected():
        carry_out = running.carry_out  # Which imports all that learns.
    if is_whole_process:
        gc.freeze()  # What has been imported stays, and need not be searched for garbage again.
    return carry_out(composer, arguments)


def _ask_hydra(composer: Composer, arguments: argparse.Namespace) -> int:
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name in (*_ASKING, "cfg", "package", "resolve")
        if (value := getattr(arguments, name))
    ]
    if arguments.info:
        grid.register()
    lines = arguments.overrides
    if lines and not arguments.shell_completion:
        lines = composer.for_hydra(composer.tidied(lines))
    try:
        start(_main, composer.config_name, [*lines, *flags])
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0

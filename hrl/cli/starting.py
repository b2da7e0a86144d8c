"""Hands over to `hydra.main`."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import hydra
from hydra.core.utils import env_override

from hrl.cli.terms import CONFIGS
from hrl.core.patching import patched


def start(task: Callable[..., Any], config_name: str, arguments: list[str]) -> None:
    """With these arguments. It raises its errors, and does not print them."""
    with (
        patched(sys, argv=["hrl", *arguments]),
        # argparse checks each help text, and Hydra makes one only when shown.
        patched(argparse.ArgumentParser, _check_help=lambda *_: None),
        env_override({"HYDRA_FULL_ERROR": "1"}),
    ):
        hydra.main(f"pkg://{CONFIGS}", config_name, "1.3")(task)()

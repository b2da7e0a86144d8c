"""All that knows Gymnasium: its environments as worlds, and hrl's worlds and options as its own."""

import importlib
from typing import Any

_HOMES = {"OptionWrapper": "wrapper", "WorldEnv": "env"}
__all__ = ["OptionWrapper", "WorldEnv"]


def __getattr__(name: str) -> Any:
    """These two import Gymnasium, which a plain run does without."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hrl.gym' has no attribute '{name}'")
    return getattr(importlib.import_module(f"hrl.gym.{_HOMES[name]}"), name)

"""Packages that import each name when it is first used, so that a script waits for no others."""

from collections.abc import Callable
from typing import Any

import lazy_loader

from hrl.collector import uncollected


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Any, list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from the imports in its `.pyi` file."""
    find, listing, names = lazy_loader.attach_stub(package, file)
    return uncollected()(find), listing, names

"""Packages that import each name when it is first used, so that a script waits for no others."""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any

import lazy_loader


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and little garbage, and the search for it slows them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Any, list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from the imports in its `.pyi` file."""
    find, listing, names = lazy_loader.attach_stub(package, file)
    return importing()(find), listing, names

"""Keeps entry points on disk where that is possible, and never fails where it is not."""

import contextlib
import functools
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, registry

from hrl.jit.fingerprint import digest
from hrl.jit.pipeline import ALWAYS_CHECKED


@functools.cache
def compiler_digest() -> str:
    """Of all that shapes machine code but its source. Nodes with other CPUs may share a cache."""
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    machine = registry.cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, np.__version__
    return digest(sources, machine, versions, ALWAYS_CHECKED)


class _Forgiving(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # A damaged pickle can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, result)


def keep_on_disk(dispatcher: Any) -> None:
    with contextlib.suppress(RuntimeError):  # No folder can be written.
        dispatcher._cache = _Forgiving(dispatcher.py_func)

"""Descriptions of what produced a result: digests, settings as plain data, and the software."""

import functools
import hashlib
import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.digests import array_digest

_PACKAGES = ("hrl", "numpy", "scipy", "numba", "pandas", "pyarrow", "gymnasium", "networkx")
_SOURCE = Path(__file__).parent.parent


def canonical(data: Any) -> bytes:
    """The same before and after a trip through JSON, which turns a dict's integer keys to text."""
    return json.dumps(json.loads(json.dumps(data)), sort_keys=True).encode()


def digest(data: Any) -> str:
    return hashlib.sha256(canonical(data)).hexdigest()[:16]


def file_digest(path: str | Path) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


@functools.cache
def code_digest() -> str:
    """Of all hrl's source."""
    return digest([file_digest(file) for file in sorted(_SOURCE.rglob("*.py"))])


def describe(thing: Any) -> Any:
    """An agent's or a world's settings as plain data, in the form of a config."""
    if isinstance(thing, np.generic):
        return thing.item()
    if isinstance(thing, int | float | str | None):
        return thing
    if isinstance(thing, np.ndarray):
        return f"array {array_digest([thing])}"
    if isinstance(thing, list | tuple):
        return [describe(item) for item in thing]
    if not attrs.has(type(thing)):
        return _qualified(thing if hasattr(thing, "__qualname__") else type(thing))
    if not getattr(thing, "compiles", True):
        return repr(thing)
    fields = {f.alias: getattr(thing, f.name) for f in attrs.fields(type(thing)) if f.init}
    return {"_target_": _qualified(type(thing))} | {k: describe(v) for k, v in fields.items()}


def _qualified(thing: Any) -> str:
    """hrl's own classes go by their names alone, wherever they live."""
    is_own = isinstance(thing, type) and jit.is_builtin(thing)
    return f"{'hrl' if is_own else thing.__module__}.{thing.__qualname__}"


@functools.cache
def environment() -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": {name: metadata.version(name) for name in _PACKAGES},
        "code": code_digest(),
        "git": _git(Path.cwd()),
        "hrl_git": _git(_SOURCE) if (_SOURCE.parent / ".git").exists() else None,
    }


def _git(folder: Path) -> dict[str, Any] | None:
    """The commit checked out around a folder, and whether a tracked file differs from it."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    lines = status.decode(errors="replace").splitlines()
    return {"commit": lines[0].split()[-1], "dirty": any(line[0] != "#" for line in lines)}

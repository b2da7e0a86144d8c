"""Descriptions of what produced a result: digests, and the software."""

import functools
import hashlib
import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from hrl.core.code import text_digest

_PACKAGES = ("hrl", "numpy", "scipy", "numba", "pandas", "pyarrow", "gymnasium", "networkx")
_SOURCE = Path(__file__).parent.parent


def canonical(data: Any) -> bytes:
    """The same before and after a trip through JSON, which turns a dict's integer keys to text."""
    return json.dumps(json.loads(json.dumps(data)), sort_keys=True).encode()


def digest(data: Any) -> str:
    return text_digest(canonical(data))


def file_digest(path: str | Path) -> str | None:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


@functools.cache
def code_digest() -> str:
    """Of all hrl's source, as it is written."""
    return digest([file_digest(file) for file in sorted(_SOURCE.rglob("*.py"))])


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
    except OSError, subprocess.CalledProcessError:
        return None
    lines = status.decode(errors="replace").splitlines()
    return {"commit": lines[0].split()[-1], "dirty": any(line[0] != "#" for line in lines)}

"""Machine code on disk: a file for each key. Any may be missing, damaged or deleted at any time."""

import contextlib
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs

MOST_BYTES = 256 * 2**20
_SUFFIX = ".code"


def folder() -> Path:
    given = os.environ.get("NUMBA_CACHE_DIR")
    return Path(given, "hrl") if given else platformdirs.user_cache_path("hrl")


def _checksum(key: str, contents: bytes) -> bytes:
    return hashlib.sha256(key.encode() + contents).digest()


def read(key: str) -> bytes | None:
    path = folder() / (key + _SUFFIX)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return stored[32:] if stored[:32] == _checksum(key, stored[32:]) else None


def write(key: str, contents: bytes) -> None:
    """If it can be written. Then the files that have gone longest unused make room."""
    temporary = folder() / (uuid.uuid4().hex + _SUFFIX)
    with contextlib.suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        temporary.write_bytes(_checksum(key, contents) + contents)
        temporary.replace(folder() / (key + _SUFFIX))
        _trim()


def _trim() -> None:
    files = [(path, path.stat()) for path in folder().glob("*" + _SUFFIX)]
    total = 0
    for path, status in sorted(files, key=lambda file: -file[1].st_mtime):
        total += status.st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)

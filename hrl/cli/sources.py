"""Finds the code and the files that a job depends on, so that a change to any reruns it."""

import ast
import contextlib
import functools
import importlib.util
import os
import sys
import sysconfig
import types
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import hrl
from hrl.results import provenance

_recorders: list[dict[str, str | None]] = []
_LIBRARIES = {sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}
_NOT_INPUTS = (
    *(os.path.join(p, "") for p in [*_LIBRARIES, *hrl.__path__]),
    "/proc/",
    "/sys/",
    "/dev/",
)
_NOT_DATA = (".py", ".pyc", ".nbi", ".nbc")
_NUMERICAL = ("numpy", "scipy", "numba")


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _recorders and not isinstance(arguments[0], int):
        path, flags = os.fsdecode(arguments[0]), arguments[2]
        if (
            not flags & (os.O_WRONLY | os.O_RDWR)
            and path not in _recorders[-1]
            and not path.endswith(_NOT_DATA)
            and is_users(path)
        ):
            # Entered first, since taking the digest opens the file too.
            _recorders[-1][path] = None
            _recorders[-1][path] = provenance.file_digest(path)


def _is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def is_users(path: str) -> bool:
    """Whether this is a file that belongs neither to Python, nor to a library, nor to hrl."""
    is_library = os.path.abspath(path).startswith(_NOT_INPUTS) or _is_installed(path)
    return not is_library and "-info" + os.sep not in path and os.path.isfile(path)


@functools.cache
def _listen() -> None:
    sys.addaudithook(_on_event)


@contextlib.contextmanager
def recording() -> Iterator[dict[str, str | None]]:
    """Gather the digest of each data file that Python opens meanwhile, by its path as given."""
    _listen()
    _recorders.append({})
    try:
        yield _recorders[-1]
    finally:
        _recorders.pop()


def named_files(node: Any) -> dict[str, str | None]:
    """The files that a config names. Libraries in C read theirs where `recording` cannot see."""
    if isinstance(node, str):
        return {node: provenance.file_digest(node)} if os.path.isfile(node) else {}
    items = node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    return {path: digest for item in items for path, digest in named_files(item).items()}


def code(targets: list[str]) -> dict[str, str | None]:
    """A digest for hrl and each of the user's modules that these reach; a version for libraries."""
    found: dict[str, str | None] = {"hrl": provenance.code_digest()}
    found |= {name: provenance.environment()["packages"][name] for name in _NUMERICAL}
    pending = [prefix for target in targets for prefix in _prefixes(target)]
    if any("gymnasium" in target or target.endswith(".live") for target in targets):
        pending.append("gymnasium")
    for name in pending:
        if name not in found and (described := _module(name)):
            found[name] = described[0]
            pending += described[1]
    return found


def _prefixes(dotted: str) -> list[str]:
    parts = dotted.split(".")
    return [".".join(parts[: i + 1]) for i in range(len(parts))]


@functools.cache
def _module(name: str) -> tuple[str | None, list[str]] | None:
    """A module's digest or version, and the modules that it imports."""
    package = name.partition(".")[0]
    if package == "hrl" or package in sys.stdlib_module_names:
        return None
    if (top := _file_of(package)) and _is_installed(top):
        return (_version(package), []) if name == package else None
    if not (file := _file_of(name)):
        return None
    parent = name if file.endswith("__init__.py") else name.rpartition(".")[0]
    imports = _imports(file, parent) if file.endswith(".py") else []
    return provenance.file_digest(file), [p for each in imports for p in _prefixes(each)]


def _file_of(name: str) -> str | None:
    module: types.ModuleType | None = sys.modules.get(name)
    try:
        spec = module.__spec__ if module else importlib.util.find_spec(name)
    except (ImportError, AttributeError, ValueError):
        return None
    return spec.origin if spec and spec.has_location else None


def _version(package: str) -> str | None:
    with contextlib.suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return ",".join(map(metadata.version, metadata.packages_distributions().get(package, [])))


def _imports(file: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(Path(file).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)

"""Reads what Python puts off until it is used: lazy imports, and annotations.

A digest of code must not depend on whether its lazy imports have happened yet.
"""

import annotationlib
import contextlib
import inspect
import sys
from collections.abc import Iterable, Mapping
from types import LazyImportType, ModuleType
from typing import Any

_FORMAT = annotationlib.Format.FORWARDREF


def imported(value: Any) -> Any:
    """What a lazy import stands for, or None if that cannot be had. Any other value is itself."""
    if type(value) is not LazyImportType:
        return value
    with contextlib.suppress(Exception):
        return value.resolve()
    return None


def named_in(namespace: Mapping[str, Any] | ModuleType, names: Iterable[str]) -> dict[str, Any]:
    """Those of these names that some globals, or a module, have."""
    if isinstance(namespace, ModuleType):
        module, names, namespace = namespace, list(names), vars(namespace)
        for name in sorted(_pending(module).intersection(names)):
            with contextlib.suppress(Exception):
                getattr(module, name)
    return {name: imported(namespace[name]) for name in names if name in namespace}


def all_in(module: ModuleType) -> dict[str, Any]:
    """By name, since the order of a package's modules is that in which they were first used."""
    return named_in(module, sorted(_pending(module).union(vars(module))))


def _pending(package: ModuleType) -> set[str]:
    """After `lazy import a.b.c`, the package a has no b until it is asked for one."""
    prefix = package.__name__ + "."
    inside = (name for name in list(sys.lazy_modules) if name.startswith(prefix))
    return {name.removeprefix(prefix).partition(".")[0] for name in inside}


def hints_of(cls: type) -> dict[str, Any]:
    """Its annotations, which may name what only a type checker knows."""
    return annotationlib.get_annotations(cls, format=_FORMAT)


def parameters_of(function: Any, **settings: Any) -> list[inspect.Parameter]:
    signature = inspect.signature(function, annotation_format=_FORMAT, **settings)
    return list(signature.parameters.values())

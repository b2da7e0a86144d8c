"""Digests of the numbers in arrays and objects, the same in any process."""

import contextlib
import hashlib
import io
import pickle
from collections.abc import Iterable
from typing import Any

import numpy as np

from hrl import jit


def array_digest(arrays: Iterable[np.ndarray]) -> str:
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(
            np.ascontiguousarray(array.astype(str) if array.dtype == object else array).data
        )
    return hasher.hexdigest()[:16]


def object_digest(root: Any) -> str:
    """Of every array and number that compiled code can reach from an object."""
    arrays, pending = [], [root]
    for item in pending:
        if isinstance(item, np.ndarray | int | float):
            arrays.append(np.asarray(item))
        else:
            pending += jit.lasting_children(item)
    return array_digest(arrays)


def contents_digest(thing: Any) -> str | None:
    """The same for an object of any library and an untouched copy of it; None if it cannot tell."""
    for has_no_cycle in (True, False):
        pickler = pickle.Pickler(contents := io.BytesIO())
        pickler.fast = has_no_cycle  # So that it does not matter which parts are shared.
        with contextlib.suppress(Exception):
            pickler.dump(thing)
            return hashlib.sha256(contents.getbuffer()).hexdigest()[:16]
    return None

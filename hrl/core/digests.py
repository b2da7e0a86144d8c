"""Digests of the numbers in arrays and objects, the same in any process."""

import hashlib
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

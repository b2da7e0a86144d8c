"""The names of states and actions, and their numbers."""

import functools
import hashlib
import operator
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np


class Labels(Sequence):
    """Distinct, hashable names, numbered from 0."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self._names: Sequence[Any] = names if isinstance(names, range) else list(names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, position: Any) -> Any:
        return self._names[position]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names)

    def __contains__(self, label: object) -> bool:
        return self.find(label) >= 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(self[:8])[:-1] + ", ...]" if len(self) > 8 else repr(list(self))

    @functools.cached_property
    def digest(self) -> str:
        """The same for equal labels in the same order, in any process."""
        numbers = self._as_numbers()
        if numbers.dtype.kind in "biuf":
            contents = repr(numbers.shape).encode() + numbers.astype(np.float64).tobytes()
        else:
            contents = repr(list(map(_spelled, self))).encode()
        return hashlib.sha256(contents).hexdigest()[:16]

    def _as_numbers(self) -> np.ndarray:
        try:
            return np.array(self._names)
        except ValueError:  # They differ in shape.
            return np.array(None)

    @functools.cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: i for i, name in enumerate(self._names)}

    def find(self, label: Any) -> int:
        """The number of a label, or -1. A list stands for the tuple, as in a config."""
        try:
            return self._numbers.get(_hashable(label), -1)
        except TypeError:
            return -1


def _hashable(label: Any) -> Any:
    if isinstance(label, np.ndarray):
        label = label.tolist()
    return tuple(map(_hashable, label)) if isinstance(label, list) else label


def _spelled(label: Any) -> Any:
    if isinstance(label, tuple):
        return list(map(_spelled, label))
    if isinstance(label, frozenset):
        return sorted(repr(_spelled(item)) for item in label)
    label = label.item() if isinstance(label, np.generic) else label
    return re.sub(r" at 0x\w+", "", repr(label))


def numbering(labels: Labels, actions: Labels) -> str:
    """What two worlds must share for an array by state and action to mean the same in both."""
    return f"{labels.digest}-{actions.digest}"


class Cells(Labels):
    """The (row, column) of each open cell of a grid, in reading order, kept as arrays."""

    def __init__(self, is_open: np.ndarray) -> None:
        self.rows, self.columns = (axis.astype(np.int32) for axis in np.nonzero(is_open))
        self.numbers = np.full(is_open.shape, -1, np.int32)
        self.numbers[is_open] = np.arange(len(self.rows))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, position: Any) -> Any:
        cell = self.rows[position].tolist(), self.columns[position].tolist()
        return list(zip(*cell, strict=True)) if isinstance(position, slice) else cell

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def _as_numbers(self) -> np.ndarray:
        return np.stack([self.rows, self.columns], axis=1)

    def find(self, label: Any) -> int:
        try:
            row, column = map(operator.index, label)
            return int(self.numbers[row, column]) if min(row, column) >= 0 else -1
        except (TypeError, ValueError, IndexError):
            return -1

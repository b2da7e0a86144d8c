"""The names of states and actions, and their numbers."""

import functools
import operator
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from hrl.core.code import text_digest


class Labels(Sequence):
    """Distinct, hashable names, numbered from 0."""

    compiles = False

    def __init__(self, names: Iterable[Hashable]) -> None:
        self._names: Sequence[Any] = names if isinstance(names, range) else list(names)

    @staticmethod
    def of(names: Iterable[Hashable]) -> Labels:
        return names if isinstance(names, Labels) else Labels(names)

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
        return text_digest(contents)

    def as_identity(self) -> str:
        return self.digest

    def _as_numbers(self) -> np.ndarray:
        try:
            return np.array(self._names)
        except ValueError:  # They differ in shape.
            return np.array(None)

    @functools.cached_property
    def _numbers(self) -> dict[Any, int]:
        return {name: i for i, name in enumerate(self._names)}

    def number(self, choice: Any) -> int:
        """`find`, which also takes a number as itself where no label is a number."""
        number = self.find(choice)
        if number < 0 and isinstance(choice, int | np.integer) and not self._has_numbers:
            return int(choice) if 0 <= choice < len(self) else -1
        return number

    @functools.cached_property
    def _has_numbers(self) -> bool:
        return any(isinstance(name, int | np.integer) for name in self)

    def find_all(self, labels: Labels) -> np.ndarray:
        if labels.digest == self.digest:
            return np.arange(len(self))
        return np.fromiter(map(self.find, labels), np.int64, len(labels))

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


def as_label(observation: Any) -> Any:
    """A hashable equal of an observation, made of Python's own types."""
    if isinstance(observation, np.ndarray | np.generic):
        observation = observation.ravel().tolist() if observation.ndim else observation.item()
    if isinstance(observation, dict):
        observation = [observation[key] for key in sorted(observation)]
    is_sequence = isinstance(observation, list | tuple)
    return tuple(map(as_label, observation)) if is_sequence else observation


def _spelled(label: Any) -> Any:
    if isinstance(label, tuple):
        return list(map(_spelled, label))
    if isinstance(label, frozenset):
        return sorted(repr(_spelled(item)) for item in label)
    label = label.item() if isinstance(label, np.generic) else label
    return re.sub(r" at 0x\w+", "", repr(label))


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
        except TypeError, ValueError, IndexError:
            return -1

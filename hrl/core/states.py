"""States of any shape, as keys and in arrays."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.steps import State

_GOLDEN = -0x61C8864680B583EB


def mixed(number: int) -> int:
    """Spreads every bit over the others, without loss."""
    number = jit.wrapping_multiply(number ^ ((number >> 32) & 0xFFFFFFFF), _GOLDEN)
    return jit.wrapping_multiply(number ^ ((number >> 29) & 0x7FFFFFFFF), _GOLDEN)


def key_of(state: Any) -> int:
    """A number is its own key. A tuple's is a 64-bit hash, which is as good as unique."""
    words = jit.words(state)
    key = words[0]
    for i in range(1, len(words)):
        key = jit.wrapping_add(mixed(key ^ _GOLDEN), words[i])
    return key


@attrs.define(eq=False)
class StateArray:
    """Room for some states of the type of `like`, each as `width` words."""

    like: State
    width: int
    words: np.ndarray

    @classmethod
    def of(cls, like: State, length: int) -> StateArray:
        width = len(jit.flattened(like))
        return cls(like, width, np.zeros(length * width, np.int64))

    def put(self, i: int, state: State) -> None:
        words = jit.words(jit.cast(state, self.like))
        for k in range(len(words)):
            self.words[i * len(words) + k] = words[k]

    def get(self, i: int) -> State:
        return jit.from_words(jit.part(self.words, i * self.width, self.width), self.like)

    def resize(self, length: int) -> None:
        self.words = np.resize(self.words, length * self.width)

    def keep(self, places: np.ndarray) -> None:
        """Move these to the front."""
        rows = self.words.reshape(-1, self.width)
        rows[: len(places)] = rows[places]


@attrs.frozen(eq=False)
class StateFinder:
    """Finds a simulator's state among some labels. Any other is given the number after theirs."""

    like: State
    keys: np.ndarray
    numbers: np.ndarray

    @classmethod
    def of(cls, labels: Sequence[Any], like: State) -> StateFinder:
        for label in labels:
            if not _is_shaped_like(label, like):
                raise ValueError(
                    f"{label!r} is no state of this world, whose states are like {like}"
                )
        keys = np.array([key_of(jit.cast(label, like)) for label in labels], np.int64)
        return cls(like, jit.constant(np.sort(keys)), jit.constant(np.argsort(keys)))

    def find(self, state: State) -> int:
        key = key_of(jit.cast(state, self.like))
        i = np.searchsorted(self.keys, key)
        return self.numbers[i] if i < len(self.keys) and self.keys[i] == key else len(self.keys)


def _is_shaped_like(label: Any, like: State) -> bool:
    if isinstance(like, tuple):
        is_alike = isinstance(label, tuple) and len(label) == len(like)
        return is_alike and all(map(_is_shaped_like, label, like, strict=True))
    is_number = isinstance(label, int | float | np.number | np.bool_)
    return is_number and (isinstance(like, float | np.floating) or label == int(label))

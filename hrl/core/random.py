"""Random streams, and the one way to break a tie."""

import contextlib
import math
import pickle
import random
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from hrl.jit import USE_RNG, wrapping_add, wrapping_multiply

_LOW_53, _LOW_24 = 2**53 - 1, 2**24 - 1


@attrs.define
class Random:
    """The stream of NumPy's SFC64, bit for bit.

    A `numpy.random.Generator` takes longer to hand to compiled code than a short run takes to
    finish, and cannot be inlined there. These four integers stay in registers.
    """

    a: int = 0
    b: int = 0
    c: int = 0
    count: int = 0

    @classmethod
    def from_seed(cls, seed: int) -> Random:
        """The stream of `numpy.random.SFC64(seed)`."""
        stream = cls()
        stream.seed(seed_words(seed, 1), 0)
        return stream

    def seed(self, words: np.ndarray, stream: int) -> None:
        """Restart as one of the streams of `seed_words`."""
        self.a, self.b = int(words[3 * stream]), int(words[3 * stream + 1])
        self.c, self.count = int(words[3 * stream + 2]), 1
        for _ in range(12):
            self.random()

    def random(self) -> float:
        """Uniform on [0, 1)."""
        bits = wrapping_add(wrapping_add(self.a, self.b), self.count)
        self.count += 1
        self.a = self.b ^ ((self.b >> 11) & _LOW_53)
        self.b = wrapping_multiply(self.c, 9)
        self.c = wrapping_add((self.c << 24) | ((self.c >> 40) & _LOW_24), bits)
        return ((bits >> 11) & _LOW_53) * 2.0**-53

    def integers(self, count: int) -> int:
        """Uniform on 0, ..., count − 1."""
        if count < 1:
            raise ValueError("integers(n) needs an n of at least 1")
        return int(self.random() * count)

    def normal(self) -> float:
        """Standard normal, by the Box–Muller transform."""
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        return radius * math.cos(2.0 * math.pi * self.random())


def seed_words(seed: int | None, streams: int, *branch: int) -> np.ndarray:
    """The starting states of that many separate streams. Each `branch` gives others."""
    sequence = np.random.SeedSequence(seed, spawn_key=branch)
    return sequence.generate_state(3 * streams, np.uint64).view(np.int64)


def global_generators() -> tuple[Any, ...]:
    """Their states. Environments in Gym's older style seed these, and draw from them."""
    return random.getstate(), np.random.get_state()  # noqa: NPY002


def set_global_generators(states: tuple[Any, ...]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002


@contextlib.contextmanager
def own_randomness() -> Iterator[None]:
    """Refuse a user's code that draws meanwhile from a generator that no seed of ours fixes."""
    before = pickle.dumps(global_generators())
    yield
    if pickle.dumps(global_generators()) != before:
        raise ValueError(
            f"A world, an option or an agent drew at random, but {USE_RNG}. An option's policy"
            " in an MDP gives probabilities instead, and prepare can use np.random.default_rng(0)"
        )


def top_two(values: np.ndarray) -> tuple[float, float]:
    """The largest value and the next, which are equal if there is a tie."""
    best = second = -math.inf
    for value in values:
        lower = value if value < best else best
        second = lower if lower > second else second
        best = value if value > best else best
    return best, second


def best_score(scores: np.ndarray) -> float:
    """The largest of some scores that a user's code may have given."""
    for score in scores:
        if score != score:
            raise FloatingPointError("preferences gave a score of NaN")
    return top_two(scores)[0]


def find_best(values: np.ndarray, best: float, second: float) -> int:
    """Given `top_two`: the position of the largest value or, if several tie, minus their number."""
    found = 0
    if second < best:
        for i in range(len(values)):
            found = i if values[i] == best else found
    else:
        for value in values:
            found -= int(value == best)
    return found


def argmax(values: np.ndarray, rng: Random) -> int:
    """The position of the largest value, uniform among ties. It draws only if there is a tie."""
    best, second = top_two(values)
    found = find_best(values, best, second)
    return found if found >= 0 else break_tie(values, best, -found, rng)


def break_tie(values: np.ndarray, best: float, ties: int, rng: Random) -> int:
    """The position of one of the `ties` entries that equal `best`, each as likely."""
    skip = rng.integers(ties)
    if ties == len(values):
        return skip
    position = 0
    for i in range(len(values)):
        skip -= int(values[i] == best)
        position += int(skip >= 0)
    return position


def draw(probabilities: np.ndarray, rng: Random) -> int:
    """A position, with these probabilities. Rounding never picks one that has none."""
    left, position = rng.random(), 0
    for i in range(len(probabilities)):
        if probabilities[i] > 0:
            left, position = left - probabilities[i], i
            if left < 0:
                break
    return position

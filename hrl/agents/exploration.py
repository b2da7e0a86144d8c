"""How to choose from values."""

import math
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.protocols import Ranking
from hrl.core.random import Random, argmax, top_two
from hrl.core.steps import Clock, State, Transition


@attrs.frozen
class EpsilonGreedy:
    """With probability ε any option that can start, each as likely; otherwise a best one."""

    epsilon: Any
    clock: Clock
    rng: Random

    def choose(self, q: Ranking, state: State) -> int:
        if self.rng.random() >= jit.value_at(self.epsilon, self.clock, 0):
            return q.greedy(state, self.rng)
        options, _ = q.row(state)
        return options[self.rng.integers(len(options))]

    def expected(self, q: Ranking, state: State) -> float:
        """The mean value of what `choose` gives."""
        epsilon, (_, values) = jit.value_at(self.epsilon, self.clock, 0), q.row(state)
        total = 0.0
        for value in values:
            total += value
        return (1 - epsilon) * top_two(values)[0] + epsilon * total / max(len(values), 1)


@attrs.frozen
class Softmax:
    """Each option that can start, with probability proportional to exp(Q / temperature)."""

    temperature: Any
    clock: Clock
    rng: Random

    def choose(self, q: Ranking, state: State) -> int:
        options, values = q.row(state)
        return options[
            softmax_draw(values, jit.value_at(self.temperature, self.clock, 0), self.rng)
        ]

    def expected(self, q: Ranking, state: State) -> float:
        temperature, (_, values) = jit.value_at(self.temperature, self.clock, 0), q.row(state)
        best, total, weighted = top_two(values)[0], 0.0, 0.0
        for value in values:
            weight = _weight(value, best, temperature)
            total, weighted = total + weight, weighted + weight * value
        return weighted / total


@attrs.define
class Plan:
    """The option that an on-policy rule has learned towards, and so must take next."""

    option: int = -1

    def take(self) -> int:
        """It, or -1 if there is none."""
        option, self.option = self.option, -1
        return option

    def make(self, t: Transition, option: int) -> None:
        self.option = -1 if t.last else option

    def renumber(self, numbers: np.ndarray) -> None:
        self.option = int(numbers[self.option]) if self.option >= 0 else -1


def _weight(value: float, best: float, temperature: float) -> float:
    if value == best:
        return 1.0
    # Any weight below this is lost in the rounding of the total.
    return math.exp((value - best) / temperature) if value - best >= -40 * temperature else 0.0


def softmax_draw(values: np.ndarray, temperature: float, rng: Random) -> int:
    if temperature <= 0:
        return argmax(values, rng)
    best, total, chosen = top_two(values)[0], 0.0, 0
    for i in range(len(values)):
        weight = _weight(values[i], best, temperature)
        if weight > 0:
            total += weight
            # Each value displaces the choice so far with its share of the weight so far.
            chosen = i if total == weight or rng.random() * total < weight else chosen
    return chosen

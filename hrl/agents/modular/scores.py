"""The modules' values in one state, put to the arbiter."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random, argmax, top_two
from hrl.core.steps import State


@attrs.define(eq=False)
class Scores:
    """The modules' values in one state, and the arbiter's scores: a row to explore around.

    The arbiter sees only the options that can start.
    """

    tables: Any
    arbiter: Any
    weight: np.ndarray
    losses: np.ndarray
    values: np.ndarray
    weighted: np.ndarray
    options: np.ndarray
    scores: np.ndarray
    count: int = 0

    @classmethod
    def of(cls, tables: Any, weights: Any, arbiter: Any, n_options: int) -> Scores:
        n = len(tables)
        return cls(
            tables=jit.Switch(tables, ("row", "value", "best_value", "move_towards")),
            arbiter=arbiter,
            weight=jit.constant(weights),
            losses=np.zeros(n),
            values=np.zeros(n * n_options),
            weighted=np.zeros(n * n_options),
            options=np.zeros(n_options, np.int32),
            scores=np.zeros(n_options),
        )

    @jit.large
    def compute(self, state: State, exploring: bool) -> None:
        n = len(self.weight)
        for i in range(n):
            options, values = self.tables.row(i, state)
            self.count = len(options)
            for k in range(self.count):
                self.options[k], self.values[i * self.count + k] = options[k], values[k]
                self.weighted[i * self.count + k] = self.weight[i] * values[k]
        q = jit.part(self.weighted, 0, n * self.count).reshape((n, self.count))
        scores = self.arbiter.scores(state, q, exploring)
        if scores.ndim != 1 or len(scores) != self.count:
            raise ValueError("An arbiter must return one score for each column of q")
        for k in range(self.count):
            if np.isnan(scores[k]):
                raise ValueError("An arbiter returned a score of NaN")
            self.scores[k] = scores[k]

    def row(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        return jit.part(self.options, 0, self.count), jit.part(self.scores, 0, self.count)

    def greedy(self, state: State, rng: Random) -> int:
        return self.options[argmax(jit.part(self.scores, 0, self.count), rng)]

    def count_losses(self, option: int) -> None:
        k = 0
        while self.options[k] != option:
            k += 1
        for i in range(len(self.losses)):
            values = jit.part(self.values, i * self.count, self.count)
            self.losses[i] = top_two(values)[0] - values[k]

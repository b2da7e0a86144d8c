"""Options that are learned weights: softmax policies, and sigmoid terminations."""

import functools
import math
from typing import Any, ClassVar

import attrs
import numpy as np
from scipy import special

from hrl import jit
from hrl.core.checks import PYTHON_ONLY
from hrl.core.protocols import OptionSet, World
from hrl.core.random import Random, draw
from hrl.core.steps import State
from hrl.core.view import ViewOutOfRange
from hrl.options.calls import Calls
from hrl.options.option import Option


def sigmoid(x: float) -> float:
    """β, whose derivative is β(1 − β)."""
    return 1 / (1 + math.exp(min(-x, 700.0)))


@attrs.frozen(eq=False)
class SoftmaxOptions(OptionSet):
    """π = softmax(θ / T) over the actions that exist, and β = sigmoid(ϑ). All start anywhere.

    Attributes:
        theta, vartheta: tables, with a column for each action of each option, and for each option.
        pi: the π that was last asked for.
        rows: what `listed` must know of those tables' rows, and of where actions exist.
    """

    world: World
    calls: Calls
    theta: Any
    vartheta: Any
    temperature: float
    actions_vary: bool = attrs.field(metadata=jit.SHAPE)
    actions: np.ndarray
    pi: np.ndarray
    rows: dict[str, Any] = attrs.field(metadata=PYTHON_ONLY)
    is_stored: ClassVar[bool] = True
    is_learned: ClassVar[bool] = True

    def can_start(self, state: State, option: int) -> bool:
        return 0 <= option < self.calls.n_options

    def weights(self, state: State, option: int) -> np.ndarray:
        """θ(s, o, ·)."""
        begin = self.theta.position(state, option * len(self.pi))
        return jit.part(self.theta.values, begin, len(self.pi))

    def distribution(self, state: State, call: int, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        theta, pi, best, total = self.weights(state, call), self.pi, -math.inf, 0.0
        for a in range(len(pi)):
            exists = not self.actions_vary or self.world.allows(state, a)
            pi[a] = theta[a] if exists else -math.inf
            best = max(best, pi[a])
        for a in range(len(pi)):
            exponent = max((pi[a] - best) / self.temperature, -700.0)
            pi[a] = math.exp(exponent) if pi[a] > -math.inf else 0.0
            total += pi[a]
        for a in range(len(pi)):
            pi[a] /= total
        return self.actions, pi

    def act(self, state: State, call: int, rng: Random) -> int:
        return draw(self.distribution(state, call, rng)[1], rng)

    def termination(self, state: State, call: int) -> float:
        return sigmoid(self.vartheta.value(state, call))

    def listed(self) -> list[Option]:
        theta, vartheta = (table.arrays()["values"] for table in (self.theta, self.vartheta))
        rows = dict(self.rows)
        if (labels := self.theta.indexer.labels()) is not None:
            used = self.theta.indexer.used()
            rows["labels"], theta, vartheta = labels, theta[used], vartheta[used]
        if (index := rows.pop("index", None)) is not None:
            theta, vartheta = theta[index], vartheta[index]
        if (simulator := rows.pop("simulator", None)) is None:
            return as_options(theta, vartheta, self.temperature, **rows)
        by_option = theta.reshape(*vartheta.shape, -1).swapaxes(0, 1) / self.temperature
        see, options = rows["view"].function, []
        for o, (weights, beta) in enumerate(zip(by_option, special.expit(vartheta).T, strict=True)):
            policy = functools.partial(_draw_allowed, simulator, see, jit.constant(weights))
            termination = functools.partial(_seen_in, see, jit.constant(beta))
            options.append(Option(None, policy, termination, f"option {o}"))
        return options


def _draw_allowed(simulator: Any, see: Any, weights: np.ndarray, state: State, rng: Random) -> int:
    """By the Gumbel-max rule, which draws from a softmax."""
    row, best, chosen = _row(see, state, len(weights)), -math.inf, -1
    for a in range(weights.shape[1]):
        score = weights[row, a] - math.log(1e-300 - math.log(1.0 - rng.random()))
        if simulator.allows(state, a) and score > best:
            best, chosen = score, a
    return chosen


def _row(see: Any, state: State, size: int) -> int:
    if not 0 <= see(state) < size:
        raise ViewOutOfRange(see(state), size, state)
    return int(see(state))


def _seen_in(see: Any, values: np.ndarray, state: State) -> float:
    return values[_row(see, state, len(values))]


def as_options(
    theta: np.ndarray, vartheta: np.ndarray, temperature: float, exists: Any = True, **rows: Any
) -> list[Option]:
    """From the two tables as arrays. `exists` is a mask (rows, A) of the actions."""
    beta, options = special.expit(vartheta), []
    for o, weights in enumerate(theta.reshape(*beta.shape, -1).swapaxes(0, 1)):
        pi = special.softmax(np.where(exists, weights / temperature, -np.inf), axis=1)
        options.append(Option(np.ones(len(pi), bool), pi, beta[:, o], f"option {o}", **rows))
    return options

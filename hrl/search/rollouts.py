"""What search does below its tree: roll out, under a constraint, and value where that ends."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random
from hrl.core.steps import NothingCanStart, State
from hrl.options.execution import Execution


def unconstrained(state: State, action: int) -> bool:
    return True


def zero_value(state: State) -> float:
    return 0.0


@attrs.frozen(eq=False)
class Rollouts:
    """Runs uniformly random options from `run`'s, for at most `depth` steps.

    An action that the constraint rules out ends its option, and is replaced by a uniformly random
    one that it allows. Where it allows none it is waived, and the action stands.

    Attributes:
        actions: the world's primitives, as options.
        leaf: the value of the state where a rollout stops before the episode has.
    """

    run: Execution
    actions: Any
    constraint: Any
    leaf: Any
    depth: int
    rng: Random
    scratch: np.ndarray

    def value(self, state: State, horizon: int) -> tuple[float, int]:
        """A discounted return, and the steps that it took."""
        run, total, discount, steps = self.run, 0.0, 1.0, 0
        run.state, run.running, horizon = state, False, min(horizon, self.depth)
        while steps < horizon:
            if not run.running:
                options = run.options.startable(run.state, self.scratch)
                if len(options) == 0:
                    raise NothingCanStart(run.state)
                run.begin(options[self.rng.integers(len(options))])
            proposed = run.propose()
            action = self.allowed(run.state, proposed)
            outcome = run.take(action)
            run.running = run.running and action == proposed
            total, steps = total + discount * outcome.reward, steps + 1
            if outcome.terminated:
                return total, steps
            discount *= run.world.gamma
            jit.listen(steps)
        leaf = self.leaf(run.state)
        if not abs(leaf) < np.inf:
            raise ValueError("A leaf value is infinite or NaN")
        return total + discount * leaf, steps

    def allowed(self, state: State, proposed: int) -> int:
        if self.constraint(state, proposed):
            return proposed
        chosen, count = proposed, 0
        for action in self.actions.startable(state, self.scratch):
            if self.constraint(state, action):
                count += 1
                chosen = action if self.rng.integers(count) == 0 else chosen
        return chosen

"""A wrapper whose actions are options."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from hrl.core import checks
from hrl.core.labels import Labels
from hrl.core.protocols import Traits, World
from hrl.core.random import Random, seed_words
from hrl.core.steps import Outcome
from hrl.gym.env import WorldEnv, available_or_random, mask_of
from hrl.gym.environments import values_of
from hrl.options.execution import Execution
from hrl.options.option import option_list
from hrl.options.sets import option_set


class OptionWrapper(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """One `step` runs one option, and its reward is the discounted r₁ + γr₂ + … + γᵏ⁻¹rₖ.

    `info` has `k`; `discount`, which is γᵏ, or 0 at termination, and belongs in the learner's
    target in place of γ; `undiscounted_reward`; `finished`, false if a time limit cut the option
    short; and `action_mask`. In place of an option that cannot start, a random one that can is
    run. Then `info["replaced"]` is true, and `info["option"]` says which.

    Over a `WorldEnv`, options are those of its world, and `gamma` is the world's by default. Over
    any other environment their parts take the observation.
    """

    def __init__(self, env: gymnasium.Env, options: Any, gamma: float | None = None) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(
            self, options=options, gamma=gamma, _disable_deepcopy=True
        )
        super().__init__(env)
        options, inner = option_list(options), env.unwrapped
        if (actions := values_of(env.action_space)) is None:
            raise TypeError(f"Options need Discrete actions, not {env.action_space}")
        opened = inner.opened if isinstance(inner, WorldEnv) else None
        gamma = opened.gamma if opened and gamma is None else gamma
        self._world = _Stepping(env, checks.number("gamma", gamma, 0, 1), Labels(actions))
        self._rng, self._scratch = Random(), np.zeros(len(options), np.int32)
        executable = option_set(opened or self._world, options)
        self._run = Execution.of(self._world, executable, self._rng, self._rng)
        self.action_space = spaces.Discrete(len(options))

    def _available(self) -> np.ndarray:
        return self._run.options.startable(self._run.state, self._scratch)

    def action_masks(self) -> np.ndarray:
        """Under the name that sb3-contrib's maskable agents call."""
        return mask_of(self._available(), len(self._scratch))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        seen, info = self.env.reset(seed=seed, options=options)
        if seed is not None or self._rng.count == 0:
            # A stream of its own, so that the environment's is as it would be without the wrapper.
            self._rng.seed(seed_words(seed, 1, 1), 0)
        self._run.state = self._world.state_behind(seen)
        return seen, {**info, "action_mask": self.action_masks().astype(np.int8)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        run, total = self._run, 0.0
        if run.state is None:
            raise gymnasium.error.ResetNeeded("Call reset before step")
        run.begin(available_or_random(action, self.action_space, self._available(), self._rng))
        while True:
            outcome = run.step()
            total += outcome.reward
            if not run.running or outcome.truncated:
                break
        seen, info = self._world.latest
        mask = np.zeros(len(self._scratch)) if outcome.terminated else self.action_masks()
        info = {**info, "option": run.option, "k": run.steps, "discount": run.discount}
        info |= {
            "replaced": run.option != int(action),
            "undiscounted_reward": total,
            "finished": not run.running,
            "action_mask": mask.astype(np.int8),
        }
        return seen, run.reward, outcome.terminated, outcome.truncated, info


class _Stepping(World):
    """Any environment, run in Python, whose states are its observations."""

    gamma: float = 1.0
    traits: Traits = Traits(given=None, actions=Labels(()))

    def __init__(self, env: Any, gamma: float, actions: Labels) -> None:
        self.env, self.gamma, self.latest = env, gamma, (None, dict[str, Any]())
        seen = values_of(env.observation_space)
        observations = None if seen is None else Labels(seen)
        self.traits = Traits(
            given=env, actions=actions, some_state=None, is_live=True, observations=observations
        )

    def reset(self, rng: Random) -> Any:
        return self.state_behind(self.env.reset()[0])

    def state_behind(self, seen: Any) -> Any:
        return self.env.unwrapped.state if isinstance(self.env.unwrapped, WorldEnv) else seen

    def allows(self, state: Any, action: int) -> bool:
        return 0 <= action < self.env.action_space.n

    def step(self, state: Any, action: int, rng: Random) -> Outcome:
        seen, reward, terminated, truncated, info = self.env.step(
            int(action + self.env.action_space.start)
        )
        self.latest = seen, info
        return Outcome(
            self.state_behind(seen), float(reward), bool(terminated), bool(truncated), ()
        )

"""Any MDP or simulator as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from hrl import jit
from hrl.core.random import Random
from hrl.core.view import View
from hrl.options.sets import option_set
from hrl.worlds.opening import open_world


class WorldEnv(gymnasium.Env):
    """`info["action_mask"]` says which actions exist. In place of one that does not, a random one
    that does is taken, which cannot raise the optimal value. Then `info["replaced"]` is true, and
    `info["action"]` says which.

    An MDP shows its state's number. A simulator shows its state as an array, or else a `view`. A
    world that changes goes on to its next episode at each reset, and starts over at a seeded one.
    """

    def __init__(
        self,
        world: Any,
        *,
        view: Any = None,
        max_episode_steps: int | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise ValueError(f"WorldEnv cannot render as {render_mode!r}: hrl.draw makes pictures")
        self.world, self.opened, self._rng = world, open_world(world), Random()
        self._actions, mdp = option_set(self.opened, None), self.opened.traits.model
        self._finished, self._last = 0, None
        if self.opened.traits.is_live:
            raise TypeError(f"{world!r} is a Gymnasium environment already")
        self._limit, self._steps = max_episode_steps or world.max_episode_steps, 0
        self._scratch = np.zeros(len(world.actions), np.int32)
        self._indexer = None if view is None else self.opened.indexer(View.of(view))
        self.state: Any = None
        self.action_space = spaces.Discrete(len(world.actions))
        if self._indexer or mdp:
            self.observation_space = spaces.Discrete(
                self._indexer.size if self._indexer else world.n_states
            )
        else:
            sample = np.array(jit.flattened(self.opened.traits.some_state))
            dtype: Any = np.float64 if sample.dtype.kind == "f" else np.int64
            self.observation_space = spaces.Box(-(2**62), 2**62, sample.shape, dtype)

    def action_masks(self) -> np.ndarray:
        """Under the name that sb3-contrib's maskable agents call."""
        return mask_of(self._available(), len(self._scratch))

    def _observed(self) -> tuple[Any, dict[str, Any]]:
        if isinstance(self.observation_space, spaces.Box):
            seen: Any = np.array(jit.flattened(self.state), self.observation_space.dtype)
        else:
            seen = int(self._indexer.index(self.state) if self._indexer else self.state)
        return seen, {"action_mask": self.action_masks().astype(np.int8)}

    def _available(self) -> np.ndarray:
        if self.state is None:
            raise gymnasium.error.ResetNeeded("Call reset first")
        return self._actions.startable(self.state, self._scratch)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._rng.seed(self.np_random.integers(2**63, size=3), 0)
        if seed is not None:
            self._finished = 0
        elif self._steps > 0:
            self._finished, self._last = self._finished + 1, self.state
        world, self._steps = self.opened, 0
        if self._finished:
            self.state = world.next_episode(self._last, self._finished, self._rng)
        else:
            self.state = world.reset(self._rng)
        return self._observed()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        asked = action
        action = available_or_random(asked, self.action_space, self._available(), self._rng)
        outcome = self.opened.step(self.state, action, self._rng)
        self.state, self._steps = outcome.next_state, self._steps + 1
        seen, info = self._observed()
        truncated = bool(outcome.truncated) or self._steps == self._limit
        return (
            seen,
            float(outcome.reward),
            bool(outcome.terminated),
            truncated,
            {**info, "action": action, "replaced": action != int(asked)},
        )


def mask_of(available: np.ndarray, count: int) -> np.ndarray:
    mask = np.zeros(count, bool)
    mask[available] = True
    return mask


def available_or_random(choice: Any, space: Any, available: np.ndarray, rng: Random) -> int:
    if not space.contains(choice):
        raise ValueError(f"{choice!r} is not in {space}")
    if not len(available):
        raise ValueError("Nothing can be chosen in this state")
    return int(choice if choice in available else available[rng.integers(len(available))])

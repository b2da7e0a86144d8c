"""How long a run lasts, and what it logs on the way."""

import attrs

from hrl.core import checks


@attrs.frozen(kw_only=True)
class Budget:
    episodes: int | None = checks.setting(None, checks.whole)
    steps: int | None = checks.setting(None, checks.whole)
    max_episode_steps: int | None = checks.setting(None, checks.whole)
    evaluate_every: int | None = checks.setting(None, checks.whole)
    evaluation_episodes: int = checks.setting(10, checks.whole)
    window: int = checks.setting(1000, checks.whole)

    def __attrs_post_init__(self) -> None:
        if (self.episodes is None) == (self.steps is None):
            raise ValueError("Give exactly one of episodes= and steps=")

    @property
    def unit(self) -> str:
        return "steps" if self.steps else "episodes"

    @property
    def length(self) -> int:
        return self.steps or self.episodes or 0

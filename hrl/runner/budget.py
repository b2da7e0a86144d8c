"""How long a run lasts, and what it logs on the way."""

from typing import Any

import attrs

from hrl.core import checks


def _optional_count(name: str) -> Any:
    return attrs.field(
        default=None, converter=attrs.converters.optional(checks.setting(checks.whole, name))
    )


@attrs.frozen(kw_only=True)
class Budget:
    episodes: int | None = _optional_count("episodes")
    steps: int | None = _optional_count("steps")
    max_episode_steps: int | None = _optional_count("max_episode_steps")
    evaluate_every: int | None = _optional_count("evaluate_every")
    evaluation_episodes: int = attrs.field(
        default=10, converter=checks.setting(checks.whole, "evaluation_episodes")
    )
    window: int = attrs.field(default=1000, converter=checks.setting(checks.whole, "window"))

    def __attrs_post_init__(self) -> None:
        if (self.episodes is None) == (self.steps is None):
            raise ValueError("Give exactly one of episodes= and steps=")

"""Settings that change during a run. Wherever one fits, so does a plain number."""

import math
from typing import Any

import attrs

from hrl.core import checks
from hrl.core.world import Clock


@attrs.frozen
class Schedule:
    """Subclass this, as an attrs class, for a schedule of your own."""

    def at(self, clock: Clock, visits: int) -> float:
        """The value now. `visits` counts the updates of this (state, option), this one included."""
        raise NotImplementedError

    def extremes(self) -> tuple[float, ...]:
        """The values to check against a setting's range."""
        return ()


@attrs.frozen
class Constant(Schedule):
    value: float = checks.setting(attrs.NOTHING, checks.number)

    def at(self, clock: Clock, visits: int) -> float:
        return self.value

    def extremes(self) -> tuple[float, ...]:
        return (self.value,)


@attrs.frozen
class _Ramp(Schedule):
    start: float = checks.setting(attrs.NOTHING, checks.number)
    end: float = checks.setting(attrs.NOTHING, checks.number)
    steps: int = checks.setting(0, checks.whole, 0, kw_only=True)
    episodes: int = checks.setting(0, checks.whole, 0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if (self.steps > 0) == (self.episodes > 0):
            raise ValueError(f"{type(self).__name__} needs its length: steps= or episodes=")

    def progress(self, clock: Clock) -> float:
        return min(clock.steps / self.steps if self.steps else clock.episodes / self.episodes, 1.0)

    def extremes(self) -> tuple[float, ...]:
        return self.start, self.end


@attrs.frozen
class Linear(_Ramp):
    """From `start` to `end` in a straight line over some `steps` or `episodes`; then `end`."""

    def at(self, clock: Clock, visits: int) -> float:
        done = self.progress(clock)
        return (1 - done) * self.start + done * self.end


@attrs.frozen
class Exponential(_Ramp):
    """From `start` to `end` by a constant factor over some `steps` or `episodes`; then `end`."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        for name in ("start", "end"):
            checks.number(f"The {name} of Exponential", getattr(self, name), 0, above=True)

    def at(self, clock: Clock, visits: int) -> float:
        return self.start * math.pow(self.end / self.start, self.progress(clock))


@attrs.frozen
class VisitCount(Schedule):
    """The step size α = n^−ω on the nth update of a (state, option)."""

    omega: float = checks.setting(0.7, checks.number, 0, 1, above=True)

    def at(self, clock: Clock, visits: int) -> float:
        return math.pow(float(visits), -self.omega)


def scheduled(name: str, value: Any, *limits: float, above: bool = False) -> Any:
    """Check a number, or a schedule, against the range of the setting that it is for."""
    if not isinstance(value, Schedule):
        return checks.number(name, value, *limits, above=above)
    if isinstance(value, VisitCount) and name in ("epsilon", "temperature"):
        raise ValueError(f"VisitCount is a step size, and cannot serve as {name}")
    for extreme in value.extremes():
        # A step size may fall to 0 in the end, so long as it does not stay there throughout.
        checks.number(
            f"{name}, under {value},", extreme, *limits, above=above and not any(value.extremes())
        )
    return value

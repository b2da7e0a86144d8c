"""Settings that change during a run. Wherever one fits, so does a plain number."""

import copy
import dis
import math
import operator
from typing import Any

import attrs

from hrl import jit
from hrl.core import checks, hooks
from hrl.core.steps import Clock

_ARITHMETIC = ["add", "sub", "mul", "truediv", "pow"]


def _operator(name: str) -> Any:
    return lambda self, other: getattr(operator, name)(self.now(), other)


def _reflected(name: str) -> Any:
    return lambda self, other: getattr(operator, name)(other, self.now())


@attrs.frozen
class Schedule:
    """Subclass this, as an attrs class, for a schedule of your own.

    In an agent's methods, a schedule that is one of its fields acts in arithmetic as its value now.
    """

    _clock: Clock = attrs.field(init=False, factory=Clock, eq=False, repr=False)
    _has_value: bool = attrs.field(init=False, default=False, eq=False, repr=False)

    def at(self, clock: Clock, visits: int) -> float:
        """The value now. `visits` counts the updates of this (state, option), this one included."""
        raise NotImplementedError

    def now(self) -> float:
        if not self._has_value:
            raise TypeError(
                "This schedule has no one value now: it counts the visits of each state and option,"
                " or is not a field of a running agent. Give it to a table's move_towards"
            )
        return float(self.at(self._clock, 0))

    __float__ = now
    __add__, __sub__, __mul__, __truediv__, __pow__ = map(_operator, _ARITHMETIC)
    __radd__, __rsub__, __rmul__, __rtruediv__, __rpow__ = map(_reflected, _ARITHMETIC)
    __lt__, __le__, __gt__, __ge__ = map(_operator, ["lt", "le", "gt", "ge"])

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        numbers = (x.now() if isinstance(x, Schedule) else x for x in inputs)
        return getattr(ufunc, method)(*numbers, **keywords)

    def __abs__(self) -> float:
        return abs(self.now())

    def __neg__(self) -> float:
        return -self.now()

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


def following(schedule: Schedule, clock: Clock) -> Schedule:
    """A copy whose value now is by this clock, unless `at` reads its `visits`."""
    hooks.check_spelling(type(schedule))
    code, twin = schedule.at.__code__, copy.copy(schedule)
    names = [name for step in dis.get_instructions(code) for name in jit.flattened(step.argval)]
    object.__setattr__(twin, "_clock", clock)
    object.__setattr__(
        twin, "_has_value", code.co_argcount > 2 and code.co_varnames[2] not in names
    )
    return twin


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

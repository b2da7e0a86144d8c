"""A set of options in a world whose states are not listed. Their parts stay functions."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.protocols import OptionSet, World
from hrl.core.random import Random
from hrl.core.steps import State
from hrl.options.calls import NONE, Calls
from hrl.options.carrying import labelled
from hrl.options.option import Option
from hrl.options.scripts import script_of

_METHODS = ("can_start", "act", "distribution", "termination", "is_drawn")


class BadTermination(ValueError):
    """Raised with β, an option and a state."""

    def __str__(self) -> str:
        beta, option, state = self.args
        return f"Option {option} has termination {beta} in state {state}: β must lie in [0, 1]"


@attrs.frozen(eq=False)
class ScriptedOptions(OptionSet):
    """`scripts` has one for each extended call."""

    world: World
    calls: Calls
    scripts: Any

    @classmethod
    def of(cls, world: World, options: list[Option]) -> ScriptedOptions:
        return cls._of_calls(world, Calls.of(options, world.traits.actions), {}, False)

    def revised(self, calls: Calls, numbers: np.ndarray) -> ScriptedOptions:
        pairs = zip(self.calls.extended, self.scripts.items, strict=False)
        known = {self.calls.options[c]: script for c, script in pairs if numbers[c] != NONE}
        return self._of_calls(self.world, calls, known, True)

    @classmethod
    def _of_calls(
        cls, world: World, calls: Calls, known: dict[Option, Any], is_revised: bool
    ) -> ScriptedOptions:
        with world.guard():
            for call in calls.extended:
                if (option := calls.options[call]) not in known:
                    known[option] = script_of(option, calls.names[call], world)
        scripts = [known[calls.options[call]] for call in calls.extended]
        # A switch needs something to compile, though with primitives alone it is never asked.
        scripts = scripts or [script_of(Option(None, 0, 1), "", world)]
        return cls(world, calls, jit.Switch(scripts, _METHODS, is_revised))

    def can_start(self, state: State, option: int) -> bool:
        return 0 <= option < self.calls.n_options and self.can_call(state, option)

    def can_call(self, state: State, call: int) -> bool:
        if self.calls.primitive[call] >= 0:
            return self.world.allows(state, self.calls.primitive[call])
        return self.scripts.can_start(self.calls.place[call], state)

    def under_way(self, state: State, scratch: np.ndarray) -> np.ndarray:
        """Those that can start here, or that might go on if they came here."""
        count = 0
        for call in self.calls.extended:
            scratch[count] = call
            count += int(self.can_call(state, call) or self.termination(state, call) < 1)
        return jit.part(scratch, 0, count)

    def act(self, state: State, call: int, rng: Random) -> int:
        if self.calls.primitive[call] >= 0:
            return int(self.calls.primitive[call])
        return self.scripts.act(self.calls.place[call], state, rng)

    def distribution(self, state: State, call: int, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        return self.scripts.distribution(self.calls.place[call], state, rng)

    def is_drawn(self, call: int) -> bool:
        return self.calls.primitive[call] == NONE and self.scripts.is_drawn(self.calls.place[call])

    def termination(self, state: State, call: int) -> float:
        if self.calls.primitive[call] >= 0:
            return 1.0
        beta = self.scripts.termination(self.calls.place[call], state)
        if not 0 <= beta <= 1:
            raise BadTermination(beta, call, state)
        return beta

    def listed(self) -> list[Option]:
        traits, options = self.world.traits, self.calls.options[: self.calls.n_options]
        return [labelled(option, traits.observations, traits.actions) for option in options]

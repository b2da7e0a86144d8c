"""Options in a world whose states are not listed: their parts stay functions, and are compiled."""

import inspect
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.random import Random
from hrl.core.sparse import AliasSampler, row_starts
from hrl.core.steps import State
from hrl.core.view import Indexer
from hrl.options.calls import Calls
from hrl.options.option import Option, names_of
from hrl.options.viewed_option import over_view


class BadTermination(ValueError):
    """Raised with β, an option and a state."""

    def __str__(self) -> str:
        beta, option, state = self.args
        return f"Option {option} has termination {beta} in state {state}: β must lie in [0, 1]"


@attrs.frozen(eq=False)
class OptionFunctions:
    """The counterpart of `OptionTable`. `place` is each call's among the `extended` ones."""

    world: Any
    n_options: int
    calls: Calls
    primitive: np.ndarray
    place: np.ndarray
    extended: Any

    @classmethod
    def of(cls, world: Any, actions: Sequence[Any], options: list[Option]) -> "OptionFunctions":
        calls = Calls.of(options)
        primitive = calls.primitive_actions(actions)
        named = {calls.options[c]: calls.names[c] for c in np.flatnonzero(primitive < 0)}
        forms = [_form(option, name, actions) for option, name in named.items()]
        unused, places = _form(Option(None, 0, 1), "", actions), {o: i for i, o in enumerate(named)}
        extended = jit.switch(forms or [unused], "can_start", "act", "termination")
        place = jit.constant([places.get(option, -1) for option in calls.options])
        return cls(world, len(options), calls, primitive, place, extended)

    def can_start(self, state: State, option: int) -> bool:
        return 0 <= option < self.n_options and self.can_call(state, option)

    def can_call(self, state: State, option: int) -> bool:
        if self.primitive[option] >= 0:
            return self.world.allows(state, self.primitive[option])
        return self.extended.can_start(self.place[option], state)

    def startable(self, state: State, scratch: np.ndarray) -> np.ndarray:
        count = 0
        for option in range(self.n_options):
            scratch[count] = option
            count += int(self.can_start(state, option))
        return jit.part(scratch, 0, count)

    def act(self, state: State, option: int, rng: Random) -> int:
        if self.primitive[option] >= 0:
            return int(self.primitive[option])
        return self.extended.act(self.place[option], state, rng)

    def termination(self, state: State, option: int) -> float:
        if self.primitive[option] >= 0:
            return 1.0
        beta = self.extended.termination(self.place[option], state)
        if not 0 <= beta <= 1:
            raise BadTermination(beta, option, state)
        return beta


@attrs.frozen(eq=False)
class _Viewed:
    indexer: Indexer
    initiation: np.ndarray
    policy: AliasSampler
    action: np.ndarray
    beta: np.ndarray

    def can_start(self, state: State) -> bool:
        return self.initiation[self.indexer.index(state)]

    def act(self, state: State, rng: Random) -> int:
        return self.action[self.policy.draw(self.indexer.index(state), rng)]

    def termination(self, state: State) -> float:
        return self.beta[self.indexer.index(state)]


@attrs.frozen(eq=False)
class _Scripted:
    initiation: Any
    policy: Any
    beta: Any

    def can_start(self, state: State) -> bool:
        return bool(self.initiation(state))

    def act(self, state: State, rng: Random) -> int:
        action = self.policy(state, rng)
        return int(action) if action == int(action) else -1

    def termination(self, state: State) -> float:
        return float(self.beta(state))


@attrs.frozen
class _Same:
    value: Any

    def at(self, state: State) -> Any:
        return self.value


@attrs.frozen
class _Deterministic:
    function: Any

    def at(self, first: Any, rng: Random) -> Any:
        return self.function(first)


def taking_rng(function: Any) -> Any:
    """A function of one argument, or of that and `rng`, as one of both."""
    needed = [p for p in inspect.signature(function).parameters.values() if p.default is p.empty]
    return function if len(needed) == 2 else _Deterministic(function).at


def _form(option: Option, name: str, actions: Sequence[Any]) -> Any:
    if option.view is not None:
        view = option.view.on_simulator()
        can_start, pi, beta = over_view(option, name, view.size, actions)
        sampler = AliasSampler.of(row_starts(np.count_nonzero(pi, axis=1)), pi[pi > 0])
        action = jit.constant(np.nonzero(pi)[1])
        return _Viewed(view, jit.constant(can_start), sampler, action, jit.constant(beta))
    initiation, policy = True if option.initiation is None else option.initiation, option.policy
    if isinstance(policy, str):
        actions = names_of(list(option.over)) if option.over else actions
        policy = list(actions).index(checks.one_of(f"The policy of '{name}'", policy, actions))
    parts = []
    for part in (initiation, policy, option.termination):
        if not callable(part) and not isinstance(part, int | float | np.number):
            raise TypeError(
                f"Option '{name}' has a part that lists states, which a simulator cannot number."
                " Make it a function of the state, or give the option a view"
            )
        parts.append(part if callable(part) else _Same(part).at)
    return _Scripted(parts[0], taking_rng(parts[1]), parts[2])

"""An option's three parts as compiled code calls them, where states are not listed.

In a simulator a function is compiled, and any other form is read into arrays. In a live
environment each part calls back into Python.
"""

from collections.abc import Mapping, Set
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.labels import Labels
from hrl.core.protocols import World
from hrl.core.random import Random, draw
from hrl.core.sparse import AliasSampler, row_starts
from hrl.core.states import StateFinder
from hrl.core.steps import State
from hrl.options.calls import NONE
from hrl.options.carrying import ELSEWHERE, bounded, is_array, with_lists
from hrl.options.option import Option
from hrl.options.reader import INITIATION, POLICY, Reader, read_through_view


@attrs.frozen(eq=False)
class _Script:
    initiation: Any
    policy: Any
    beta: Any

    def can_start(self, state: State) -> bool:
        return bool(self.initiation(state))

    def act(self, state: State, rng: Random) -> int:
        return self.policy.act(state, rng)

    def distribution(self, state: State, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        return self.policy.distribution(state, rng)

    def is_drawn(self) -> bool:
        return self.policy.is_drawn

    def termination(self, state: State) -> float:
        return float(self.beta(state))


def script_of(option: Option, name: str, world: World) -> _Script:
    actions = world.traits.actions
    option = with_lists(option, actions)
    if world.traits.is_live:
        return _interpreted(option, name, world)
    if option.view is None:
        return _Script(*(_compiled(bounded(option), name, which, world) for which in range(3)))
    indexer = world.indexer(option.view)
    can_start, policy, beta = read_through_view(option, name, indexer.size, actions).parts
    return _Script(
        _ByRow(indexer.index, can_start).at,
        _ListedPolicy.of(indexer.index, policy),
        _ByRow(indexer.index, beta).at,
    )


def _compiled(option: Option, name: str, which: int, world: World) -> Any:
    """One part of an option without a view. Here a number is that of an action."""
    part, actions = option.parts[which], world.traits.actions
    reader = Reader(option, name, None, actions)
    if isinstance(part, Set | Mapping) or is_array(reader.parts[which]):
        return _listed(option, name, which, world)
    is_moved = (reader.choices.number(action) != i for i, action in enumerate(reader.named))
    is_foreign = which == POLICY and reader.named is not reader.choices and any(is_moved)
    if is_foreign and callable(part):
        raise ValueError(
            f"Option '{name}' cannot be carried to this world: its policy gives the numbers of"
            f" {reader.named!r}, and here the actions are {actions!r}"
        )
    if not callable(part):
        is_named = which == POLICY and (is_foreign or not isinstance(part, int | float | np.number))
        part = _Constant(reader.policy_at(None)[0][0] if is_named else reader.parts[which]).at
    if which != POLICY:
        return part
    every = jit.constant(np.arange(len(reader.choices)), np.int32)
    return _FunctionPolicy(taking_rng(part), takes_rng(part), every, jit.constant([1.0]))


def _listed(option: Option, name: str, which: int, world: World) -> Any:
    """A part that lists some states. Its last row is for all the others."""
    part = option.parts[which]
    is_numbered = not isinstance(part, Set | Mapping)
    states = option.labels if is_numbered else Labels(part)
    if states is None:
        raise TypeError(
            f"Option '{name}' has an array by the number of a state, which a simulator has not."
            " Make it a function of the state, or list its states in a set or a dict"
        )
    try:
        row_of = StateFinder.of(states, world.traits.some_state).find
    except ValueError as error:
        raise ValueError(f"Option '{name}' cannot be carried to this world: {error}") from None
    reader = Reader(attrs.evolve(option, labels=None), name, states, world.traits.actions)
    every = np.arange(len(states))
    if which == INITIATION:
        return _ByRow(row_of, np.isin(np.arange(len(states) + 1), reader.initiation())).at
    if which != POLICY:
        elsewhere = ELSEWHERE[which] if is_numbered else 0.0
        return _ByRow(row_of, np.append(reader.termination(every), elsewhere)).at
    place, choice, probability = reader.policy(every)
    policy = np.zeros((len(states) + 1, len(reader.choices)))
    policy[place, choice] = probability
    return _ListedPolicy.of(row_of, policy)


def _interpreted(option: Option, name: str, world: World) -> _Script:
    states, see = world.traits.observations, lambda label: label
    if option.view is not None:
        by_view = Reader(Option(option.view.function, 0, 1), name, states, world.traits.actions)
        states, see = None, by_view.answer[INITIATION]
    reader = Reader(option, name, states, world.traits.actions)
    choices, chances = np.zeros(len(reader.choices), np.int32), np.zeros(len(reader.choices))

    def ask(label: Any) -> int:
        pairs = reader.policy_at(see(label))
        for i, (choice, chance) in enumerate(pairs):
            choices[i], chances[i] = choice, chance
        return len(pairs)

    def refuse(label: Any) -> None:
        raise ValueError(f"Option '{name}' has no action at {label!r}, which it can reach")

    # Read-only, so that every copy reads the arrays that `ask` writes.
    answer = jit.constant(choices), jit.constant(chances)
    return _Script(
        world.bind(lambda label: reader.can_start_at(see(label))),
        _InterpretedPolicy(world.bind(ask), world.bind(refuse), *answer),
        world.bind(lambda label: reader.termination_at(see(label))),
    )


@attrs.frozen
class _Constant:
    value: Any

    def at(self, state: State) -> Any:
        return self.value


@attrs.frozen(eq=False)
class _ByRow:
    row_of: Any
    values: np.ndarray = attrs.field(converter=jit.constant)

    def at(self, state: State) -> Any:
        return self.values[self.row_of(state)]


@attrs.frozen(eq=False)
class _ListedPolicy:
    """Where π is not defined, its one choice is NONE."""

    row_of: Any
    sampler: AliasSampler
    choice: np.ndarray
    chance: np.ndarray
    is_drawn = False

    @classmethod
    def of(cls, row_of: Any, policy: np.ndarray) -> _ListedPolicy:
        policy = np.column_stack([~policy.any(axis=1), policy])
        indptr, chance = row_starts(np.count_nonzero(policy, axis=1)), policy[policy > 0]
        choice = jit.constant(np.nonzero(policy)[1] + NONE, np.int32)
        return cls(row_of, AliasSampler.of(indptr, chance), choice, jit.constant(chance))

    def act(self, state: State, rng: Random) -> int:
        return int(self.choice[self.sampler.draw(self.row_of(state), rng)])

    def distribution(self, state: State, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        begin, length = self.sampler.span(self.row_of(state))
        length = 0 if self.choice[begin] == NONE else length
        return jit.part(self.choice, begin, length), jit.part(self.chance, begin, length)


@attrs.frozen(eq=False)
class _FunctionPolicy:
    function: Any
    is_drawn: bool
    every: np.ndarray
    surely: np.ndarray

    def act(self, state: State, rng: Random) -> int:
        choice = self.function(state, rng)
        return int(choice) if choice == int(choice) else NONE

    def distribution(self, state: State, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        choice = self.act(state, rng)
        begin, length = (choice, 1) if 0 <= choice < len(self.every) else (0, 0)
        return jit.part(self.every, begin, length), jit.part(self.surely, 0, length)


@attrs.frozen(eq=False)
class _InterpretedPolicy:
    """`ask` writes π into the two arrays, and says how many choices it has."""

    ask: Any
    refuse: Any
    choice: np.ndarray = attrs.field(metadata=jit.SCRATCH)
    chance: np.ndarray = attrs.field(metadata=jit.SCRATCH)
    is_drawn = False

    def act(self, state: State, rng: Random) -> int:
        choices, chances = self.distribution(state, rng)
        if len(choices) == 0:
            self.refuse(state)
        return int(choices[draw(chances, rng)])

    def distribution(self, state: State, rng: Random) -> tuple[np.ndarray, np.ndarray]:
        length = int(self.ask(state))
        return jit.part(self.choice, 0, length), jit.part(self.chance, 0, length)


@attrs.frozen
class _Deterministic:
    function: Any

    def at(self, first: Any, rng: Random) -> Any:
        return self.function(first)


def takes_rng(function: Any) -> bool:
    return sum(p.default is p.empty for p in jit.parameters_of(function)) == 2


def taking_rng(function: Any) -> Any:
    """A function of one argument, or of that and `rng`, as one of both."""
    return function if takes_rng(function) else _Deterministic(function).at

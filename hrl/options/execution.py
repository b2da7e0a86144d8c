"""The one way to execute an option, for learning and for search alike."""

import attrs

from hrl.core.protocols import OptionSet, World
from hrl.core.random import Random
from hrl.core.steps import Outcome, State, Transition


class CannotStart(ValueError):
    """Raised with a state and an option."""

    def __str__(self) -> str:
        return f"Option {self.args[1]} was chosen, but cannot start in state {self.args[0]}"


@attrs.define(eq=False)
class Execution:
    """Where a world stands, and the account of the option that is under way in it."""

    world: World
    options: OptionSet
    world_rng: Random
    option_rng: Random
    state: State
    origin: State
    option: int = 0
    action: int = 0
    reward: float = 0.0
    discount: float = 1.0
    steps: int = 0
    running: bool = False

    @staticmethod
    def of(world: World, options: OptionSet, world_rng: Random, option_rng: Random) -> Execution:
        kind, state = (
            NestedExecution if options.calls.are_nested else Execution,
            world.traits.some_state,
        )
        return kind(world, options, world_rng, option_rng, state, state)

    def begin(self, option: int) -> None:
        if not self.options.can_start(self.state, option):
            raise CannotStart(self.state, option)
        self.origin, self.option, self.running = self.state, option, True
        self.reward, self.discount, self.steps = 0.0, 1.0, 0

    def innermost(self) -> int:
        """The call that is under way: the option itself, unless it has called another."""
        return self.option

    def go_on_with(self, option: int, call: int) -> None:
        """Take the numbers that the option under way has among revised options."""
        self.option = option

    def step(self) -> Outcome:
        """Act once by π, then test β in the state arrived in."""
        return self.take(self.propose())

    def propose(self) -> int:
        return self.options.act(self.state, self.option, self.option_rng)

    def take(self, action: int) -> Outcome:
        self.action = action
        outcome = self.world.step(self.state, action, self.world_rng)
        self.state = outcome.next_state
        self.reward += self.discount * outcome.reward
        self.steps += 1
        if outcome.terminated:
            self.discount, self.running = 0.0, False
        else:
            self.discount *= self.world.gamma
            self.running = self.goes_on()
        return outcome

    def goes_on(self) -> bool:
        return self.survives(self.option)

    def survives(self, call: int) -> bool:
        beta = self.options.termination(self.state, call)
        return beta == 0 or (beta < 1 and self.option_rng.random() >= beta)

    def transition(self, last: bool) -> Transition:
        return Transition(
            self.origin, self.option, self.reward, self.discount, self.state, self.steps, last
        )


@attrs.define(eq=False)
class NestedExecution(Execution):
    """For options that call options. `call` is the innermost one that is under way."""

    call: int = 0

    def begin(self, option: int) -> None:
        Execution.begin(self, option)
        self.call = option

    def innermost(self) -> int:
        return self.call

    def go_on_with(self, option: int, call: int) -> None:
        self.option, self.call = option, call

    def propose(self) -> int:
        calls = self.options.calls
        choice = self.options.act(self.state, self.call, self.option_rng)
        while calls.n_children[self.call] > 0:
            child = calls.first_child[self.call] + choice
            if not (
                0 <= choice < calls.n_children[self.call]
                and self.options.can_call(self.state, child)
            ):
                raise CannotStart(self.state, choice)
            self.call = child
            choice = self.options.act(self.state, self.call, self.option_rng)
        return choice

    def goes_on(self) -> bool:
        while not self.survives(self.call):
            if self.call == self.option:
                return False
            self.call = self.options.calls.parent[self.call]
        return True

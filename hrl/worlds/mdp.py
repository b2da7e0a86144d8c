"""`MDP`: a world whose outcomes are all listed."""

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.digests import object_digest
from hrl.core.labels import Labels
from hrl.core.sparse import AliasSampler, SparseIndex
from hrl.worlds import sources
from hrl.worlds.outcomes import TERMINATED, Listing, Outcomes


@attrs.frozen(eq=False, slots=False, repr=False)
class MDP:
    """A finite Markov decision process. Build one with a `from_...` method.

    Attributes:
        labels: the name of each state.
        actions: the name of each action.
        choices: the (state, action) pairs that exist.
        outcomes: for each of those pairs, a list of what can follow.
        start: the distribution of the first state, (S,).
        terminal: a mask (S,) of the states in which nothing more can happen.
        max_episode_steps: the world's own time limit, if it has one.
        reward_parts: the names of the reward's parts, if it has any.
    """

    labels: Labels
    actions: Labels
    choices: SparseIndex
    outcomes: Outcomes
    start: np.ndarray
    terminal: np.ndarray
    gamma: float = checks.setting(attrs.NOTHING, checks.number, 0, 1)
    max_episode_steps: int | None = None
    reward_parts: tuple[str, ...] = ()
    compiles: ClassVar[bool] = False
    is_stored: ClassVar[bool] = False

    @classmethod
    def from_listing(cls, listing: Listing, gamma: float) -> MDP:
        """The checked form of what a source of outcomes has listed."""
        names, limit = (listing.labels, listing.actions), listing.max_episode_steps
        choices, outcomes, start, terminal = listing.checked()
        return cls(*names, choices, outcomes, start, terminal, gamma, limit, listing.part_names)

    @classmethod
    def from_arrays(
        cls,
        P: Any,
        R: Any,
        *,
        gamma: float,
        start: Any = None,
        terminal: Iterable[int] = (),
        available: Any = None,
    ) -> MDP:
        """From transition probabilities and rewards.

        Args:
            P: dense (S, A, S); sparse (S·A, S) with row s·A + a; or a matrix (S, S) for each
                action, as a list of sparse ones or dense (A, S, S). A dense P with as many actions
                as states is taken to be (S, A, S).
            R: (S, A), with −∞ for an action that does not exist; (S,); or shaped as P.
            start: a state or a distribution; by default uniform over non-terminal states.
            terminal: the states whose entry ends the episode. Their rows are ignored.
            available: a mask (S, A) of the actions that exist; by default all do.
        """
        return cls.from_listing(sources.arrays(P, R, start, terminal, available), gamma)

    @classmethod
    def from_function(
        cls,
        outcomes: Callable[[Any, Any], Iterable[tuple[float, Hashable, float, bool]]],
        *,
        start: Any,
        actions: Sequence[Hashable] | Callable[[Any], Iterable[Hashable]],
        gamma: float,
        max_states: int = sources.MAX_STATES,
    ) -> MDP:
        """By visiting every state that can be reached.

        Args:
            outcomes: yields (probability, next_state, reward, terminated) for a state and action.
                A reward may be a dict of named parts, which are summed.
            start: a state, or a dict from states to probabilities.
            actions: a sequence, or a function of the state.
            max_states: where to give up on a state space that may be endless.
        """
        checks.number("gamma", gamma, 0, 1)
        return cls.from_listing(sources.function(outcomes, start, actions, max_states), gamma)

    @classmethod
    def from_reward_matrix(
        cls, rows: Any, *, goal: Any, gamma: float, at_goal: str = "terminate", start: Any = None
    ) -> MDP:
        """From a graph's rewards, with None or NaN for no edge. An action is a destination.

        Args:
            goal: a state, a list of states, or None.
            at_goal: "terminate" ends the episode on entry. "continue" cuts it after one action
                in the goal, and values bootstrap.
            start: a state; by default uniform over the non-terminal ones.
        """
        return cls.from_listing(sources.reward_matrix(rows, goal, at_goal, start), gamma)

    @classmethod
    def from_gymnasium(cls, env: Any, *, gamma: float, **settings: Any) -> MDP:
        """From a Gymnasium environment with a `P` table, or its id and `settings`.

        State numbers and the time limit stay Gymnasium's. The table is compared with `step`, and
        a wrapper that may change the steps is refused unless it has a `P` of its own.
        """
        from hrl.gym.table import gymnasium_table

        return cls.from_listing(gymnasium_table(env, settings), gamma)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        *,
        gamma: float,
        goal: Any = None,
        at_goal: str = "terminate",
        start: Any = None,
    ) -> MDP:
        """From edges with a `reward`, and perhaps an `action` and a `probability`.

        A missing reward is 0, but if no edge has one, `weight` is the reward. An undirected edge
        goes both ways. The rest is as in `from_reward_matrix`.
        """
        return cls.from_listing(
            sources.with_goals(sources.network(graph), goal, at_goal, start), gamma
        )

    def without_goals(self) -> MDP:
        """The world in which options are designed. Only a grid knows how to drop its goals."""
        return self

    def to_networkx(self) -> Any:
        """A `MultiDiGraph` with an edge for each outcome, which `from_networkx` reads back."""
        return sources.as_network(self)

    @property
    def n_states(self) -> int:
        return len(self.labels)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    def index(self, label: Any) -> int:
        """The number of the state with this label."""
        state = self.labels.find(label)
        if state < 0:
            raise ValueError(f"No state is labelled {label!r}. The labels are {self.labels!r}")
        return state

    def transitions(self, label: Any, action: Any) -> list[tuple[float, Any, float, bool]]:
        """The outcomes of an action, as (probability, next label, reward, terminated)."""
        number = self.actions.number(action)
        row = self.choices.find(self.index(label), number) if number >= 0 else -1
        if row < 0:
            raise ValueError(f"State {label!r} has no action {action!r}")
        o = self.outcomes
        return [
            (float(o.probability[i]), self.labels[o.next_state[i]], float(o.reward[i]), ends)
            for i in range(o.indptr[row], o.indptr[row + 1])
            for ends in [bool(o.ending[i] == TERMINATED)]
        ]

    @functools.cached_property
    def samplers(self) -> tuple[np.ndarray, AliasSampler, AliasSampler]:
        """The states where an episode can start, a sampler of those, and one of the outcomes."""
        starts, o = jit.constant(np.flatnonzero(self.start)), self.outcomes
        of_starts = AliasSampler.of(np.array([0, len(starts)]), self.start[starts])
        return starts, of_starts, AliasSampler.of(o.indptr, o.probability)

    @functools.cached_property
    def digest(self) -> str:
        return object_digest((self.gamma, self.start, self.choices, self.outcomes))

    def as_identity(self) -> Any:
        return self.digest, self.labels, self.actions, self.max_episode_steps, self.reward_parts

    def __repr__(self) -> str:
        return f"MDP({self.n_states} states, {self.n_actions} actions, gamma={self.gamma})"

"""An MDP as a `World`. A state is the number of its label."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core import checks
from hrl.core.digests import array_digest
from hrl.core.protocols import Traits, World
from hrl.core.random import Random
from hrl.core.sparse import AliasSampler, SparseIndex
from hrl.core.steps import Outcome
from hrl.core.view import Indexer, Lookup, View, ViewIndexer
from hrl.worlds.mdp import MDP
from hrl.worlds.outcomes import CUT, TERMINATED, Outcomes


@attrs.frozen(eq=False)
class ListedWorld(World):
    traits: Traits
    gamma: float
    starts: np.ndarray
    start_sampler: AliasSampler
    sampler: AliasSampler
    choices: SparseIndex
    outcomes: Outcomes
    n_parts: int

    @classmethod
    def of(cls, mdp: MDP) -> ListedWorld:
        n_actions = np.diff(mdp.choices.indptr)[~mdp.terminal]
        traits = Traits(
            given=mdp,
            actions=mdp.actions,
            model=mdp,
            numbering=f"{mdp.labels.digest}-{mdp.actions.digest}",
            reward_parts=mdp.reward_parts,
            max_episode_steps=mdp.max_episode_steps,
            can_end=bool(mdp.outcomes.ending.any()),
            can_cut=bool((mdp.outcomes.ending == CUT).any()),
            actions_vary=bool((n_actions < mdp.n_actions).any()),
            usual_metric="steps" if _pays_one_prize_at_the_end(mdp) else "reward",
        )
        n_parts = len(mdp.reward_parts) or 1
        return cls(traits, mdp.gamma, *mdp.samplers, mdp.choices, mdp.outcomes, n_parts)

    def reset(self, rng: Random) -> int:
        return int(self.starts[self.start_sampler.draw(0, rng)])

    def step(self, state: int, action: int, rng: Random) -> Outcome:
        o = self.outcomes
        i = self.sampler.draw(self.choices.find(state, action), rng)
        ending, parts = o.ending[i], jit.part(o.parts, i * self.n_parts, self.n_parts)
        return Outcome(
            int(o.next_state[i]), o.reward[i], ending == TERMINATED, ending == CUT, parts
        )

    def allows(self, state: int, action: int) -> bool:
        return 0 <= action < self.choices.n_columns and self.choices.find(state, action) >= 0

    def label(self, state: int) -> Any:
        return self.traits.model.labels[state]

    def state_of(self, label: Any) -> int:
        """From its label, or else its number."""
        mdp = self.traits.model
        is_number = isinstance(label, int | np.integer) and 0 <= label < mdp.n_states
        state = int(label) if is_number and label not in mdp.labels else mdp.index(label)
        if mdp.terminal[state]:
            raise ValueError(
                f"There is nothing to choose in the terminal state {mdp.labels[state]!r}"
            )
        return state

    def bind(self, function: Callable[[Any], Any]) -> Callable[[int], Any]:
        """It is asked about each state at once. A terminal state gets 0."""
        mdp = self.traits.model
        pairs = zip(mdp.labels, mdp.terminal, strict=True)
        answers = [0.0 if is_terminal else function(label) for label, is_terminal in pairs]
        return Lookup(jit.constant(checks.floats(f"What {function!r} gives", answers))).at

    def indexer(self, view: View | None) -> Indexer:
        labels = self.traits.model.labels
        index, size = view.tabulate(labels) if view else (np.arange(len(labels)), len(labels))
        return ViewIndexer(Lookup(jit.constant(index)).at, size, array_digest([index]))

    def digest(self) -> str:
        return self.traits.model.digest


def _pays_one_prize_at_the_end(mdp: MDP) -> bool:
    """Then what shows learning is the time taken."""
    o = mdp.outcomes
    prize, ends = o.reward.max(), np.flatnonzero(o.ending == TERMINATED)
    rows = np.searchsorted(o.indptr, ends, "right") - 1
    ends = ends[~mdp.terminal[np.searchsorted(mdp.choices.indptr, rows, "right") - 1]]
    return prize > 0 and np.count_nonzero(o.reward) == len(ends) and (o.reward[ends] == prize).all()

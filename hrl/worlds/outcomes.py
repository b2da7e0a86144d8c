"""Lists of outcomes, and the checks that every source of an MDP passes through."""

from typing import Any

import attrs
import numpy as np

from hrl import jit
from hrl.core.checks import SUM_TOLERANCE, first_true, floats
from hrl.core.labels import Labels
from hrl.core.sparse import SparseIndex, entries_of, row_means, row_of_entries, row_starts, row_sums

GOES_ON, TERMINATED, CUT = 0, 1, 2


@attrs.frozen(eq=False)
class Outcomes:
    """Row i, a (state, action) pair, has the outcomes from `indptr[i]` up to `indptr[i + 1]`.

    Attributes:
        ending: GOES_ON, TERMINATED, or CUT: the episode stops but values bootstrap.
        parts: the named parts of each reward, one outcome after another; or just `reward`.
        onward: `next_state`, but S where the episode terminates.
        mean_reward: each row's expected reward.
        terminates: each row's chance of terminating.
    """

    indptr: np.ndarray
    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    ending: np.ndarray
    parts: np.ndarray
    onward: np.ndarray
    mean_reward: np.ndarray
    terminates: np.ndarray


@attrs.define(eq=False, kw_only=True)
class Listing:
    """An MDP as a source lists it, unchecked. It hands its arrays over, to be changed and kept.

    `state`, `action` and `count` have an entry per row, in any order. The four arrays after them
    have `count[i]` entries for row i, one row after another.
    """

    labels: Labels
    actions: Labels
    state: np.ndarray
    action: np.ndarray
    count: np.ndarray
    probability: np.ndarray
    next_state: np.ndarray
    reward: np.ndarray
    ending: Any = None
    parts: np.ndarray | None = None
    """The rewards' parts, (outcomes, parts), which `part_names` names."""
    part_names: tuple[str, ...] = ()
    terminal: np.ndarray | None = None
    """A mask of states: entering one terminates, and any action in one does nothing."""
    start: Any = None
    """A state's number, a distribution, or None for uniform over the non-terminal states."""
    max_episode_steps: int | None = None

    def checked(self) -> tuple[SparseIndex, Outcomes, np.ndarray, np.ndarray]:
        """The (state, action) pairs, their outcomes, the start and the terminal mask."""
        n_states = len(self.labels)
        if not n_states or not len(self.actions):
            raise ValueError("An MDP needs at least one state and one action")
        terminal = np.zeros(n_states, bool) if self.terminal is None else self.terminal
        self.ending = np.zeros(len(self.reward), np.int8) if self.ending is None else self.ending
        self._sort_rows()
        self._silence(terminal)
        self._check_numbers()
        self._keep(self.probability > 0)
        self.ending[terminal[self.next_state]] = TERMINATED
        start = self._start(terminal)
        choices = SparseIndex.of(self.state, self.action, (n_states, len(self.actions)))
        self._check_actions(choices, start)
        return choices, self._outcomes(), jit.constant(start), jit.constant(terminal)

    def _outcomes(self) -> Outcomes:
        indptr, p, ends = (
            row_starts(self.count),
            self.probability,
            np.equal(self.ending, TERMINATED),
        )
        after = jit.constant(self.next_state, np.int32)
        return Outcomes(
            indptr,
            jit.constant(p, np.float64),
            after,
            jit.constant(self.reward, np.float64),
            jit.constant(self.ending, np.int8),
            jit.constant(self.reward if self.parts is None else self.parts.ravel(), np.float64),
            jit.constant(np.where(ends, len(self.labels), after)) if ends.any() else after,
            jit.constant(row_means(indptr, p, self.reward)),
            jit.constant(row_means(indptr, p, ends)),
        )

    def _name(self, row: int) -> str:
        return f"state {self.labels[self.state[row]]!r}, action {self.actions[self.action[row]]!r}"

    def _by_outcome(self) -> list[str]:
        return ["probability", "next_state", "reward", "ending"] + ["parts"] * bool(self.part_names)

    def _take(self, entries: np.ndarray) -> None:
        for name in self._by_outcome():
            setattr(self, name, getattr(self, name)[entries])

    def _keep(self, mask: np.ndarray) -> None:
        if not mask.all():
            dropped = row_of_entries(row_starts(self.count))[~mask]
            self.count = self.count - np.bincount(dropped, minlength=len(self.count))
            self._take(mask)

    def _sort_rows(self) -> None:
        key = self.state.astype(np.int64) * len(self.actions) + self.action
        if (key[1:] > key[:-1]).all():
            return
        order = np.argsort(key, kind="stable")
        if (i := first_true(np.diff(key[order]) == 0)) is not None:
            raise ValueError(f"There are two rows for {self._name(order[i])}: list it once")
        entries, self.count = entries_of(row_starts(self.count), order)
        self.state, self.action = self.state[order], self.action[order]
        self._take(entries)

    def _silence(self, terminal: np.ndarray) -> None:
        """Whatever was listed in a terminal state, it stays there and pays nothing."""
        rows = np.flatnonzero(terminal[self.state])
        if len(empty := rows[self.count[rows] == 0]):
            places = row_starts(self.count)[empty]
            for name in self._by_outcome():
                setattr(self, name, np.insert(getattr(self, name), places, 0, axis=0))
            self.count[empty] = 1
        entries, lengths = entries_of(row_starts(self.count), rows)
        self.probability[entries] = np.repeat(1 / lengths, lengths)
        self.next_state[entries] = np.repeat(self.state[rows], lengths)
        self.reward[entries] = 0

    def _check_numbers(self) -> None:
        indptr, p, r = row_starts(self.count), self.probability, self.reward
        for what, values, bad in [
            ("A probability", p, ~((p >= 0) & (p <= 1 + SUM_TOLERANCE))),
            ("A reward", r, ~np.isfinite(r)),
        ]:
            if (i := first_true(bad)) is not None:
                row = int(np.searchsorted(indptr, i, "right")) - 1
                raise ValueError(f"{what} of {self._name(row)} is {values[i]}")
        sums = row_sums(indptr, p)
        if (i := first_true(abs(sums - 1) > SUM_TOLERANCE)) is not None:
            hint = ". If the action does not exist there, leave it out of the available ones"
            raise ValueError(
                f"The probabilities of {self._name(i)} sum to {sums[i]:.9g}, not 1"
                + (hint if sums[i] == 0 else "")
            )
        if abs(sums - 1).max(initial=0) > 1e-15:
            p /= np.repeat(sums, self.count)

    def _start(self, terminal: np.ndarray) -> np.ndarray:
        n_states = len(terminal)
        if self.start is None:
            if terminal.all():
                raise ValueError("Every state is terminal, so there is nowhere to start")
            return ~terminal / np.count_nonzero(~terminal)
        start = floats("start", self.start)
        if start.shape == ():
            if not (0 <= start < n_states and start == int(start)):
                raise ValueError(f"start is {self.start}, but the states are 0 to {n_states - 1}")
            start = (np.arange(n_states) == start).astype(float)
        if start.shape != (n_states,):
            raise ValueError(f"start must be a state or have shape ({n_states},): {start.shape}")
        if (s := first_true(~(start >= 0))) is not None:
            raise ValueError(f"The start probability of state {self.labels[s]!r} is {start[s]}")
        if abs(start.sum() - 1) > SUM_TOLERANCE:
            raise ValueError(f"The start probabilities sum to {start.sum():.9g}, not 1")
        if (s := first_true(terminal & (start > 0))) is not None:
            raise ValueError(f"An episode cannot start in the terminal state {self.labels[s]!r}")
        return start / start.sum()

    def _check_actions(self, choices: SparseIndex, start: np.ndarray) -> None:
        if choices.width:
            return
        needs_action = start > 0
        needs_action[self.next_state[self.ending != TERMINATED]] = True
        if (s := first_true(needs_action & (np.diff(choices.indptr) == 0))) is not None:
            raise ValueError(f"State {self.labels[s]!r} is not terminal, but has no action")

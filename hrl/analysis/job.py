"""`Job`: what one agent did in one world, over its seeds."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np

from hrl.core.ragged import Pairs, entries_of

Columns = dict[str, np.ndarray]


class Values(NamedTuple):
    """A final table: `values` is (seeds, slots), and `pairs` says what each slot is."""

    pairs: Pairs
    values: np.ndarray

    def dense(self) -> np.ndarray:
        return self.pairs.dense(self.values)


class Batch(Protocol):
    """The logs of some seeds, in memory or on disk. Rows come seed by seed, in this order."""

    @property
    def seeds(self) -> list[int]: ...

    @property
    def unfinished(self) -> list[bool]:
        """Whether the budget ran out in the middle of each seed's last row."""

    @property
    def provenance(self) -> dict[str, Any]: ...

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        """Some columns of "curves" or of "evaluations"."""

    def table_names(self) -> list[str]: ...

    def table(self, name: str) -> Values: ...


@attrs.frozen(eq=False)
class MemoryBatch:
    seeds: list[int]
    unfinished: list[bool]
    logs: dict[str, Columns]
    tables: dict[str, Values]
    provenance: dict[str, Any] = attrs.Factory(dict)

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        return {name: self.logs[log][name] for name in columns or self.logs[log]}

    def table_names(self) -> list[str]:
        return list(self.tables)

    def table(self, name: str) -> Values:
        return self.tables[name]


@attrs.frozen(eq=False, slots=False)
class Job:
    """One agent in one world. Its logs are read on request, so that a large study fits in memory.

    Attributes:
        agent: the agent's name.
        config: what produced it, as nested plain data.
        facts: what the run found out, such as the options' names and the optimal values.
        seeds: the seeds to show, each of which is in some batch.
        settings: the keys of `config` that set it apart from the other jobs of its results.
    """

    agent: str
    config: dict[str, Any]
    facts: dict[str, Any]
    seeds: list[int]
    batches: list[Any]
    settings: dict[str, Any] = attrs.Factory(dict)
    name: str = ""

    @functools.cached_property
    def _order(self) -> np.ndarray | None:
        """Where each seed is among the batches' seeds; None if they are the same list."""
        held = [seed for batch in self.batches for seed in batch.seeds]
        place = {seed: i for i, seed in enumerate(held)}
        return None if held == self.seeds else np.array([place[seed] for seed in self.seeds])

    def _by_seed(self, pieces: list[Any]) -> np.ndarray:
        whole = np.concatenate(pieces)
        return whole if self._order is None else whole[self._order]

    @property
    def unfinished(self) -> np.ndarray:
        return self._by_seed([batch.unfinished for batch in self.batches])

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        """Some columns of "curves" or of "evaluations", with "seed" always among them."""
        columns = columns and list(dict.fromkeys(["seed", *columns]))
        pieces = [batch.read(log, columns) for batch in self.batches]
        if len(pieces) == 1 and self._order is None:
            return pieces[0]
        whole = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        if self._order is None or not len(whole["seed"]):
            return whole
        lengths = np.concatenate([np.diff(seed_starts(piece["seed"])) for piece in pieces])
        rows, _ = entries_of(np.append(0, np.cumsum(lengths)), self._order)
        return {name: column[rows] for name, column in whole.items()}

    def table_names(self) -> list[str]:
        return self.batches[0].table_names()

    def table(self, name: str) -> Values:
        pieces = [batch.table(name) for batch in self.batches]
        return Values(pieces[0].pairs, self._by_seed([piece.values for piece in pieces]))


def seed_starts(seed: np.ndarray) -> np.ndarray:
    """Where each seed's rows begin, and the last end."""
    return np.concatenate([[0], np.flatnonzero(seed[1:] != seed[:-1]) + 1, [len(seed)]])

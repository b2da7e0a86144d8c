"""`Job`: what one agent did in one world, over its seeds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from hrl.agents.trained import Training
from hrl.core import checks
from hrl.core.sparse import MAX_ENTRIES
from hrl.results.provenance import digest

_HOLDERS = ("holders",)
"""A key of `memo` that is no metric's name."""
Columns = dict[str, np.ndarray]


@attrs.frozen(eq=False)
class MemoryBatch:
    """The logs of some seeds, one seed's rows after another's. `StoredBatch` is the same on disk.

    Attributes:
        unfinished: whether the budget ran out in the middle of each seed's last row.
        logs: for each log, a function that gives each column.
        shapes: by seed, the shape of each table, where that may differ from the job's facts.
        agents: holders of the seeds' whole agents.
    """

    seeds: list[int]
    unfinished: list[bool]
    logs: Mapping[str, Mapping[str, Callable[[], np.ndarray]]]
    provenance: dict[str, Any] = attrs.Factory(dict)
    shapes: dict[int, Any] = attrs.Factory(dict)
    agents: list[Any] = attrs.Factory(list)

    def __reduce__(self) -> tuple[Any, ...]:
        logs = {log: {k: c.copy for k, c in self.read(log).items()} for log in self.logs}
        return MemoryBatch, (
            self.seeds,
            self.unfinished,
            logs,
            self.provenance,
            self.shapes,
            self.agents,
        )

    def scores(self, metric: str) -> dict[int, Any]:
        return {}

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        return {name: self.logs[log][name]() for name in columns or self.logs[log]}


@attrs.frozen(eq=False)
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
    memo: dict[Any, Any] = attrs.field(factory=dict, init=False, repr=False)

    @property
    def logs(self) -> list[str]:
        """The curves, the evaluations, and the entries of each final table."""
        return ["curves", "evaluations", *(f"table{i}" for i in range(len(self.facts["tables"])))]

    @property
    def sources(self) -> dict[str, Any]:
        """Digests of what it ran."""
        return self.batches[0].provenance["sources"]

    @property
    def unfinished(self) -> np.ndarray:
        flags = {
            s: flag for b in self.batches for s, flag in zip(b.seeds, b.unfinished, strict=True)
        }
        return np.array([flags[seed] for seed in self.seeds])

    def read(self, log: str, columns: Sequence[str] | None = None) -> Columns:
        """Some columns of a log, always with "seed", in the order of `seeds`."""
        columns = columns and list(dict.fromkeys(["seed", *columns]))
        if self.batches[0].seeds == self.seeds:
            return self.batches[0].read(log, columns)
        pieces, wanted = [], set(self.seeds)
        for batch in self.batches:
            if own := wanted.intersection(batch.seeds):
                piece, wanted = batch.read(log, columns), wanted - own
                kept = np.isin(piece["seed"], list(own))
                pieces.append({name: column[kept] for name, column in piece.items()})
        whole = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        order = np.argsort(self.places(whole["seed"]), kind="stable")
        return {name: column[order] for name, column in whole.items()}

    def places(self, seeds: np.ndarray) -> np.ndarray:
        """Where each of these stands in `seeds`."""
        order = np.argsort(self.seeds)
        return order[np.searchsorted(self.seeds, seeds, sorter=order)]

    def entries(self, table: str) -> Columns:
        """A final table as columns: seed, state, option and value."""
        names = [layout["name"] for layout in self.facts["tables"]]
        if not names:
            raise ValueError(f"'{self.name}' has no tables")
        return self.read(f"table{names.index(checks.one_of('The table', table, names))}")

    def dense(self, table: str) -> np.ndarray:
        """A final table as an array (seeds, states, options)."""
        entries = self.entries(table)
        place = [layout["name"] for layout in self.facts["tables"]].index(table)
        layout, state, changed = self.facts["tables"][place], entries["state"], self.shapes
        shapes = [changed[s][place] if s in changed else layout["shape"] for s in self.seeds]
        width, rows = max(width for _, width in shapes), layout["shape"][0]
        rows = rows and max(rows for rows, _ in shapes)
        if rows is None:
            names, state = np.unique(state, return_inverse=True)
            rows = len(names)
        if len(self.seeds) * rows * width > MAX_ENTRIES:
            raise MemoryError(
                f"A dense array of shape {len(self.seeds), rows, width} is too large. Use"
                " results.entries(...), which has a row for each value that exists"
            )
        fill = -np.inf if layout["fill"] is None else layout["fill"]
        array = np.full((len(self.seeds), rows, width), fill)
        for own, (_, own_width) in zip(array, shapes, strict=True) if changed else ():
            own[:, own_width:] = -np.inf
        array[self.places(entries["seed"]), state, entries["option"]] = entries["value"]
        return array

    @property
    def shapes(self) -> dict[int, Any]:
        known = {seed: shapes for batch in self.batches for seed, shapes in batch.shapes.items()}
        return {seed: known[seed] for seed in self.seeds if seed in known}

    @property
    def _holders(self) -> dict[int, Any]:
        """By seed, the one that leaves out least. A study in format 1 has none."""
        if _HOLDERS not in self.memo:
            holders = [holder for batch in self.batches for holder in batch.agents]
            holders.sort(key=lambda holder: len(holder.left_out))
            known = {seed: holder for holder in reversed(holders) for seed in holder.seeds}
            self.memo[_HOLDERS] = {seed: known.get(seed) for seed in self.seeds}
        return self.memo[_HOLDERS]

    @property
    def agents(self) -> list[Any]:
        """The holders of its seeds' agents."""
        return list(filter(None, dict.fromkeys(self._holders.values())))

    @property
    def keeps_agents(self) -> bool:
        return self._holders[self.seeds[0]] is not None

    def holder_of(self, seed: int) -> Any:
        if seed not in self._holders:
            raise KeyError(f"'{self.name}' has no seed {seed!r}. {checks.suggest('', self.seeds)}")
        if self._holders[seed] is None:
            raise ValueError(
                f"'{self.name}' was stored in format 1, which keeps tables but not whole agents."
                " Read them with results.table(...)"
            )
        return self._holders[seed]

    def training(self, seed: int) -> Training:
        holder = self.holder_of(seed)
        return Training(holder.beginning(), holder.ending(seed), digest([self.config, int(seed)]))

    def on(self, seeds: list[int]) -> Job:
        return attrs.evolve(self, seeds=seeds)

    def first_seed(self) -> Job:
        return self.on(self.seeds[:1])


def common_facts(facts: list[dict[str, Any]]) -> dict[str, Any]:
    """Those of a job's batches. One whose seeds revised their options has no optimum."""
    return {key: fact for key, fact in facts[0].items() if all(key in other for other in facts)}


def seed_starts(seed: np.ndarray) -> np.ndarray:
    """Where each seed's rows begin, and the last end."""
    return np.concatenate([[0], np.flatnonzero(seed[1:] != seed[:-1]) + 1, [len(seed)]])

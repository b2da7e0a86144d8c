"""The workers' logs as tidy columns, each put together only when it is read."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hrl.runner.worker import SeedLog

Makers = dict[str, Callable[[], np.ndarray]]


def names(kinds: dict[str, type]) -> list[str]:
    """The columns of the curves, from those of the loop."""
    return list(dict.fromkeys(["seed", "episode", "steps", "total_steps", *kinds]))


def curves(seeds: list[int], rows: list[list[np.ndarray]], kinds: dict[str, type]) -> Makers:
    """Each seed has at least one row. `kinds` are the loop's columns, from "steps"."""
    pieces, width = [piece for own in rows for piece in own], len(kinds)
    lengths = np.array([sum(map(len, own)) for own in rows]) // width

    def logged(i: int, kind: Any) -> np.ndarray:
        return np.concatenate([piece[i::width] for piece in pieces], dtype=kind, casting="unsafe")

    def running_sum(counts: np.ndarray) -> np.ndarray:
        # Taking off the previous seed's total makes one sum restart with each seed.
        firsts = np.cumsum(lengths[:-1])
        counts[firsts] -= np.add.reduceat(counts, np.append(0, firsts))[:-1]
        return np.cumsum(counts, out=counts)

    made: Makers = {name: partial(logged, i, kinds[name]) for i, name in enumerate(kinds)}
    return {
        "seed": partial(np.repeat, seeds, lengths),
        "episode": lambda: running_sum(np.ones(lengths.sum(), np.int64)),
        "steps": made["steps"],
        "total_steps": lambda: running_sum(made["steps"]()),
        **made,
    }


def evaluations(seeds: list[int], logs: list[list[Any]], measured: dict[str, type]) -> Makers:
    kinds = {"total_steps": np.int64, **measured}
    rows = np.array([row for log in logs for row in log]).reshape(-1, len(kinds))
    made = {name: partial(rows[:, i].astype, kinds[name]) for i, name in enumerate(kinds)}
    return {"seed": partial(np.repeat, seeds, list(map(len, logs))), **made}


def table(seeds: list[int], logs: list[SeedLog], which: int) -> Makers:
    parts = list(zip(*(log.tables[which] for log in logs), strict=True))
    named = zip(("state", "option", "value"), parts, strict=True)
    made = {name: partial(np.concatenate, pieces) for name, pieces in named}
    return {"seed": partial(np.repeat, seeds, list(map(len, parts[0]))), **made}

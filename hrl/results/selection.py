"""Picks the best setting of a sweep without flattering it, and regroups scores for export."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrl.results import naming, scores, statistics
from hrl.results.job import Job
lazy from hrl.results.results import Results

_GROUPS = ("agent.", "options.")
_SEED = re.compile(r"(^|_)(seeds?|rng|random_state)($|_)")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_seed(key: str) -> bool:
    """Whether a setting of the agent or its options only picks one of equally good draws."""
    return key.startswith(_GROUPS) and bool(_SEED.search(key.rpartition(".")[2]))


def tuned(job: Job) -> dict[str, float]:
    """The varied settings that are numbers, and the agent's or its options' to choose."""
    return {
        key: value
        for key, value in job.settings.items()
        if key.startswith(_GROUPS) and is_number(value) and not is_seed(key)
    }


def _without_seeds(job: Job) -> dict[str, Any]:
    return {key: value for key, value in job.settings.items() if not is_seed(key)}


def are_draws(a: Job, b: Job) -> bool:
    """Whether these are one job, or differ only in a seed among their settings."""
    is_alike = a.agent == b.agent and _without_seeds(a) == _without_seeds(b)
    return a is b or (is_alike and a.settings != b.settings)


def families(jobs: list[Job]) -> dict[str, list[Job]]:
    """The jobs that differ only in `tuned` settings and seeds, by the name of what they share."""
    grouped, with_agent = defaultdict(list), len({job.agent for job in jobs}) > 1
    for job in jobs:
        settings = _without_seeds(job).items()
        shared = {k: v for k, v in settings if v is not None and k not in tuned(job)}
        grouped[naming.label(job.agent if with_agent or not shared else "", shared)].append(job)
    return grouped


class Pick(NamedTuple):
    """A family's best setting, as a job for each draw, and the seeds that did not pick it."""

    draws: list[Job]
    fresh: list[int]
    tried: int


def _common_seeds(jobs: list[Job]) -> list[int]:
    return sorted(set.intersection(*(set(job.seeds) for job in jobs)))


def can_pick(family: list[Job]) -> bool:
    return len(_common_seeds(family)) >= min(len(_settings(family)), 2)


def _settings(family: list[Job]) -> list[list[Job]]:
    """The jobs of each setting. Any that differ in what no setting shows stay apart."""
    grouped: dict[Any, list[Job]] = defaultdict(list)
    for job in family:
        is_draw = any(is_seed(key) and value is not None for key, value in job.settings.items())
        grouped[tuple(tuned(job).items()), is_draw or job.name].append(job)
    return list(grouped.values())


def picking(seeds: list[int]) -> list[int]:
    """Of some seeds in order, those that pick a setting."""
    return seeds[: len(seeds) // 2]


def pick(results: Results, family: list[Job], metric: str, measure: str) -> Pick:
    """The best setting on the first half of the seeds that all have."""
    if not can_pick(family):
        raise ValueError("Picking the best setting takes at least two seeds that all jobs share")
    settings, common = _settings(family), _common_seeds(family)
    used = picking(common) if len(settings) > 1 else []
    winner = settings[0]
    if used:
        means = [_scores(results, draws, used, metric, measure).mean() for draws in settings]
        sign = 1 if scores.higher_is_better(winner[0], metric) else -1
        winner = settings[int(np.argmax(np.nan_to_num(sign * np.array(means), nan=-np.inf)))]
    return Pick(winner, sorted(set(_common_seeds(winner)) - set(used)), len(settings))


def _scores(
    results: Results, draws: list[Job], seeds: list[int], metric: str, measure: str
) -> np.ndarray:
    return np.array([results.scores(job, metric, measure)[seeds] for job in draws])


def best(results: Results, metric: str, measure: str) -> pd.DataFrame:
    rows, has_draws = {}, any(map(is_seed, results.varied))
    with_agent = len({job.agent for job in results.jobs}) > 1
    for family in families(results.jobs).values():
        draws, fresh, n_tried = pick(results, family, metric, measure)
        job, settings = draws[0], _without_seeds(draws[0])
        interval = statistics.crossed_interval(_scores(results, draws, fresh, metric, measure))
        tried = {
            k: sorted({tuned(other).get(k, v) for other in family}) for k, v in tuned(job).items()
        }
        edges = [k for k, v in tried.items() if len(v) > 1 and tuned(job)[k] in (v[0], v[-1])]
        name = job.name
        if len(draws) > 1:
            name = naming.label(job.agent if with_agent or not settings else "", settings)
        rows[name] = {
            "agent": job.agent,
            **settings,
            "tried": n_tried,
            **({"draws": len(draws)} if has_draws else {}),
            "fresh_seeds": len(fresh),
            **dict(zip((measure, "low", "high"), map(float, interval), strict=True)),
            "at_edge": ", ".join(edges),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def by_algorithm(results: Results, metric: str, measure: str) -> dict[str, np.ndarray]:
    worlds, with_agent = naming.by_world(results.jobs), len({j.agent for j in results.jobs}) > 1
    columns = defaultdict(list)
    for jobs in worlds.values():
        for job in jobs:
            columns[naming.line_label(job, with_agent)].append(results.scores(job, metric, measure))
    for name, tasks in columns.items():
        if len(tasks) != len(worlds) or len({len(task) for task in tasks}) > 1:
            raise ValueError(f"'{name}' needs the same number of seeds in each of {list(worlds)}")
    return {name: np.transpose(tasks) for name, tasks in columns.items()}

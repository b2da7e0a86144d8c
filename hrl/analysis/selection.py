"""Picks the best setting of a sweep without flattering it, and regroups scores for export."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hrl.analysis import naming, scores, statistics
from hrl.analysis.job import Job

if TYPE_CHECKING:
    from hrl.analysis.results import Results


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def tuned(job: Job) -> dict[str, float]:
    """The varied settings that are numbers, and the agent's or its options' to choose."""
    groups = ("agent.", "options.")
    return {k: v for k, v in job.settings.items() if k.startswith(groups) and is_number(v)}


def families(jobs: list[Job]) -> dict[str, list[Job]]:
    """The jobs that differ only in `tuned` settings, by the name of what they share."""
    grouped, with_agent = defaultdict(list), len({job.agent for job in jobs}) > 1
    for job in jobs:
        shared = {k: v for k, v in job.settings.items() if v is not None and k not in tuned(job)}
        grouped[naming.label(job.agent if with_agent or not shared else "", shared)].append(job)
    return grouped


def pick(results: "Results", family: list[Job], metric: str, measure: str) -> tuple[Job, list[int]]:
    """The best job on the first half of the seeds that all have, and its other seeds."""
    common = sorted(set.intersection(*(set(job.seeds) for job in family)))
    picking = common[: len(common) // 2] if len(family) > 1 else []
    if len(family) > 1 and not picking:
        raise ValueError("Picking the best setting takes at least two seeds that all jobs share")
    sign = 1 if scores.higher_is_better(metric) else -1
    means = [
        sign * results.scores(job, metric, measure)[picking].mean(skipna=False) for job in family
    ]
    winner = family[int(np.argmax(np.nan_to_num(means, nan=-np.inf)))]
    return winner, sorted(set(winner.seeds) - set(picking))


def best(results: "Results", metric: str, measure: str) -> pd.DataFrame:
    rows = {}
    for family in families(results.jobs).values():
        job, fresh = pick(results, family, metric, measure)
        interval = statistics.bootstrap_interval(
            results.scores(job, metric, measure)[fresh].to_numpy()
        )
        tried = {
            k: sorted({tuned(other).get(k, v) for other in family}) for k, v in tuned(job).items()
        }
        edges = [k for k, v in tried.items() if len(v) > 1 and tuned(job)[k] in (v[0], v[-1])]
        rows[job.name] = {
            "agent": job.agent,
            **job.settings,
            "tried": len(family),
            "fresh_seeds": len(fresh),
            **dict(zip((measure, "low", "high"), map(float, interval), strict=True)),
            "at_edge": ", ".join(edges),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def by_algorithm(results: "Results", metric: str, measure: str) -> dict[str, np.ndarray]:
    worlds, with_agent = naming.by_world(results.jobs), len({j.agent for j in results.jobs}) > 1
    columns = defaultdict(list)
    for jobs in worlds.values():
        for job in jobs:
            columns[naming.line_label(job, with_agent)].append(results.scores(job, metric, measure))
    for name, tasks in columns.items():
        if len(tasks) != len(worlds) or len({len(task) for task in tasks}) > 1:
            raise ValueError(f"'{name}' needs the same number of seeds in each of {list(worlds)}")
    return {name: np.transpose(tasks) for name, tasks in columns.items()}

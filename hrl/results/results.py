"""`Results`: tidy tables, with what produced them."""

import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from hrl.core import checks
from hrl.results import curves, naming, scores, selection, statistics, storage
from hrl.results.curves import POINTS, Curve
from hrl.results.job import Job
lazy from hrl.agents.agent import Agent
lazy from hrl.options.option import Option
lazy from hrl.results import plots


class _Unabridged(pd.DataFrame):
    """A short table that prints all its columns, where pandas would drop the middle ones."""

    def __repr__(self) -> str:
        return self.to_string(float_format="{:.4g}".format, max_rows=60)


class Results:
    """The jobs of a run or a study.

    Wherever a job is asked for, give its name, a dict of settings, or any one setting's value
    that only it has. A `metric` is a column of `curves` or `evaluations`, or a column of `curves`
    with `_per_step` added; by default it is the one that suits the world.
    """

    def __init__(self, jobs: list[Job]) -> None:
        if not jobs:
            raise ValueError("Results need at least one job")
        self.jobs = jobs

    @classmethod
    def of(cls, jobs: list[Job]) -> Results:
        """Name the jobs by the settings in which they differ."""
        return cls(naming.named(jobs))

    def __repr__(self) -> str:
        return f"Results({self.names!r})"

    @property
    def names(self) -> list[str]:
        return [job.name for job in self.jobs]

    @property
    def varied(self) -> list[str]:
        """The config keys in which the jobs differ."""
        return list(self.jobs[0].settings)

    def job(self, which: Any) -> Job:
        if isinstance(which, Job):
            return which
        if isinstance(which, Mapping):
            found = self.select(which).jobs
        else:
            found = [job for job in self.jobs if job.name == which] or [
                job for job in self.jobs if which in (job.agent, *job.settings.values())
            ]
        if len(found) != 1:
            problem = f"{len(found)} jobs match" if found else "No job matches"
            raise KeyError(f"{problem} {which!r}. {checks.suggest(which, self.names)}")
        return found[0]

    def select(self, settings: Mapping[str, Any] | None = None, **more: Any) -> Results:
        """The jobs with these settings, as in `select({"agent.alpha": 0.25}, options="both")`."""
        given = {**(settings or {}), **more}
        wanted = naming.flatten(
            {k: list(v) if isinstance(v, tuple) else v for k, v in given.items()}
        )
        rows = [{**naming.flatten(job.config), "agent": job.agent} for job in self.jobs]
        jobs = [j for j, row in zip(self.jobs, rows, strict=True) if wanted.items() <= row.items()]
        if not jobs:
            raise KeyError(f"No job has the settings {given}. These vary: {self.varied}")
        return Results(jobs)

    def usual_metric(self) -> str:
        usual = {job.facts["metric"] for job in self.jobs}
        return usual.pop() if len(usual) == 1 else "reward"

    def _tidy(self, parts: list[dict[str, Any]]) -> pd.DataFrame:
        """Each job's columns, end to end, beside its agent and settings."""
        lengths = [len(next(iter(part.values()))) for part in parts]
        heads = pd.DataFrame([{"agent": job.agent, **job.settings} for job in self.jobs])
        for key, column in heads.items():
            if not pd.api.types.is_numeric_dtype(column) and max(lengths) > 1:
                heads[key] = pd.Categorical(column, column.dropna().unique())
        if max(lengths) == min(lengths) == 1:
            frame = pd.DataFrame([{name: x[0] for name, x in part.items()} for part in parts])
        else:
            # Arrow's arrays are read-only, and users may write into theirs.
            owned = [{k: np.require(x, requirements="W") for k, x in p.items()} for p in parts]
            frames = [pd.DataFrame(part, copy=False) for part in owned]
            frame = pd.concat(frames, ignore_index=True) if frames[1:] else frames[0]
        for place, (key, column) in enumerate(heads.items()):
            name = f"run.{key}" if key in frame else key
            frame.insert(frame.shape[1] if place else 0, name, column.array.repeat(lengths))
        return frame

    @functools.cached_property
    def curves(self) -> pd.DataFrame:
        """A row per episode, counted from 1. In a continuing world, a row per window of steps."""
        return self._tidy([job.read("curves") for job in self.jobs])

    @functools.cached_property
    def evaluations(self) -> pd.DataFrame:
        """A row per checkpoint of `evaluate_every`."""
        return self._tidy([job.read("evaluations") for job in self.jobs])

    @property
    def q(self) -> Mapping[str, np.ndarray]:
        """Each job's final values (seeds, S, O), −∞ where the option cannot start."""
        return _ByJob(self, lambda job: self.table(job.name, "q"))

    def table(self, which: Any, name: str) -> np.ndarray:
        """Any of a job's final tables, as `q` gives the main one."""
        return self.job(which).dense(name)

    def entries(self, which: Any, name: str = "q") -> pd.DataFrame:
        """A final table with a row per value: `seed, state, option, value`.

        Through a view, only values that were learned are listed. In a live environment `state` is
        the observation as text, and the rows of `q` are these in sorted order.
        """
        return pd.DataFrame(self.job(which).entries(name))

    def agent(self, which: Any = None, seed: int | None = None) -> Agent:
        """A seed's trained agent, whole, which `play` and `run` take as it is. It is a copy.

        By default it is the first seed's, of the only job.
        """
        job = self._only_or(which)
        return job.training(job.seeds[0] if seed is None else seed).agent()

    def options(self, which: Any = None, seed: int | None = None) -> list[Option]:
        """The options that a seed ended with, in the order of the columns of its values."""
        job = self._only_or(which)
        seed = job.seeds[0] if seed is None else seed
        return job.holder_of(seed).options(seed)

    def _only_or(self, which: Any) -> Job:
        if which is None and len(self.jobs) > 1:
            raise KeyError(f"Name one of the jobs: {self.names}")
        return self.jobs[0] if which is None else self.job(which)

    def curves_of(self, metric: str, x: str | None, points: int = POINTS) -> Iterator[Curve]:
        """Each job's runs as a matrix, all on one grid."""
        x = x or self.usual_axis(metric)
        horizon = max(map(curves.last_step, self.jobs)) if x == "steps" else 0
        return (curves.curve(job, metric, x, points, horizon) for job in self.jobs)

    def usual_axis(self, metric: str) -> str:
        return max(curves.usual_axis(job, metric) for job in self.jobs)

    def by_step(self, metric: str | None = None, points: int = POINTS) -> pd.DataFrame:
        """Every run on one grid of primitive steps. The metric is NaN past the end of a run."""
        metric, parts = metric or self.usual_metric(), []
        for job, (x, values) in zip(
            self.jobs, self.curves_of(metric, "steps", points), strict=True
        ):
            grid = {"seed": np.repeat(job.seeds, len(x)), "total_steps": np.tile(x, len(values))}
            parts.append({**grid, metric: values.ravel()})
        return self._tidy(parts)

    def scores(self, which: Any, metric: str | None = None, measure: str = "auc") -> pd.Series:
        """A number for each of a job's seeds: "first", "auc" or "final", as in `summary`."""
        job, metric = self.job(which), metric or self.usual_metric()
        values = scores.of_job(job, metric)[
            :, scores.MEASURES.index(checks.one_of("measure", measure, scores.MEASURES))
        ]
        return pd.Series(values, pd.Index(job.seeds, name="seed"), name=f"{measure} {metric}")

    def summary(self, metric: str | None = None, confidence: float = 0.95) -> pd.DataFrame:
        """A row per job: means over seeds, with intervals, of three scores of a run.

        `first` is its first episode or checkpoint, `auc` the mean of all, and `final` the mean of
        those in the last tenth of its budget.
        """
        metric, parts = metric or self.usual_metric(), []
        for job in self.jobs:
            runs = scores.of_job(job, metric)
            bounds = np.transpose(statistics.mean_interval(runs, confidence))
            part = {"metric": [metric], "seeds": [len(runs)]}
            for measure, (mean, low, high) in zip(scores.MEASURES, bounds, strict=True):
                part |= {measure: [mean], f"{measure}_low": [low], f"{measure}_high": [high]}
            parts.append(part)
        return _Unabridged(self._tidy(parts).set_index(pd.Index(self.names)))

    def compare(
        self,
        a: Any,
        b: Any,
        metric: str | None = None,
        measure: str = "auc",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """The score of `a` minus that of `b`, paired by seed.

        `a` may be a list, or None for all the others. Intervals and p are then corrected for the
        number of comparisons.
        """
        base = self.job(b)
        if a is None:
            a = [job for job in self.jobs if job is not base]
        pairs = [(self.job(which), base) for which in (a if isinstance(a, list) else [a])]
        return self.compare_pairs(pairs, metric, measure, confidence)

    def compare_pairs(
        self,
        pairs: list[tuple[Any, Any]],
        metric: str | None = None,
        measure: str = "auc",
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """`compare` for any list of pairs, corrected as one family."""
        metric, rows, differences = metric or self.usual_metric(), [], []
        if not pairs:
            raise ValueError("There is nothing to compare")
        for a, b in ((self.job(a), self.job(b)) for a, b in pairs):
            _check_comparable(a, b)
            gap = self.scores(a, metric, measure) - self.scores(b, metric, measure)
            differences.append(gap.to_numpy())
            rows.append(
                {"a": a.name, "b": b.name, "metric": metric, "measure": measure, "seeds": len(gap)}
            )
        table = _Unabridged(rows)
        table[["difference", "low", "high", "p"]] = statistics.paired_tests(differences, confidence)
        return table

    def steps_to(
        self, threshold: float, metric: str | None = None, points: int = POINTS
    ) -> pd.DataFrame:
        """A row per job: how many runs reach a threshold, and the median step at which they do.

        Runs that never do count as infinitely late, so the median is infinite if half are.
        """
        metric, parts = metric or self.usual_metric(), []
        for job in self.jobs:
            times = scores.steps_to(job, metric, threshold, points)
            reached = int(np.isfinite(times).sum())
            counts = {"seeds": [len(times)], "reached": [reached], "never": [len(times) - reached]}
            parts.append({**counts, "median_steps": [np.median(times)]})
        return _Unabridged(self._tidy(parts).set_index(pd.Index(self.names)))

    def best(self, metric: str | None = None, measure: str = "auc") -> pd.DataFrame:
        """The best numeric settings of each agent in each world, with an unbiased score.

        Half of the seeds pick the setting, and only the other, fresh half scores it. `at_edge`
        names the settings whose best value is the lowest or the highest tried. A setting that is a
        seed is never picked: the score is the mean over its `draws`.
        """
        return _Unabridged(selection.best(self, metric or self.usual_metric(), measure))

    def to_rliable(
        self, metric: str | None = None, measure: str = "final"
    ) -> dict[str, np.ndarray]:
        """For each algorithm, its scores as (runs, tasks), where a task is a world."""
        return selection.by_algorithm(self, metric or self.usual_metric(), measure)

    def plot(
        self,
        metric: str | None = None,
        *,
        x: str | None = None,
        band: str = "bootstrap",
        log_x: bool | None = None,
        path: str | Path | None = None,
    ) -> Figure:
        """Mean learning curves against "episodes" or "steps", a panel for each world.

        `band` is "bootstrap", for the mean's 95% interval, or "tolerance", for where 90% of runs
        lie. `log_x` is by default true only for steps against episodes. The figure is saved if
        there is a `path`, and else belongs to pyplot, to be shown.
        """
        return plots.learning_curves(self, metric or self.usual_metric(), x, band, log_x, path)

    def save(self, folder: str | Path) -> None:
        """Add these jobs to a study folder, for `load_results` and `hrl-report`."""
        storage.Study(folder).save_all(self.jobs)


def _check_comparable(job: Job, base: Job) -> None:
    if set(job.seeds) != set(base.seeds):
        raise ValueError(
            f"'{job.name}' and '{base.name}' ran different seeds, so they cannot be paired. Run the"
            " missing ones, or load the common ones with load_results(folder, seeds=...)"
        )
    if any(job.config.get(budget) != base.config.get(budget) for budget in ("episodes", "steps")):
        raise ValueError(f"'{job.name}' and '{base.name}' had different budgets")


class _ByJob(Mapping):
    def __init__(self, results: Results, get: Callable[[Job], Any]) -> None:
        self._results, self._get = results, get

    def __getitem__(self, which: Any) -> Any:
        return self._get(self._results.job(which))

    def __iter__(self) -> Iterator[str]:
        return iter(self._results.names)

    def __len__(self) -> int:
        return len(self._results.jobs)


def load_results(folder: str | Path, *, seeds: Any = None) -> Results:
    """Every job in a study folder, in its latest version, with all its seeds or just these."""
    return Results.of(storage.Study(folder).jobs(None if seeds is None else checks.seeds(seeds)))

"""What the `hrl` command prints and draws once its jobs are done."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hrl.analysis import naming, tables
from hrl.analysis.job import Job
from hrl.analysis.results import Results
from hrl.analysis.storage import write_atomically
from hrl.cli.jobs import scene
from hrl.cli.schema import Config, ConfigError
from hrl.core import checks
from hrl.core.option import names_of


def overview(results: Results, config: Config) -> None:
    """The summary table and the learning curves of a command's jobs."""
    from hrl.analysis import plots

    out, summary = Path(config.out), results.summary(config.metric)
    print(tables.as_text(summary), end="\n\n")
    write_atomically(out / "summary.csv", tables.as_csv(summary).encode())
    if plots.fits(results.jobs):
        results.plot(config.metric, x=config.x, path=out / "curves.png")
        print(f"Wrote {out / 'summary.csv'} and {out / 'curves.png'}")
    else:
        (out / "curves.png").unlink(missing_ok=True)
        print(f"Wrote {out / 'summary.csv'}. For figures of so many jobs: hrl-report {out}")


class Subject(NamedTuple):
    """One job, for `show=`. `job` is None if there is no agent."""

    config: Config
    world: Any
    options: list[Any]
    job: Job | None
    name: str

    def q(self) -> np.ndarray:
        """The first seed's learned values."""
        assert self.job is not None
        pairs, values = self.job.table("q")
        return pairs.dense(values[0])

    def path(self, kind: str, suffix: str = ".png") -> Path:
        path = Path(self.config.out, "figures", f"{kind}-{naming.file_name(self.name)}{suffix}")
        print(f"Wrote {path}")
        return path


def _q(subject: Subject) -> None:
    q = subject.q()
    frame = pd.DataFrame(q, map(str, subject.world.labels), names_of(subject.options))
    frame = frame.replace(-np.inf, np.nan)
    scaled = 100 * frame / (frame.abs().max(axis=None) or 1)
    for title, table in [("Q", frame), ("Q, as a percentage of its largest entry", scaled)]:
        print(
            f"{title}:",
            table.to_string(na_rep="-", float_format="{:.4g}".format, max_rows=40),
            sep="\n",
        )


def _paths(subject: Subject) -> None:
    from hrl.planning.paths import best_paths

    world, q = subject.world, subject.q()
    print("Best paths:")
    for start in np.flatnonzero(world.start)[:20]:
        paths = [
            "-".join(map(str, path)) for path in best_paths(world, q, world.labels[start], most=10)
        ]
        print(f"  from {world.labels[start]}: {', '.join(paths) or 'none reaches the end'}")


def _graph(subject: Subject) -> None:
    from hrl import draw

    draw.graph(subject.world, subject.q(), title=subject.name, path=subject.path("graph"))


EXHIBITS: dict[str, Callable[[Subject], None]] = {"q": _q, "paths": _paths, "graph": _graph}


def check(config: Config) -> None:
    for name in config.show:
        checks.one_of("show", name, EXHIBITS)
    if config.agent is None and not config.show:
        raise ConfigError(f"With no agent, say what to show=[...]: {', '.join(EXHIBITS)}")


def show(config: Config, name: str, job: Job | None) -> None:
    if config.show:
        print(f"\n== {name}")
        subject = Subject(config, *scene(config), job, name)
        for exhibit in config.show:
            EXHIBITS[exhibit](subject)

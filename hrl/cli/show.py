"""What the `hrl` command prints and draws once its jobs are done."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hrl
from hrl.cli.jobs import build_agent, scene
from hrl.cli.schema import Config
from hrl.cli.terms import ConfigError
from hrl.core import checks
from hrl.options.option import Primitive, names_of
from hrl.results import naming, tables
from hrl.results.job import Job
from hrl.results.outputs import outputs
from hrl.results.results import Results


def overview(results: Results, config: Config) -> None:
    """The summary table and the learning curves of a command's jobs."""
    out, summary = Path(config.out), results.summary(config.metric)
    fits = naming.fits(results.jobs)
    with outputs(out, outdated="curves.*png") as made:
        (made.drafts / "summary.csv").write_bytes(tables.as_csv(summary).encode())
        if fits:
            results.plot(config.metric, x=config.x, path=made.drafts / "curves.png")
    print(tables.as_text(summary), end="\n\n")
    advice = "" if fits else f". For figures of so many jobs: hrl-report {out}"
    print(f"Wrote {' and '.join(map(str, made.published.values()))}{advice}")


class Subject(NamedTuple):
    """One job, for `show=`. With no agent, `job` is None and the exact answers are shown."""

    config: Config
    world: Any
    options: list[Any]
    job: Job | None
    name: str

    def q(self) -> np.ndarray:
        """The first seed's learned values, or else the optimal ones."""
        if self.job is None:
            return hrl.solve(self.world, self.options).Q
        return self.job.first_seed().dense("q")[0]

    def figure(self, kind: str, draw: Callable[..., Any], *arguments: Any, **keywords: Any) -> None:
        name = f"{kind}-{naming.file_name(self.name)}.{'gif' if kind == 'episode' else 'png'}"
        with outputs(Path(self.config.out)) as made:
            draw(self.world, *arguments, **keywords, path=made.drafts / "figures" / name)
        print(f"Wrote {made.published[name]}")


def _q(subject: Subject) -> None:
    frame = pd.DataFrame(
        subject.q(), list(map(str, subject.world.labels)), names_of(subject.options)
    )
    frame = frame.replace(-np.inf, np.nan)
    scaled = 100 * frame / (frame.abs().max(axis=None) or 1)
    for title, table in [("Q", frame), ("Q, as a percentage of its largest entry", scaled)]:
        print(f"{title}:")
        print(table.to_string(na_rep="-", float_format="{:.4g}".format, max_rows=40))


def _paths(subject: Subject) -> None:
    world, q = subject.world, subject.q()
    print("Best paths:")
    for start in (world.labels[s] for s in np.flatnonzero(world.start)[:20]):
        paths = ["-".join(map(str, path)) for path in hrl.best_paths(world, q, start, most=10)]
        print(f"  from {start}: {', '.join(paths) or 'none reaches the end'}")


def _optimum(subject: Subject) -> None:
    world, options = subject.world, subject.options
    for name, solution in {
        "over these options": hrl.solve(world, options),
        "over them, with interruption": hrl.solve(world, options, interrupt=True),
        "over the primitives": hrl.solve(world),
    }.items():
        print(f"Optimal value {name}: {solution.value:.10g} ± {solution.error_bound:.1g}")


def _options(subject: Subject) -> None:
    extended = [o for o in subject.options if not isinstance(o, Primitive)] or subject.options
    subject.figure("options", hrl.draw.options, extended[: hrl.draw.grids.MOST_OPTIONS])


def _episode(subject: Subject) -> None:
    if subject.job is None:
        raise ConfigError("An episode needs an agent")
    agent = build_agent(subject.config, scene(subject.config)[1])
    played = hrl.play(subject.world, agent, Results([subject.job]))
    subject.figure("episode", hrl.draw.episode, played)


SHOWN: dict[str, Callable[[Subject], None]] = {
    "q": _q,
    "paths": _paths,
    "optimum": _optimum,
    "options": _options,
    "episode": _episode,
    "graph": lambda s: s.figure("graph", hrl.draw.graph, s.q(), title=s.name),
    "values": lambda s: s.figure("values", hrl.draw.values, s.q().max(axis=1), title=s.name),
    "policy": lambda s: s.figure("policy", hrl.draw.policy, s.q(), s.options, title=s.name),
    "sweeps": lambda s: s.figure(
        "sweeps", hrl.draw.sweeps, {s.name: hrl.value_iteration(s.world, s.options, sweeps=3)}
    ),
}


def check(config: Config) -> None:
    for name in config.show:
        checks.one_of("show", name, SHOWN)
    if config.agent is None and not config.show:
        raise ConfigError(f"With nothing to learn, give show=[...], from: {', '.join(SHOWN)}")


def show(config: Config, name: str, job: Job | None) -> None:
    if config.show:
        print(f"\n== {name}")
        world, options = scene(config)
        if job and job.keeps_agents:
            with contextlib.suppress(ValueError):  # Some functions are not found again.
                options = Results([job]).options()
        subject = Subject(config, world, options, job, name)
        for kind in config.show:
            SHOWN[kind](subject)

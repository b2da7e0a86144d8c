"""What the scripts share: claims and their verdicts, intervals as text, and a plain figure."""

import enum
import itertools
import math
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hrl
from hrl.results import canvas, plots, statistics, tables

OUT = Path("results/reproduce")
READING_ERROR = 0.15
"""How well a number can be read off a paper's plot. It is the one margin that verdicts allow."""


class Verdict(enum.Enum):
    HOLDS = "reproduced"
    FAILS = "NOT reproduced"
    UNSETTLED = "UNSETTLED"
    NONE = "demonstration"

    @classmethod
    def of(cls, is_true: Any) -> Verdict:
        return cls.HOLDS if is_true else cls.FAILS

    def __and__(self, other: Verdict) -> Verdict:
        """Of a claim that needs both."""
        return next(v for v in (Verdict.FAILS, Verdict.UNSETTLED, self) if v in (self, other))


class Estimate(NamedTuple):
    """A mean over seeds, and its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return tables.estimate(*self)

    def within(self, least: float = -math.inf, most: float = math.inf) -> Verdict:
        """It takes the whole interval to settle a claim, either way."""
        if least < self.low and self.high < most:
            return Verdict.HOLDS
        return Verdict.FAILS if self.high <= least or most <= self.low else Verdict.UNSETTLED


class Claim(NamedTuple):
    """A demonstration has no verdict, for want of a checked source to agree with.

    Attributes:
        again: our figure on a second set of seeds.
    """

    claim: str
    published: str
    ours: str
    verdict: Verdict = Verdict.NONE
    again: str = ""


class Seeds(NamedTuple):
    """One of several sets of seeds, which share none."""

    number: int = 0

    def __call__(self, count: int) -> range:
        return range(10**6 * self.number, 10**6 * self.number + count)

    def pilot(self, count: int) -> range:
        """Others again, to tune on."""
        return range(10**6 * (self.number + 1) - count, 10**6 * (self.number + 1))


def replicated(experiment: Callable[[Path, Seeds], list[Claim]], out: Path) -> list[Claim]:
    """Run it on two sets of seeds. A verdict on which they differ is unsettled."""
    with tempfile.TemporaryDirectory() as unused:
        first, second = experiment(out, Seeds(0)), experiment(Path(unused), Seeds(1))
    return [
        a._replace(verdict=a.verdict if a.verdict is b.verdict else Verdict.UNSETTLED, again=b.ours)
        for a, b in zip(first, second, strict=True)
    ]


def as_table(claims: list[Claim]) -> pd.DataFrame:
    rows = [(c.claim, c.published, c.ours, c.again, c.verdict.value) for c in claims]
    table = pd.DataFrame(rows, columns=["Claim", "Published", "Ours", "On other seeds", "Verdict"])
    return table.loc[:, (table != "").any()]


def script(reproduce: Callable[[Path], list[Claim]]) -> None:
    """Run one paper's experiments, into the folder on the command line."""
    out = Path(sys.argv[1]) if len(sys.argv) > 1 else OUT
    print(tables.as_markdown(as_table(reproduce(out))), f"Figures are in {out}", sep="\n")


def estimate(runs: Any) -> Estimate:
    return Estimate(*map(float, statistics.mean_interval(np.asarray(runs))))


def falls_to_nothing(errors: list[Any]) -> Verdict:
    """Whether each seed's error, at growing budgets, keeps falling and ends as good as 0."""
    verdict = estimate(np.divide(errors[-1], errors[0])).within(most=READING_ERROR)
    for earlier, later in itertools.pairwise(errors):
        verdict &= estimate(np.subtract(later, earlier)).within(most=0)
    return verdict


def finals(
    results: hrl.Results, names: Any = None, metric: str | None = None, measure: str = "final"
) -> str:
    return "; ".join(
        f"{n} {estimate(results.scores(n, metric, measure))}" for n in names or results.names
    )


def difference(
    results: hrl.Results, a: str, b: str, metric: str | None = None, measure: str = "auc"
) -> Estimate:
    """a minus b, paired by seed."""
    row = results.compare(a, b, metric, measure).iloc[0]
    return Estimate(row.difference, row.low, row.high)


@canvas.styled
def lines(
    path: Path, panels: Mapping[str, Mapping[str, Mapping[Any, Any]]], xlabel: str, **scales: Any
) -> None:
    """`panels[y label][line][x]` holds a number for each run."""
    height = max(map(plots.height_for, panels.values()))
    figure, all_axes = canvas.panels(len(panels), path, height=height)
    for axes, (ylabel, panel) in zip(all_axes, panels.items(), strict=True):
        handles = []
        for i, line in enumerate(panel.values()):
            mean, low, high = np.transpose([estimate(runs) for runs in line.values()])
            style = plots.line_style(i)
            axes.fill_between(list(line), low, high, color=style["color"], alpha=0.25, lw=0)
            handles += axes.plot(list(line), mean, marker="o", markersize=2.5, **style)
        axes.set(**{"xlabel": xlabel, "ylabel": ylabel, "xscale": "log", **scales})
        has_runs = any(len(runs) > 1 for line in panel.values() for runs in line.values())
        plots.add_legend(axes, handles, list(panel), "Means, with 95% intervals" * has_runs)
    canvas.finish(figure, path)

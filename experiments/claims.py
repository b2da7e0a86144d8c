"""What the scripts share: a claim, intervals as text, and a plain figure."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import hrl
from hrl.analysis import canvas, plots, statistics, tables

OUT = Path("results/reproduce")


class Claim(NamedTuple):
    """`holds` is None for a demonstration: something with no checked source to agree with."""

    claim: str
    published: str
    ours: str
    holds: bool | np.bool_ | None = None


def as_table(claims: list[Claim]) -> pd.DataFrame:
    verdicts = {True: "reproduced", False: "NOT reproduced", None: "demonstration"}
    rows = [(*c[:3], verdicts[None if c.holds is None else bool(c.holds)]) for c in claims]
    return pd.DataFrame(rows, columns=["Claim", "Published", "Ours", "Verdict"])


def script(reproduce: Callable[[Path], list[Claim]]) -> None:
    """Run one paper's experiments, into the folder on the command line."""
    out = Path(sys.argv[1]) if len(sys.argv) > 1 else OUT
    print(tables.as_markdown(as_table(reproduce(out))), f"Figures are in {out}", sep="\n")


def interval(runs: Any) -> tuple[float, float, float]:
    mean, low, high = map(float, statistics.mean_interval(np.asarray(runs)))
    return mean, low, high


def estimate(runs: Any) -> str:
    return tables.estimate(*interval(runs))


def finals(
    results: hrl.Results, names: Any = None, metric: str | None = None, measure: str = "final"
) -> str:
    return "; ".join(
        f"{n} {estimate(results.scores(n, metric, measure))}" for n in names or results.names
    )


def difference(
    results: hrl.Results, a: str, b: str, metric: str | None = None, measure: str = "auc"
) -> tuple[str, float, float]:
    """a minus b, paired by seed: as text, and the ends of its interval."""
    row = results.compare(a, b, metric, measure).iloc[0]
    return tables.estimate(row.difference, row.low, row.high), row.low, row.high


@canvas.styled
def lines(
    path: Path, panels: Mapping[str, Mapping[str, Mapping[Any, Any]]], xlabel: str, **scales: Any
) -> None:
    """`panels[y label][line][x]` holds a number for each run."""
    most = max(map(len, panels.values()))
    figure, all_axes = canvas.panels(len(panels), path, height=2.5 + 0.15 * most)
    for axes, (ylabel, panel) in zip(all_axes, panels.items(), strict=True):
        handles = []
        for i, line in enumerate(panel.values()):
            mean, low, high = np.transpose([interval(runs) for runs in line.values()])
            style = plots.line_style(i)
            axes.fill_between(list(line), low, high, color=style["color"], alpha=0.25, lw=0)
            handles += axes.plot(list(line), mean, marker="o", markersize=2.5, **style)
        axes.set(**{"xlabel": xlabel, "ylabel": ylabel, "xscale": "log", **scales})
        plots.add_legend(axes, handles, list(panel), "Means, with 95% intervals")
    canvas.finish(figure, path)

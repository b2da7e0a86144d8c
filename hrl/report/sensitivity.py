"""A score against one numeric setting."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from hrl.results import canvas, plots, selection, statistics
from hrl.results.job import Job
from hrl.results.results import Results


def slices(jobs: list[Job], winners: list[Job], key: str) -> dict[str, list[Job]]:
    """For each winner, the jobs that differ from it in this setting alone, in its order."""

    def others(job: Job) -> dict[str, Any]:
        return {"agent": job.agent} | {k: v for k, v in job.settings.items() if k != key}

    lines, with_agent = {}, len({job.agent for job in jobs}) > 1
    for winner in winners:
        rest = others(winner)
        line = [j for j in jobs if selection.is_number(j.settings[key]) and others(j) == rest]
        if len(line) > 1:
            shown = [f"{k}={v}" for k, v in rest.items() if v is not None and k != "agent"]
            name = " ".join([winner.agent] * (with_agent or not shown) + shown)
            lines[name] = sorted(line, key=lambda job: job.settings[key])
    return lines


@canvas.styled
def figure(
    results: Results, lines: dict[str, list[Job]], key: str, metric: str, measure: str, path: Any
) -> Figure:
    drawn, (axes,) = canvas.panels(1, path, height=plots.height_for(lines))
    handles = []
    for i, jobs in enumerate(lines.values()):
        runs = (results.scores(job, metric, measure).to_numpy() for job in jobs)
        mean, low, high = np.transpose([statistics.mean_interval(r) for r in runs])
        x, style = [job.settings[key] for job in jobs], plots.line_style(i)
        axes.fill_between(x, low, high, color=style["color"], alpha=0.25, lw=0)
        handles += axes.plot(x, mean, marker="o", markersize=2.5, **style)
    every = [job for jobs in lines.values() for job in jobs]
    tried = sorted({job.settings[key] for job in every})
    if tried[0] > 0 and tried[-1] >= 8 * tried[0] and np.ptp(np.diff(tried)) > 1e-9:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    if len(tried) <= 6 and all(len(f"{value:g}") <= 6 for value in tried):
        axes.set_xticks(tried, [f"{value:g}" for value in tried])
    axes.set(xlabel=canvas.text(key), ylabel=f"{plots.metric_label(metric)} ({measure})")
    caption = plots.BANDS["bootstrap"][1].format(plots.seeds_label(every))
    plots.add_legend(axes, handles, list(lines), caption)
    return canvas.finish(drawn, path)

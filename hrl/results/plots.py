"""Learning curves with bands."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from hrl.core import checks
from hrl.results import canvas, statistics
from hrl.results.curves import Curve, smoothed
from hrl.results.job import Job
from hrl.results.naming import MOST_LINES, MOST_PANELS, by_world, fits, line_label
lazy from hrl.results.results import Results

BANDS: dict[str, Any] = {
    "bootstrap": (statistics.mean_interval, "Mean of {} seeds, with its 95% interval"),
    "tolerance": (statistics.tolerance_interval, "Median of {} seeds; 90% of runs, 95% confidence"),
}
_AXES = {"episodes": "Episodes", "steps": "Primitive steps"}
_METRICS = {
    "steps": "Steps per episode",
    "reward": "Reward per episode",
    "value": "Greedy value",
    "q_error": "RMS error of Q",
    "part.won": "Share of games won",
}


def metric_label(metric: str) -> str:
    plain = metric.replace("_", " ") if "." not in metric else metric
    return canvas.text(_METRICS.get(metric, plain[0].upper() + plain[1:]))


def line_style(i: int) -> dict[str, Any]:
    dash, colour = divmod(i, len(canvas.COLOURS))
    return {"color": canvas.COLOURS[colour], "linestyle": canvas.DASHES[dash]}


def seeds_label(jobs: list[Job]) -> str:
    counts = sorted({len(job.seeds) for job in jobs})
    return str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"


def height_for(labels: Iterable[str]) -> float:
    """Of a panel, in inches, with a legend in which long labels take several lines."""
    return 2.5 + 0.15 * sum(canvas.text(label).count("\n") + 1 for label in labels)


def add_legend(axes: Any, lines: list[Any], labels: list[str], title: str) -> None:
    """Below the axes, where it hides nothing. Given outright, labels may begin with "_"."""
    shift = ScaledTranslation(-0.3, -0.45, axes.figure.dpi_scale_trans)
    axes.legend(
        lines,
        [canvas.text(label) for label in labels],
        title=title,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=axes.transAxes + shift,
        borderaxespad=0,
        borderpad=0,
        alignment="left",
    )


@canvas.styled
def learning_curves(
    results: Results, metric: str, x: str | None, band: str, log_x: bool | None, path: Any
) -> Figure:
    interval, caption = BANDS[checks.one_of("band", band, BANDS)]
    worlds, x = by_world(results.jobs), x or results.usual_axis(metric)
    most = max(map(len, worlds.values()))
    if not fits(results.jobs):
        raise ValueError(
            f"A figure holds {MOST_PANELS} worlds of {MOST_LINES} curves, not {len(worlds)} of"
            f" {most}. Pick some with results.select(...), or use hrl-report"
        )
    # Time to a goal falls fastest at first, which a logarithmic axis of episodes spreads out.
    logarithmic = (metric, x) == ("steps", "episodes") if log_x is None else log_x
    drawn = {}
    for title, jobs in worlds.items():
        smooth = (smoothed(c, logarithmic) for c in type(results)(jobs).curves_of(metric, x))
        drawn[title] = [(line, interval(line.values)) for line in smooth]
    with_agent = len({job.agent for job in results.jobs}) > 1
    named = {title: [line_label(job, with_agent) for job in jobs] for title, jobs in worlds.items()}
    height = max(map(height_for, named.values()))
    figure, all_axes = canvas.panels(len(worlds), path, height=height)
    for axes, (title, jobs) in zip(all_axes, worlds.items(), strict=True):
        lines = [_draw(axes, *pair, line_style(i)) for i, pair in enumerate(drawn[title])]
        labels = named[title]
        for label, line in _references(axes, jobs, metric, [c for c, _ in drawn[title]]).items():
            lines.append(line)
            labels.append(label)
        axes.set(title=canvas.text(title), xlabel=_AXES[x], ylabel=metric_label(metric))
        _scale(axes, metric, logarithmic, [bounds.centre for _, bounds in drawn[title]])
        seeds = seeds_label(jobs)
        add_legend(axes, lines, labels, "One seed" if seeds == "1" else caption.format(seeds))
    return canvas.finish(figure, path)


def _draw(axes: Any, curve: Curve, bounds: statistics.Interval, style: dict[str, Any]) -> Any:
    axes.fill_between(curve.x, bounds.low, bounds.high, color=style["color"], alpha=0.25, lw=0)
    running = (~np.isnan(curve.values)).sum(axis=0)
    if (some := (running > 0) & (running < len(curve.values))).any():
        survivors = np.nanmean(curve.values[:, some], axis=0)
        axes.plot(curve.x[some], survivors, color=style["color"], lw=0.6, alpha=0.4)
    marker = "o" if np.isfinite(bounds.centre).sum() == 1 else ""
    return axes.plot(curve.x, bounds.centre, marker=marker, markersize=3, **style)[0]


def _references(axes: Any, jobs: list[Job], metric: str, drawn: list[Curve]) -> dict[str, Any]:
    """Draw the optima, and return them with any other line that needs explaining."""
    lines = {}
    if any(len(set(np.isnan(curve.values).sum(axis=1))) > 1 for curve in drawn):
        lines["faint: only the runs that lasted so long"] = axes.plot([], color="0.6", lw=0.6)[0]
    optima = [job.facts.get("optimum", {}).get(metric) for job in jobs]
    flat = jobs[0].facts.get("flat_optimum", {}).get(metric)
    for i, optimum in enumerate(optima):
        if optimum is not None and (
            flat is None or not np.isclose(optimum, flat, rtol=1e-6, atol=0)
        ):
            axes.axhline(optimum, color=line_style(i)["color"], lw=0.8, ls=":")
            lines["best over that agent's options"] = axes.plot([], color="0.5", lw=0.8, ls=":")[0]
    if flat is not None:
        lines["optimum"] = axes.axhline(flat, color="black", lw=0.7, ls="--")
    return lines


def _scale(axes: Any, metric: str, logarithmic: bool, centres: list[np.ndarray]) -> None:
    values = np.concatenate(centres)
    values = values[np.isfinite(values)]
    if metric == "steps" and len(values) and values.max() > 8 * values.min():
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    if logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))

"""Decides what a study's report holds, and writes its files and its page."""

import base64
import html
from pathlib import Path
from typing import Any

import pandas as pd

from hrl.report import methods, sensitivity
from hrl.results import naming, selection, tables
from hrl.results.job import Job
from hrl.results.outputs import outputs
from hrl.results.results import Results

_MOST_CURVES = 8
_MOST_FIGURES = 24
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #ddd }
div, pre { max-height: 32rem; overflow: auto }
img { width: 30rem; max-width: 100%; vertical-align: top }
.warning { background: #fde8c8; padding: .5rem 1rem }
"""


def write_report(
    results: Results,
    folder: Path,
    *,
    metric: str | None = None,
    measure: str = "auc",
    baseline: Any = None,
    x: str | None = None,
    band: str = "bootstrap",
    warnings: list[str],
) -> Path:
    """Write everything into `folder`, and return the path of the page."""
    with outputs(folder, outdated="*") as made:
        report = _Report(results, made.drafts, metric or results.usual_metric(), measure)
        report.page += [f'<p class="warning">{html.escape(warning)}</p>' for warning in warnings]
        summary = results.summary(report.metric)
        winners = report.winners()
        report.curves(winners, x, band)
        report.sensitivities(winners)
        report.table("summary", summary, tables.readable(summary), tables.caption(summary))
        if report.fresh and len(selection.families(results.jobs)) < len(results.jobs):
            report.best()
        report.comparisons(winners, baseline)
        report.methods()
        report.index()
    return made.published["index.html"]


class _Report:
    def __init__(self, results: Results, folder: Path, metric: str, measure: str) -> None:
        self.results, self.folder, self.metric, self.measure = results, folder, metric, measure
        self.page: list[str] = []
        self.fresh: dict[str, list[int]] = {}

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode())

    def index(self) -> None:
        head = '<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>hrl report</title>'
        head += f"<style>{_STYLE}</style>"
        self.write("index.html", "\n".join([head, "<h1>hrl report</h1>", *self.page, "</html>\n"]))

    def section(self, title: str, text: str = "") -> None:
        self.page.append(f"<h2>{html.escape(title)}</h2><p>{html.escape(text)}</p>")

    def figure(self, stem: str, draw: Any) -> None:
        paths = [self.folder / f"{stem}.{suffix}" for suffix in ("pdf", "png")]
        draw(paths)
        image = base64.b64encode(paths[1].read_bytes()).decode()
        self.page.append(f'<img alt="{html.escape(stem)}" src="data:image/png;base64,{image}">')

    def table(self, stem: str, numbers: pd.DataFrame, shown: pd.DataFrame, caption: str) -> None:
        self.write(f"{stem}.csv", tables.as_csv(numbers))
        self.write(f"{stem}.md", f"{tables.markdown_text(caption)}\n\n{tables.as_markdown(shown)}")
        self.write(f"{stem}.tex", f"% {tables.latex_text(caption)}\n{tables.as_latex(shown)}")
        self.section(stem.capitalize(), caption)
        self.page.append(f"<div>{tables.as_html(shown)}</div>")

    def winners(self) -> list[Job]:
        """The jobs of each family's best setting; or all, if no seeds can be spared to pick."""
        families = selection.families(self.results.jobs).values()
        if not all(map(selection.can_pick, families)):
            return self.results.jobs
        picks = [selection.pick(self.results, f, self.metric, self.measure) for f in families]
        self.fresh = {job.name: pick.fresh for pick in picks for job in pick.draws}
        return [job for pick in picks for job in pick.draws]

    def on_fresh_seeds(self, jobs: list[Job]) -> Results:
        """These jobs on the seeds that all have and that picked none of them."""
        seeds = set.intersection(*(set(self.fresh.get(job.name, job.seeds)) for job in jobs))
        return Results([job.on(sorted(seeds)) for job in jobs] if seeds else jobs)

    def curves(self, winners: list[Job], x: str | None, band: str) -> None:
        self.section("Learning curves")
        worlds, best = naming.by_world(self.results.jobs), naming.by_world(winners)
        for world, jobs in list(worlds.items())[:_MOST_FIGURES]:
            shown = Results(jobs)
            if len(jobs) > _MOST_CURVES:
                shown = self.on_fresh_seeds(best[world][: naming.MOST_LINES])
                self.page.append(
                    f"<p>{len(shown.jobs)} of {len(jobs)} settings: each family's best.</p>"
                )
            stem = f"curves-{naming.file_name(world)}" if world else "curves"
            self.figure(stem, lambda path, r=shown: r.plot(self.metric, x=x, band=band, path=path))
        if len(worlds) > _MOST_FIGURES:
            self.page.append(f"<p>These are the first {_MOST_FIGURES} of {len(worlds)} worlds.</p>")

    def sensitivities(self, winners: list[Job]) -> None:
        keys = [key for key in self.results.varied if not selection.is_seed(key)]
        found = {key: sensitivity.slices(self.results.jobs, winners, key) for key in keys}
        if any(found.values()):
            self.section("Sensitivity", "Each line varies one setting, from a family's best job.")
        for key, lines in found.items():
            names = list(lines)[: _MOST_CURVES * _MOST_FIGURES]
            for i in range(0, len(names), _MOST_CURVES):
                some = {name: lines[name] for name in names[i : i + _MOST_CURVES]}
                stem = f"sensitivity-{naming.file_name(key)}" + (
                    f"-{i // _MOST_CURVES + 1}" if i else ""
                )
                arguments = self.results, some, key, self.metric, self.measure
                self.figure(stem, lambda path, given=arguments: sensitivity.figure(*given, path))

    def best(self) -> None:
        table = self.results.best(self.metric, self.measure)
        caption = (
            f"The best setting of each family by {self.measure} {self.metric}, scored only on seeds"
            " that did not pick it. Where a setting is at the edge of its range, widen the range."
        )
        self.table("best", table, tables.with_interval(table, self.measure), caption)

    def comparisons(self, winners: list[Job], baseline: Any) -> None:
        """Within each world and budget, against the baseline or else the first job."""
        pairs: dict[Any, list[Job]] = {}
        for job in winners:
            budget = job.config.get("episodes"), job.config.get("steps")
            pairs.setdefault((naming.world_label(job), budget), []).append(job)
        rivals = []
        for jobs in pairs.values():
            shown = self.on_fresh_seeds(jobs)
            if len(jobs) > 1 and all(job.seeds == shown.jobs[0].seeds for job in shown.jobs):
                base = shown.jobs[0] if baseline is None else shown.job(baseline)
                rivals += [(job, base) for job in shown.jobs if not selection.are_draws(job, base)]
        if rivals:
            table = self.results.compare_pairs(rivals, self.metric, self.measure)
            shown_table = tables.with_interval(
                table.drop(columns=["metric", "measure"]), "difference"
            )
            caption = (
                f"{self.measure} {self.metric} of a minus b, paired by seed. The 95% intervals hold"
                " all at once (Bonferroni), and p is corrected by Holm's method."
            )
            self.table("comparisons", table, shown_table, caption)

    def methods(self) -> None:
        text, entries = (
            methods.paragraph(self.results.jobs, self.metric),
            methods.bibliography(self.results.jobs),
        )
        self.write("methods.md", tables.markdown_text(text) + "\n")
        self.write("methods.tex", f"{tables.latex_text(text)} See \\cite{{{','.join(entries)}}}.\n")
        self.write("references.bib", bibtex := "\n".join(entries.values()))
        self.section("Methods", text)
        self.page.append(f"<pre>{html.escape(bibtex)}</pre>")

"""Summaries as text, CSV, Markdown, LaTeX and HTML. Users' names stay plain text in each."""

import html
import math
import re
import unicodedata
from typing import Any

import pandas as pd

from hrl.results.scores import MEASURES

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "−": "$-$",
    "Δ": r"$\Delta$",
    "×": r"$\times$",
    "λ": r"$\lambda$",
    "ε": r"$\varepsilon$",
    **{c: f"$\\{unicodedata.name(c).split()[-1].lower()}$" for c in "αβγδηθμπρστφω"},
}


def estimate(mean: float, low: float, high: float) -> str:
    """A mean and its interval, to the second digit of the interval's width."""
    if not (math.isfinite(high - low) and high - low > 1e-9 * abs(mean)):
        return f"{mean:.4g}"
    places = max(0, 1 - math.floor(math.log10(high - low)))
    form = f".{places}f" if places <= 8 else ".3g"
    return f"{mean:{form}} [{low:{form}}, {high:{form}}]"


def _strings(table: pd.DataFrame) -> pd.DataFrame:
    def shown(cell: Any) -> str:
        return "" if pd.isna(cell) else f"{cell:.6g}" if isinstance(cell, float) else str(cell)

    return table.astype(object).map(shown)


def with_interval(table: pd.DataFrame, column: str, prefix: str = "") -> pd.DataFrame:
    """The table as strings, with the columns `low` and `high` moved in beside their mean."""
    bounds = [f"{prefix}low", f"{prefix}high"]
    shown = _strings(table.drop(columns=bounds))
    shown[column] = list(
        map(estimate, table[column], *(table[bound] for bound in bounds), strict=False)
    )
    return shown.assign(p=[f"{p:.2g}" for p in table["p"]]) if "p" in table else shown


def readable(summary: pd.DataFrame) -> pd.DataFrame:
    """`Results.summary` as strings, each score beside its interval."""
    settings = [
        key for key in summary if key.partition("_")[0] not in (*MEASURES, "metric", "seeds")
    ]
    scores = {m: with_interval(summary, m, f"{m}_")[m] for m in MEASURES}
    return _strings(summary[[*settings, "seeds"]]).assign(**scores)


def caption(summary: pd.DataFrame) -> str:
    return (
        f"{summary['metric'].iloc[0]}: mean over seeds [95% bootstrap interval, no narrower than"
        " Student's t] at the first point, over the whole run (auc) and over its last tenth (final)"
    )


def as_text(summary: pd.DataFrame) -> str:
    return f"{caption(summary)}\n{readable(summary).to_string(index=False, max_rows=60)}"


def as_csv(table: pd.DataFrame) -> str:
    """A spreadsheet would run a cell that begins like a formula, so that gets an apostrophe."""

    def inert(cell: Any) -> Any:
        return (
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
        )

    return table.astype(object).map(inert).rename(columns=inert).to_csv(index=False)


def _rows(table: pd.DataFrame, escape: Any) -> list[list[str]]:
    return [[escape(str(cell)) for cell in row] for row in [table.columns, *table.to_numpy()]]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", " ".join(text.splitlines()))


def as_markdown(table: pd.DataFrame) -> str:
    head, *body = _rows(table, markdown_text)
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *body])


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in text)
    return re.sub(r"-(?=-)", "-{}", escaped)


def as_latex(table: pd.DataFrame) -> str:
    """A `tabular` for the booktabs package."""
    head, *body = (" & ".join(row) + r" \\" for row in _rows(table, latex_text))
    # A hyphen before a number is a minus sign.
    body = [re.sub(r"(?:^|(?<=[ }]))-(?=\d)", "$-$", row) for row in body]
    lines = [rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*lines, *body, r"\bottomrule", r"\end{tabular}", ""])


def as_html(table: pd.DataFrame) -> str:
    head, *body = _rows(table, html.escape)
    rows = ["<th>" + "<th>".join(head), *("<td>" + "<td>".join(row) for row in body)]
    return "<table>" + "".join(f"\n<tr>{row}" for row in rows) + "\n</table>"

"""An edge list: a row for each edge, or for each outcome of an action."""

import io
import re

import numpy as np
import pandas as pd

from hrl.core.checks import SUM_TOLERANCE, first_true
from hrl.core.labels import Labels
from hrl.core.outcomes import Listing
from hrl.core.sources.edges import edges_with_actions, plain_edges
from hrl.envs.graph_files.cells import Sheet, names

_HEADINGS = {
    "from": "from source src origin start state s u fromstate fromnode",
    "to": "to target dst dest destination end next nextstate s' s2 v tostate tonode",
    "reward": "reward rewards r weight",
    "action": "action a",
    "probability": "probability prob p",
}
_MEANING = {word: meaning for meaning, words in _HEADINGS.items() for word in words.split()}


def columns_of(cells: list[str]) -> dict[str, int] | None:
    """Where each known column is, if this row is an edge list's header."""
    words = [re.sub(r"\(.*\)|[^a-z0-9']", "", cell.lower()) for cell in cells]
    columns: dict[str, int] = {}
    for word in (word for word in _MEANING if word in words):
        columns.setdefault(_MEANING[word], words.index(word))
    is_header = "from" in columns and "to" in columns
    # A matrix whose states are letters has such words in its header too.
    return columns if is_header and (len(words) <= 5 or len(words[columns["to"]]) > 1) else None


def read(sheet: Sheet, skip: int, width: int, columns: dict[str, int]) -> Listing:
    """The rows after the first `skip` lines."""
    if "reward" not in columns or ("probability" in columns and "action" not in columns):
        missing = "action" if "reward" in columns else "reward"
        raise sheet.error(skip, f"there is no '{missing}' column")
    frame, lines = _body(sheet, skip, width)
    for name in ("from", "to", "action"):
        if name in columns and (i := first_true(frame[columns[name]] == "")) is not None:
            raise sheet.error(lines[i], f"'{name}' is empty")
    numbers = {"probability": np.ones(len(lines))}
    for name in {"reward", "probability"} & set(columns):
        numbers[name] = sheet.numbers(frame[columns[name]], lines.__getitem__)
        if (i := first_true(np.isnan(numbers[name]))) is not None:
            raise sheet.error(lines[i], f"'{name}' is empty. Write a number, or drop the row")
    ends, labels = names(np.stack([frame[columns["from"]], frame[columns["to"]]], 1).ravel())
    source, target = ends[::2], ends[1::2]
    action, actions = names(frame[columns["action"]]) if "action" in columns else (target, labels)
    _, row = np.unique(source.astype(np.int64) * len(actions) + action, return_inverse=True)
    sums = np.bincount(row, numbers["probability"])[row]
    if len(wrong := np.flatnonzero(abs(sums - 1) > SUM_TOLERANCE)):
        i = wrong[0]
        where = ", ".join(map(str, lines[row == row[i]][:5]))
        problem = (
            f"has probabilities that sum to {sums[i]:.9g}"
            if "probability" in columns
            else "is repeated"
        )
        pair = f"state {labels[source[i]]!r}, action {actions[action[i]]!r}"
        raise ValueError(f"{sheet.name}, lines {where}: {pair} {problem}")
    if "action" not in columns:
        return plain_edges(Labels(labels), source, target, numbers["reward"])
    return edges_with_actions(
        Labels(labels), Labels(actions), source, action, next_state=target, **numbers
    )


def _body(sheet: Sheet, skip: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells as (columns, rows), and the rows' lines. Empty rows and comments are left out."""
    try:
        frame = pd.read_csv(
            io.StringIO(
                "\n".join(
                    [
                        sheet.separator.join(["x"] * (width + 1)),
                        *sheet.text.split("\n", skip)[skip:],
                    ]
                )
            ),
            sep=r"\s+" if sheet.separator == " " else sheet.separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        found = re.search(r"line (\d+)|row (\d+)", str(error))
        line = skip - 1 + int(found[1] or int(found[2]) + 1) if found else skip
        raise sheet.error(line, "this row has too many cells, or an open quote") from None
    cells = frame.to_numpy()[1:].T
    filled = cells != ""
    kept = filled.any(axis=0)
    if "#" in sheet.text:
        kept &= ~np.array([cell.startswith("#") for cell in cells[0]], bool)
    lines = skip + 1 + np.flatnonzero(kept)
    if not len(lines):
        raise ValueError(f"{sheet.name} has no edges")
    if (i := first_true(filled[width, kept])) is not None:
        raise sheet.error(lines[i], "this row has more cells than the header")
    return cells[:, kept], lines

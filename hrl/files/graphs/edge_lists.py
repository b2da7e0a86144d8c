"""An edge list: a row for each edge, or for each outcome of an action."""

import re
from typing import Any

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hrl.core.checks import SUM_TOLERANCE, first_true
from hrl.core.labels import Labels
from hrl.files.graphs.cells import distinct, is_word, names
from hrl.files.graphs.sheets import Sheet
from hrl.worlds.outcomes import TERMINATED, Listing
from hrl.worlds.sources.edges import edges_with_actions, plain_edges

_HEADINGS = {
    "from": "from source src origin start state s u fromstate fromnode",
    "to": "to target dst dest destination end next nextstate s' s2 v tostate tonode",
    "reward": "reward rewards r weight",
    "action": "action a",
    "probability": "probability prob p",
    "terminated": "terminated terminal done",
}
_FLAGS = dict.fromkeys(["true", "yes", "1", "1.0"], 1) | dict.fromkeys(
    ["false", "no", "0", "0.0", ""], 0
)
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
    _check_comments(sheet, columns)
    table, lines = sheet.columns(skip, width)
    if not len(lines):
        raise ValueError(f"{sheet.name} has no edges")
    cells = {name: table[place] for name, place in columns.items()}
    for name in filter(cells.__contains__, ["from", "to", "action"]):
        if (i := pc.index(cells[name], "").as_py()) >= 0:
            raise sheet.error(lines[i], f"'{name}' is empty")
    numbers = {"probability": np.ones(len(lines))}
    for name in filter(cells.__contains__, ["reward", "probability"]):
        numbers[name] = sheet.numbers(cells[name], lines.__getitem__)
        if (i := first_true(np.isnan(numbers[name]))) is not None:
            raise sheet.error(lines[i], f"'{name}' is empty. Write a number, or drop the row")
    by_row = np.arange(2 * len(lines)).reshape(2, -1).T.ravel()
    ends, labels = names(pa.concat_arrays([cells["from"], cells["to"]]).take(by_row))
    source, target = ends[::2], ends[1::2]
    if (s := _stray(labels)) is not None:
        line = lines[int((ends == s).argmax()) // 2]
        raise sheet.error(line, f"{labels[s]!r} cannot be a state's name")
    if (i := first_true(numbers["probability"] < 0)) is not None:
        raise sheet.error(lines[i], "'probability' is negative")
    action, actions = names(cells["action"]) if "action" in cells else (target, labels)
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
    ending = (
        TERMINATED * _flags(sheet, cells["terminated"], lines) if "terminated" in cells else None
    )
    if "action" not in columns:
        listing = plain_edges(Labels(labels), source, target, numbers["reward"])
        return attrs.evolve(listing, ending=ending)
    by_edge = numbers if ending is None else {**numbers, "ending": ending}
    return edges_with_actions(
        Labels(labels), Labels(actions), source, action, next_state=target, **by_edge
    )


def _flags(sheet: Sheet, cells: Any, lines: np.ndarray) -> np.ndarray:
    places, spellings = distinct(pc.utf8_lower(cells))
    for i, word in enumerate(spellings.to_pylist()):
        if word not in _FLAGS:
            raise sheet.error(lines[(places == i).argmax()], f"{word!r} is neither true nor false")
    return np.array([_FLAGS[word] for word in spellings.to_pylist()], np.int8)[places]


def _stray(labels: list[Any]) -> int | None:
    """A name that is a spreadsheet's error, starts as a comment does, or is a missing number."""
    if not isinstance(labels[0], str):
        return None
    words = [i for i, name in enumerate(labels) if not name.isdecimal()]
    if len(words) == 1 and labels[words[0]].lower() in {"nan", "na", "n/a", "null", "inf", "-"}:
        return words[0]
    return next((i for i in words if labels[i][:1] in ("#", "")), None)


def _check_comments(sheet: Sheet, columns: dict[str, int]) -> None:
    """An edge from a state such as #1 must not be lost as a comment."""
    for line, comment in sheet.comments.items():
        if re.match(r"#[^\s#]", comment) and comment.count('"') % 2 == 0:
            ((_, cells),) = sheet.split(comment)
            if len(cells) > columns["reward"] and not is_word(cells[columns["reward"]]):
                raise sheet.error(
                    line,
                    f"{cells[0]!r} cannot be a state's name. Rename it or, if this edge is meant to"
                    " be left out, put a blank after the #",
                )

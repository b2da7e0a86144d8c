"""An edge list: a row for each edge, or for each outcome of an action."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd

from hrl.core.checks import SUM_TOLERANCE, first_true
from hrl.core.labels import Labels
from hrl.core.outcomes import Listing
from hrl.core.sources.edges import edges_with_actions, plain_edges
from hrl.envs.graph_files.cells import Sheet, is_comment, names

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
    body = "".join(sheet.text.split("\n", skip)[skip:])
    frame, lines = _tidy_body(sheet, body, skip, width, columns) or _body(sheet, body, skip, width)
    for name in ("from", "to", "action"):
        if name in columns and (i := first_true(np.array(frame[columns[name]] == ""))) is not None:
            raise sheet.error(lines[i], f"'{name}' is empty")
    numbers = {"probability": np.ones(len(lines))}
    for name in (name for name in ("reward", "probability") if name in columns):
        numbers[name] = sheet.numbers(frame[columns[name]].to_numpy(), lines.__getitem__)
        if (i := first_true(np.isnan(numbers[name]))) is not None:
            raise sheet.error(lines[i], f"'{name}' is empty. Write a number, or drop the row")
    both = pd.concat([frame[columns["from"]], frame[columns["to"]]], ignore_index=True)
    ends, labels = names(both.array.take(np.arange(len(both)).reshape(2, -1).T.ravel()))
    source, target = ends[::2], ends[1::2]
    if (s := _stray(labels)) is not None:
        line = lines[int((ends == s).argmax()) // 2]
        raise sheet.error(line, f"{labels[s]!r} cannot be a state's name")
    if (i := first_true(numbers["probability"] < 0)) is not None:
        raise sheet.error(lines[i], "'probability' is negative")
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


def _stray(labels: list[Any]) -> int | None:
    """A name that is a spreadsheet's error, starts as a comment does, or is a missing number."""
    if not isinstance(labels[0], str):
        return None
    words = [i for i, name in enumerate(labels) if not name.isdecimal()]
    if len(words) == 1 and labels[words[0]].lower() in {"nan", "na", "n/a", "null", "inf", "-"}:
        return words[0]
    return next((i for i in words if labels[i][:1] in ("#", "")), None)


def _table(sheet: Sheet, text: str, **settings: Any) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if sheet.separator == " " else sheet.separator,
        header=None,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        **settings,
    )


def _tidy_body(
    sheet: Sheet, body: str, skip: int, width: int, columns: dict[str, int]
) -> tuple[pd.DataFrame, np.ndarray] | None:
    """As `_body`, but with the numbers read by pandas, which is far quicker; None if in doubt."""
    mark = sheet.only_mark(body.replace(",", " ") if sheet.separator == "," else body)
    if not mark or mark == sheet.separator or "#" in body:
        return None
    try:
        frame = _table(sheet, body.rstrip(), decimal=mark)
    except (ValueError, OverflowError):
        return None
    if frame.shape[1] != width or frame[columns["from"]].dtype != frame[columns["to"]].dtype:
        return None
    for name, place in columns.items():
        column = frame[place]
        if name in ("reward", "probability"):
            is_sound = column.dtype.kind in "if" and np.isfinite(column).all()
        else:
            is_sound = column.dtype.kind == "i" or pd.api.types.is_string_dtype(column)
        if not is_sound:
            return None
    is_numbered = any(frame[columns[n]].dtype.kind == "i" for n in {"from", "action"} & {*columns})
    if is_numbered and _has_leading_zeros(body, mark):
        return None
    return frame, skip + 1 + np.arange(len(frame))


def _has_leading_zeros(text: str, mark: str) -> bool:
    """A name such as 007 is not the number 7."""
    codes = np.frombuffer(f" {text}".encode(), np.uint8)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    is_first = ~is_digit[:-2] & (codes[:-2] != ord(mark))
    is_exponent = np.roll(codes[:-2] == ord("e"), 1) & (codes[:-2] == ord("-"))
    return bool((is_first & ~is_exponent & (codes[1:-1] == ord("0")) & is_digit[2:]).any())


def _body(sheet: Sheet, body: str, skip: int, width: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The cells as text, and the rows' lines. Empty rows and comments are left out."""
    top = sheet.separator.join(["x"] * (width + 1))
    if "#" in body:
        body = "\n".join(
            "" if is_comment(line.lstrip(" ").split(sheet.separator)[0].strip()) else line
            for line in body.split("\n")
        )
    try:
        frame = _table(sheet, f"{top}\n{body}", dtype=object)
    except pd.errors.ParserError as error:
        found = re.search(r"line (\d+)|row (\d+)", str(error))
        line = skip - 1 + int(found[1] or int(found[2]) + 1) if found else skip
        raise sheet.error(line, "this row has too many cells, or an open quote") from None
    frame = frame.iloc[1:]
    filled = frame.to_numpy().T != ""
    kept = filled.any(axis=0)
    lines = skip + 1 + np.flatnonzero(kept)
    if not len(lines):
        raise ValueError(f"{sheet.name} has no edges")
    if (i := first_true(filled[width, kept])) is not None:
        raise sheet.error(lines[i], "this row has more cells than the header")
    return frame[kept], lines

"""The numbers and the names in a sheet's cells."""

import contextlib
import math
import re
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLANKS = {"", "-", "–", "—", "nan", "na", "n/a", "#n/a", "none", "null", "x", "-inf"}
_WHOLE = r"^-?(0|[1-9]\d{0,17})([.,]0{1,2})?$"
_SCIENTIFIC = r"^-?(0|[1-9]\d{0,14}|\d(\.\d+)?[eE]\+(0\d|1[0-4]))$"
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MARKS = {
    ".": re.compile(r"[+-]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?"),
}


class NotANumber(ValueError):
    """Raised with the problem, and the place of the cell."""


def _strings(cells: Any) -> Any:
    return pa.array(cells, pa.string()) if isinstance(cells, list) else cells


def distinct(cells: Any) -> tuple[np.ndarray, Any]:
    """Each cell's place among the distinct ones, which come in the order met."""
    encoded = _strings(cells).dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def numbers(cells: Any, decimal: str | None, usual: str | None) -> np.ndarray:
    """NaN where a cell is blank.

    Args:
        decimal: the decimal mark, if it is known.
        usual: the one to take if the cells have no other.
    """
    cells = _strings(cells)
    used = "".join(mark for mark in ".," if pc.any(pc.match_substring(cells, mark)).as_py())
    decimal = decimal or _only_mark(cells, used, usual)
    if decimal and used in ("", decimal):
        with contextlib.suppress(pa.ArrowInvalid):
            dotted = pc.replace_substring(cells, ",", ".") if used == "," else cells
            if np.isfinite(values := np.array(dotted.cast(pa.float64()))).all():
                return values
    codes, spellings = distinct(cells)
    texts = list(map(_tidied, spellings.to_pylist()))
    marks = decimal or _possible_marks(texts)
    values = np.empty(len(texts))
    for i, text in enumerate(texts):
        readings = {value for mark in marks if (value := _number(text, mark)) is not None}
        if len(readings) != 1:
            doubt = "could have a decimal mark or a thousands mark: give decimal='.' or ','"
            problem = doubt if readings else "is not a number"
            raise NotANumber(f"{spellings[i].as_py()!r} {problem}", int((codes == i).argmax()))
        values[i] = readings.pop()
    return values[codes]


def _only_mark(cells: Any, used: str, usual: str | None) -> str | None:
    """The decimal mark, if the cells use no other and it cannot be marking thousands."""
    if used in ("", usual):
        return "."
    is_clear = pc.any(pc.match_substring_regex(cells, r"[.,](\d{1,2}|\d{4,})(\D|$)")).as_py()
    return used if len(used) == 1 and is_clear else None


def _possible_marks(texts: list[str]) -> str:
    telling = [t for t in texts if not _EITHER.fullmatch(t) and ("." in t or "," in t)]
    return "".join(m for m in ".," if all(_number(t, m) is not None for t in telling)) or ".,"


def _tidied(cell: str) -> str:
    text = re.sub(r"[\s'’$€£]", "", cell.lower().replace("−", "-"))
    return re.sub(r"^\((.+)\)$|^–(?=[\d.,])(.+)|^([\d.,]+)-$", r"-\1\2\3", text)


def _number(text: str, mark: str) -> float | None:
    if text in BLANKS:
        return math.nan
    if re.fullmatch(r"-?\d{1,18}/[1-9]\d{0,17}", text):
        return float(Fraction(text))
    digits = text.removesuffix("%")
    if (
        not _MARKS[mark].fullmatch(digits)
        or not re.match(r"[+-]?[.,]?\d", digits)
        or re.match(rf"[+-]?0\d*[^\d{mark}e]", digits)
    ):
        return None
    value = float(digits.replace("," if mark == "." else ".", "").replace(",", "."))
    return None if math.isinf(value) else value / (100 if text != digits else 1)


def is_word(cell: str) -> bool:
    return all(_number(_tidied(cell), mark) is None for mark in ".,")


def names(cells: Any) -> tuple[np.ndarray, list[Any]]:
    """Each cell's number, and the distinct names: ints in order if all are, else text as met."""
    codes, texts = distinct(cells)
    texts = pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), " ")
    whole = None
    if pc.all(pc.match_substring_regex(texts, _WHOLE)).as_py():
        whole = pc.replace_substring_regex(texts, "[.,]0+", "").cast(pa.int64()).to_numpy()
    elif pc.all(pc.match_substring_regex(texts, _SCIENTIFIC)).as_py():
        values = texts.cast(pa.float64()).to_numpy()
        whole = values.astype(np.int64) if (values % 1 == 0).all() else None
    if whole is None:
        place, labels = distinct(texts)
        return place[codes], labels.to_pylist()
    labels, place = np.unique(whole, return_inverse=True)
    return place[codes], labels.tolist()

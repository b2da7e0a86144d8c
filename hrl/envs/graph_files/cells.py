"""The cells of a sheet, and the numbers and names in them."""

import contextlib
import csv
import functools
import io
import itertools
import math
import re
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from hrl.envs.text_grid import read_text

BLANKS = {"", "-", "–", "—", "nan", "na", "n/a", "#n/a", "none", "null", "x", "-inf"}
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_WHOLE = re.compile(r"(-?(0|[1-9]\d{0,17})([.,]0{1,2})?\n)*+")
_SCIENTIFIC = re.compile(r"(-?(0|[1-9]\d*|\d(\.\d+)?[eE]\+\d\d)\n)*+")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MARKS = {
    ".": re.compile(r"[+-]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?(e[+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?"),
}


class Sheet:
    def __init__(self, path: Any, decimal: str | None) -> None:
        self.name, self.text, self.decimal = str(path), read_text(path), decimal
        head = [line for line in self.text[:20_000].splitlines()[:50] if line.strip()]
        if not head:
            raise ValueError(f"{path} is empty")
        head = [re.sub(r'"[^"]*"', "", line) for line in head if not line.startswith("#")]
        shared = (s for s in ";\t|," if 2 * sum(s in line for line in head) >= len(head))
        self.separator = next(shared, " ")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each line's number and cells, but for blank lines and comments."""
        reader = csv.reader(io.StringIO(self.text), delimiter=self.separator, skipinitialspace=True)
        try:
            for row in reader:
                cells = [cell.strip() for cell in row if cell or self.separator != " "]
                if (len(cells) > 1 or any(cells)) and not is_comment(cells[0]):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise self.error(reader.line_num, str(error)) from None

    @functools.cached_property
    def head(self) -> list[tuple[int, list[str]]]:
        return list(itertools.islice(self.rows(), 50))

    def error(self, line: int, problem: str) -> ValueError:
        return ValueError(f"{self.name}, line {line}: {problem}")

    def numbers(self, cells: Any, line_of: Callable[[int], int]) -> np.ndarray:
        """NaN where a cell is blank. Each distinct spelling is read once."""
        if isinstance(cells, np.ndarray) and cells.dtype != object:
            return cells.astype(np.float64)
        cells = np.asarray(cells, object)
        joined = "\n".join(cells.tolist())
        plain = self.only_mark(joined)
        if plain and ("," if plain == "." else ".") not in joined and "_" not in joined:
            with contextlib.suppress(ValueError):
                dotted = cells if plain == "." else joined.replace(",", ".").split("\n")
                values = np.array(dotted, np.float64)
                if len(values) == len(cells) and np.isfinite(values).all():
                    return values
        codes, spellings = pd.factorize(cells)
        values, texts = np.empty(len(spellings)), [_tidied(spelling) for spelling in spellings]
        marks = [plain] if plain else self._marks(texts)
        for i, text in enumerate(texts):
            readings = {value for mark in marks if (value := _number(text, mark)) is not None}
            if len(readings) != 1:
                doubt = "could have a decimal mark or a thousands mark: give decimal='.' or ','"
                problem = doubt if readings else "is not a number"
                raise self.error(line_of(int((codes == i).argmax())), f"{spellings[i]!r} {problem}")
            values[i] = readings.pop()
        return values[codes]

    def only_mark(self, joined: str) -> str | None:
        """The decimal mark, if the cells use no other and it cannot be marking thousands."""
        if self.decimal:
            return self.decimal
        if "," not in joined and (self.separator != ";" or "." not in joined):
            return "."
        used = [mark for mark in ".," if mark in joined]
        is_clear = len(used) == 1 and re.search(r"[.,](\d{1,2}|\d{4,})(?!\d)", joined)
        return used[0] if is_clear else None

    def _marks(self, texts: list[str]) -> list[str]:
        """The decimal marks that the file leaves possible."""
        telling = [t for t in texts if not _EITHER.fullmatch(t) and ("." in t or "," in t)]
        marks = [m for m in ".," if all(_number(t, m) is not None for t in telling)]
        return marks or [".", ","]


def is_comment(cell: str) -> bool:
    return cell.startswith("#") and not _SHEET_ERROR.fullmatch(cell)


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
    codes, spellings = pd.factorize(np.array(cells, object) if isinstance(cells, list) else cells)
    if spellings.dtype.kind == "i":
        distinct, place = np.unique(spellings, return_inverse=True)
        return place[codes], distinct.tolist()
    texts = [" ".join(spelling.split()) for spelling in spellings.tolist()]
    joined = "\n".join(texts) + "\n"
    if _WHOLE.fullmatch(joined):
        whole = np.array(re.sub("[.,]0+", "", joined).split(), np.int64)
    elif _SCIENTIFIC.fullmatch(joined) and all(
        float(text).is_integer() and abs(float(text)) < 1e15 for text in texts
    ):
        whole = np.array(texts, np.float64).astype(np.int64)
    else:
        place, distinct = pd.factorize(np.array(texts, object))
        return place[codes], distinct.tolist()
    distinct, place = np.unique(whole, return_inverse=True)
    return place[codes], distinct.tolist()

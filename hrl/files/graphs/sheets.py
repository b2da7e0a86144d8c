"""A file of rows and cells, with errors that name the line."""

import csv
import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hrl.files.graphs import cells

# A spreadsheet's errors, such as #REF!, begin as comments do.
_COMMENT = re.compile(r"\n *(#(?!(?:N/A|[A-Z/0]+[!?])(?:\W|$)).*)")


class Sheet:
    """Its separator is the one that most of its first lines have.

    Attributes:
        text: with its comments left blank.
        comments: those, by line.
    """

    def __init__(self, path: Any, text: str, decimal: str | None) -> None:
        self.name, self.decimal = str(path), decimal
        if not text or text.isspace():
            raise ValueError(f"{path} is empty")
        parts = _COMMENT.split("\n" + text) if "#" in text else ["\n" + text]
        lines = itertools.accumulate(part.count("\n") + 1 for part in parts[::2])
        self.comments: dict[int, str] = dict(zip(lines, parts[1::2], strict=False))
        self.text = "\n".join(parts[::2])[1:]
        head = [line for line in self.text.lstrip("\n")[:20_000].splitlines()[:50] if line.strip()]
        head = [re.sub(r'"[^"]*"', "", line) for line in head]
        shared = (s for s in ";\t|," if 2 * sum(s in line for line in head) >= len(head))
        self.separator = next(shared, " ")
        if self.separator == " ":
            self.text = self.text.replace("\t", " ")

    def split(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each line's number and cells, but for blank lines."""
        lines = (found[0] for found in re.finditer(r".*\n|.+", text))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        has_open_quote, line = '"' in text and text.count('"') % 2, 0
        try:
            for row in reader:
                if has_open_quote and any("\n" in cell for cell in row):
                    raise self.error(line + 1, "this row has an open quote")
                line, row = reader.line_num, [c.strip() for c in row if c or self.separator != " "]
                if len(row) > 1 or any(row):
                    yield line, row
        except csv.Error as error:
            raise self.error(reader.line_num, str(error)) from None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        return self.split(self.text)

    @functools.cached_property
    def head(self) -> list[tuple[int, list[str]]]:
        return list(itertools.islice(self.rows(), 50))

    def error(self, line: int, problem: str) -> ValueError:
        return ValueError(f"{self.name}, line {line}: {problem}")

    def columns(self, skip: int, width: int) -> tuple[list[Any], np.ndarray]:
        """The cells after the first `skip` lines, as Arrow strings, and their rows' lines."""
        columns, lines = self._regular(skip, width) or self._padded(skip, width)
        filled = functools.reduce(pc.or_, (pc.not_equal(column, "") for column in columns))
        if filled.false_count:
            columns, lines = [column.filter(filled) for column in columns], lines[np.array(filled)]
        return columns, lines

    def _regular(self, skip: int, width: int) -> tuple[list[Any], np.ndarray] | None:
        """Arrow reads a file whose every line is blank or has just `width` cells."""
        body, blank = "".join(self.text.split("\n", skip)[skip:]), []
        # Arrow takes neither a quote after a blank for a quote, nor two blanks for one.
        if '"' in body and (' "' in body or body.count('"') % 2):
            return None
        if self.separator == " " and '"' not in body:
            body = _with_single_blanks(body)
        elif self.separator == " " and ("  " in body or "\n " in body or body.startswith(" ")):
            return None

        def pass_over(row: Any) -> str:
            blank.append(row.number - 1)
            return "error" if row.text.strip(self.separator + " \t") else "skip"

        names = list(map(str, range(width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(body.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**28),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    ignore_empty_lines=False,
                    invalid_row_handler=pass_over,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        n_rows = len(table) + len(blank)
        if '"' in body and n_rows != body.count("\n") + (not body.endswith("\n")):
            return None
        columns = [column.combine_chunks() for column in table.columns]
        if " " in body or "\t" in body:
            columns = list(map(pc.utf8_trim_whitespace, columns))
        return columns, skip + 1 + np.delete(np.arange(n_rows), blank)

    def _padded(self, skip: int, width: int) -> tuple[list[Any], np.ndarray]:
        rows = [(line, row) for line, row in self.rows() if line > skip]
        for line in (line for line, row in rows if any(row[width:])):
            raise self.error(line, "this row has more cells than the header")
        padded = [row + [""] * (width - len(row)) for _, row in rows]
        columns = [pa.array([row[i] for row in padded], pa.string()) for i in range(width)]
        return columns, np.array([line for line, _ in rows], int)

    def numbers(self, texts: Any, line_of: Callable[[int], int]) -> np.ndarray:
        """NaN where a cell is blank."""
        try:
            return cells.numbers(texts, self.decimal, None if self.separator == ";" else ".")
        except cells.NotANumber as error:
            raise self.error(line_of(error.args[1]), error.args[0]) from None


def _with_single_blanks(text: str) -> str:
    """And none at either end of a line."""
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")

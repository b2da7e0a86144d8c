"""A rectangle of characters from text, with errors that name the line."""

import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np

MAX_CELLS = 25_000_000
_CELL = re.compile(r"[^\s,;]")


def read_text(path: Any) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None


@attrs.frozen(eq=False)
class TextGrid:
    """`codes` holds the characters' code points, and `lines` each row's line in the text."""

    name: str
    codes: np.ndarray
    lines: list[int]

    def mask(self, characters: str) -> np.ndarray:
        return np.isin(self.codes, [ord(c) for c in characters], kind="table")

    def error(self, cell: tuple[int, int], problem: str) -> ValueError:
        where = f"{self.name}, line {self.lines[cell[0]]}"
        return ValueError(f"{where}: {chr(self.codes[cell])!r} in cell {cell} {problem}")

    def first(self, mask: np.ndarray) -> tuple[int, int]:
        return divmod(int(mask.argmax()), mask.shape[1])

    def allow(self, meanings: dict[str, str], advice: str = "") -> None:
        """Refuse any character that is not among the keys."""
        if (unknown := ~self.mask("".join(meanings))).any():
            known = "; ".join(f"{' '.join(map(repr, c))} {m}" for c, m in meanings.items() if c)
            raise self.error(
                self.first(unknown), f"is unknown. Known are: {known}. {advice}".strip()
            )


def read(path: Any, *, blanks_are_cells: bool = False) -> TextGrid:
    return parse(read_text(path), str(path), blanks_are_cells=blanks_are_cells)


def parse(text: str, name: str, *, blanks_are_cells: bool = False) -> TextGrid:
    """Cells may stand side by side, or be parted by blanks, commas or semicolons.

    Empty lines, an indent common to all rows, and a first line with the size are passed over.
    """
    if len(text) > 4 * MAX_CELLS:
        raise ValueError(f"{name} is over the limit of {MAX_CELLS:,} cells")
    raw = text.splitlines()
    numbered = [(i, line.rstrip()) for i, line in enumerate(raw, 1) if _CELL.search(line)]
    size = (
        re.fullmatch(r"\s*([1-9]\d{0,8})\s*[,;x× \t]\s*([1-9]\d{0,8})[,;\s]*", numbered[0][1])
        if numbered
        else None
    )
    numbered = numbered[bool(size) :]
    if not numbered:
        raise ValueError(f"{name} is empty")
    lines, rows = map(list, zip(*numbered, strict=True))
    indent = min(len(row) - len(row.lstrip()) for row in rows)
    rows = [row[indent:] for row in rows]
    separator = next((s for s in ",;\t" if all(s in row for row in rows)), None)
    if separator:
        rows = [
            _joined(row, separator, f"{name}, line {line}")
            for line, row in zip(lines, rows, strict=True)
        ]
        width = max(len(row.rstrip()) for row in rows)
        rows = [row[:width] for row in rows]
    else:
        rows = _without_blanks(rows, blanks_are_cells)
    lengths = np.array([len(row) for row in rows])
    usual = int(np.bincount(lengths).argmax())
    for row in np.flatnonzero(lengths != usual)[:1]:
        raise ValueError(
            f"{name}, line {lines[row]}: this row has {lengths[row]} cells, but most have {usual}"
        )
    skipped = sorted(set(range(lines[0], lines[-1])) - set(lines))
    if any(" " in row for row in rows):
        for line in (line for line in skipped if len(raw[line - 1]) >= max(usual - 1, 1)):
            raise ValueError(
                f"{name}, line {line}: this row is all blank. Mark a cell in it, or remove it"
            )
    if size and sorted(map(int, size.groups())) != sorted((len(rows), usual)):
        raise ValueError(
            f"{name} gives its size as {size[0].strip()}, but is {len(rows)} by {usual}"
        )
    if len(rows) * usual > MAX_CELLS:
        raise ValueError(f"{name} is over the limit of {MAX_CELLS:,} cells")
    codes = np.frombuffer("".join(rows).encode("utf-32-le"), np.uint32).reshape(len(rows), usual)
    return TextGrid(name, codes, lines)


def _joined(row: str, separator: str, where: str) -> str:
    cells = [cell.strip(' "') or " " for cell in row.split(separator)]
    if len(joined := "".join(cells)) != len(cells):
        raise ValueError(f"{where}: {max(cells, key=len)!r} is not a single character")
    return joined


def _without_blanks(rows: list[str], blanks_are_cells: bool) -> list[str]:
    if all(not row[1::2].strip() for row in rows):
        return [row[::2] for row in rows]
    is_spaced = not blanks_are_cells and all(max(map(len, row.split())) == 1 for row in rows)
    return ["".join(row.split()) for row in rows] if is_spaced else rows

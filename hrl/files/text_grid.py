"""A rectangle of characters from text, with errors that name the line."""

import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np

MAX_CELLS = 25_000_000
_CELL = re.compile(r"[^\s,;]")
_SIZE = re.compile(r"\s*([1-9]\d{0,8})\s*[,;x× \t]\s*([1-9]\d{0,8})[,;\s]*")
_MOVING_AI = re.compile(r"type \w+ (?:height|width) (\d{1,9}) (?:height|width) (\d{1,9}) map")
_NUMBER = re.compile(r"[-+−]?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d\d?)?")
_FIRST_SYMBOL, _LAST_SYMBOL = 0xF0000, 0x10FFFD  # Unicode's planes for private use.


def read_text(path: Any) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None


@attrs.frozen(eq=False)
class TextGrid:
    """Cells as characters.

    Attributes:
        codes: the characters' code points.
        lines: each row's line in the text.
        numbers: the characters that stand for cells such as -10, with their values.
        is_moving_ai: whether it has the header of the Moving AI benchmarks' maps.
    """

    name: str
    codes: np.ndarray
    lines: list[int]
    numbers: dict[str, float]
    is_moving_ai: bool

    def mask(self, characters: str) -> np.ndarray:
        return np.isin(self.codes, np.array(list(map(ord, characters)), int), kind="table")

    def error(self, cell: tuple[int, int], problem: str) -> ValueError:
        where = f"{self.name}, line {self.lines[cell[0]]}"
        shown = self.numbers.get(character := chr(self.codes[cell]), character)
        return ValueError(f"{where}: {shown!r} in cell {cell} {problem}")

    def first(self, mask: np.ndarray) -> tuple[int, int]:
        return divmod(int(mask.argmax()), mask.shape[1])

    def allow(self, meanings: dict[str, str], advice: str = "", also: str = "") -> None:
        """Refuse any character that is neither among the keys nor in `also`."""
        if (unknown := ~self.mask("".join(meanings) + also)).any():
            known = "; ".join(f"{' '.join(map(repr, c))} {m}" for c, m in meanings.items() if c)
            raise self.error(
                self.first(unknown), f"is unknown. Known are: {known}. {advice}".strip()
            )


def read(path: Any, *, maze_walls: str = "") -> TextGrid:
    return parse(read_text(path), str(path), maze_walls=maze_walls)


def parse(text: str, name: str, *, maze_walls: str = "") -> TextGrid:
    """Cells may stand side by side, or be parted by any blanks, or by commas or semicolons.

    Empty lines, an indent common to all rows, and a header with the size are passed over.

    Args:
        maze_walls: for a Pac-Man maze, its walls. There a blank is always a cell, and a row may
            have walls to spare at its end, as some published layouts do.
    """
    if len(text) > 4 * MAX_CELLS:
        raise ValueError(f"{name} is over the limit of {MAX_CELLS:,} cells")
    raw = text.splitlines()
    numbered = [(i, line.rstrip()) for i, line in enumerate(raw, 1) if _CELL.search(line)]
    size, header = _stated_size([line[:100] for _, line in numbered[:4]])
    if len(numbered) == header:
        raise ValueError(f"{name} is empty")
    lines, rows = map(list, zip(*numbered[header:], strict=True))
    indent = min(len(row) - len(row.lstrip()) for row in rows)
    rows, symbols = [row[indent:] for row in rows], _Symbols(name)
    if separator := next((s for s in ",;\t" if all(s in row for row in rows)), None):
        rows = _separated(rows, lines, separator, symbols)
    else:
        rows = _without_blanks(rows, lines, None if maze_walls else symbols)
    width = int(np.bincount(list(map(len, rows))).argmax())
    rows = [r[:width] if not r[width - 1 :].strip(maze_walls) else r for r in rows]
    for line, row in zip(lines, rows, strict=True):
        if len(row) != width:
            raise ValueError(
                f"{name}, line {line}: this row has {len(row)} cells, but most have {width}"
            )
    skipped = sorted(set(range(lines[0], lines[-1])) - set(lines))
    if any(" " in row for row in rows):
        for line in (line for line in skipped if len(raw[line - 1]) >= max(width - 1, 1)):
            raise ValueError(
                f"{name}, line {line}: this row is all blank. Mark a cell in it, or remove it"
            )
    if size and sorted(size) != sorted((len(rows), width)):
        stated = ",".join(map(str, size))
        raise ValueError(f"{name} gives its size as {stated}, but is {len(rows)} by {width}")
    if len(rows) * width > MAX_CELLS:
        raise ValueError(f"{name} is over the limit of {MAX_CELLS:,} cells")
    return TextGrid(name, _codes(rows), lines, symbols.numbers, is_moving_ai=header == 4)


def _stated_size(head: list[str]) -> tuple[tuple[int, ...], int]:
    """The size that the first lines give, if they do, and how many lines that takes."""
    if size := _MOVING_AI.fullmatch(" ".join(re.findall(r"\w+", " ".join(head).lower()))):
        return tuple(map(int, size.groups())), len(head)
    size = _SIZE.fullmatch(head[0]) if head else None
    return (tuple(map(int, size.groups())), 1) if size else ((), 0)


def _codes(rows: list[str]) -> np.ndarray:
    return np.frombuffer("".join(rows).encode("utf-32-le"), np.uint32).reshape(len(rows), -1)


class _Symbols(dict[str, str]):
    """One character for each cell. A number that is written with several gets a private one."""

    def __init__(self, name: str) -> None:
        super().__init__({"": " "})
        self.name, self.numbers = name, dict[str, float]()

    def __missing__(self, cell: str) -> str:
        symbol = cell
        if len(cell) > 1:
            if not _NUMBER.fullmatch(cell) or _FIRST_SYMBOL + len(self.numbers) > _LAST_SYMBOL:
                raise KeyError(cell)
            symbol = chr(_FIRST_SYMBOL + len(self.numbers))
            self.numbers[symbol] = float(cell.replace("−", "-"))
        return self.setdefault(cell, symbol)

    def row(self, cells: list[str], line: int) -> str:
        try:
            return "".join(map(self.__getitem__, cells))
        except KeyError as error:
            raise ValueError(
                f"{self.name}, line {line}: {error} is not a single character, nor a number"
            ) from None


def _separated(rows: list[str], lines: list[int], separator: str, symbols: _Symbols) -> list[str]:
    cells = ([cell.strip(' "') for cell in row.split(separator)] for row in rows)
    rows = list(map(symbols.row, cells, lines, strict=False))
    width = max(len(row.rstrip()) for row in rows)
    return [row[:width] for row in rows]


def _without_blanks(rows: list[str], lines: list[int], symbols: _Symbols | None) -> list[str]:
    """A blank may part two cells, or be an open one. With no `symbols` it is never just a gap."""
    words = [row.split() for row in rows]
    distinct = set().union(*words)
    long = {word for word in distinct if len(word) > 1}
    is_spaced = max(map(len, words)) > 1 and all(map(_NUMBER.fullmatch, long)) and long != distinct
    if not is_spaced:
        return rows
    # Where open cells have a mark of their own, and no row lacks a cell, blanks are only gaps.
    are_gaps = long or (not distinct.isdisjoint(".-_") and len(set(map(len, words))) == 1)
    if symbols is not None and are_gaps:
        return list(map(symbols.row, words, lines, strict=False))
    width = max(map(len, rows))
    is_blank = np.strings.isspace(_codes([row.ljust(width) for row in rows]).view("U1"))
    if (pitch := int(np.gcd.reduce(np.flatnonzero(~is_blank.all(axis=0))))) > 1:
        return [row[::pitch] for row in rows]
    return rows if symbols is None else list(map(symbols.row, words, lines, strict=False))

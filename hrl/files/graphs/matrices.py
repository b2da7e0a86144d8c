"""A reward matrix: a row for each state, and a column for each destination."""

from typing import Any

import numpy as np

from hrl.core.labels import Labels
from hrl.files.graphs.cells import is_word, names
from hrl.files.graphs.sheets import Sheet
from hrl.worlds.outcomes import Listing
from hrl.worlds.sources.edges import plain_edges

Rows = list[tuple[int, list[str]]]


def is_title(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 1 and is_word(filled[0])


def read(sheet: Sheet, no_edge: Any) -> Listing:
    rows = list(sheet.rows())
    if rows and sheet.separator == " ":
        # Blanks part a title's words too, and a header has no cell above the rows' names.
        while len(rows) > 1 and len(rows[0][1]) not in (len(rows[-1][1]), len(rows[-1][1]) - 1):
            rows.pop(0)
        rows[0] = rows[0][0], [""] * (len(rows[-1][1]) - len(rows[0][1])) + rows[0][1]
    labels, body = _labelled(sheet, rows) or _bare(sheet, rows)
    n = len(labels)
    cells = [cell for _, row in body for cell in row]
    matrix = sheet.numbers(cells, lambda i: body[i // n][0]).reshape(n, n)
    if no_edge is None:
        _refuse_to_guess(sheet, matrix)
    elif no_edge != "blank":
        matrix[matrix == no_edge] = np.nan
    source, target = np.nonzero(~np.isnan(matrix))
    return plain_edges(Labels(labels), source, target, matrix[source, target])


def _refuse_to_guess(sheet: Sheet, matrix: np.ndarray) -> None:
    if np.isnan(matrix[~np.eye(len(matrix), dtype=bool)]).any():
        return
    counts = {value: int((matrix == value).sum()) for value in (-1, 0)}
    if found := [value for value, count in counts.items() if count]:
        raise ValueError(
            f"{sheet.name} leaves no edge blank, but has "
            + " and ".join(f"{counts[value]} cells of {value}" for value in found)
            + f". If such a value means that there is no edge, give no_edge={found[0]}"
            + "".join(f" or no_edge={value}" for value in found[1:])
            + ". If they are all rewards, give no_edge='blank'"
        )


def _cut(sheet: Sheet, row: tuple[int, list[str]], begin: int, count: int) -> tuple[int, list[str]]:
    """`count` cells from `begin`, after which the row must be empty."""
    line, cells = row
    if len(cells) < begin + count or any(cells[begin + count :]):
        raise sheet.error(line, f"this row has {len(cells) - begin} cells, for {count} states")
    return line, cells[begin : begin + count]


def _labelled(sheet: Sheet, rows: Rows) -> tuple[list[Any], Rows] | None:
    """A header of names, with the same names down the side, in any order."""
    rows = [row for row in rows if any(row[1])]
    for top in range(min(len(rows) - 2, 10)):
        side = next(i for i, cell in enumerate(rows[top + 1][1]) if cell)
        header = rows[top][1][side + 1 :]
        while header and not header[-1]:
            header = header[:-1]
        n, below = len(header), rows[top + 1 :]
        if n >= 2 and all(header) and len(below) >= n and all(is_title(c) for _, c in below[n:]):
            numbers, labels = names(header + ["".join(c[side : side + 1]) for _, c in below[:n]])
            if len(labels) == n == len(set(numbers[:n])) == len(set(numbers[n:])):
                body = [_cut(sheet, below[i], side + 1, n) for i in np.argsort(numbers[n:])]
                return labels, [
                    (line, [cells[j] for j in np.argsort(numbers[:n])]) for line, cells in body
                ]
        if not any(is_word(cell) for cell in rows[top][1]):
            break
    return None


def _bare(sheet: Sheet, rows: Rows) -> tuple[list[Any], Rows]:
    """Numbers alone, or with names along just one side. An empty row is a state without edges."""

    def is_remark(cells: list[str]) -> bool:
        """In a sheet that is square as it stands, a word in mid-row is a faulty number."""
        return is_title(cells) and (bool(cells[0]) or len(cells) != len(rows))

    while rows and is_remark(rows[0][1]):
        rows = rows[1:]
        while rows and not any(rows[0][1]):
            rows = rows[1:]
    while rows and is_remark(rows[-1][1]):
        rows = rows[:-1]
    used = [i for i, (_, cells) in enumerate(rows) if any(cells)]
    if not used:
        raise ValueError(f"{sheet.name} has no numbers")
    first, begin = rows[used[0]][1], 0
    labels: list[Any] | None = None
    heads, below = [cell for cell in first if cell], rows[used[0] + 1 :]
    is_counting = len(heads) == len(below) > 1 and any(
        heads == [str(base + i) for i in range(len(heads))] for base in (0, 1)
    )
    if is_counting and not first[0] and not any(cells[0] for _, cells in below):
        raise sheet.error(
            rows[used[0]][0],
            "this could be a header or a state's rewards. Name the states along both sides",
        )
    if is_counting and first == heads:
        labels, rows = [int(cell) for cell in heads], below
    elif len(heads) > 1 and all(map(is_word, heads)):
        labels, rows = heads, below
    elif all(is_word(rows[i][1][0]) for i in used):
        rows, begin = [rows[i] for i in used], 1
        labels = [cells[0] for _, cells in rows]
    filled = [i for i, (_, cells) in enumerate(rows) if any(cells)]
    width = max((j + 1 - begin for i in filled for j, c in enumerate(rows[i][1]) if c), default=0)
    n = len(labels) if labels else max(width, filled[-1] + 1)
    if (
        not filled
        or not filled[-1] < n <= len(rows)
        or not width <= n <= max(len(c) for _, c in rows) - begin
    ):
        raise ValueError(
            f"{sheet.name} is neither an edge list with the columns from, to and reward, nor a"
            f" square matrix with the same names along both sides: it has {len(rows)} rows of"
            f" {width} cells"
        )
    if labels and len(set(labels)) < n:
        raise ValueError(f"{sheet.name} names a state twice: {labels}")
    return labels or list(range(n)), [_cut(sheet, row, begin, n) for row in rows[:n]]

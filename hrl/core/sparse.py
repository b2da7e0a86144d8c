"""Sparse storage in rows of unequal length: CSR indices, and samplers over their rows."""

import attrs
import numpy as np

from hrl import jit
from hrl.core.random import Random

MAX_ENTRIES = 2**31 - 1
_SMALL_LOOKUP = 2**20


def row_starts(lengths: np.ndarray) -> np.ndarray:
    """Where each row begins, and the last ends."""
    if lengths.sum(dtype=np.int64) > MAX_ENTRIES:
        raise ValueError(f"A table cannot hold more than {MAX_ENTRIES:,} entries")
    indptr = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=indptr[1:])
    return jit.constant(indptr)


def row_of_entries(indptr: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr))


def row_sums(indptr: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums, filled = np.zeros(len(indptr) - 1), indptr[:-1] < indptr[1:]
    sums[filled] = np.add.reduceat(values, indptr[:-1][filled])
    return sums


def row_means(indptr: np.ndarray, probability: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's Σ probability × value, without an array of the products."""
    means = np.zeros(len(indptr) - 1)
    jit.call(_add_products, *map(jit.constant, (indptr, probability, values)), means)
    return means


def _add_products(indptr: np.ndarray, a: np.ndarray, b: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for i in range(indptr[row], indptr[row + 1]):
            total += a[i] * b[i]
        sums[row] = total


def entries_of(indptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries of some rows, one row after another, and each row's length."""
    begin = indptr[rows]
    lengths = indptr[rows + 1] - begin
    offsets = np.repeat(begin - np.cumsum(lengths) + lengths, lengths)
    return offsets + np.arange(len(offsets)), lengths


def distinct(numbers: np.ndarray) -> np.ndarray:
    """In order. `numpy.unique` hashes, which for many integers is several times slower."""
    ordered = np.sort(numbers)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def _span(indptr: np.ndarray, width: int, row: int) -> tuple[int, int]:
    if width:
        return row * width, width
    return int(indptr[row]), indptr[row + 1] - indptr[row]


def _common_width(indptr: np.ndarray) -> int:
    lengths = np.diff(indptr)
    return int(lengths[0]) if len(lengths) and (lengths == lengths[0]).all() else 0


@attrs.frozen(eq=False)
class SparseIndex:
    """The index of a CSR array: which (row, column) pairs exist, such as (state, action).

    A pair's *position* is where its value stands. Row r has those from `indptr[r]` up to
    `indptr[r + 1]`.
    """

    indptr: np.ndarray
    column: np.ndarray
    n_columns: int = attrs.field(metadata=jit.SHAPE)
    width: int = attrs.field(metadata=jit.SHAPE)
    """The length of every row, or 0 if they differ."""
    lookup: np.ndarray
    """Every pair's position, or -1. Empty if it is not needed, or would outgrow the pairs."""
    has_lookup: bool = attrs.field(
        default=attrs.Factory(lambda self: len(self.lookup) > 0, True), metadata=jit.SHAPE
    )

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> SparseIndex:
        """From distinct pairs, sorted by row and then by column."""
        indptr, size = row_starts(np.bincount(rows, minlength=shape[0])), shape[0] * shape[1]
        lookup = np.empty(0, np.int32)
        if len(rows) < size <= min(max(_SMALL_LOOKUP, 8 * len(rows)), MAX_ENTRIES):
            lookup = np.full(size, -1, np.int32)
            lookup[rows * shape[1] + columns] = np.arange(len(rows))
        column = jit.constant(columns, np.int32)
        return cls(indptr, column, shape[1], _common_width(indptr), jit.constant(lookup))

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    def span(self, row: int) -> tuple[int, int]:
        """A row's first position and its length."""
        return _span(self.indptr, self.width, row)

    def columns_of(self, row: int) -> np.ndarray:
        begin, length = self.span(row)
        return jit.part(self.column, begin, length)

    def find(self, row: int, column: int) -> int:
        """The position of a pair, or -1 if it does not exist."""
        if self.width == self.n_columns:
            return row * self.n_columns + column
        if self.has_lookup:
            return self.lookup[row * self.n_columns + column]
        return _search(self.column, int(self.indptr[row]), int(self.indptr[row + 1]), int(column))

    def find_all(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.width == self.n_columns:
            return rows * self.n_columns + columns
        if self.has_lookup:
            return self.lookup[rows * self.n_columns + columns]
        positions = np.empty(len(rows), np.int32)
        jit.call(_find_each, self, *(jit.constant(x, np.int32) for x in (rows, columns)), positions)
        return positions

    def rows(self) -> np.ndarray:
        """The row of each position."""
        return row_of_entries(self.indptr)

    def dense(self, values: np.ndarray, fill: float = -np.inf) -> np.ndarray:
        """Values by position (..., positions) as an array (..., rows, columns)."""
        shape = (*values.shape[:-1], self.n_rows, self.n_columns)
        if np.prod(shape, dtype=float) > MAX_ENTRIES:
            raise MemoryError(f"A dense array of shape {shape} is too large: read the sparse one")
        array = np.full(shape, fill, values.dtype)
        array[..., self.rows(), self.column] = values
        return array


@jit.large
def _search(columns: np.ndarray, low: int, end: int, column: int) -> int:
    high = end
    while low < high:
        middle = (low + high) >> 1
        if columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return low if low < end and columns[low] == column else -1


def _find_each(
    pairs: SparseIndex, rows: np.ndarray, columns: np.ndarray, positions: np.ndarray
) -> None:
    for i in range(len(rows)):
        positions[i] = pairs.find(rows[i], columns[i])


@attrs.frozen(eq=False)
class AliasSampler:
    """A distribution over each row's entries, drawn from in constant time by Walker's aliases."""

    indptr: np.ndarray
    width: int = attrs.field(metadata=jit.SHAPE)
    cells: np.ndarray
    """For each entry, the chance of keeping it in 32 bits, above its alias in 31."""

    @classmethod
    def of(cls, indptr: np.ndarray, probability: np.ndarray) -> AliasSampler:
        indptr, keep = jit.constant(indptr, np.int32), np.array(probability, np.float64)
        alias = np.arange(len(keep), dtype=np.int32)
        jit.call(_pair_aliases, indptr, keep, alias)
        keep *= 2**32
        cells = np.minimum(keep, 2**32 - 1, out=keep).astype(np.int64)
        cells <<= 31
        cells |= alias
        return cls(indptr, _common_width(indptr), jit.constant(cells))

    def span(self, row: int) -> tuple[int, int]:
        return _span(self.indptr, self.width, row)

    def draw(self, row: int, rng: Random) -> int:
        """One of the row's entries."""
        begin, length = self.span(row)
        position = int(rng.random() * (length * 2.0**32))
        entry = begin + (position >> 32)
        cell = int(self.cells[entry])
        return jit.select((position & (2**32 - 1)) < (cell >> 31), int(entry), cell & (2**31 - 1))


def _pair_aliases(indptr: np.ndarray, keep: np.ndarray, alias: np.ndarray) -> None:
    """Top up each entry that is less likely than the mean from one that is more likely."""
    for row in range(len(indptr) - 1):
        begin, end = int(indptr[row]), int(indptr[row + 1])
        for i in range(begin, end):
            keep[i] *= end - begin
        rich = begin
        for i in range(begin, end):
            poor = i
            # A donor that has turned poor behind the scan is topped up at once.
            while poor <= i and keep[poor] < 1.0 and alias[poor] == poor:
                while rich < end and keep[rich] < 1.0:
                    rich += 1
                if rich == end:
                    break
                alias[poor] = rich
                keep[rich] -= 1.0 - keep[poor]
                poor = rich

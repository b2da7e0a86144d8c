"""Sparse storage in rows of unequal length: which pairs exist, and lists to draw from."""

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
    first = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=first[1:])
    return jit.constant(first)


def row_of_entries(first: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(first) - 1, dtype=np.int32), np.diff(first))


def row_sums(first: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums, filled = np.zeros(len(first) - 1), first[:-1] < first[1:]
    sums[filled] = np.add.reduceat(values, first[:-1][filled])
    return sums


def row_means(first: np.ndarray, probability: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's Σ probability × value, without an array of the products."""
    means = np.zeros(len(first) - 1)
    jit.call(_add_products, *map(jit.constant, (first, probability, values)), means)
    return means


def _add_products(first: np.ndarray, a: np.ndarray, b: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for i in range(first[row], first[row + 1]):
            total += a[i] * b[i]
        sums[row] = total


def entries_of(first: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries of some rows, one row after another, and each row's length."""
    begin = first[rows]
    lengths = first[rows + 1] - begin
    offsets = np.repeat(begin - np.cumsum(lengths) + lengths, lengths)
    return offsets + np.arange(len(offsets)), lengths


def _common_width(first: np.ndarray) -> int:
    lengths = np.diff(first)
    return int(lengths[0]) if len(lengths) and (lengths == lengths[0]).all() else 0


@attrs.frozen(eq=False)
class Pairs:
    """A numbering of the (row, column) pairs that exist, such as (state, action), row by row.

    A pair's number is its *slot*. Row r owns the slots from `first[r]` up to `first[r + 1]`.
    """

    first: np.ndarray
    column: np.ndarray
    n_columns: int = attrs.field(metadata=jit.SHAPE)
    width: int = attrs.field(metadata=jit.SHAPE)
    """The length of every row, or 0 if they differ."""
    lookup: np.ndarray
    """Every pair's slot, or -1. Empty if it is not needed, or would outgrow the pairs."""
    has_lookup: bool = attrs.field(
        default=attrs.Factory(lambda self: len(self.lookup) > 0, True), metadata=jit.SHAPE
    )

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> "Pairs":
        """From distinct pairs, sorted by row and then by column."""
        first, size = row_starts(np.bincount(rows, minlength=shape[0])), shape[0] * shape[1]
        lookup = np.empty(0, np.int32)
        if len(rows) < size <= min(max(_SMALL_LOOKUP, 8 * len(rows)), MAX_ENTRIES):
            lookup = np.full(size, -1, np.int32)
            lookup[rows * shape[1] + columns] = np.arange(len(rows))
        column = jit.constant(columns, np.int32)
        return cls(first, column, shape[1], _common_width(first), jit.constant(lookup))

    @classmethod
    def full(cls, n_rows: int, n_columns: int) -> "Pairs":
        first = row_starts(np.full(n_rows, n_columns))
        column = jit.constant(np.tile(np.arange(n_columns, dtype=np.int32), n_rows))
        return cls(first, column, n_columns, n_columns, jit.constant([], np.int32))

    @property
    def n_rows(self) -> int:
        return len(self.first) - 1

    def span(self, row: int) -> tuple[int, int]:
        """A row's first slot and its length."""
        if self.width:
            return row * self.width, self.width
        return self.first[row], self.first[row + 1] - self.first[row]

    def find(self, row: int, column: int) -> int:
        """The slot of a pair, or -1 if it does not exist."""
        if self.width == self.n_columns:
            return row * self.n_columns + column
        if self.has_lookup:
            return self.lookup[row * self.n_columns + column]
        return _search(self.column, int(self.first[row]), int(self.first[row + 1]), int(column))

    def find_all(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.width == self.n_columns:
            return rows * self.n_columns + columns
        if self.has_lookup:
            return self.lookup[rows * self.n_columns + columns]
        slots = np.empty(len(rows), np.int32)
        jit.call(_find_each, self, *(jit.constant(x, np.int32) for x in (rows, columns)), slots)
        return slots

    def rows(self) -> np.ndarray:
        """The row of each slot."""
        return row_of_entries(self.first)

    def dense(self, values: np.ndarray, fill: float = -np.inf) -> np.ndarray:
        """Values by slot (..., slots) as an array (..., rows, columns)."""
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


def _find_each(pairs: Pairs, rows: np.ndarray, columns: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(rows)):
        slots[i] = pairs.find(rows[i], columns[i])


@attrs.frozen(eq=False)
class Lottery:
    """A distribution over each row's entries, drawn from in constant time by Walker's aliases."""

    first: np.ndarray
    width: int = attrs.field(metadata=jit.SHAPE)
    cells: np.ndarray
    """For each entry, the chance of keeping it in 32 bits, above its alias in 31."""

    @classmethod
    def of(cls, first: np.ndarray, probability: np.ndarray) -> "Lottery":
        first, keep = jit.constant(first, np.int32), np.array(probability, np.float64)
        alias = np.arange(len(keep), dtype=np.int32)
        jit.call(_pair_aliases, first, keep, alias)
        keep *= 2**32
        cells = np.minimum(keep, 2**32 - 1, out=keep).astype(np.int64)
        cells <<= 31
        cells |= alias
        return cls(first, _common_width(first), jit.constant(cells))

    def draw(self, row: int, rng: Random) -> int:
        """One of the row's entries."""
        if self.width:
            begin, length = row * self.width, self.width
        else:
            begin, length = self.first[row], self.first[row + 1] - self.first[row]
        position = int(rng.random() * (length * 2.0**32))
        entry = begin + (position >> 32)
        cell = int(self.cells[entry])
        return jit.select((position & (2**32 - 1)) < (cell >> 31), int(entry), cell & (2**31 - 1))


def _pair_aliases(first: np.ndarray, keep: np.ndarray, alias: np.ndarray) -> None:
    """Top up each entry that is less likely than the mean from one that is more likely."""
    for row in range(len(first) - 1):
        begin, end = int(first[row]), int(first[row + 1])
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

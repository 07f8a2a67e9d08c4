"""Runs: batches of changes that are sorted by the hash of their key, and never change.

Because they never change, operators can hold the same one, and each one's state is still its own:
no code can tell a shared column from a copy.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import pointstamp as ps
from pointstamp.incremental.changes import Columns, Names
from pointstamp.incremental.sorting import Positions, order_of

Hashes = NDArray[np.uint64]

_SAMPLES = 8
_held: WeakValueDictionary[Any, pa.Array] = WeakValueDictionary()
"""The columns of this process's runs, by a sample of their cells."""


class Run:
    def __init__(self, batch: Columns, keys: Names) -> None:
        batch, hashes = _sorted(batch, keys)
        self._keys = keys
        self._columns = [_shared(column) for column in batch.columns]
        self.batch = pa.RecordBatch.from_arrays(self._columns, schema=batch.schema)
        # An integer is its own hash, so its column serves for both.
        self._hash_column = _shared(pa.array(hashes.view(np.int64)))
        self._hashes: Hashes = self._hash_column.to_numpy().view(np.uint64)
        self._hash_cells = self._hashes.data
        self._readers = [_reader(column) for column in self._columns]

    def __len__(self) -> int:
        return len(self._hashes)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.batch, self._keys)

    def count(self, key_hash: int) -> int:
        """How many rows' keys have this hash."""
        start = bisect_left(self._hash_cells, key_hash)
        return bisect_right(self._hash_cells, key_hash, start) - start

    def find(self, key_hash: int) -> list[list[Any]]:
        """The columns of the rows whose key has this hash, as lists. If there is no row, none."""
        cells = self._hash_cells
        start = bisect_left(cells, key_hash)
        if start == len(cells) or cells[start] != key_hash:
            return []
        end = bisect_right(cells, key_hash, start)
        return [read(start, end) for read in self._readers]

    def find_all(self, hashes: Hashes) -> tuple[Positions, Columns]:
        """The rows that have each hash, and for each row the position of its hash."""
        starts = np.searchsorted(self._hashes, hashes, "left")
        lengths = np.searchsorted(self._hashes, hashes, "right") - starts
        asked = np.repeat(np.arange(len(hashes)), lengths)
        firsts = np.cumsum(lengths) - lengths
        return asked, self.batch.take(np.arange(len(asked)) + (starts - firsts)[asked])


def sorted_by(batch: Columns, keys: Names) -> Columns:
    """The batch in a run's order, so that a run can be made of it without a copy."""
    return _sorted(batch, keys)[0]


def _sorted(batch: Columns, keys: Names) -> tuple[Columns, Hashes]:
    hashes = ps.row_hashes(batch, keys)
    if (hashes[:-1] <= hashes[1:]).all():
        return batch, hashes
    order = order_of(hashes)
    return batch.take(order), hashes[order]


def _shared(column: pa.Array) -> pa.Array:
    """An equal column that some run already holds, or else this one.

    Readers of one arrangement start with the same runs. This keeps it so when each has merged
    them, or has loaded them from a checkpoint.
    """
    cells = range(0, len(column), len(column) // _SAMPLES + 1)
    sample = column.type, len(column), *(column[cell].as_py() for cell in cells)
    known = _held.get(sample)
    if known is not None and known.equals(column):
        return known
    _held[sample] = column
    return column


def _reader(column: pa.Array) -> Callable[[int, int], list[Any]]:
    """A function that gives a range of cells. For a few, a memoryview is far quicker than Arrow."""
    if column.type in (pa.int64(), pa.float64()) and not column.null_count:
        cells = column.to_numpy().data
        return lambda start, end: cells[start:end].tolist()
    return lambda start, end: column.slice(start, end - start).to_pylist()

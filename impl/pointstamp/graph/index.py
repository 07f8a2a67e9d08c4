"""Numbers ids from 0, so that what belongs to them fits in arrays."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp.graph.arrays import Array, Places, to_numpy

ABSENT = -1

# Integers get a table with a cell for each id in their range, if it is at most this much longer.
_TABLE_ROOM = 8
# Hashing all the ids pays only if at least this share of their number is sought.
_HASH_FROM = 1 / 8


class Index:
    """The distinct ids of a column that is not empty, in rising order.

    >>> Index(pa.array([70, 5, 70])).find(pa.array([70, 6, 5])).tolist()
    [1, -1, 0]
    """

    def __init__(self, ids: pa.Array) -> None:
        self._table: NDArray[np.int32] | None = None
        self._least = self._greatest = 0
        if ids.type == pa.int64():
            numbers = ids.to_numpy()
            self._least, self._greatest = int(numbers.min()), int(numbers.max())
            if self._greatest - self._least < _TABLE_ROOM * len(ids):
                self.column = self._tabulate(numbers)
                return
        self.column = ids.unique().sort()

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def ids(self) -> Array:
        return to_numpy(self.column)

    def find(self, sought: pa.Array) -> Places:
        """The place of each id, or `ABSENT`. The cost follows the number that are sought."""
        if self._table is not None:
            numbers = sought.to_numpy()
            if self._least <= numbers.min() and numbers.max() <= self._greatest:
                return np.asarray(self._table.take(numbers - self._least), np.intp)
        if len(sought) >= _HASH_FROM * len(self):
            return to_numpy(pc.index_in(sought, self.column).fill_null(ABSENT)).astype(np.intp)
        ids = to_numpy(sought)
        places = np.minimum(self.ids.searchsorted(ids), len(self) - 1)
        return np.where(self.ids[places] == ids, places, ABSENT)

    def _tabulate(self, numbers: Array) -> pa.Array:
        is_present = np.zeros(self._greatest - self._least + 1, np.bool_)
        is_present[numbers - self._least] = True
        present = np.flatnonzero(is_present)
        self._table = np.full(len(is_present), ABSENT, np.int32)
        self._table[present] = np.arange(len(present))
        return pa.array(present + self._least)

"""Hash and broadcast joins. They differ only in which rows of the right side a worker has.

Arrow's join, which the core uses, cannot keep its index for later batches or bound its output.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.support.arrays import Integers, flags
from pointstamp.warp.processors.batches import WORTHWHILE_ROWS, Batches, coalesced, joined
from pointstamp.warp.processors.keys import comparable, hashes
from pointstamp.warp.processors.routes import EVERYONE
from pointstamp.warp.processors.steps import KEY, Task


class _Index:
    """Rows by the hashes of their keys."""

    def __init__(self, rows: pa.RecordBatch) -> None:
        self.rows = rows.drop_columns(KEY)
        self._keys = list(comparable(rows[KEY]))
        present = _with_whole_keys(self._keys)
        present_hashes = hashes(self._keys)[present]
        by_hash = np.argsort(present_hashes)
        self._hashes, self._numbers = present_hashes[by_hash], present[by_hash]

    def matches(self, key: pa.Array) -> Iterator[tuple[Integers, Integers]]:
        """Pairs of a row of `key` and one of ours, a bounded number at a time."""
        keys = list(comparable(key))
        rows = _with_whole_keys(keys)
        wanted = hashes(keys)[rows]
        stops: Integers = self._hashes.searchsorted(wanted, "right")
        ends: Integers = np.cumsum(stops - self._hashes.searchsorted(wanted))
        total = int(ends[-1]) if len(ends) else 0
        for start in range(0, total, 2 * WORTHWHILE_ROWS):
            pairs = np.arange(start, min(start + 2 * WORTHWHILE_ROWS, total))
            owners: Integers = ends.searchsorted(pairs, "right")
            left, right = rows[owners], self._numbers[stops[owners] - (ends[owners] - pairs)]
            is_equal = np.ones(len(pairs), bool)
            for theirs, ours in zip(keys, self._keys, strict=True):
                is_equal &= flags(pc.equal(theirs.take(left), ours.take(right)))
            if is_equal.any():
                yield left[is_equal], right[is_equal]


@dataclass(frozen=True)
class Probe:
    """Looks each row up among those that the phase `right` has sent."""

    right: int
    is_broadcast: bool
    schema: pa.Schema

    def run(self, batches: Batches, task: Task) -> Batches:
        if self.is_broadcast and self.right not in task.memo:
            task.memo[self.right] = self._index(task, EVERYONE)
        index = task.memo[self.right] if self.is_broadcast else self._index(task, task.part)
        if index is None:
            return
        for batch in coalesced(batches):
            rows = batch.drop_columns(KEY)
            for left, right in index.matches(batch[KEY]):
                yield paired(rows.take(left), index.rows.take(right), self.schema)

    def _index(self, task: Task, bucket: int) -> _Index | None:
        batches = list(task.received(self.right, bucket))
        return _Index(joined(batches)) if batches else None

    def __str__(self) -> str:
        return f"{'broadcast' if self.is_broadcast else 'hash'} join with phase {self.right}"


def paired(left: pa.RecordBatch, right: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    return pa.record_batch([left.to_struct_array(), right.to_struct_array()], schema=schema)


def _with_whole_keys(keys: list[pa.Array]) -> Integers:
    return np.flatnonzero(np.logical_and.reduce([flags(each.is_valid()) for each in keys]))

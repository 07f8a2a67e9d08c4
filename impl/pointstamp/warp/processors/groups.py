"""Numbering the groups of rows that have equal keys, and adding up values by group."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.support.arrays import Integers, flags
from pointstamp.warp.processors.keys import comparable

_LONG_RUN = 16
"""Rows. Where runs are this long on average, adding up each run first is the faster way."""
_GLANCE = 1024
"""So many rows are looked at before all are."""


class Groups:
    """For each row, the number of its group."""

    def __init__(self, of_row: Integers, count: int) -> None:
        self._of_row = of_row
        self.count = count

    @property
    def of_row(self) -> Integers:
        return self._of_row

    @cached_property
    def sizes(self) -> Integers:
        if self.count == 1:
            return np.array([len(self.of_row)])
        return np.bincount(self.of_row, minlength=self.count)

    def examples(self) -> Integers:
        """A row of each group. None may be empty. If they are few, a glance finds them all."""
        rows = np.full(self.count, -1)
        for seen in (self.of_row[:_GLANCE], self.of_row):
            rows[seen] = np.arange(len(seen))
            if (rows >= 0).all():
                break
        return rows

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.count == 1:
            return np.asarray(values.sum(keepdims=True))
        totals = np.zeros(self.count, values.dtype)
        np.add.at(totals, self.of_row, values)
        return totals

    def without_missing(self, values: pa.Array) -> tuple["Groups", pa.Array]:
        if not values.null_count:
            return self, values
        return Groups(self.of_row[flags(values.is_valid())], self.count), values.drop_null()


class _Runs(Groups):
    """Groups of runs of rows that have one key, as in data that is sorted or clustered."""

    def __init__(self, of_runs: Groups, starts: Integers, rows: int) -> None:
        self._of_runs = of_runs
        self._starts = starts
        self._lengths = np.diff(starts, append=rows)
        self.count = of_runs.count

    @cached_property
    def of_row(self) -> Integers:
        return np.repeat(self._of_runs.of_row, self._lengths)

    @cached_property
    def sizes(self) -> Integers:
        return self._of_runs.totals(self._lengths)

    def examples(self) -> Integers:
        return self._starts[self._of_runs.examples()]

    def totals(self, values: NDArray[Any]) -> NDArray[Any]:
        return self._of_runs.totals(np.add.reduceat(values, self._starts))


def group(columns: Sequence[pa.Array], rows: int) -> Groups:
    """Without columns there is one group, even of no rows.

    >>> group([pa.array([[7], None, [7], None])], 4).of_row.tolist()
    [0, 1, 0, 1]
    """
    if (starts := _starts_of_long_runs(columns, rows)) is not None:
        return _Runs(group([column.take(starts) for column in columns], len(starts)), starts, rows)
    parts = [part for column in columns for part in _parts(column)]
    if not parts:
        return Groups(np.zeros(rows, np.int64), 1)
    groups, *others = parts
    for other in others:
        groups = Groups(groups.of_row * other.count + other.of_row, groups.count * other.count)
        if groups.count > rows:
            groups = _codes(pa.array(groups.of_row))
    is_used = groups.sizes > 0
    if is_used.all():
        return groups
    return Groups((np.cumsum(is_used) - 1)[groups.of_row], int(is_used.sum()))


def _starts_of_long_runs(columns: Sequence[pa.Array], rows: int) -> Integers | None:
    codes = [each.indices if pa.types.is_dictionary(each.type) else each for each in columns]
    if not codes or rows < _GLANCE or not all(map(_has_plain_integers, codes)):
        return None
    for length in (_GLANCE, rows):
        is_start = np.zeros(length, np.bool_)
        is_start[0] = True
        for each in codes:
            values = each.to_numpy()[:length]
            is_start[1:] |= values[1:] != values[:-1]
        if np.count_nonzero(is_start) * _LONG_RUN > length:
            return None
    return np.flatnonzero(is_start)


def _has_plain_integers(column: pa.Array) -> bool:
    return bool(pa.types.is_signed_integer(column.type) and not column.null_count)


def _parts(column: pa.Array) -> list[Groups]:
    if not pa.types.is_dictionary(column.type):
        return [_codes(leaf) for leaf in comparable(column)]
    values = column.dictionary
    entries = group([pa.concat_arrays([values, pa.nulls(1, values.type)])], len(values) + 1)
    indices = column.indices.cast(pa.int32())
    indices = indices.fill_null(len(values)) if indices.null_count else indices
    return [Groups(entries.of_row.take(indices.to_numpy()), entries.count)]


def _codes(leaf: pa.Array) -> Groups:
    """Some of the groups may be empty."""
    if _has_plain_integers(leaf) and len(leaf):
        values = leaf.to_numpy()
        least, most = int(values.min()), int(values.max())
        if most - least < len(leaf):  # Subtracting is several times faster than hashing.
            wide = values.astype(np.int64, copy=False)
            return Groups(wide - least if least else wide, most - least + 1)
    encoded = leaf.dictionary_encode(null_encoding="encode")
    return Groups(encoded.indices.to_numpy().astype(np.int64), len(encoded.dictionary))

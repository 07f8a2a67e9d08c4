"""Programs compute on NumPy arrays, and Arrow carries and stores them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Array = NDArray[Any]
Places = NDArray[np.intp]
"""Positions in another array."""

WIDE_DIGITS = 38
WIDE_INTEGER = pa.decimal128(WIDE_DIGITS, 0)
"""For integers beyond 64 bits. In NumPy they are Python's own, in an array of objects."""


def to_arrow(values: Array) -> pa.Array:
    """It may share the array's memory. A row of a matrix becomes one cell."""
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(to_arrow(values.ravel()), values.shape[1])
    if values.dtype == object and len(values) and type(values[0]) is int:
        return pa.array(values, WIDE_INTEGER)
    return pa.array(values)


def to_numpy(column: pa.Array) -> Array:
    """It may share the column's memory, and is then read-only."""
    if isinstance(column, pa.FixedSizeListArray):
        return to_numpy(column.flatten()).reshape(len(column), -1)
    if column.type == WIDE_INTEGER:
        return np.array(list(map(int, column.cast(pa.string()).to_pylist())), object)
    values: Array = column.to_numpy(zero_copy_only=False)
    return values


def batch_of(columns: Mapping[str, Array | pa.Array]) -> pa.RecordBatch:
    arrays = [to_arrow(each) if isinstance(each, np.ndarray) else each for each in columns.values()]
    return pa.RecordBatch.from_arrays(arrays, names=list(columns))


def joined(batches: Iterable[pa.RecordBatch], name: str) -> pa.Array:
    """One column of one or more batches."""
    columns = [batch.column(name) for batch in batches]
    return columns[0] if len(columns) == 1 else pa.concat_arrays(columns)


def distinct_pairs(left: Array, right: Array) -> tuple[Array, Array]:
    """Two arrays, less the positions that repeat an earlier one in both."""
    if len(left) < 2:
        return left, right
    pairs = pa.table({"left": to_arrow(left), "right": to_arrow(right)})
    distinct = pairs.group_by(["left", "right"], use_threads=False).aggregate([])
    return to_numpy(distinct["left"].combine_chunks()), to_numpy(distinct["right"].combine_chunks())

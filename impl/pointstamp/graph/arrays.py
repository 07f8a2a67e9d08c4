"""Programs compute on NumPy arrays, and Arrow carries and stores them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

import pointstamp as ps

Array = NDArray[Any]
Places = NDArray[np.intp]
"""Positions in another array."""

WIDE_DIGITS = 38
WIDE_INTEGER = pa.decimal128(WIDE_DIGITS, 0)
"""For integers beyond 64 bits. In NumPy they are Python's own, in an array of objects."""


def as_array(given: ArrayLike) -> Array:
    """Text is held as objects, because NumPy cannot fold its own strings."""
    values = np.asarray(given)
    return values.astype(object) if values.dtype.kind in "UT" else values


def to_arrow(values: Array) -> pa.Array:
    """It may share the array's memory. A row of a matrix becomes one cell."""
    if values.ndim > 2:
        raise _cannot_travel(f"an array of shape {values.shape[1:]}")
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(to_arrow(values.ravel()), values.shape[1])
    if values.dtype == object and len(values) and type(values[0]) is int:
        return pa.array(values, WIDE_INTEGER)
    column = pa.array(values)
    if pa.types.is_nested(column.type):  # It would come back as another type.
        raise _cannot_travel(f"a {type(values[0]).__name__}")
    return column


def _cannot_travel(what: str) -> ps.JobError:
    return ps.JobError(f"a value or a message is a number, text or a row of a matrix, not {what}")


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
    """Each pair of a left and a right value once, in any order."""
    if len(left) < 2:
        return left, right
    if left.dtype == right.dtype == np.int64:
        least_left, least_right = int(left.min()), int(right.min())
        bits = (int(right.max()) - least_right).bit_length()
        # If a pair fits in one number, sorting is several times as fast as hashing.
        if (int(left.max()) - least_left).bit_length() + bits < 64:
            codes = _distinct((left - least_left) << bits | (right - least_right))
            return (codes >> bits) + least_left, (codes & (1 << bits) - 1) + least_right
    pairs = pa.table({"left": to_arrow(left), "right": to_arrow(right)})
    distinct = pairs.group_by(["left", "right"], use_threads=False).aggregate([])
    return to_numpy(distinct["left"].combine_chunks()), to_numpy(distinct["right"].combine_chunks())


def _distinct(numbers: Array) -> Array:
    """It sorts them in place."""
    numbers.sort()
    is_first = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=is_first[1:])
    return numbers.compress(is_first)

"""Arrow and NumPy arrays: masks, keys, and lists that are held as elements and counts."""

import math
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def flags(column: pa.Array) -> Mask:
    """Where a Boolean column is true, rather than false or missing."""
    filled = column.fill_null(False) if column.null_count else column
    return np.asarray(filled.to_numpy(zero_copy_only=False))


def missing(column: pa.Array) -> pa.Array | None:
    return column.is_null() if column.null_count else None


def canonical_keys(column: Any) -> Any:
    """Arrow compares keys by their bits, which differ for 0.0 and -0.0, and among NaNs."""
    if not pa.types.is_floating(column.type):
        return column
    unsigned_zeros = pc.add(column, pa.scalar(0.0, column.type))
    return pc.if_else(pc.is_nan(column), pa.scalar(math.nan, column.type), unsigned_zeros)


def magnitude(integers: NDArray[np.integer[Any]] | pa.Array | pa.ChunkedArray) -> int:
    """The greatest absolute value. It tells whether a sum may wrap round in silence."""
    if isinstance(integers, np.ndarray):
        return max(int(integers.max(initial=0)), -int(integers.min(initial=0)))
    return max(abs(bound.as_py() or 0) for bound in pc.min_max(integers).values())


def sort_with_positions(numbers: Integers, width: int) -> tuple[Integers, Integers]:
    """The order of numbers below ``2 ** width``, and they in that order. It may overwrite them.

    Sorting plain integers is several times quicker than an indirect sort. So where there is room,
    each number carries its position in its lowest bits, and equal ones keep their order.

    >>> [each.tolist() for each in sort_with_positions(np.array([5, 2, 5, 0]), 3)]
    [[3, 1, 0, 2], [0, 2, 5, 5]]
    """
    position_width = len(numbers).bit_length()
    if width + position_width > 63:
        order = np.argsort(numbers)
        return order, numbers[order]
    numbers <<= position_width
    numbers |= np.arange(len(numbers))
    numbers.sort()
    order = numbers & (2**position_width - 1)
    numbers >>= position_width
    return order, numbers


def lengths(lists: pa.Array) -> Integers:
    """A missing list has no elements."""
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy(), np.int64)


def owners(counts: Integers) -> Integers:
    """For each element, the list that it belongs to.

    >>> owners(np.array([2, 0, 1])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(counts)), counts)


def starts(counts: Integers) -> Integers:
    """For each list, the position of its first element among those of all."""
    return np.cumsum(counts) - counts


def lists_of(elements: pa.Array, counts: Integers, absent: pa.Array | None = None) -> pa.Array:
    offsets = pa.array(np.append(0, np.cumsum(counts)), pa.int32())
    return pa.ListArray.from_arrays(offsets, elements, mask=absent)


def kept(lists: pa.Array, keeps: Mask) -> pa.Array:
    """The lists with only some of their elements, for each of which there is a flag."""
    counts = np.bincount(owners(lengths(lists))[keeps], minlength=len(lists))
    return lists_of(lists.flatten().filter(keeps), counts, missing(lists))

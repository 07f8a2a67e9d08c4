"""Equality of values of any type: how they are compared, and how they are hashed.

All missing values are one key, and so are all NaNs.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp import row_hashes, total_order
from pointstamp.support.arrays import canonical_keys, flags


def hashes(columns: Sequence[pa.Array]) -> NDArray[np.uint64]:
    """The same in every process, and for equal numbers of different types."""
    parts = [_without_unit(leaf) for column in columns for leaf in comparable(column)]
    names = [str(number) for number in range(len(parts))]
    return row_hashes(pa.record_batch(parts, names), names)


def leaves(column: pa.Array) -> Iterator[pa.Array]:
    """A record as whether it is missing, and then its fields. Arrays stay whole."""
    if pa.types.is_struct(column.type):
        yield column.is_null()
        for child in column.flatten():
            yield from leaves(child)
    elif pa.types.is_dictionary(column.type):
        yield from leaves(column.dictionary_decode())
    elif isinstance(column, pa.ExtensionArray):
        yield from leaves(column.storage)
    elif pa.types.is_null(column.type):
        yield column.cast(pa.int8())
    else:
        yield column


def comparable(column: pa.Array) -> Iterator[pa.Array]:
    """Flat columns whose bits are equal just where the values are."""
    for leaf in leaves(column):
        if pa.types.is_nested(leaf.type):
            spellings = [repr(total_order(value)) for value in plain_values(leaf)]
            yield pa.array(spellings, pa.large_string(), mask=flags(leaf.is_null()))
        elif pa.types.is_floating(leaf.type):
            yield canonical_keys(leaf.cast(pa.float64()))
        else:
            yield leaf


def plain_values(column: pa.Array) -> list[Any]:
    """As Python values that compare alike. Records are lists, and times count their own unit."""

    def canonical(value: Any) -> Any:
        if isinstance(value, dict):
            value = list(value.values())
        if isinstance(value, list | tuple):
            return [canonical(part) for part in value]
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return [canonical(value) for value in column.cast(_without_times(column.type)).to_pylist()]


def _without_times(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.int64() if pa.types.is_temporal(kind) and kind.bit_width == 64 else kind


def _without_unit(leaf: pa.Array) -> pa.Array:
    """Python has no nanoseconds, and the runtime hashes these types by way of Python."""
    if pa.types.is_duration(leaf.type):
        return leaf.cast(pa.duration("us"), safe=False)
    return leaf.cast(pa.time64("us"), safe=False) if pa.types.is_time(leaf.type) else leaf

"""Equality of values of any type: which rows form a group, and where a group goes.

All missing values are one key, and so are all NaNs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import row_hashes, total_order

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Groups:
    """For each row, the number of its group."""

    of_row: Integers
    count: int

    @cached_property
    def sizes(self) -> Integers:
        if self.count == 1:
            return np.array([len(self.of_row)])
        return np.bincount(self.of_row, minlength=self.count)

    @cached_property
    def examples(self) -> Integers:
        """A row of each group. None may be empty."""
        rows = np.empty(self.count, np.int64)
        rows[self.of_row] = np.arange(len(self.of_row))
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


def group(columns: Sequence[pa.Array], rows: int) -> Groups:
    """Without columns there is one group, even of no rows.

    >>> group([pa.array([[7], None, [7], None])], 4).of_row.tolist()
    [0, 1, 0, 1]
    """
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
            without_negative_zero = pc.add(leaf.cast(pa.float64()), 0.0)
            yield pc.if_else(pc.is_nan(leaf), np.nan, without_negative_zero)
        else:
            yield leaf


def flags(column: pa.Array) -> NDArray[np.bool_]:
    values: NDArray[np.bool_] = column.to_numpy(zero_copy_only=False)
    return values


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
    if pa.types.is_signed_integer(leaf.type) and len(leaf) and not leaf.null_count:
        values = leaf.to_numpy()
        least, most = int(values.min()), int(values.max())
        if most - least < len(leaf):  # Subtracting is several times faster than hashing.
            return Groups(np.subtract(values, least, dtype=np.int64), most - least + 1)
    encoded = leaf.dictionary_encode(null_encoding="encode")
    return Groups(encoded.indices.to_numpy().astype(np.int64), len(encoded.dictionary))

"""Arrow's values as Python's, whose times have no nanoseconds and end with the year 9999.

Functions compute with these, so a time stays a time. The core's whole rows make it text instead.
"""

from typing import Any

import pyarrow as pa

from pointstamp import InputError


def python_values(column: Any) -> list[Any]:
    """Of an Arrow array, or of a NumPy array of objects. Times are cut to microseconds."""
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        return list(column)
    try:
        return list(_cut(column).to_pylist())
    except OverflowError:
        raise InputError(
            "a time is outside the years 1 to 9999; was a count of milliseconds taken for seconds?"
        ) from None


def python_rows(rows: pa.RecordBatch | pa.Table) -> list[dict[str, Any]]:
    names, columns = rows.schema.names, map(python_values, rows.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def has_nanoseconds(column: Any) -> bool:
    """Whether `python_values` would cut a time."""
    if not isinstance(column, pa.Array) or _in_microseconds(column.type) == column.type:
        return False
    return not _cut(column).cast(column.type).equals(column)


def _cut(column: pa.Array) -> pa.Array:
    kind = _in_microseconds(column.type)
    return column if kind == column.type else column.cast(kind, safe=False)


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_in_microseconds(kind.value_type)))
    if pa.types.is_map(kind):
        return pa.map_(_in_microseconds(kind.key_type), _in_microseconds(kind.item_type))
    if getattr(kind, "unit", None) != "ns":
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")

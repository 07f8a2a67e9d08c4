"""Rows that are kept as they were read, with whatever columns their file has.

They stay in Arrow, so that they are written as they came. In Python, each is a dictionary.
"""

from typing import Any

import pyarrow as pa

_MARK = {b"pointstamp": b"whole rows"}


def as_whole_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.replace_schema_metadata(_MARK)


def are_whole_rows(batch: pa.RecordBatch) -> bool:
    return bool(batch.schema.metadata == _MARK)


def as_dictionaries(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    names, columns = batch.schema.names, map(python_values, batch.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def python_values(column: pa.Array) -> list[Any]:
    try:
        values: list[Any] = column.to_pylist()
    except (ValueError, OverflowError):
        return list(map(python_value, column))
    return values


def python_value(scalar: pa.Scalar) -> Any:
    """A time that Python cannot hold, such as one with nanoseconds, becomes text."""
    try:
        return scalar.as_py()
    except (ValueError, OverflowError):
        kind = scalar.type
    if pa.types.is_struct(kind):
        return {name: python_value(member) for name, member in scalar.items()}
    if pa.types.is_nested(kind):
        return python_values(scalar.values)
    if pa.types.is_dictionary(kind):
        return python_value(scalar.value)
    if pa.types.is_timestamp(kind):
        in_utc = pa.scalar(scalar.value, pa.timestamp(kind.unit)).cast(pa.string()).as_py()
        return in_utc.replace(" ", "T") + "Z" * bool(kind.tz)
    text = scalar.cast(pa.string()).as_py()
    return text + kind.unit if pa.types.is_duration(kind) else text

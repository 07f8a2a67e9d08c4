"""Gives records the columns that an input declares.

A parser does this as it reads, since it knows its file's conventions and can place an error. For
other sources the `Numberer` does it. Doing it twice changes nothing.
"""

import numbers
import pickle
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.batches import as_arrow
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.reals import reals
from pointstamp.io.reading.columns import conform, plain, positions_of
from pointstamp.io.reading.json_lines import column_of, row_of
from pointstamp.io.reading.parser import AmbiguousError, MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.wording import first_line, shown
from pointstamp_spec.vertex import Batch

AS_READ = "pointstamp:as-read"
"""The column that holds each whole row: as a struct if it came in columns, and else pickled."""


def typed(
    batch: Batch, intake: Intake, spelling: Spelling, as_read: Batch | None = None
) -> pa.RecordBatch:
    """`as_read` is for a source that has already picked the declared values from its records."""
    assert intake.columns is not None
    if not isinstance(batch, list) and AS_READ in batch.schema.names:
        return batch
    if (schema := intake.schema) is not None:
        result = as_arrow(batch, schema)
    else:
        columns = {
            name: (_as_times if name == intake.time else _as_declared)(values, name, kind, spelling)
            for (name, kind), values in zip(
                intake.columns.items(), _picked(batch, list(intake.columns)), strict=True
            )
        }
        if intake.late_as_read:
            columns[AS_READ] = _whole_rows(batch if as_read is None else as_read)
        result = pa.record_batch(columns)
    if intake.time is not None and not spelling.is_survey:
        _require_times(result.column(intake.time), intake.time)
    return result


def rows_as_read(column: pa.Array) -> list[Any]:
    rows: list[Any] = column.to_pylist()
    return list(map(pickle.loads, rows)) if pa.types.is_binary(column.type) else rows


def _picked(batch: Batch, names: list[str]) -> list[pa.Array | Sequence[Any]]:
    if isinstance(batch, list):
        rows = [row_of(record, names) for record in batch]
        return [[row[position] for row in rows] for position in range(len(names))]
    return [batch.column(position) for position in positions_of(names, batch.schema.names)]


def _whole_rows(batch: Batch) -> pa.Array:
    if isinstance(batch, list):
        return pa.array(map(pickle.dumps, batch), pa.binary())
    return batch.to_struct_array()


def _as_declared(
    values: pa.Array | Sequence[Any], name: str, kind: Any, spelling: Spelling
) -> pa.Array:
    if kind is numbers.Real:
        return reals(values, name, spelling)
    if isinstance(values, pa.Array):
        return plain(values) if kind is object else conform(values, pa.field(name, kind), spelling)
    if kind is not object:
        return column_of(values, pa.field(name, kind), spelling)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError) as error:
        cause = f"column {shown(name)} needs values of one type: {first_line(error)}"
        raise MalformedError(cause) from None


def _as_times(
    values: pa.Array | Sequence[Any], name: str, kind: Any, spelling: Spelling
) -> pa.Array:
    try:
        return _as_declared(values, name, kind, spelling)
    except AmbiguousError:
        raise
    except MalformedError as error:
        if isinstance(kind, pa.DataType) and pa.types.is_integer(kind):
            error.cause += ". If the times are dates, durations need a unit, as in '90s'"
        elif isinstance(kind, pa.DataType) and pa.types.is_temporal(kind):
            error.cause += ". If the times are plain integers, durations have no unit"
        raise


def _require_times(times: pa.Array, name: str) -> None:
    if times.null_count:
        error = MalformedError(f"column {shown(name)} is empty, and it holds the record's time")
        rows, each = pc.indices_nonzero(times.is_null()).to_pylist(), MalformedError(error.cause)
        error.culprits = lambda: dict.fromkeys(rows, each)
        raise error

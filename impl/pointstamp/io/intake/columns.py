"""Gives records the columns that an input declares, where their source has not."""

import numbers
import pickle
from typing import Any

import pyarrow as pa

from pointstamp.batches import as_arrow
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.reading.columns import conform, plain, positions_of
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp_spec.vertex import Batch

AS_READ = "pointstamp:as-read"
"""The column that holds each whole row: as a struct if it came in columns, and else pickled."""


def typed(batch: Batch, intake: Intake, spelling: Spelling) -> pa.RecordBatch:
    assert intake.columns is not None
    if intake.schema is not None:
        return as_arrow(batch, intake.schema)
    names = list(intake.columns)
    read = as_arrow(batch, names) if isinstance(batch, list) else batch
    positions = positions_of(names, read.schema.names)
    columns = {
        name: _as_declared(read.column(position), name, intake.columns[name], spelling)
        for name, position in zip(names, positions, strict=True)
    }
    if intake.late_as_read and isinstance(batch, list):
        columns[AS_READ] = pa.array(map(pickle.dumps, batch), pa.binary())
    elif intake.late_as_read:
        columns[AS_READ] = batch.to_struct_array()
    return pa.record_batch(columns)


def rows_as_read(column: pa.Array) -> list[Any]:
    rows: list[Any] = column.to_pylist()
    return list(map(pickle.loads, rows)) if pa.types.is_binary(column.type) else rows


def _as_declared(values: pa.Array, name: str, kind: Any, spelling: Spelling) -> pa.Array:
    if kind is object:
        return plain(values)
    if kind is not numbers.Real:
        return conform(values, pa.field(name, kind), spelling)
    try:
        return conform(values, pa.field(name, pa.int64()), spelling)
    except MalformedError:
        return conform(values, pa.field(name, pa.float64()), spelling)

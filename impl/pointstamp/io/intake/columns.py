"""Gives records the columns that an input declares.

A parser does this as it reads, since it knows its file's conventions and can place an error. For
other sources the `Numberer` does it. Doing it twice changes nothing.
"""

import numbers
import pickle
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.batches import as_arrow
from pointstamp.io.intake.declaration import FARTHEST, Intake
from pointstamp.io.intake.kinds import of_one_kind
from pointstamp.io.intake.reals import reals
from pointstamp.io.reading.columns import conform, folded, plain, positions_of, whole_row_names
from pointstamp.io.reading.json_lines import column_of, row_of
from pointstamp.io.reading.parser import AmbiguousError, MalformedError
from pointstamp.io.reading.spelling import Spelling, is_in_microseconds
from pointstamp.support.wording import first_line, shown
from pointstamp.whole_rows import as_whole_rows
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
                intake.columns.items(), _picked(batch, intake, spelling), strict=True
            )
        }
        for name, kind in (intake.optional or {}).items():
            values = _if_present(batch if as_read is None else as_read, name, intake.columns)
            columns[name] = _as_declared(values, name, kind, spelling)
        for name, source in (intake.also_as_read or {}).items():
            columns[name] = _unconverted(batch, intake, name, source, spelling)
        if intake.late_as_read:
            columns[AS_READ] = _whole_rows(batch if as_read is None else as_read, intake.columns)
        result = pa.record_batch(columns)
    if intake.time is not None and not spelling.is_survey:
        _require_times(result.column(intake.time), intake.time)
    return result


def rows_as_read(column: pa.Array) -> Batch:
    if pa.types.is_binary(column.type):
        return list(map(pickle.loads, column.to_pylist()))
    return as_whole_rows(pa.RecordBatch.from_struct_array(column))


def _picked(batch: Batch, intake: Intake, spelling: Spelling) -> list[pa.Array | Sequence[Any]]:
    columns = intake.columns or {}
    names = list(columns)

    def may_lack(name: str) -> bool:
        return columns[name] is numbers.Real and name != intake.time and spelling.may_lack(name)

    if isinstance(batch, list):
        rows = [row_of(record, names, may_lack) for record in batch]
        return [[row[position] for row in rows] for position in range(len(names))]
    return [batch.column(position) for position in positions_of(names, batch.schema.names)]


def _if_present(batch: Batch, name: str, required: Container[str]) -> pa.Array | Sequence[Any]:
    """An optional column's values. Only a record whose values have names can have one."""

    def is_among(names: Iterable[Any]) -> bool:
        others = (each for each in names if isinstance(each, str) and each not in required)
        return folded(name) in map(folded, others)

    if isinstance(batch, list):
        return [
            row_of(record, [name])[0] if isinstance(record, dict) and is_among(record) else None
            for record in batch
        ]
    if not is_among(batch.schema.names):
        return pa.nulls(len(batch))
    return batch.column(positions_of([name], batch.schema.names)[0])


def _unconverted(
    batch: Batch, intake: Intake, name: str, source: str, spelling: Spelling
) -> pa.Array:
    if not isinstance(batch, list) and name in batch.schema.names:
        return batch.column(name)  # The parser has been here first.
    values = _picked(batch, intake, spelling)[list(intake.columns or {}).index(source)]
    return _as_declared(values, source, object, spelling)


def _whole_rows(batch: Batch, declared: Iterable[str]) -> pa.Array:
    if isinstance(batch, list):
        return pa.array(map(pickle.dumps, batch), pa.binary())
    names = batch.schema.names
    with suppress(MalformedError):  # A source may have picked the declared values from elsewhere.
        names = whole_row_names(names, list(declared))
    return pa.StructArray.from_arrays(batch.columns, names)


def _as_declared(
    values: pa.Array | Sequence[Any], name: str, kind: Any, spelling: Spelling
) -> pa.Array:
    if spelling.is_survey and not isinstance(values, pa.Array):
        spelling.kind_of(name, values)
    if kind is numbers.Real:
        return reals(values, name, spelling)
    if isinstance(values, pa.Array):
        return plain(values) if kind is object else conform(values, pa.field(name, kind), spelling)
    if kind is not object:
        return column_of(values, pa.field(name, kind), spelling)
    if spelling.is_of_file:
        values = of_one_kind(values, name, spelling.kind_of(name, values))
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
    if times.type in (pa.int64(), pa.uint64()) or is_in_microseconds(times.type):
        instants = times if pa.types.is_integer(times.type) else times.view(pa.int64())
        for extreme in pc.min_max(instants).as_py().values():
            if abs(extreme or 0) >= FARTHEST:
                raise MalformedError(
                    f"column {shown(name)} holds the event time {extreme}, "
                    "which is beyond the limit of 2**62"
                )

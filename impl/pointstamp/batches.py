"""The two forms of a batch, a list of records and Arrow columns, and the way between them."""

import copy
import datetime
import pickle
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import pyarrow as pa

from pointstamp.errors import FlowError, JobError
from pointstamp.plain_types import selectable
from pointstamp.whole_rows import are_whole_rows, as_dictionaries
from pointstamp_spec.vertex import Batch

Columns: TypeAlias = Mapping[str, Any]
"""Column names, each with a Python type such as ``int``, or an Arrow type."""

Layout: TypeAlias = Any
"""What is known of a stream's columns: a ``pyarrow.Schema``, a sequence of names, or None."""

_IMMUTABLE = {int, float, str, bytes, bool, type(None), datetime.date, datetime.datetime}
_ARROW_TYPES = {
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bool: pa.bool_(),
    bytes: pa.binary(),
    datetime.date: pa.date32(),
    datetime.datetime: pa.timestamp("us", tz="UTC"),
}


def schema_of(columns: Columns) -> pa.Schema:
    """The Arrow schema that a declaration of columns stands for."""
    if not isinstance(columns, Mapping) or not columns:
        raise FlowError(f'columns must map names to types, like {{"id": int}}, not {columns!r}')
    fields = []
    for name, kind in columns.items():
        if not isinstance(kind, pa.DataType) and kind not in _ARROW_TYPES:
            known = ", ".join(known.__name__ for known in _ARROW_TYPES)
            raise FlowError(f"column {name!r} has type {kind!r}; use {known} or an Arrow type")
        fields.append((name, _ARROW_TYPES.get(kind, kind)))
    return pa.schema(fields)


def names_of(layout: Layout) -> list[str] | None:
    if layout is None:
        return None
    return list(layout.names if isinstance(layout, pa.Schema) else layout)


def as_rows(batch: Batch) -> list[Any]:
    """The batch as a list. A row of an Arrow batch becomes a tuple, unless it is a whole row."""
    if isinstance(batch, list):
        return batch
    if are_whole_rows(batch):
        return as_dictionaries(batch)
    return list(zip(*[column.to_pylist() for column in batch.columns], strict=True))


def as_arrow(batch: Batch, layout: Layout = None) -> pa.RecordBatch:
    """The batch as Arrow columns. Records are dictionaries, tuples or, for one column, values."""
    schema = layout if isinstance(layout, pa.Schema) else None
    names = names_of(layout)
    if isinstance(batch, list):
        columns = _transpose(batch, names)
    elif names is None:
        return selectable(batch)
    elif schema is not None and batch.schema.equals(schema):
        return batch
    else:
        columns = _pick(selectable(batch), names)
    types = schema.types if schema is not None else [None] * len(columns)
    arrays = [_array(name, columns[name], kind) for name, kind in zip(columns, types, strict=True)]
    return pa.RecordBatch.from_arrays(arrays, names=list(columns))


def require_columns(schema: pa.Schema, names: Sequence[str]) -> None:
    for name in names:
        if name not in schema.names:
            raise JobError(f"there is no column {name!r}; there are: {', '.join(schema.names)}")


def isolated(records: list[Any]) -> list[Any]:
    """A copy of the records that shares nothing changeable with them.

    River's know which of their parts no reader may change. They do not say so by `__deepcopy__`,
    since the checker's copies must stay apart even if a program breaks that rule.
    """
    kinds = set(map(type, records))
    if kinds <= _IMMUTABLE:
        return list(records)
    if all(hasattr(kind, "_for_another_reader") for kind in kinds):
        return [record._for_another_reader() for record in records]
    try:
        copies: list[Any] = pickle.loads(pickle.dumps(records, pickle.HIGHEST_PROTOCOL))
    except Exception:
        return copy.deepcopy(records)
    return copies


def is_immutable(value: Any) -> bool:
    if type(value) in _IMMUTABLE:
        return True
    return isinstance(value, (tuple, frozenset)) and all(map(is_immutable, value))


def one_batch(table: pa.Table) -> list[pa.RecordBatch]:
    """A table's rows in as few batches as Arrow allows: one, unless it is empty or huge."""
    return [batch for batch in table.combine_chunks().to_batches() if len(batch)]


def table_of(batches: Sequence[pa.RecordBatch]) -> pa.Table:
    """Batches as one table. Types inferred from different records are widened to agree."""
    if all(batch.schema.equals(batches[0].schema) for batch in batches):
        return pa.Table.from_batches(batches)
    tables = [pa.Table.from_batches([batch]) for batch in batches]
    return pa.concat_tables(tables, promote_options="permissive")


def approximate_size(batch: Batch) -> int:
    """A batch's size in bytes. For a list, this is estimated from a few of its records."""
    if not isinstance(batch, list):
        try:
            return int(batch.nbytes)
        except pa.ArrowTypeError:  # Older releases cannot measure a slice of views.
            return int(batch.get_total_buffer_size())
    if len(batch) < 2:
        return _record_size(batch[0]) if batch else 0
    sample = batch[:: len(batch) // 4 + 1]
    return sum(map(_record_size, sample)) * len(batch) // len(sample)


def _record_size(record: Any, depth: int = 3) -> int:
    size = sys.getsizeof(record)
    if depth == 0 or type(record) in _IMMUTABLE:
        return size
    if isinstance(record, (tuple, list)):
        parts: Any = record
    else:
        fields = record if isinstance(record, dict) else getattr(record, "__dict__", {})
        parts = list(fields.values())
    sample = parts[:8]
    sampled = sum([_record_size(part, depth - 1) for part in sample])
    return size + (sampled * len(parts) // len(sample) if sample else 0)


def _transpose(records: list[Any], names: Sequence[str] | None) -> dict[str, Sequence[Any]]:
    kinds = set(map(type, records))
    if all(issubclass(kind, dict) for kind in kinds):
        if names is None:
            names = list(dict.fromkeys(name for record in records for name in record))
            return {name: [record.get(name) for record in records] for name in names}
        for name in names:
            for record in records:
                if name not in record:
                    raise JobError(f"the record {record!r} has no {name!r}")
        return {name: [record[name] for record in records] for name in names}
    if names is None:
        names = getattr(records[0], "_fields", None)
    if names is None:
        raise JobError(
            f"cannot make columns from {records[0]!r}: name them with to_columns({{...}})"
        )
    if len(names) == 1 and not any(issubclass(kind, tuple) for kind in kinds):
        return {names[0]: records}
    if not all(issubclass(kind, tuple | list) for kind in kinds) or (
        set(map(len, records)) != {len(names)}
    ):
        odd = next(r for r in records if not isinstance(r, tuple | list) or len(r) != len(names))
        raise JobError(f"the record {odd!r} does not fit the columns {', '.join(names)}")
    return dict(zip(names, zip(*records, strict=True), strict=True))


def _pick(batch: pa.RecordBatch, names: Sequence[str]) -> dict[str, Any]:
    if len(names) == 1 and batch.schema.names == ["line"]:
        return {names[0]: batch.column(0)}  # Lines of text are plain values, and take any name.
    require_columns(batch.schema, names)
    return {name: batch.column(name) for name in names}


def _array(name: str, values: Any, kind: pa.DataType | None) -> pa.Array:
    try:
        if not isinstance(values, pa.Array):
            values = _from_python(values, kind)
        return values if kind is None or values.type == kind else values.cast(kind)
    except (pa.ArrowException, OverflowError) as error:
        raise JobError(f"column {name!r} cannot hold its values: {error}") from None


def _from_python(values: Sequence[Any], kind: pa.DataType | None) -> pa.Array:
    """Leaves it to a cast to parse text, and to refuse 1.5 as an integer, which Arrow would cut."""
    if kind is not None and not pa.types.is_signed_integer(kind):
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError):
            return pa.array(values, kind)
    return pa.array(values)

"""Writes one Parquet file.

The file's types must suit every batch, and a later batch may widen them. So batches wait on disk,
in a file without a name, until the last has come.
"""

import datetime
import io
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp.errors import InputError, JobError
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.writing.tables import (
    Names,
    columns_of,
    encode_or_blame,
    fitted,
    shown_record,
    unfit_record,
)
from pointstamp.io.writing.targets import Target, reported
from pointstamp.io.writing.values import UnfitError
from pointstamp.support.ipc import pack, unpack
from pointstamp.support.wording import first_line, shown
from pointstamp_spec.vertex import Batch

_LENGTH_BYTES = 8
_GROUP_ROWS = 131_072
_GROUP_BYTES = 32 << 20
_GROUP_BATCHES = 8_192  # A batch of one row takes far more memory than its bytes.


@dataclass(frozen=True)
class Columns:
    """An encoded batch."""

    schema: pa.Schema
    data: bytes
    """In Arrow's stream format."""


class ParquetSink(Sink):
    def __init__(self, target: Target) -> None:
        self._target = target

    def open(self, context: SinkContext) -> None:
        self._writer = ParquetWriter(self._target.name, context)
        self._target.open(context.bounded, hidden=True)
        with reported(self._target.name, InputError):
            self._waiting = tempfile.TemporaryFile(dir=self._target.folder)  # noqa: SIM115

    @property
    def _begins_afresh(self) -> bool:
        return True

    def encoder(self) -> Callable[[Batch], Columns | None]:
        return self._writer.encoder()

    def write(self, epoch: int, records: Columns | None) -> None:
        with reported(self._target.name):
            self._writer.add(records, self._waiting)

    def close(self) -> None:
        try:
            with reported(self._target.name), self._waiting:
                self._waiting.seek(0)
                self._writer.convert(self._waiting, self._target.write)
            self._target.close()
        except BaseException:
            self._target.abort()
            raise

    def abort(self) -> None:
        with suppress(OSError, AttributeError):
            self._waiting.close()
        self._target.abort()


class ParquetWriter:
    """Adds batches to a spool, each after its length, and at last converts the spool."""

    def __init__(self, name: str, context: SinkContext, schema: pa.Schema | None = None) -> None:
        self._late = context._late_columns() if context._late_columns else None
        self.schema = schema
        self._name = name
        self._declared = context.columns

    def encoder(self) -> Callable[[Batch], Columns | None]:
        encode = fitted(self._late, partial(_encode, self._declared))
        return partial(encode_or_blame, encode, self._name)

    def add(self, records: Columns | None, spool: IO[bytes]) -> None:
        if records is None:
            return
        try:
            schemas = [self.schema or records.schema, records.schema]
            self.schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            record = shown_record(unpack(records.data), 0)
            cause = f"its batch does not agree with earlier ones: {first_line(error)}"
            raise unfit_record(record, self._name, cause) from None
        spool.writelines([len(records.data).to_bytes(_LENGTH_BYTES, "little"), records.data])

    def convert(
        self,
        spool: IO[bytes],
        write: Callable[[bytes], object],
        footer: dict[bytes, bytes] | None = None,
    ) -> None:
        untyped = [(name, pa.null()) for name in self._declared or ("value",)]
        schema = self.schema or (self._late.schema if self._late else pa.schema(untyped))
        written = io.BytesIO()

        def pass_on() -> None:
            write(written.getvalue())
            written.seek(0)
            written.truncate()

        try:
            with pq.ParquetWriter(written, schema, write_page_checksum=True) as writer:
                if footer:
                    writer.add_key_value_metadata(footer)
                for group in self._row_groups(spool, schema):
                    writer.write_table(group)
                    pass_on()
        except pa.ArrowException as error:
            raise JobError(f"cannot write {self._name}: {first_line(error)}") from None
        pass_on()

    def _row_groups(self, spool: IO[bytes], schema: pa.Schema) -> Iterator[pa.Table]:
        widen = partial(encode_or_blame, partial(_widened, schema), self._name)
        group: list[pa.RecordBatch] = []
        rows = size = 0
        while length := spool.read(_LENGTH_BYTES):
            data = spool.read(int.from_bytes(length, "little"))
            group.append(widen(unpack(data)))
            rows += len(group[-1])
            size += len(data)
            if rows >= _GROUP_ROWS or size >= _GROUP_BYTES or len(group) >= _GROUP_BATCHES:
                yield pa.Table.from_batches(group)
                group, rows, size = [], 0, 0
        if group:
            yield pa.Table.from_batches(group)


def _encode(declared: Names | None, records: Batch) -> Columns | None:
    if not len(records):
        return None
    names, columns = columns_of(records, declared)
    batch = pa.RecordBatch.from_arrays(list(map(_array, names, columns)), names=list(names))
    return Columns(batch.schema, pack(batch))


def _array(name: str, values: pa.Array | Sequence[Any]) -> pa.Array:
    if isinstance(values, pa.Array):
        return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    _check_alike(name, values)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError) as error:
        raise UnfitError(f"column {shown(name)} cannot hold it: {first_line(error)}") from None


def _check_alike(name: str, values: Sequence[Any]) -> None:
    """Refuse the mixtures that Arrow would settle by changing a value."""
    kinds = set(map(type, values))
    if bool in kinds and any(issubclass(kind, float) for kind in kinds):
        raise UnfitError(f"column {shown(name)} mixes numbers and truth values")
    if {datetime.date, datetime.datetime} <= kinds:
        raise UnfitError(f"column {shown(name)} mixes dates and times")
    if kinds & {tuple, list}:
        inner = [part for value in values if isinstance(value, tuple | list) for part in value]
        _check_alike(name, inner)
    if dict in kinds:
        members: dict[Any, list[Any]] = {}
        for value in values:
            for key, member in value.items() if isinstance(value, dict) else ():
                members.setdefault(key, []).append(member)
        for inner in members.values():
            _check_alike(name, inner)


def _widened(schema: pa.Schema, batch: pa.RecordBatch) -> pa.RecordBatch:
    if batch.schema.equals(schema):
        return batch
    present = set(batch.schema.names)
    columns = [
        batch.column(field.name).cast(field.type)
        if field.name in present
        else pa.nulls(len(batch), field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)

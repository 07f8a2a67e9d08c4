"""Reads Parquet on every worker, a row group at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp.errors import InputError
from pointstamp.io.intake.columns import typed
from pointstamp.io.reading.columns import conform, plain, positions_of
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.file_source import FileSource
from pointstamp.io.reading.input_file import InputFile
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.partitions import FilePartitions
from pointstamp.io.reading.shares import Share, share_again
from pointstamp.io.reading.spelling import Spelling
from pointstamp.io.search import first_failure
from pointstamp.io.source import Item, Position, SourceContext
from pointstamp.support.wording import first_line
from pointstamp.whole_rows import as_dictionaries
from pointstamp_spec.vertex import Batch

_MOST_ROWS = 65_536
_MOST_DICTIONARIES = 8_192
_BATCH_BYTES = 4 << 20
_READ_BUFFER = 1 << 20


class ParquetSource(FileSource):
    """Reader i takes row groups i, i + readers, and so on, numbered through all the files.

    The footers give every group's row count, so the readers need not count for each other.
    """

    parallel = True
    bounded = True

    def __init__(self, files: Sequence[InputFile]) -> None:
        # A file of no bytes is an empty table, as it is in the other formats.
        super().__init__([file for file in files if file.size != 0])
        for file in self.files:
            if file.size is None:
                raise InputError(f"{file.name} is not a regular file, as Parquet must be")
            with _opened(file):
                pass

    @property
    def _kind(self) -> str:
        return f".parquet{self._layout}"

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        return share_again(positions, readers)

    def _whole_schema(self, file: InputFile, context: SourceContext) -> pa.Schema | None:
        with _opened(file) as parquet:
            return parquet.schema_arrow

    def read(self, context: SourceContext) -> Iterator[Item]:
        if not self.files:
            return
        share, epochs = Share.at(context.bookmark), Epochs(context.epoch_size)
        partitions, is_first = FilePartitions(context, self.files[0]), context.reader == 0
        if is_first:
            yield from partitions.declared(range(len(self.files)))
            yield from partitions.foreseen(self.files, _first_rows)
        groups_before = rows_before = 0
        for index, file in enumerate(self.files):
            with _opened(file) as parquet:
                _require_columns(parquet, context)
                first_of_file = rows_before
                for group in range(parquet.num_row_groups):
                    rows = parquet.metadata.row_group(group).num_rows
                    if groups_before == share.first + context.reader:
                        # Every row depends on the footer, which is at the file's end.
                        yield share.bookmark((index, file.size or 0))
                        taken = min(rows, share.taken.get(groups_before, 0))
                        row = rows_before + taken
                        yield from epochs.skip_to(row)
                        _keep_in_step(context)
                        yield from partitions.entered(index, row)
                        for stored in _rows_from(parquet, group, taken, context):
                            batch = _converted(stored, context, file, row - first_of_file)
                            yield from epochs.cut(batch, row)
                            row += len(stored)
                        if row != rows_before + rows:
                            raise pa.ArrowInvalid("a row group does not match its footer")
                        share.first += context.readers
                    groups_before += 1
                    rows_before += rows
            yield from epochs.skip_to(rows_before)
            yield from partitions.ended(index, rows_before) if is_first else ()
        if share.first < groups_before:
            _keep_in_step(context)  # The last round has no group for this reader.


def _first_rows(file: InputFile, context: SourceContext) -> pa.RecordBatch | None:
    with _opened(file) as parquet:
        first = next(parquet.iter_batches(1, use_threads=False), None)
        return first and _converted(first, context, file, 0)


def _keep_in_step(context: SourceContext) -> None:
    """Records with event time are held until their epoch ends, so no reader may run far ahead."""
    if context.event_time:
        context.all_gather(None)


def _require_columns(parquet: pq.ParquetFile, context: SourceContext) -> None:
    if context._intake and context._intake.columns:
        positions_of(list(context._intake.columns), parquet.schema_arrow.names)


@contextmanager
def _opened(file: InputFile) -> Iterator[pq.ParquetFile]:
    try:
        with (
            file.opened() if file.is_remote else pa.OSFile(str(file.path)) as raw,
            pq.ParquetFile(
                raw, buffer_size=_READ_BUFFER, pre_buffer=False, page_checksum_verification=True
            ) as parquet,
        ):
            yield parquet
    except MalformedError as error:
        raise InputError(f"{file.name}: {error.cause}") from None
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.name} is damaged, or not Parquet: {first_line(error)}") from None


def _rows_from(
    parquet: pq.ParquetFile, group: int, start: int, context: SourceContext
) -> Iterator[pa.RecordBatch]:
    if start >= parquet.metadata.row_group(group).num_rows:
        return
    for stored in _stored_batches(parquet, group, context):
        if start < len(stored):
            yield stored[start:]
        start = max(0, start - len(stored))


def _stored_batches(
    parquet: pq.ParquetFile, group: int, context: SourceContext
) -> Iterator[pa.RecordBatch]:
    names = parquet.schema_arrow.names
    wanted = names if context.schema is None else context.schema.names
    if context.schema is not None or not (context._intake and context._intake.columns):
        wanted = [names[position] for position in positions_of(wanted, names)]
    metadata = parquet.metadata.row_group(group)
    most = _MOST_DICTIONARIES if _wants_dictionaries(context) else _MOST_ROWS
    fitting = metadata.num_rows * _BATCH_BYTES // max(1, metadata.total_byte_size)
    columns = None if context.schema is None else wanted
    yield from parquet.iter_batches(max(1, min(most, fitting)), [group], columns, use_threads=False)


def _converted(
    stored: pa.RecordBatch, context: SourceContext, file: InputFile, rows_before: int
) -> Batch:
    spelling = Spelling(file.options)
    try:
        return _convert(stored, context, spelling)
    except MalformedError as error:
        index, own = first_failure(
            len(stored),
            lambda start, stop: _convert(stored[start:stop], context, spelling),
            error,
            MalformedError,
        )
        raise InputError(f"{file.name}, row {rows_before + index + 1}: {own.cause}") from None


def _convert(stored: pa.RecordBatch, context: SourceContext, spelling: Spelling) -> Batch:
    try:
        # Parquet's reader does not check that strings are UTF-8.
        stored.validate(full=True)
        intake = context._intake
        if intake and intake.columns and context.schema is None:
            return typed(stored, intake, spelling)
        if context.schema is not None:
            positions = positions_of(context.schema.names, stored.schema.names)
            columns = [
                conform(stored.column(position), field, spelling)
                for position, field in zip(positions, context.schema, strict=True)
            ]
            batch = pa.RecordBatch.from_arrays(columns, schema=context.schema)
            return typed(batch, intake, spelling) if intake else batch
        if context.prefers_arrow:
            columns = list(map(plain, stored.columns))
            return pa.RecordBatch.from_arrays(columns, names=stored.schema.names)
        return as_dictionaries(stored) if intake else stored.to_pylist()
    except (ValueError, OverflowError) as error:  # Also a time that Python cannot hold.
        raise MalformedError(first_line(error)) from None


def _wants_dictionaries(context: SourceContext) -> bool:
    return context.schema is None and not context.prefers_arrow

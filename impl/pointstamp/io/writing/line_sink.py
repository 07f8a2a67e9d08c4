"""Writes one file of text, CSV, TSV or JSON Lines, with or without gzip."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pointstamp.errors import JobError
from pointstamp.io.formats import DELIMITERS, Format
from pointstamp.io.reading.quoting import Quoting
from pointstamp.io.sink import Sink, SinkContext
from pointstamp.io.writing.encoders import Lines, encode, header, header_names
from pointstamp.io.writing.late_columns import LateColumns
from pointstamp.io.writing.tables import Names, encode_or_blame, fitted, unfit_record
from pointstamp.io.writing.targets import OutputFile, Target
from pointstamp.support.wording import listed
from pointstamp_spec.vertex import Batch

_GZIP_CONTAINER = 16 + zlib.MAX_WBITS


class LineSink(Sink):
    def __init__(self, target: Target, form: Format) -> None:
        self._target = target
        self._format = form
        self._delimiter = DELIMITERS.get(form.syntax)
        self._gzip = zlib.compressobj(wbits=_GZIP_CONTAINER) if form.gzipped else None
        self._declared: Names | None = None
        self._late: LateColumns | None = None
        self.header: Names | None = None
        self._has_written = False

    def open(self, context: SinkContext) -> None:
        self._declared = context.columns
        if self._delimiter and context._late_columns:
            self._late = context._late_columns()
        self._target.open(context.bounded)

    @property
    def _begins_afresh(self) -> bool:
        return isinstance(self._target, OutputFile) and self._target.folder is not None

    def encoder(self) -> Callable[[Batch], Lines]:
        encode_lines = partial(encode, self._format, self._declared)
        return partial(encode_or_blame, fitted(self._late, encode_lines), self._target.name)

    def write(self, epoch: int, records: Lines) -> None:
        if not records.data:
            return
        self._write_header(records.names)
        self._write(records.data if records.names == self.header else self._rearranged(records))

    def complete(self, epoch: int) -> None:
        if self._gzip is not None:
            self._target.write(self._gzip.flush(zlib.Z_SYNC_FLUSH))

    def close(self) -> None:
        try:
            names = tuple(self._late.schema.names) if self._late else self._declared
            self._write_header(names and header_names(names, self._format))
            self._end_gzip()
            self._target.close()
        except BaseException:
            self._target.abort()
            raise

    def abort(self) -> None:
        if self._has_written:
            with suppress(JobError):
                self._end_gzip()
        self._target.abort()

    def _write_header(self, names: Names | None) -> None:
        if self.header is None and self._delimiter and names:
            self.header = names
            self._write(header(names, self._delimiter))

    def _write(self, data: bytes) -> None:
        self._has_written = True
        self._target.write(data if self._gzip is None else self._gzip.compress(data))

    def _end_gzip(self) -> None:
        gzip, self._gzip = self._gzip, None
        if gzip is not None:
            self._target.write(gzip.flush())

    def _rearranged(self, lines: Lines) -> bytes:
        """Rows in the header's order. A worker cannot know which batch will set the header."""
        assert self.header and self._delimiter and lines.names
        if not set(lines.names) <= set(self.header):
            advice = "declare them all with output(name, columns=[...])"
            if self._late:
                advice = "write these late rows to .jsonl or .parquet"
            cause = (
                f"its batch has the columns {listed(lines.names)}, but the header has "
                f"{listed(self.header)}; {advice}"
            )
            raise unfit_record(lines.example, self._target.name, cause)
        quoting, delimiter = Quoting(self._delimiter), self._delimiter.encode()
        rows = []
        for record in quoting.records(lines.data):
            fields = dict(zip(lines.names, quoting.raw_fields(record), strict=True))
            rows.append(delimiter.join(fields.get(name, b"") for name in self.header) + b"\n")
        return b"".join(rows)

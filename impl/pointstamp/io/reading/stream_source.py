"""Reads from start to end what cannot be cut: gzip, pipes, standard input and quoted CSV."""

import gzip
import os
import select
from collections.abc import Iterator, Sequence
from functools import partial

from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import MalformedError, Parser
from pointstamp.io.reading.parsers import block_size, parser_for
from pointstamp.io.source import Advance, Source, SourceContext
from pointstamp_spec.vertex import Batch

_UNCLOSED = "a quote in this row is never closed"
_UNCLOSED_SO_FAR = f"a quote in this row is not closed within the limit of {LONGEST_LINE >> 20} MiB"


class StreamSource(Source):
    def __init__(self, files: Sequence[InputFile]) -> None:
        self._files = files
        self.bounded = all(file.size is not None for file in files)

    def read(self, context: SourceContext) -> Iterator[Batch | Advance]:
        epochs = Epochs(context.epoch_size)
        records_before = 0
        for file in self._files:
            chunks = _chunks(file, block_size(file.format, context))
            for batch in _Records(file, parser_for(file.format, context)).parse(chunks):
                yield from epochs.cut(batch, records_before)
                records_before += len(batch)


def _chunks(file: InputFile, size: int) -> Iterator[bytes]:
    """The file's bytes. From a pipe, a chunk is whatever has arrived."""
    with file.opened() as raw:
        if not file.format.gzipped:
            yield from iter(partial(_read_some, raw.fileno(), size), b"")
            return
        with gzip.GzipFile(fileobj=raw) as unzipped:
            read = unzipped.read1 if file.size is None else unzipped.read
            yield from iter(partial(read, size), b"")


def _read_some(descriptor: int, size: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, size)
        except BlockingIOError:  # The program that started this one may have made it non-blocking.
            select.select([descriptor], [], [])


class _Records:
    """Gathers one file's chunks into whole records, and counts their lines for messages."""

    def __init__(self, file: InputFile, parser: Parser) -> None:
        self._file = file
        self._parser = parser
        self._pending = bytearray()
        self._line = 1
        self._started = False

    def parse(self, chunks: Iterator[bytes]) -> Iterator[Batch]:
        try:
            for chunk in chunks:
                self._pending += chunk
                if b"\n" in chunk or len(self._pending) > LONGEST_LINE:
                    yield self._take()
            if self._pending:
                self._pending += b"\n"
                yield self._take()
            if self._pending:
                raise MalformedError(_UNCLOSED)
        except MalformedError as error:
            raise self._file.error(self._line + error.lines_before, error.cause) from None

    def _take(self) -> Batch:
        """Parse the whole records among the pending bytes."""
        if not self._started:
            del self._pending[: self._file.text_start(bytes(self._pending[:4]))]
            self._started = True
        data = bytes(self._pending)
        data = data[: self._parser.whole_records(data)]
        if len(self._pending) > LONGEST_LINE:
            self._check_length(data)
        del self._pending[: len(data)]
        data = self._after_header(data)
        batch = self._parser.parse(data)
        self._line += data.count(b"\n")
        return batch

    def _check_length(self, whole: bytes) -> None:
        """Only the first record can be too long: the others came in one chunk."""
        first = next(self._parser.records(whole), self._pending)
        if len(first) > LONGEST_LINE:
            raise MalformedError(_UNCLOSED_SO_FAR if b"\n" in first[:-1] else TOO_LONG)

    def _after_header(self, data: bytes) -> bytes:
        records = self._parser.records(data)
        taken = 0
        while self._parser.wants_header and (record := next(records, None)):
            self._parser.take_header(record)
            self._line += record.count(b"\n")
            taken += len(record)
        return data[taken:]

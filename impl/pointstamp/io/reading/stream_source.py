"""Reads from start to end what cannot be cut: gzip, pipes, standard input and quoted CSV."""

import gzip
import os
import select
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import Any

from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.file_source import FileSource
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import MalformedError, Parser
from pointstamp.io.reading.parsers import block_size, parser_for
from pointstamp.io.source import Advance, Bookmark, SourceContext
from pointstamp_spec.vertex import Batch

_UNCLOSED = "a quote in this row is never closed"
_UNCLOSED_SO_FAR = f"a quote in this row is not closed within the limit of {LONGEST_LINE >> 20} MiB"


class StreamSource(FileSource):
    """A bookmark holds the bytes that were read and not yet parsed. So a pipe loses none either."""

    def __init__(self, files: Sequence[InputFile]) -> None:
        super().__init__(files)
        self.bounded = all(file.size is not None for file in files)

    @property
    def _kind(self) -> str:
        ending = self._files[0].format.ending or "standard input"
        return f"{ending} that is read in sequence" if self.bounded else "a pipe"

    @property
    def _volatile(self) -> bool:
        return not self.bounded

    def read(self, context: SourceContext) -> Iterator[Batch | Advance | Bookmark]:
        epochs = Epochs(context.epoch_size)
        saved = context.bookmark or {"extent": (0, 0), "offset": 0, "records_before": 0}
        first, records_before = saved["extent"][0], saved["records_before"]
        for index, file in enumerate(self._files[first:], first):
            records = _Records(file, parser_for(file.format, context))
            offset, extent = (saved["offset"], saved["extent"][1]) if index == first else (0, 0)
            # Standard input may have begun in mid-file, and be wherever an earlier run left it.
            start = offset if file.format.gzipped else extent
            chunks = _chunks(file, block_size(file.format, context), start)
            if context.bookmark and index == first:
                chunks = chain([(b"", extent)], records.resume(saved["unparsed"], chunks))
            for chunk, extent in chain(chunks, [(None, file.size or 0)]):
                offset += len(chunk or b"")
                unparsed, batch = records.parse(chunk)
                place = {"extent": (index, extent), "offset": offset, "unparsed": unparsed}
                yield Bookmark(place | {"records_before": records_before})
                yield from epochs.cut(batch, records_before)
                records_before += len(batch)


def _chunks(file: InputFile, size: int, offset: int) -> Iterator[tuple[bytes, int]]:
    """The file's bytes from an offset, each chunk with how much of the file has been read.

    From a pipe, a chunk is whatever has arrived, and there is no going to an offset.
    """
    is_pipe = file.size is None
    with file.opened() as raw, ExitStack() as stack:
        stream: Any = raw
        read = partial(_read_some, raw.fileno())
        if file.format.gzipped:
            stream = stack.enter_context(gzip.GzipFile(fileobj=raw))
            read = stream.read1 if is_pipe else stream.read
        if offset and not is_pipe:
            stream.seek(offset)
        for chunk in iter(partial(read, size), b""):
            yield chunk, 0 if is_pipe else raw.tell()


def _read_some(descriptor: int, size: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, size)
        except BlockingIOError:  # The program that started this one may have made it non-blocking.
            select.select([descriptor], [], [])


def _without_repeated(
    header: bytes, chunks: Iterator[tuple[bytes, int]]
) -> Iterator[tuple[bytes, int]]:
    """A pipe's writer that was started again may begin with the header again."""
    for chunk, extent in chunks:
        yield chunk.removeprefix(header), extent
        header = b""


class _Records:
    """Gathers one file's chunks into whole records, and counts their lines for messages."""

    def __init__(self, file: InputFile, parser: Parser) -> None:
        self._file = file
        self._parser = parser
        self._pending = bytearray()
        self._line = 1
        self._started = False
        self._header = b""

    def resume(
        self, unparsed: dict[str, Any], chunks: Iterator[tuple[bytes, int]]
    ) -> Iterator[tuple[bytes, int]]:
        """Go on from what `parse` returned. Returns the chunks that are new."""
        self._pending = bytearray(unparsed["bytes"])
        self._line, self._started = unparsed["line"], unparsed["started"]
        if header := unparsed["header"]:
            self._header = header
            self._parser.take_header(header)
        return _without_repeated(header, chunks) if self._file.size is None else chunks

    def parse(self, chunk: bytes | None) -> tuple[dict[str, Any], Batch]:
        """Take a chunk, or None at the end. Returns the state just before parsing, and a batch."""
        self._pending += chunk or b""
        unparsed = {
            "bytes": bytes(self._pending),
            "line": self._line,
            "started": self._started,
            "header": self._header,
        }
        try:
            if chunk is None and self._pending:
                self._pending += b"\n"
            has_record = b"\n" in self._pending or len(self._pending) > LONGEST_LINE
            batch = self._take() if has_record else []
            if chunk is None and self._pending:
                raise MalformedError(_UNCLOSED)
        except MalformedError as error:
            raise self._file.error(self._line + error.lines_before, error.cause) from None
        return unparsed, batch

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
            self._header = b"" if self._parser.wants_header else record
            self._line += record.count(b"\n")
            taken += len(record)
        return data[taken:]

"""Reads plain files on every worker, in blocks that do not depend on how many there are."""

import io
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from pointstamp.errors import InputError
from pointstamp.io.formats import DELIMITERS
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.file_source import Extent, FileSource
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.parsers import block_size, parser_for
from pointstamp.io.reading.shares import ALL, Share, share_again
from pointstamp.io.reading.stream_source import StreamSource
from pointstamp.io.source import Advance, Bookmark, Position, Source, SourceContext
from pointstamp_spec.vertex import Batch

_SCAN_SIZE = 256 << 10


def can_be_cut(file: InputFile) -> bool:
    """Whether a reader can start anywhere in the file, and take any line end for a record's."""
    if file.size is None or file.format.gzipped:
        return False
    if file.format.syntax not in DELIMITERS:
        return True
    with file.opened() as raw:
        return not any(b'"' in chunk for chunk in iter(lambda: raw.read(_SCAN_SIZE), b""))


class BlockSource(FileSource):
    """Reader i takes blocks i, i + readers, and so on, numbered through all the files."""

    parallel = True
    bounded = True

    @property
    def _kind(self) -> str:
        return f"{self._files[0].format.ending} that is read in blocks"

    def _as_kind(self, kind: str | None) -> Source:
        # Mending a malformed row may have removed the only quote of a CSV file.
        in_sequence = StreamSource(self._files)
        return in_sequence if in_sequence._kind == kind else self

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        return share_again(positions, readers)

    def read(self, context: SourceContext) -> Iterator[Batch | Advance | Bookmark]:
        share, epochs = Share.at(context.bookmark), Epochs(context.epoch_size)
        for batch, extent in self._one_batch_a_round(context, share):
            counts = context.all_gather(len(batch)) if context.epoch_size else [0]
            yield share.bookmark(extent)
            taken = min(share.taken.get(share.first + context.reader, 0), len(batch))
            first = share.records_before + sum(counts[: context.reader]) + taken
            yield from epochs.cut(batch[taken:] if taken else batch, first)
            share.first += context.readers
            share.records_before += sum(counts)
            yield from epochs.skip_to(share.records_before)

    def _one_batch_a_round(
        self, context: SourceContext, share: Share
    ) -> Iterator[tuple[Batch, Extent]]:
        """This reader's blocks, and an empty one if the last round has none for it."""
        blocks_before, extent = 0, (0, 0)
        for index, file in enumerate(self._files):
            size = block_size(file.format, context)
            starts = range(0, file.size or 0, size)
            mine = starts[share.first + context.reader - blocks_before :: context.readers]
            if mine:
                with file.opened() as raw, io.BufferedReader(raw) as stream:
                    blocks = _Blocks(file, stream, context)
                    for start in mine:
                        is_fed = share.taken.get(share.first + context.reader, 0) >= ALL
                        is_needed = context.epoch_size or not is_fed
                        batch = blocks.parse(start, start + size) if is_needed else []
                        extent = index, blocks.read_to
                        yield batch, extent
            blocks_before += len(starts)
        if share.first < blocks_before:
            yield [], extent


class _Blocks:
    """The blocks of one open file. A line belongs to the block that holds its first byte."""

    def __init__(self, file: InputFile, stream: BinaryIO, context: SourceContext) -> None:
        self._file = file
        self._size = file.size or 0
        self._stream = stream
        self.read_to = 0
        """How much of the file the blocks so far depend on."""
        self._parser = parser_for(file.format, context)
        self._body = file.text_start(stream.read(4))
        while self._parser.wants_header and self._body < self._size:
            line = self._lines(self._body, self._body + 1)
            try:
                self._parser.take_header(line)
            except MalformedError as error:
                raise self._error(self._body, error) from None
            self._body += len(line)

    def parse(self, start: int, stop: int) -> Batch:
        stop = min(stop, self._size)
        self.read_to = max(self.read_to, stop)
        if start <= self._body:
            start = self._body
        else:
            self._stream.seek(start - 1)
            start += len(self._stream.readline(stop - start + 1)) - 1
        if start >= stop:
            return []
        try:
            return self._parser.parse(self._lines(start, stop))
        except MalformedError as error:
            raise self._error(start, error) from None

    def _lines(self, start: int, stop: int) -> bytes:
        """The lines that begin between two offsets, of which the first is a line's start."""
        # Finding the end first saves a copy of the block.
        self._stream.seek(stop - 1)
        end = stop - 1 + len(self._stream.readline(min(LONGEST_LINE, self._size - stop) + 1))
        self._stream.seek(start)
        data = self._stream.read(end - start)
        if end < stop or len(data) < end - start:
            raise InputError(f"{self._file.name} became shorter while it was read")
        self.read_to = max(self.read_to, end)
        last_line = data.rfind(b"\n", 0, -1) + 1
        if len(data) - last_line > LONGEST_LINE:
            raise self._error(start + last_line, MalformedError(TOO_LONG))
        return data if data.endswith(b"\n") else data + b"\n"

    def _error(self, offset: int, error: MalformedError) -> InputError:
        """Lines are counted only now, since no reader has seen all those before `offset`."""
        self._stream.seek(0)
        lines_before = sum(
            self._stream.read(min(_SCAN_SIZE, offset - start)).count(b"\n")
            for start in range(0, offset, _SCAN_SIZE)
        )
        return self._file.error(lines_before + error.lines_before + 1, error.cause)

"""Reads plain files on every worker, in blocks that do not depend on how many there are."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from pointstamp.errors import CheckpointError, InputError
from pointstamp.io.formats import DELIMITERS
from pointstamp.io.reading.bad_rows import Runs, count, sifted, without_first
from pointstamp.io.reading.decoding import OPENING
from pointstamp.io.reading.epochs import Epochs
from pointstamp.io.reading.file_source import Extent
from pointstamp.io.reading.input_file import LONGEST_LINE, TOO_LONG, InputFile
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.parsers import block_size
from pointstamp.io.reading.partitions import FilePartitions
from pointstamp.io.reading.shares import ALL, Share, share_again
from pointstamp.io.reading.stream_source import StreamSource
from pointstamp.io.reading.text_source import TextSource, parser_of
from pointstamp.io.source import Bookmark, Item, Position, Source, SourceContext

_SCAN_SIZE = 256 << 10
# How far past a block's end its last line is likely to be read.
_LAST_LINE = 16 << 10


def can_be_cut(file: InputFile) -> bool:
    """Whether a reader can start anywhere in the file, and take any line end for a record's."""
    if file.size is None or file.format.gzipped:
        return False
    if _text_start(file) is None:
        return False
    if file.format.syntax not in DELIMITERS:
        return True
    with file.opened() as raw:
        return not any(b'"' in chunk for chunk in iter(lambda: raw.read(_SCAN_SIZE), b""))


def _text_start(file: InputFile) -> int | None:
    """Where the text begins, if its bytes need no decoding."""
    found = file.decoder(file.read_at(0, min(OPENING, file.size or 0)), is_whole=True)
    return found[1] if found and found[0].is_plain else None


class BlockSource(TextSource):
    """Reader i takes blocks i, i + readers, and so on, numbered through all the files."""

    parallel = True
    bounded = True

    @property
    def _kind(self) -> str:
        return f"{self.files[0].format.ending} that is read in blocks{self._layout}"

    def _as_kind(self, kind: str | None) -> Source:
        # Mending a malformed row may have removed the only quote of a CSV file.
        in_sequence = StreamSource(self.files)
        return in_sequence if in_sequence._kind == kind else self

    def resume(self, positions: Sequence[Position], readers: int) -> Sequence[Position]:
        return share_again(positions, readers)

    def read(self, context: SourceContext) -> Iterator[Item]:
        share, epochs = Share.at(context.bookmark), Epochs(context.epoch_size)
        partitions, extent = FilePartitions(context, self.files[0]), (0, 0)
        if context.reader == 0:
            yield from partitions.declared(i for i, file in enumerate(self.files) if file.size)
            yield from partitions.foreseen(self.files, self._first_rows)
        for runs, extent, ends_file in self._one_block_a_round(context, share):
            counts = context.all_gather(count(runs)) if context.epoch_size else [0]
            yield share.bookmark(extent)
            taken = min(share.taken.get(share.first + context.reader, 0), count(runs))
            first = share.records_before + sum(counts[: context.reader]) + taken
            yield from partitions.entered(extent[0], first)
            yield from epochs.cut_runs(without_first(runs, taken), first)
            if ends_file:
                yield from partitions.ended(extent[0], first + count(runs) - taken)
            share.first += context.readers
            share.records_before += sum(counts)
            yield from epochs.skip_to(share.records_before)
        yield from epochs.skip_to(share.records_before)
        size = block_size(self.files[0].format, context)
        yield Bookmark(share.bookmark(extent).value | {"ended": [size, self._count_blocks(size)]})

    def _evidence(self, positions: Sequence[Position], is_closed: bool, earlier: Any) -> Any:
        ends = [each.bookmark.get("ended") for each in positions if each.bookmark]
        ended = next(filter(None, ends), earlier and earlier.get("ended"))
        return super()._evidence(positions, is_closed, earlier) | {"ended": ended}

    def _verify(self, evidence: Any) -> None:
        super()._verify(evidence)
        # A worker whose share has ended cannot take new blocks.
        if (ended := evidence.get("ended")) and self._count_blocks(ended[0]) > ended[1]:
            raise CheckpointError("has changed since the checkpoint: it grew after it was read")

    def _count_blocks(self, size: int) -> int:
        return sum(len(range(0, file.size or 0, size)) for file in self.files)

    def _one_block_a_round(
        self, context: SourceContext, share: Share
    ) -> Iterator[tuple[Runs, Extent, bool]]:
        """This reader's blocks, and an empty one if the last round has none for it. Each comes with
        whether it is the last of its file."""
        blocks_before, extent = 0, (0, 0)
        for index, file in enumerate(self.files):
            size = block_size(file.format, context)
            starts = range(0, file.size or 0, size)
            mine = starts[share.first + context.reader - blocks_before :: context.readers]
            if mine:
                spans = (range(start - 1, start + size + _LAST_LINE) for start in mine)
                with file.opened(spans) as raw, io.BufferedReader(raw) as stream:
                    blocks = _Blocks(file, stream, context)
                    for start in mine:
                        is_fed = share.taken.get(share.first + context.reader, 0) >= ALL
                        is_needed = context.epoch_size or not is_fed
                        runs = blocks.parse(start, start + size) if is_needed else []
                        extent = index, blocks.read_to
                        yield runs, extent, start == starts[-1]
            blocks_before += len(starts)
        if share.first < blocks_before:
            yield [], extent, False


class _Blocks:
    """The blocks of one open file. A line belongs to the block that holds its first byte."""

    def __init__(self, file: InputFile, stream: BinaryIO, context: SourceContext) -> None:
        self._file = file
        self._size = file.size or 0
        self._stream = stream
        self.read_to = 0
        """How much of the file the blocks so far depend on."""
        self._counted = 0, 0
        """An offset, and how many lines come before it."""
        self._parser = parser_of(file, context)
        self._body = _text_start(file) or 0
        if self._parser.wants_header:
            self._body += self._header_length()

    def parse(self, start: int, stop: int) -> Runs:
        stop = min(stop, self._size)
        self.read_to = max(self.read_to, stop)
        if start <= self._body:
            start = self._body
        else:
            self._stream.seek(start - 1)
            start += len(self._stream.readline(stop - start + 1)) - 1
        if start >= stop:
            return []
        data, sets_aside = self._lines(start, stop), self._file.sets_aside
        try:
            try:
                return [self._parser.parse(data, is_exact=not sets_aside)]
            except MalformedError:
                if not sets_aside:
                    raise
            return sifted(self._parser, data, self._file.name, self._line_at(start))
        except MalformedError as error:
            raise self._error(start, error) from None

    def _header_length(self) -> int:
        """With the lines above it."""
        text, lines, left = b"", 0, self._size - self._body
        self._stream.seek(self._body)
        while lines <= self._parser.header_lines and len(text) <= LONGEST_LINE:
            if not (more := self._stream.read(min(max(OPENING, len(text)), left - len(text)))):
                break
            text += more
            lines += more.count(b"\n")
        is_whole = len(text) >= left
        try:
            found = self._parser.find_header(
                text + b"\n" * (is_whole and text[-1:] != b"\n"), is_whole
            )
        except MalformedError as error:
            raise self._error(0, error) from None
        length = min(found[1], left) if found else left
        self.read_to = self._body + length
        return length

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

    def _line_at(self, offset: int) -> int:
        """Lines are counted only for a bad row, since no reader sees all those before it."""
        counted, lines = self._counted if self._counted[0] <= offset else (0, 0)
        self._stream.seek(counted)
        for start in range(counted, offset, _SCAN_SIZE):
            lines += self._stream.read(min(_SCAN_SIZE, offset - start)).count(b"\n")
        self._counted = offset, lines
        return lines + 1

    def _error(self, offset: int, error: MalformedError) -> InputError:
        return self._file.error(self._line_at(offset) + error.lines_before, error.cause)

"""A file to be read, and the messages that name a place in it."""

import gzip
import io
import os
import select
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pointstamp.errors import InputError
from pointstamp.io.formats import UNNAMED, Format, format_of
from pointstamp.io.options import NO_OPTIONS, File
from pointstamp.io.reading.decoding import Decoder, UndecodableError, decoder_for

LONGEST_LINE = 16 << 20
"""In bytes, with its line end. This bounds a reader's memory."""

TOO_LONG = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"


def stat_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@dataclass(frozen=True)
class InputFile:
    name: str
    """As the user wrote it."""
    path: Path | None
    """None for standard input, and if it is remote."""
    format: Format
    size: int | None
    """None for a pipe or a device. It is taken once, so that all readers agree on it."""
    stat: str = ""
    """While this stays the same, so do the file's bytes."""
    options: File = NO_OPTIONS
    sets_aside: bool = False
    """Whether a bad row becomes a dead letter."""

    is_remote = False
    """Whether it is an object in a store. That never grows, and is too dear to read twice."""

    @property
    def can_look_ahead(self) -> bool:
        """Whether its later rows are there to say how the earlier ones are meant."""
        return self.path is not None and self.size is not None

    @classmethod
    def standard_input(cls, options: File) -> "InputFile":
        try:
            status = os.fstat(0)
        except OSError as error:
            raise InputError(f"cannot read standard input: {error.strerror}") from None
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        form = format_of("", options.format) or UNNAMED
        return cls("standard input", None, form, size, stat_of(status), options)

    @contextmanager
    def opened(self, expected: Iterable[range] = ()) -> Iterator[io.RawIOBase]:
        """The file without a buffer, whose lock a blocked thread would hold as Python exits.

        `expected` are the spans that will be read, in order, in case they can be fetched ahead.
        """
        try:
            with self._open(expected) as raw:
                yield raw
        except EOFError:
            raise InputError(f"{self.name}: the gzip data is cut short") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.name}: the gzip data is damaged: {error}") from None
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror or error}") from None

    def _open(self, expected: Iterable[range]) -> AbstractContextManager[io.RawIOBase]:
        return io.FileIO(self.path or 0, closefd=self.path is not None)

    def current_stat(self) -> str:
        """Unlike `stat`, this shows a change that was made while the job ran."""
        with self.opened() as raw:
            return stat_of(os.fstat(raw.fileno()))

    def read_at(self, offset: int, length: int) -> bytes:
        with self.opened() as raw:
            return os.pread(raw.fileno(), length, offset)

    def chunks(self, size: int, offset: int = 0) -> Iterator[tuple[bytes, int]]:
        """The bytes from an offset, unzipped, each chunk with how much of the file has been read.

        From a pipe, a chunk is whatever has arrived, and there is no going to an offset.
        """
        is_pipe = self.size is None
        with self.opened() as raw, ExitStack() as stack:
            stream: Any = raw
            read = stream.read if self.is_remote else partial(_read_some, raw.fileno())
            if self.format.gzipped:
                stream = stack.enter_context(gzip.GzipFile(fileobj=raw))
                read = stream.read1 if is_pipe else stream.read
            if offset and not is_pipe:
                stream.seek(offset)
            for chunk in iter(partial(read, size), b""):
                yield chunk, 0 if is_pipe else raw.tell()

    def decoder(self, opening: bytes, is_whole: bool) -> tuple[Decoder, int] | None:
        """Its decoder and where its text begins, or None if its first bytes do not show that."""
        try:
            return decoder_for(opening, is_whole, self.options.encoding, self.format.syntax)
        except UndecodableError as error:
            raise self.error(1, str(error)) from None

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


def _read_some(descriptor: int, size: int) -> bytes:
    while True:
        try:
            return os.read(descriptor, size)
        except BlockingIOError:  # The program that started this one may have made it non-blocking.
            select.select([descriptor], [], [])

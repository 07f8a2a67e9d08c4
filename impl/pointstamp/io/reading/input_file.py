"""A file to be read, and the messages that name a place in it."""

import codecs
import gzip
import io
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.io.formats import Format, Syntax

LONGEST_LINE = 16 << 20
"""In bytes, with its line end. This bounds a reader's memory."""

TOO_LONG = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"

_NOT_UTF8 = {
    codecs.BOM_UTF32_LE: "UTF-32; save it as UTF-8",
    codecs.BOM_UTF32_BE: "UTF-32; save it as UTF-8",
    codecs.BOM_UTF16_LE: "UTF-16; save it as UTF-8",
    codecs.BOM_UTF16_BE: "UTF-16; save it as UTF-8",
    b"\x1f\x8b": "compressed with gzip; give it a name that ends in .gz",
    b"PK\x03\x04": "a zip archive or a workbook, not text",
}


def stat_of(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@dataclass(frozen=True)
class InputFile:
    name: str
    """As the user wrote it."""
    path: Path | None
    """None for standard input."""
    format: Format
    size: int | None
    """None for a pipe or a device. It is taken once, so that all readers agree on it."""
    stat: str = ""
    """While this stays the same, so do the file's bytes."""

    @classmethod
    def standard_input(cls) -> "InputFile":
        try:
            status = os.fstat(0)
        except OSError as error:
            raise InputError(f"cannot read standard input: {error.strerror}") from None
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        return cls("standard input", None, Format(Syntax.TEXT), size, stat_of(status))

    @contextmanager
    def opened(self) -> Iterator[io.FileIO]:
        """The file without a buffer, whose lock a blocked thread would hold as Python exits."""
        try:
            with io.FileIO(self.path or 0, closefd=self.path is not None) as raw:
                yield raw
        except EOFError:
            raise InputError(f"{self.name}: the gzip data is cut short") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.name}: the gzip data is damaged: {error}") from None
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror or error}") from None

    def current_stat(self) -> str:
        """Unlike `stat`, this shows a change that was made while the job ran."""
        with self.opened() as raw:
            return stat_of(os.fstat(raw.fileno()))

    def read_at(self, offset: int, length: int) -> bytes:
        with self.opened() as raw:
            return os.pread(raw.fileno(), length, offset)

    def text_start(self, head: bytes) -> int:
        """Where the text begins, given the file's first bytes: after any byte-order mark."""
        for signature, what in _NOT_UTF8.items():
            if head.startswith(signature):
                raise self.error(1, f"the file is {what}")
        # UTF-16 without a mark is often valid UTF-8, with a zero in every other byte.
        if b"\0\0" in (head[0:4:2], head[1:4:2]) and any(head[:4]):
            raise self.error(1, "the file seems to be UTF-16; save it as UTF-8")
        return len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")

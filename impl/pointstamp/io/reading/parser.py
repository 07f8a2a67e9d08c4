"""What the parsers of the text formats have in common."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from pointstamp.io.reading.decoding import undecodable_byte
from pointstamp.io.search import first_failure
from pointstamp_spec.vertex import Batch

LONE_CR = "a line ends in CR alone, unlike the first; save the file with one kind of line end"


class MalformedError(Exception):
    """Some data cannot be parsed. The source that catches this adds the file and the place."""

    def __init__(self, cause: str, lines_before: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.lines_before = lines_before
        self.culprits: Callable[[], dict[int, MalformedError]] = dict
        """Finds all the rows of the batch with a fault in the same column, if it can."""


class AmbiguousError(MalformedError):
    """The row may be sound, but an option must say how to read it. It is never set aside."""


class Parser(ABC):
    """Turns the bytes of one file into batches. It is given whole records, each ending in LF."""

    wants_header = False
    """While this is true, the start of the file goes to `find_header`."""
    separator: str | None = None
    header_lines = 0
    """The most lines that `find_header` looks at."""

    finish: Callable[[Batch], Batch] | None = None
    """More that is done to each batch, and that may find a row malformed."""

    def find_header(self, text: bytes, is_whole: bool) -> tuple[bytes, int] | None:
        """Learn the columns. Returns the header and where it ends, or None if there is none yet."""
        raise NotImplementedError

    def use_header(self, record: bytes, separator: str | None) -> None:
        """Learn the columns from a header that was found before."""
        raise NotImplementedError

    def whole_records(self, data: bytes) -> int:
        """How many bytes at the start of `data` are whole records."""
        return data.rfind(b"\n") + 1

    def records(self, data: bytes) -> Iterator[bytes]:
        """Each record's bytes. Only errors need this slow way."""
        return iter(io.BytesIO(data))

    def is_skipped(self, record: bytes) -> bool:
        """Whether `convert` makes no row of it."""
        return False

    def is_suspect(self, record: bytes) -> bool:
        """A quick guess at whether it is malformed, which spares a search for it."""
        return not record.isascii() and "\ufffd" in record.decode(errors="replace")

    @abstractmethod
    def convert(self, data: bytes) -> Batch:
        """The records as a batch. A `MalformedError` need be exact only for a single record."""

    def batch_of(self, data: bytes) -> Batch:
        batch = self.convert(data)
        return self.finish(batch) if self.finish and len(batch) else batch

    def parse(self, data: bytes, is_exact: bool = True) -> Batch:
        """As `batch_of`. An error that `is_exact` describes and places the first bad record."""
        if not data:
            return []
        try:
            return self.batch_of(data)
        except MalformedError as error:
            if not is_exact:
                raise
            records = list(self.records(data))
            index, own = first_failure(
                len(records),
                lambda start, stop: self.batch_of(b"".join(records[start:stop])),
                error,
                MalformedError,
            )
            raise MalformedError(own.cause, b"".join(records[:index]).count(b"\n")) from None


def decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise MalformedError(undecodable_byte(data, error.start)) from None


def check_utf8(data: bytes) -> None:
    if not data.isascii():
        decoded(data)

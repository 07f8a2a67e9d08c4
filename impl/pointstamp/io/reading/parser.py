"""What the parsers of the text formats have in common."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator

from pointstamp.io.search import first_failure
from pointstamp_spec.vertex import Batch

LONE_CR = "a line ends in CR alone; save the file with LF or CRLF line ends"


class MalformedError(Exception):
    """Some data cannot be parsed. The source that catches this adds the file and the place."""

    def __init__(self, cause: str, lines_before: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.lines_before = lines_before


class Parser(ABC):
    """Turns the bytes of one file into batches. It is given whole records, each ending in LF."""

    wants_header = False
    """While this is true, records go to `take_header`, one at a time."""

    def take_header(self, record: bytes) -> None:  # noqa: B027
        """Learn the columns."""

    def whole_records(self, data: bytes) -> int:
        """How many bytes at the start of `data` are whole records."""
        return data.rfind(b"\n") + 1

    def records(self, data: bytes) -> Iterator[bytes]:
        """Each record's bytes. Only headers and errors need this slow way."""
        return iter(io.BytesIO(data))

    @abstractmethod
    def convert(self, data: bytes) -> Batch:
        """The records as a batch. A `MalformedError` need be exact only for a single record."""

    def parse(self, data: bytes) -> Batch:
        """As `convert`, but an error describes and places the first bad record."""
        if not data:
            return []
        try:
            return self.convert(data)
        except MalformedError as error:
            records = list(self.records(data))
            index, own = first_failure(
                len(records), lambda start, stop: self.convert(b"".join(records[start:stop])), error
            )
            raise MalformedError(own.cause, b"".join(records[:index]).count(b"\n")) from None


def decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        byte = data[error.start]
        raise MalformedError(f"byte 0x{byte:02x} is not UTF-8; save the file as UTF-8") from None


def check_utf8(data: bytes) -> None:
    if not data.isascii():
        decoded(data)

"""From the number of records that have been fed, to a position in their source."""

from collections import deque
from typing import Any

from pointstamp.errors import JobError
from pointstamp.io.source import Position
from pointstamp.recovery import pickling


def check_storable(bookmark: Any) -> None:
    """For a source that cannot be read again, whose records a bad one would keep out of the log."""
    _pickled(bookmark, "its bookmark")


def pickled_position(name: str, position: Position) -> bytes:
    return _pickled(tuple(position), f"the bookmark of input {name!r}")


def _pickled(value: Any, what: str) -> bytes:
    try:
        return pickling.dumps(value)
    except Exception as error:
        raise JobError(f"{what} cannot be pickled: {error}") from None


class Bookmarks:
    """One thread may note bookmarks while another asks for positions."""

    def __init__(self, start: Position, records: int = 0) -> None:
        """`records` is the count that stands for `start`."""
        self._noted = deque([(records - start.records, start.bookmark, start.epoch)])

    def note(self, records: int, bookmark: Any, epoch: int) -> None:
        self._noted.append((records, bookmark, epoch))

    def position(self, records: int) -> Position:
        """The count must not be less than at the last call."""
        while len(self._noted) > 1 and self._noted[1][0] <= records:
            self._noted.popleft()
        before, bookmark, epoch = self._noted[0]
        return Position(bookmark, epoch, records - before)

"""What the sinks for files have in common under checkpoints: a transaction says which bytes go at
which offset, and is saved before they are written. So to write them again changes nothing, whoever
does it and however late.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple
from zlib import crc32

from pointstamp.errors import CheckpointError
from pointstamp.io.formats import Format
from pointstamp.io.sink import SinkContext, TransactionalSink
from pointstamp.io.writing.spoolers import Spooler
from pointstamp.io.writing.targets import already_there
from pointstamp_spec.vertex import Batch

# A file is known for a job's own by its length, and by this many bytes before its end.
_TAIL_BYTES = 256


class Extent(NamedTuple):
    """Some bytes of one file. A transaction holds these as plain tuples."""

    part: int | None
    """The part's epoch, in a folder."""
    offset: int = 0
    tail: bytes = b""
    """The last bytes before the offset."""
    data: bytes = b""
    state: Any = None
    """The spooler's, afterwards."""
    is_last: bool = False

    def following(self) -> "Extent":
        tail = (self.tail + self.data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return self._replace(offset=self.offset + len(self.data), tail=tail, data=b"")


class ExtentSink(TransactionalSink):
    """Of one file, or of a folder of parts if its name ends in a slash."""

    def __init__(self, name: str, form: Format, spooler: Spooler, place: bytes) -> None:
        """`place` is the same for all names of one folder."""
        self._name = name
        self._is_folder = name.endswith("/")
        self._format = form
        self._spooler = spooler
        self._extents: list[Extent] = []
        # The end of what has been prepared. A folder begins as if after a part before the first.
        self._end = Extent(-1, is_last=True) if self._is_folder else Extent(None)
        self._last_part: Extent | None = None
        """The end of the last part that was finished."""
        self._place = crc32(place)

    def open(self, context: SinkContext) -> None:
        self._context = context
        saved = [] if context.saved is None else self._extents_of(context.saved)
        if context.saved is not None:
            self._end = Extent(*context.saved["end"])
            last_part = context.saved.get("last_part")
            self._last_part = last_part and Extent(*last_part)
        self._spooler.begin(context, None if self._end.is_last else self._end.state)
        self._inspect(saved)

    def _vet(self, context: SinkContext) -> None:
        self._context = context
        if context.saved is not None:
            self._extents_of(context.saved)

    def encoder(self) -> Callable[[Batch], Any]:
        return self._spooler.encoder()

    def write(self, epoch: int, records: Any) -> None:
        if self._is_folder and self._end.is_last:
            self._end = Extent(epoch)
        self._spooler.add(records)

    def complete(self, epoch: int) -> None:
        if self._is_folder:
            self._cut(is_last=True)

    def prepare(self, is_last: bool) -> Any:
        if is_last and self._end.part == -1:
            self._end = Extent(0)  # An empty output has one empty part.
        if not self._end.is_last:
            self._cut(is_last)
        extents, self._extents = list(map(tuple, self._extents)), []
        transaction = {"format": self._format_name(), "extents": extents, "end": tuple(self._end)}
        if self._last_part:
            return {**transaction, "last_part": tuple(self._last_part), "place": self._place}
        return transaction

    def commit(self, transaction: Any) -> None:
        for extent in self._extents_of(transaction):
            self._publish(extent)

    def _publishes_at_once(self, at_least_once: bool) -> bool:
        return False  # A file that cannot be appended to stays exactly once.

    def _remainder(self, transaction: Any) -> Any:
        # Whoever reads a folder may take its finished parts away, and must not get them again.
        if not self._is_folder or not self._is_own(transaction):
            return transaction
        unfinished = [fields for fields in transaction["extents"] if not Extent(*fields).is_last]
        if len(unfinished) == len(transaction["extents"]):
            return transaction
        return transaction | {"extents": unfinished}

    # Preparing

    def _cut(self, is_last: bool) -> None:
        data = self._spooler.take(is_first=not self._end.offset, is_last=is_last)
        extent = self._end._replace(data=data, state=self._spooler.state, is_last=is_last)
        self._extents.append(extent)
        self._end = extent.following()
        if is_last:
            self._last_part = self._end if self._is_folder else None
            self._spooler.begin(self._context, None)

    def _format_name(self) -> str:
        return self._format.ending + "/" * self._is_folder

    def _is_own(self, transaction: Any) -> bool:
        return isinstance(transaction, dict) and transaction.get("format") == self._format_name()

    def _extents_of(self, transaction: Any) -> list[Extent]:
        if not self._is_own(transaction):
            raise CheckpointError(
                f"output {self._context.output!r} cannot go to {self._name}: when the checkpoint "
                "was taken, it went somewhere else or in another format"
            )
        return [Extent(*fields) for fields in transaction["extents"]]

    @abstractmethod
    def _publish(self, extent: Extent) -> None: ...

    # Telling this job's files from others

    def _inspect(self, saved: list[Extent]) -> None:
        """Refuse a place that is not as the checkpoint, with these extents, has left it."""
        if self._holds_more():
            if self._context.saved is None:
                raise already_there(self._name)
            raise self._mismatch("it holds more than the checkpoint accounts for")
        for extent in saved or ([] if self._is_folder else [self._end]):
            self._check_own(extent)
        if self._last_part and not any(extent.is_last for extent in saved):
            self._check_last_part(self._last_part, self._context.saved["place"])

    def _check_last_part(self, end: Extent, place: int) -> None:
        """A reader may have taken the parts. But a folder that has moved must have brought them."""
        if self._has_whole(end):
            self._check_own(end)
        elif place != self._place:
            raise self._mismatch("it is another folder than the one that has the earlier parts")

    @property
    def _first_unfinished(self) -> int:
        """Of the parts."""
        return (self._end.part or 0) + self._end.is_last

    @abstractmethod
    def _holds_more(self) -> bool:
        """Whether there is anything beyond the end of what has been prepared."""

    @abstractmethod
    def _has_whole(self, extent: Extent) -> bool:
        """Whether anything has the name of the extent's file."""

    @abstractmethod
    def _check_own(self, extent: Extent) -> None:
        """Raise unless the bytes before the extent are there, and are this job's."""

    def _mismatch(self, cause: str) -> CheckpointError:
        return CheckpointError(f"{self._name} is not as this job left it: {cause}")

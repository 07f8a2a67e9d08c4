"""Keeps what the calling process has sent to an input, until a checkpoint shows that it was fed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pointstamp.io.disk import Bytes
from pointstamp.io.source import Position
from pointstamp.recovery import pickling
from pointstamp.recovery.bookmarks import Bookmarks, pickled_position
from pointstamp.recovery.frames import Frame
from pointstamp.runtime.codec import Body, decode_batch, encode_batch


class Entry(NamedTuple):
    epoch: int
    records: int
    body: Body


class InputLog:
    def __init__(self, name: str, workers: int) -> None:
        self.name = name
        self.epoch = 0
        self.is_closed = False
        self.records = 0
        """How many have been sent, in all the job's runs."""
        self.marks = 0
        """How many of those were marks."""
        self.records_in_epoch = 0
        self.size = 0
        self.has_news = False
        """Whether anything has happened since its frames were last taken."""
        self.patience = 0.0
        """For how many seconds news may wait for a checkpoint, before it is logged."""
        self.on_commit: Callable[[Position], None] = lambda position: None
        self.taken_at: Position | None = None
        """Its position when its frames were last taken, until they have been committed."""
        self._bookmarks = Bookmarks(Position())
        self._entries: list[deque[Entry]] = [deque() for _ in range(workers)]
        self._unsaved: list[tuple[int, Entry]] = []
        self._dropped = [0] * workers

    @property
    def position(self) -> Position:
        return self._bookmarks.position(self.records)

    def append(self, worker: int, records: int, body: Body) -> None:
        entry = Entry(self.epoch, records, body)
        self._entries[worker].append(entry)
        self._unsaved.append((worker, entry))
        self.records += records
        self.records_in_epoch += records
        self.size += len(body)

    def move_to(self, epoch: int | None) -> None:
        self.has_news = True
        if epoch is None:
            self.is_closed = True
        elif epoch != self.epoch:
            self.epoch, self.records_in_epoch = epoch, 0

    def note_bookmark(self, bookmark: Any, epoch: int) -> None:
        self.has_news = True
        self._bookmarks = Bookmarks(Position(bookmark, epoch), self.records)

    def resend(self, worker: int) -> Iterator[tuple[int | None, Body]]:
        """For a new run: each feeding that the worker lacks, as its next epoch and its batch."""
        self._dropped[worker] = 0
        for entry in self._entries[worker]:
            yield from ((entry.epoch, b""), (entry.epoch, entry.body))
        yield None if self.is_closed else self.epoch, b""

    # Saving

    def remainder(self, fed: Sequence[int]) -> list[Frame]:
        """Drop what each worker has fed in this run, and return the frames of all the rest."""
        for worker, entries in enumerate(self._entries):
            self._drop(entries, fed[worker] - self._dropped[worker])
        self._dropped = list(fed)
        self._unsaved = [(w, entry) for w, entries in enumerate(self._entries) for entry in entries]
        self.size = sum(len(entry.body) for _, entry in self._unsaved)
        return self.news()

    def news(self) -> list[Frame]:
        """The frames that add to those that were last taken."""
        position = pickled_position(self.name, self.position)  # If it fails, nothing is taken.
        unsaved, self._unsaved, self.has_news = self._unsaved, [], False
        self.taken_at = self.position
        frames: list[Frame] = [
            (("batch", self.name, worker, entry.epoch, entry.records), entry.body)
            for worker, entry in unsaved
        ]
        state = self.epoch, self.is_closed, self.records, self.records_in_epoch, self.marks
        return [*frames, (("sent", self.name, *state), position)]

    def load(self, frames: Sequence[tuple[Sequence[Any], Bytes]]) -> None:
        batches = []
        for (kind, _, *fields), body in frames:
            if kind == "batch":
                batches.append((fields[0], Entry(fields[1], fields[2], bytes(body))))
            else:
                self.epoch, self.is_closed, self.records, self.records_in_epoch, *marks = fields
                self.marks = sum(marks)
                position = pickling.loads(body, f"the position of input {self.name!r}")
                self._bookmarks = Bookmarks(Position(*position), self.records)
        for worker, entry in sorted(batches, key=lambda batch: batch[1].epoch):
            self._entries[worker % len(self._entries)].append(entry)

    def _drop(self, entries: deque[Entry], records: int) -> None:
        while records and entries[0].records <= records:
            records -= entries.popleft().records
        if records:
            epoch, _, body = entries[0]
            rest = decode_batch(body, self.name)[records:]
            entries[0] = Entry(epoch, len(rest), encode_batch(rest, self.name))

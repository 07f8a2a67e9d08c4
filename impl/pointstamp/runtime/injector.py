"""MillWheel's injector: one reader's way into an input with event time.

It numbers what it is given, adds the marks that come from the wall clock, and ends epochs. Before
each batch it notes a `Place`, so that a checkpoint may fall anywhere.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.event_source import Place
from pointstamp.io.intake.idleness import Idleness
from pointstamp.io.intake.numbering import Numberer, partitions_in
from pointstamp.io.intake.pace import Pace
from pointstamp.io.marks import (
    Clock,
    Ended,
    Idle,
    Mark,
    PartitionName,
    Partitions,
    Watermark,
    are_marks,
)
from pointstamp.io.reading.bad_rows import are_dead_letters
from pointstamp.recovery.bookmarks import check_storable
from pointstamp.runtime.inputs import InputHandle, NoteBookmark
from pointstamp.runtime.ticker import TICK_SECONDS, Ticker
from pointstamp_spec.vertex import Batch


class Injector:
    def __init__(
        self,
        handle: InputHandle,
        intake: Intake,
        pace: Pace,
        place: Place,
        note_bookmark: NoteBookmark | None,
        *,
        replays: bool = False,
        is_alone: bool = True,
        has_backlog: Callable[[PartitionName], bool] = lambda partition: False,
    ) -> None:
        """If it `replays`, it is given everything after the place's bookmark again. Unless it
        `is_alone`, a partition that is declared may be another reader's."""
        self.handle = handle
        self.numberer = Numberer(handle._declaration.name, intake)
        self.numberer.restore(place.partition, place.offset, place.offsets)
        self.place = place
        self.to_skip = place.taken if replays else 0
        self._pace = pace
        self._note_bookmark = note_bookmark
        self._replays = replays
        self._is_alone = is_alone
        self._has_backlog = has_backlog
        self._in_epoch = 0
        self._ticker: Ticker | None = None
        self._tick_seconds = min(TICK_SECONDS, max((pace.idle_after or 1) / 4, TICK_SECONDS / 10))
        self._idleness: Idleness | None = None
        if pace.idle_after is not None:
            self._idleness = Idleness(pace.idle_after, self._tick_seconds)
            self._idleness.expect(place.watched)

    def begin(self, is_ending: Callable[[], bool]) -> None:
        if not self.handle.records:
            self._feed(self.numberer.opening())
        if self._pace.by_clock:
            self.end_epoch()
        if self._pace.ticks:
            note_wait = self._idleness.wait if self._idleness else lambda seconds: None
            self._ticker = Ticker(self._tick_seconds, self._tick, note_wait, is_ending)
            self._ticker.start()

    def working(self) -> AbstractContextManager[None]:
        """Every other method but `begin` is called within this."""
        return self._ticker.working() if self._ticker else nullcontext()

    def discount(self, seconds: float) -> None:
        """The reader seemed to wait for this long, but was working through a backlog."""
        if self._idleness:
            self._idleness.wait(-seconds)

    def stop_ticking(self) -> None:
        if self._ticker:
            self._ticker.finish()

    def send(self, batch: Batch, ends_epoch: bool = False) -> None:
        """Records, perhaps with marks among them. If one is refused, none is sent."""
        numbered = [self._unskipped(each) for each in self.numberer.number_all(batch)]
        numbered = [each for each in numbered if len(each)]
        if not self._replays:
            self._keep_numbering()
        full_at, size = self._pace.full_at, sum(map(len, numbered))
        is_full = full_at is not None and size > 0 and self._in_epoch + size >= full_at
        self._feed(numbered, self._next_epoch() if ends_epoch or is_full else None)

    def mark(self, *marks: Mark) -> None:
        """Marks of the runtime's own, which are never skipped and end no epoch."""
        self._feed(self.numberer.number_all(list(marks)))

    def watch(self, partition: PartitionName) -> None:
        """The partition is this reader's, so it is for this reader to find it idle."""
        if self._idleness:
            self._idleness.expect([partition])

    def unwatch(self, partition: PartitionName) -> None:
        if self._idleness:
            self._idleness.forget(partition)

    def bookmark(self, value: Any, epoch: int) -> None:
        if not self.to_skip:
            if self._note_bookmark and not self._replays:
                check_storable(value)
            self.place = replace(self.place, bookmark=value, epoch=epoch, taken=0)
            self._keep_numbering()
            self._note(self.handle.epoch)

    def advance(self, epoch: int) -> None:
        """The source, or the program, has reached this epoch by its own count."""
        if self._pace.is_live and self._in_epoch:
            self._feed([], max(epoch, self._next_epoch()))
        elif epoch > self.handle.epoch:
            self._feed([], epoch)

    def end_epoch(self) -> None:
        self._feed([], self._next_epoch())

    def close(self, *last: Mark) -> None:
        self.stop_ticking()
        self.mark(*self._clock(), *last)
        self.handle.close()

    def _tick(self) -> None:
        if self._idleness:
            self._idleness.hear(filter(self._has_backlog, self._idleness.watched))
        idle = list(map(Idle, self._idleness.overdue())) if self._idleness else []
        if idle or self._in_epoch or self._pace.keeps_step:
            [marks] = self.numberer.number_all([*idle, *self._clock()]) or [[]]
            self._feed_one(marks, self._next_epoch())

    def _next_epoch(self) -> int:
        return max(self.handle.epoch + 1, time.time_ns() // 1000 if self._pace.by_clock else 0)

    def _clock(self) -> list[Mark]:
        return [Clock(time.time())] if self._pace.reads_clock else []

    def _unskipped(self, numbered: Batch) -> Batch:
        """Marks after the last record that the job has are sent again, which does no harm."""
        if not self.to_skip:
            return numbered
        if are_marks(numbered):
            return []
        skipped = min(self.to_skip, len(numbered))
        self.to_skip -= skipped
        return numbered[skipped:]

    def _feed(self, batches: list[Batch], next_epoch: int | None = None) -> None:
        if next_epoch is not None:
            batches = [*batches, *self.numberer.number_all(self._clock())] or [[]]
        for number, batch in enumerate(batches, 1):
            moves_on = next_epoch is not None and number == len(batches)
            self._feed_one(batch, next_epoch if moves_on else None)

    def _feed_one(self, batch: Batch, next_epoch: int | None) -> None:
        epoch = self.handle.epoch if next_epoch is None else next_epoch
        counts = self._replays and not are_marks(batch)
        watched = self._watched()
        self._hear(batch)
        # A checkpoint may keep this place with or without the batch. A live reader that resumes
        # from it has to get beyond every epoch that the job may have reached.
        self._note(epoch if self._pace.is_live else self.handle.epoch, counts, watched)
        if counts:
            self.place = replace(self.place, taken=self.place.taken + len(batch))
        self._in_epoch = self._in_epoch + len(batch) if next_epoch is None else 0
        self.handle._send(batch, epoch)

    def _hear(self, batch: Batch) -> None:
        if self._idleness is None or are_dead_letters(batch):
            return
        if not are_marks(batch):
            self._idleness.hear(partitions_in(batch))
            return
        for mark, partition, *_ in batch:
            if isinstance(mark, Partitions) and self._is_alone:
                self._idleness.expect(mark.names)
            elif isinstance(mark, Watermark):
                self._idleness.hear([partition])
            elif isinstance(mark, Idle | Ended):
                self._idleness.forget(partition)

    def _keep_numbering(self) -> None:
        partition, offset, offsets = self.numberer.state
        self.place = replace(self.place, partition=partition, offset=offset, offsets=offsets)

    def _watched(self) -> tuple[PartitionName, ...]:
        return self._idleness.watched if self._idleness else ()

    def _note(
        self, epoch: int, precedes_records: bool = False, also: tuple[PartitionName, ...] = ()
    ) -> None:
        if self._note_bookmark:
            watched = self._watched()
            if also is not watched:
                watched = tuple(dict.fromkeys(also + watched))
            place = vars(self.place) | {"precedes_records": precedes_records, "watched": watched}
            self._note_bookmark(self.handle.records, place, epoch)

"""The watermarks of an input's partitions, and the low watermark that they release together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from pointstamp.errors import InputError
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import BEGINNING, END, Instants, Timeline
from pointstamp.io import marks
from pointstamp.io.marks import PartitionName, Placed
from pointstamp.operators.ordering import in_total_order

_Place = tuple[int, int]
"""An offset, and the serial number of a mark there."""


class Peaks(NamedTuple):
    """All that other workers need to know of some of a partition's records."""

    partition: PartitionName
    next_offset: int
    """One more than the last record's."""
    offsets: list[int]
    times: list[int]
    """From each of `offsets` on, the partition has had a record of this time."""


class Staircase(NamedTuple):
    """A partition's watermark through one epoch. It has each value from that offset on."""

    offsets: Instants
    watermarks: Instants

    def at(self, offsets: Instants) -> Instants:
        return self.watermarks[np.searchsorted(self.offsets, offsets, "right") - 1]


@dataclass
class Partition:
    watermark: int = BEGINNING
    status: Literal["active", "idle", "ended"] = "active"


@dataclass
class _News:
    """What one epoch has of one partition."""

    offsets: list[int] = field(default_factory=list)
    watermarks: list[int] = field(default_factory=list)
    active_at: _Place | None = None
    idle_at: _Place | None = None
    has_ended: bool = False

    def add(self, offsets: Iterable[int], watermarks: Iterable[int], active_at: _Place) -> None:
        self.offsets += offsets
        self.watermarks += watermarks
        self.active_at = _later(self.active_at, active_at)


@dataclass
class Ledger:
    """Every worker keeps one, and all hear the same."""

    partitions: dict[PartitionName, Partition] = field(default_factory=dict)
    ended_readers: frozenset[marks.ReaderEnded] = frozenset()
    name_types: frozenset[str] = frozenset()
    released: Report = field(default_factory=Report)
    goes_by_marks: bool = False
    """Whether the source has said that it brings watermarks."""

    def close_epoch(
        self, heard: Iterable[Peaks | Placed], delay: int | None, timeline: Timeline
    ) -> dict[PartitionName, Staircase]:
        """Take in an epoch, in any order. Returns the watermarks by which to judge its records."""
        news: dict[PartitionName, _News] = {}
        for item in heard:
            if isinstance(item, Placed):
                self._hear_mark(item, news, timeline)
            else:
                self._hear_peaks(item, news, delay)
        staircases = {name: self._advance(name, news[name]) for name in in_total_order(list(news))}
        self._release()
        return staircases

    def _hear_peaks(
        self, peaks: Peaks, news: dict[PartitionName, _News], delay: int | None
    ) -> None:
        own = news.setdefault(peaks.partition, _News())
        after_records = peaks.next_offset, 0
        if delay is None:
            own.add((), (), after_records)
        else:
            own.add(peaks.offsets, [time - delay for time in peaks.times], after_records)
        self._note_time(peaks.times[-1])
        self._check_name(peaks.partition)

    def _check_name(self, name: PartitionName) -> None:
        """The partitions of records break ties, so they must compare."""
        if type(name) not in (int, str):
            raise InputError(f"a partition is named by an integer or by text, not by {name!r}")
        self.name_types |= {type(name).__name__}
        if len(self.name_types) > 1:
            raise InputError(
                f"the names of partitions, such as {name!r}, must all be integers, or all be text"
            )

    def _hear_mark(
        self, placed: Placed, news: dict[PartitionName, _News], timeline: Timeline
    ) -> None:
        mark, name, offset, serial = placed
        match mark:
            case marks.Partitions(names):
                for declared in names:
                    news.setdefault(declared, _News())
            case marks.Watermark(timestamp):
                instant = timeline.instant(timestamp)
                news.setdefault(name, _News()).add([offset], [instant], (offset, serial))
                self._note_time(instant)
            case marks.Idle():
                own = news.setdefault(name, _News())
                own.idle_at = _later(own.idle_at, (offset, serial))
            case marks.Ended():
                news.setdefault(name, _News()).has_ended = True
            case marks.Clock(seconds):
                self.released = self.released._replace(clock=max(self.released.clock, seconds))
            case marks.ReaderEnded():
                self.ended_readers |= {mark}

    def _note_time(self, instant: int) -> None:
        self.released = self.released._replace(greatest=max(self.released.greatest, instant))

    def _advance(self, name: PartitionName, news: _News) -> Staircase:
        partition = self.partitions.setdefault(name, Partition())
        # Only a partition that is new or was idle can be behind what has been released.
        start = max(partition.watermark, self.released.low)
        offsets = np.array([BEGINNING, *news.offsets], np.int64)
        in_order = np.argsort(offsets, kind="stable")
        watermarks = np.maximum.accumulate(np.array([start, *news.watermarks], np.int64)[in_order])
        partition.watermark = int(watermarks[-1])

        if news.has_ended or partition.status == "ended":
            partition.status = "ended"
        elif news.idle_at is not None and news.idle_at == _later(news.active_at, news.idle_at):
            partition.status = "idle"
        elif news.active_at is not None:
            partition.status = "active"
        return Staircase(offsets[in_order], watermarks)

    def _release(self) -> None:
        partitions = self.partitions.values()
        active = [each.watermark for each in partitions if each.status == "active"]
        if self._has_ended:
            low = END
        elif active:
            low = min(active)
        else:
            low = max((each.watermark for each in partitions), default=BEGINNING)
        self.released = self.released._replace(
            low=max(self.released.low, low),
            is_in_order=len(partitions) == 1,
            is_idle=bool(partitions) and not active,
        )

    @property
    def _has_ended(self) -> bool:
        generation = max((mark.generation for mark in self.ended_readers), default=0)
        latest = [mark for mark in self.ended_readers if mark.generation == generation]
        return bool(latest) and len(latest) == latest[0].readers


def _later(place: _Place | None, other: _Place) -> _Place:
    return other if place is None else max(place, other)

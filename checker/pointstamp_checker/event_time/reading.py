"""An input with event time, read one item after another, as the manual describes it.

Model and runtime run the same injector, so they would agree on a fault in it. This shares with it
only the conversion of cells and dates.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pointstamp.eventtime.injector import Timing
from pointstamp.eventtime.timeline import BEGINNING, END
from pointstamp.io import marks
from pointstamp.io.intake.columns import typed
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.marks import PartitionName
from pointstamp.io.reading.spelling import Spelling


class Arrival(NamedTuple):
    record: Any
    timestamp: int
    watermark: int
    """Of its partition, just before it."""
    is_late: bool
    partition: PartitionName

    @property
    def position(self) -> int:
        return max(self.timestamp, self.watermark)


@dataclass
class Epoch:
    arrivals: list[Arrival] = field(default_factory=list)
    low: int = BEGINNING
    """The input's low watermark at its end."""
    is_idle: bool = False
    clock: float = 0.0
    partitions: frozenset[PartitionName] = frozenset()
    """All that have been heard of so far."""


def read(epochs: Sequence[Sequence[Any]], intake: Intake, timing: Timing) -> list[Epoch]:
    reader = _Reader(intake, timing)
    readings = [reader.read_epoch(items) for items in epochs or [[]]]
    readings[-1].low = END
    return readings


class _Reader:
    def __init__(self, intake: Intake, timing: Timing) -> None:
        self._intake, self._timing = intake, timing
        self._partition: PartitionName = 0
        self._watermarks = dict.fromkeys(intake.partitions, BEGINNING)
        self._idle: set[PartitionName] = set()
        self._ended: set[PartitionName] = set()
        self._released = BEGINNING
        self._clock = 0.0

    def read_epoch(self, items: Sequence[Any]) -> Epoch:
        arrivals = []
        for item in items:
            if isinstance(item, marks.Mark):
                self._take_mark(item)
            elif arrival := self._take_record(item):
                arrivals.append(arrival)
        passed = self._idle | self._ended
        awaited = [mark for name, mark in self._watermarks.items() if name not in passed]
        low = min(awaited) if awaited else max(self._watermarks.values(), default=BEGINNING)
        self._released = max(self._released, low)
        is_idle = bool(passed) and not awaited
        return Epoch(arrivals, self._released, is_idle, self._clock, frozenset(self._watermarks))

    def _take_mark(self, mark: marks.Mark) -> None:
        named = getattr(mark, "partition", None)
        partition = self._partition if named is None else named
        match mark:
            case marks.FromPartition():
                self._partition = partition
            case marks.Partitions(names):
                for name in names:
                    self._raise(name)
            case marks.Watermark(timestamp):
                self._raise(partition, self._timing.timeline.instant(timestamp))
                self._idle.discard(partition)
            case marks.Idle():
                self._raise(partition)
                self._idle.add(partition)
            case marks.Ended():
                self._raise(partition)
                self._ended.add(partition)
            case marks.Clock(seconds):
                self._clock = max(self._clock, seconds)

    def _take_record(self, record: Any) -> Arrival | None:
        timing = self._timing
        if self._intake.partition is not None:
            self._partition = self._field(record, self._intake.partition)
        if timing.parse is not None and (record := timing.parse(record)) is None:
            return None
        timestamp = timing.timeline.instant(self._field(record, timing.time))
        watermark = self._raise(self._partition)
        self._idle.discard(self._partition)
        if timing.delay is not None:
            self._raise(self._partition, timestamp - timing.delay)
        is_late = timestamp + timing.allowance < watermark
        return Arrival(record, timestamp, watermark, is_late, self._partition)

    def _raise(self, partition: PartitionName, to: int = BEGINNING) -> int:
        """No partition that speaks is behind what has been released."""
        watermark = max(self._watermarks.get(partition, BEGINNING), self._released, to)
        self._watermarks[partition] = watermark
        return watermark

    def _field(self, record: Any, choice: Any) -> Any:
        if self._intake.columns is not None:
            (row,) = typed([record], self._intake, Spelling()).to_pylist()
            cells = tuple(row[name] for name in self._intake.columns)
            record = row if isinstance(choice, str) else cells
        if not isinstance(choice, str):
            return choice(record)
        return record[choice] if isinstance(record, Mapping) else getattr(record, choice)

"""Marks: what an input with event time may carry among its records.

A source yields them between batches, a program sends them as it sends records, and a listed epoch
holds them. They are saved and replayed as records are. Repeating one does no harm.
"""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pointstamp_spec.vertex import Batch

PartitionName: TypeAlias = int | str
Timestamp: TypeAlias = int | datetime.datetime


class Mark:
    """The base of all marks."""

    __slots__ = ()


@dataclass(frozen=True)
class Partitions(Mark):
    """These partitions exist, so the watermark waits for them, even before they have a record."""

    names: Sequence[PartitionName]


@dataclass(frozen=True)
class FromPartition(Mark):
    """The records that follow are from this partition. Until the first of these, it is 0."""

    partition: PartitionName
    offset: int | None = None
    """The next record's place in the partition. A parallel source must give it if several readers
    share the partition, or if it may pass from one reader to another."""


@dataclass(frozen=True)
class Watermark(Mark):
    """From here on, the partition's records that are earlier than `timestamp` are late."""

    timestamp: Timestamp
    partition: PartitionName | None = None
    """By default, the one that the records before it are from."""


@dataclass(frozen=True)
class Idle(Mark):
    """The watermark need not wait for the partition, until it next has a record or a watermark."""

    partition: PartitionName | None = None


@dataclass(frozen=True)
class Ended(Mark):
    """The partition will have nothing more."""

    partition: PartitionName | None = None


@dataclass(frozen=True)
class Clock(Mark):
    """A reading of the wall clock. Alarms go by these alone, and so they replay."""

    seconds: float
    """Since 1970, as from `time.time`."""


@dataclass(frozen=True)
class ReaderEnded(Mark):
    """The input has ended once every reader has said this. Only the runtime does."""

    reader: int = 0
    readers: int = 1
    generation: int = 0
    """How often the readers have been given new shares. Only the latest shares count."""


@dataclass(frozen=True)
class BringsWatermarks(Mark):
    """The source's order says nothing of event time. Unless the input has been given a delay, only
    `Watermark` marks move its watermark, from this epoch on. Only a stream says this."""


class Placed(NamedTuple):
    """A mark as it enters a dataflow, in a batch that holds no records."""

    mark: Mark
    partition: PartitionName
    offset: int
    """That of the partition's next record, or less, but more than that of its last."""
    serial: int = 0
    """Orders the marks that one reader has placed at one offset."""


def are_marks(batch: Batch) -> bool:
    return isinstance(batch, list) and bool(batch) and type(batch[0]) is Placed


def count_records(batch: Batch) -> int:
    return 0 if are_marks(batch) else len(batch)

"""What the way in has to know of an input with event time."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pointstamp.io.marks import PartitionName

OPEN_TYPES = (object, numbers.Real)
"""A column of the first stays as it is read. One of the second has integers or else floats."""

FARTHEST = 2**62
"""No event time is this far from 0."""


@dataclass(frozen=True)
class Intake:
    columns: dict[str, Any] | None = None
    """Each column's Arrow type, or one of `OPEN_TYPES`."""
    optional: dict[str, pa.DataType] | None = None
    """Further columns, which are null where a record has nothing of their name."""
    late_as_read: bool = False
    """Whether each row keeps the form in which it was read, in case it is late."""
    also_as_read: dict[str, str] | None = None
    """Further columns, each of which has a declared one's values as they were read."""
    partition: str | Callable[[Any], PartitionName] | None = None
    """A column or a function that gives a record's partition, in place of the source."""
    partitions: tuple[PartitionName, ...] = ()
    """Those that are known beforehand."""
    idle_after: float | None = None
    """For how many seconds a partition may be quiet before the watermark goes on without it."""
    time: str | None = None
    """The column that holds event time, if one does."""
    has_alarms: bool = False
    """Whether some operator needs readings of the wall clock."""
    instants: Callable[[Any], object] | None = None
    instant: Callable[[Any], object] | None = None
    """They raise if the dataflow could not time a numbered batch, or take a watermark."""
    delay: int | None = None
    """How far a partition's watermark is behind its greatest time. For dates, in microseconds."""
    late: str | None = None
    """The output for late records."""

    @property
    def schema(self) -> pa.Schema | None:
        """The columns, if a source can be left to read just those."""
        if self.columns is None or self.optional or self.late_as_read or self.also_as_read:
            return None
        if any(kind in OPEN_TYPES for kind in self.columns.values() if isinstance(kind, type)):
            return None
        return pa.schema(self.columns)

"""What a join keeps of one key on one side."""

import heapq
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Self

from pointstamp.eventtime.forms import Event, branch_of

# Up to this many rows are inserted one by one, which is cheaper than comparing all that follow.
_FEW = 64

_timestamp_of = attrgetter("timestamp")
_rank_of = attrgetter("timestamp", "position", "order")


@dataclass(slots=True)
class Row:
    timestamp: int
    position: int
    order: Any
    value: Any
    is_owed: bool = False
    """Whether a result may yet have to be sent at its position."""

    def __lt__(self, other: Self) -> bool:
        return self.position < other.position


@dataclass(slots=True)
class Rows:
    """In order of timestamp, and those of one timestamp in the order in which they count."""

    rows: list[Row] = field(default_factory=list)
    _owed: list[Row] = field(default_factory=list)
    """A heap by position. It may have some that are no longer owed."""

    def __bool__(self) -> bool:
        return bool(self.rows)

    def add(self, arrivals: list[Row]) -> None:
        if len(arrivals) <= _FEW:
            for row in arrivals:
                insort(self.rows, row, key=_rank_of)
        else:
            start = self.count_before(min(map(_timestamp_of, arrivals)))
            self.rows[start:] = sorted(self.rows[start:] + arrivals, key=_rank_of)
        for row in arrivals:
            if row.is_owed:
                heapq.heappush(self._owed, row)

    def count_before(self, timestamp: int) -> int:
        return bisect_left(self.rows, timestamp, key=_timestamp_of)

    def between(self, first: int, last: int) -> list[Row]:
        """Both ends count."""
        start = self.count_before(first)
        return self.rows[start : bisect_right(self.rows, last, start, key=_timestamp_of)]

    def as_of(self, timestamp: int) -> Row | None:
        """The last that is no later."""
        count = self.count_before(timestamp + 1)
        return self.rows[count - 1] if count else None

    def take(self, count: int) -> list[Row]:
        """Take out the earliest."""
        taken = self.rows[:count]
        del self.rows[:count]
        return taken

    def first_owed(self) -> int | None:
        """The least position of those that are owed."""
        while self._owed and not self._owed[0].is_owed:
            heapq.heappop(self._owed)
        return self._owed[0].position if self._owed else None


def by_side(events: list[Event]) -> tuple[list[Row], list[Row]]:
    """The rows of each of two merged streams."""
    sides: tuple[list[Row], list[Row]] = [], []
    for event in events:
        position, order, timestamp, value, _ = event
        sides[branch_of(event)].append(Row(timestamp, position, order, value))
    return sides


def least(times: Iterable[int | None]) -> int | None:
    return min((time for time in times if time is not None), default=None)

"""From streams to relations. An unbounded window needs no operator: its changes are the stream."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from pointstamp.river.cql.periods import Change, Period, Row, instant_of


def range_window(size: int, leaving: deque[Change], period: Period) -> Period:
    """``[range size]``, which at t holds the rows of t - size through t. ``[now]`` has size 0.

    >>> range_window(2, deque(), Period(0, 9, [(1, ("a",), 1), (8, ("b",), 1)])).changes
    [(1, ('a',), 1), (4, ('a',), -1), (8, ('b',), 1)]
    """
    leaving.extend([(instant + size + 1, row, -copies) for instant, row, copies in period.changes])
    return period.having(sorted(_due(leaving, period.last) + period.changes, key=instant_of))


@dataclass
class Sliding:
    entering: deque[Change] = field(default_factory=deque)
    leaving: deque[Change] = field(default_factory=deque)


def sliding_window(size: int, slide: int, state: Sliding, period: Period) -> Period:
    """What ``[range size]`` held at the latest multiple of `slide`."""
    for instant, row, copies in period.changes:
        enters, leaves = _rounded_up(instant, slide), _rounded_up(instant + size + 1, slide)
        if enters < leaves:
            state.entering.append((enters, row, copies))
            state.leaving.append((leaves, row, -copies))
    due = _due(state.leaving, period.last) + _due(state.entering, period.last)
    return period.having(sorted(due, key=instant_of))


@dataclass(slots=True)
class Partition:
    held: deque[Row] = field(default_factory=deque)
    waiting: list[Row] = field(default_factory=list)
    """The rows since the window last slid."""


@dataclass(frozen=True)
class RowWindow:
    """The last `size` rows of each partition, as of its latest multiple of `slide` rows."""

    size: int
    slide: int
    partition_by: tuple[int, ...]
    sorts_ties: bool
    """A query's results have no order within an instant, so they are given that of their values."""

    def key(self, row: Row) -> Row:
        return tuple([row[position] for position in self.partition_by])

    def step(self, partitions: dict[Row, Partition], period: Period) -> Period:
        changes: list[Change] = []
        arrivals = sorted(period.changes, key=_by_value) if self.sorts_ties else period.changes
        for instant, row, copies in arrivals:
            key = self.key(row)
            partition = partitions.get(key) or partitions.setdefault(key, Partition())
            for _ in range(copies):
                partition.waiting.append(row)
                if len(partition.waiting) == self.slide:
                    self._slide(partition, instant, changes)
        return period.having(changes)

    def _slide(self, partition: Partition, instant: int, changes: list[Change]) -> None:
        for row in partition.waiting:
            partition.held.append(row)
            changes.append((instant, row, 1))
            if len(partition.held) > self.size:
                changes.append((instant, partition.held.popleft(), -1))
        partition.waiting.clear()


def _due(waiting: deque[Change], last: int) -> list[Change]:
    due = []
    while waiting and waiting[0][0] <= last:
        due.append(waiting.popleft())
    return due


def _rounded_up(instant: int, multiple: int) -> int:
    return instant + -instant % multiple


def _by_value(change: Change) -> Any:
    instant, row, _ = change
    return instant, [(value is not None, value) for value in row]

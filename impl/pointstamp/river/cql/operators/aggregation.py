"""Grouping. A group's row is worked out again only at an instant at which the group changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby

from pointstamp.river.cql.operators.accumulators import Accumulator
from pointstamp.river.cql.periods import Change, Period, Row, instant_of


@dataclass(slots=True)
class Group:
    accumulators: list[Accumulator]
    size: int = 0
    shown: Row | None = None
    """Its row in the result."""


@dataclass(frozen=True)
class Aggregation:
    """A row is a key of `width` values, and then an argument for each aggregate.

    A row of the result is the key, and then the aggregates.
    """

    width: int
    aggregates: tuple[Callable[[], Accumulator], ...]

    def key(self, row: Row) -> Row:
        return row[: self.width]

    def step(self, groups: dict[Row, Group], period: Period) -> Period:
        changes: list[Change] = []
        if not self.width and not groups:
            # Without a key there is one group, which has a row even while it is empty.
            self._show(period.first, (), groups.setdefault((), self._group()), changes)
        for instant, together in groupby(period.changes, instant_of):
            for key, group in self._take(groups, together).items():
                self._show(instant, key, group, changes)
                if group.shown is None:
                    del groups[key]
        return period.having(changes)

    def summarise(self, stream: Period) -> Period:
        """The groups of ``stream[now]``, as a stream. Nothing need be kept."""
        changes: list[Change] = []
        for instant, together in groupby(stream.changes, instant_of):
            for key, group in self._take({}, together).items():
                self._show(instant, key, group, changes)
        return stream.having(changes)

    def _group(self) -> Group:
        return Group([make() for make in self.aggregates])

    def _take(self, groups: dict[Row, Group], changes: Iterable[Change]) -> dict[Row, Group]:
        """Returns the groups that have changed."""
        width = self.width
        changed: dict[Row, Group] = {}
        for _, row, copies in changes:
            key = row[:width]
            group = changed.get(key)
            if group is None:
                group = changed[key] = groups.get(key) or groups.setdefault(key, self._group())
            group.size += copies
            position = width
            for accumulator in group.accumulators:
                if (value := row[position]) is not None:
                    accumulator.add(value, copies)
                position += 1
        return changed

    def _show(self, instant: int, key: Row, group: Group, changes: list[Change]) -> None:
        row = None
        if group.size or not self.width:
            row = key + tuple([each.result() for each in group.accumulators])
        if row != group.shown:
            if group.shown is not None:
                changes.append((instant, group.shown, -1))
            if row is not None:
                changes.append((instant, row, 1))
            group.shown = row

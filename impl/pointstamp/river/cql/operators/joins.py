"""Joins. A change meets only the rows of the other side that have its key."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TypeAlias

from pointstamp.river.cql.periods import Bag, Change, Period, Row, add, in_step

Index: TypeAlias = dict[Row, Bag]
"""Rows by key. One with a null in its key matches nothing, and is left out."""


@dataclass
class Sides:
    left: Index = field(default_factory=dict)
    right: Index = field(default_factory=dict)
    partners: Bag = field(default_factory=dict)
    """In a left join, how many rows of the right match each row of the left."""


@dataclass(frozen=True)
class Join:
    left_key: Callable[[Row], Row]
    right_key: Callable[[Row], Row]
    condition: Callable[[Row], object] | None
    """What a joined row must meet, beyond having equal keys."""
    padding: Row | None
    """In a left join, the nulls that stand for a missing partner."""

    def step(self, sides: Sides, left: Period, right: Period) -> Period:
        changes: list[Change] = []
        for lefts, rights in in_step(left, right):
            for change in lefts:
                self._change_left(sides, change, changes)
            for change in rights:
                self._change_right(sides, change, changes)
        return left.having(changes)

    def look_up(self, index: Index, stream: Period, right: Period) -> Period:
        """The join with ``stream[now]``, as a stream. The stream's rows need not be kept."""
        changes: list[Change] = []
        for arrivals, rights in in_step(stream, right):
            for _, row, copies in rights:
                _enter(index, self.right_key(row), row, copies)
            for change in arrivals:
                self._meet(index, self.left_key(change[1]), change, changes)
        return stream.having(changes)

    def _change_left(self, sides: Sides, change: Change, changes: list[Change]) -> None:
        _, row, copies = change
        key = self.left_key(row)
        partners = self._meet(sides.right, key, change, changes)
        is_held = _enter(sides.left, key, row, copies)
        if self.padding is not None:
            sides.partners.pop(row, None)
            if is_held and partners:
                sides.partners[row] = partners

    def _change_right(self, sides: Sides, change: Change, changes: list[Change]) -> None:
        instant, row, copies = change
        key = self.right_key(row)
        _enter(sides.right, key, row, copies)
        for other, others in _rows(sides.left, key):
            joined = other + row
            if self.condition is None or self.condition(joined):
                changes.append((instant, joined, copies * others))
                if self.padding is not None:
                    partners = add(sides.partners, other, copies)
                    if difference := (partners == 0) - (partners - copies == 0):
                        changes.append((instant, other + self.padding, difference * others))

    def _meet(self, right: Index, key: Row, change: Change, changes: list[Change]) -> int:
        """Join a change of the left. Returns the number of its partners."""
        instant, row, copies = change
        partners = 0
        for other, others in _rows(right, key):
            joined = row + other
            if self.condition is None or self.condition(joined):
                changes.append((instant, joined, copies * others))
                partners += others
        if self.padding is not None and not partners:
            changes.append((instant, row + self.padding, copies))
        return partners


def _rows(index: Index, key: Row) -> Collection[tuple[Row, int]]:
    return index[key].items() if key in index else ()


def _enter(index: Index, key: Row, row: Row, copies: int) -> bool:
    """Returns whether the index then has the row."""
    if None in key:
        return False
    bag = index.setdefault(key, {})
    total = add(bag, row, copies)
    if not bag:
        del index[key]
    return total != 0

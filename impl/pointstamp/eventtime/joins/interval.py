"""The interval join. A pair is sent as soon as both its records have come.

A record is kept until the watermark shows that no partner can come, not even a late one. Only
then is it known to be unmatched, so no result is ever taken back.
"""

from typing import Any, NamedTuple

from pointstamp.eventtime.forms import Event, copy_of
from pointstamp.eventtime.joins.rows import Row, Rows, by_side, least
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report

LEFT, RIGHT = range(2)
_PAIR = -1


class Side(NamedTuple):
    lower: int
    upper: int
    """A record's partners are from `lower` to `upper` after it. Both ends count."""
    allowance: int
    """That of the other side."""
    keeps_unmatched: bool

    @property
    def lifetime(self) -> int:
        """A record goes once the watermark is this far past it."""
        return self.upper + self.allowance + 1


class IntervalJoin(KeyedOperator):
    def __init__(self, left: Side, right: Side, shape: str) -> None:
        super().__init__(shape, in_order=False)
        self.sides = left, right

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        kept: tuple[Rows, Rows] = slot.state or (Rows(), Rows())
        for side, arrivals in enumerate(by_side(events)):
            for row in arrivals:
                self._meet(key, side, row, kept[1 - side])
            kept[side].add(arrivals)
        for side in (LEFT, RIGHT):
            self._retire(key, side, kept[side], report.low)
        slot.state = kept if any(kept) else None
        slot.hold = least(rows.first_owed() for rows in kept)
        slot.due = least(
            rows.rows[0].timestamp + side.lifetime
            for rows, side in zip(kept, self.sides, strict=True)
            if rows
        )

    def _meet(self, key: Any, side: int, row: Row, others: Rows) -> None:
        lower, upper, _, keeps_unmatched = self.sides[side]
        partners = others.between(row.timestamp + lower, row.timestamp + upper)
        row.is_owed = keeps_unmatched and not partners
        for partner in partners:
            partner.is_owed = False
            left, right = (row, partner) if side == LEFT else (partner, row)
            position = max(left.position, right.position)
            order = _PAIR, left.position, left.order, right.position, right.order
            timestamp = max(left.timestamp, right.timestamp)
            pair = copy_of(left.value), copy_of(right.value)
            self.productions[0].append((position, order, timestamp, pair, key))

    def _retire(self, key: Any, side: int, rows: Rows, low: int) -> None:
        for row in rows.take(rows.count_before(low - self.sides[side].lifetime + 1)):
            if row.is_owed:
                row.is_owed = False
                pair = (row.value, None) if side == LEFT else (None, row.value)
                order = side, row.position, row.order
                self.productions[0].append((row.position, order, row.timestamp, pair, key))

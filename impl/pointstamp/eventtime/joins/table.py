"""Joins a stream to a table whose rows have times. Each row is a new version of its key's.

A record waits until the watermark shows that no version of its time or before can come.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pointstamp.eventtime.forms import Event, copy_of
from pointstamp.eventtime.joins.rows import Row, Rows, by_side, least
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import END
from pointstamp.operators.steps import apply_to_each


class TableRules(NamedTuple):
    keeps_unmatched: bool
    is_deletion: Callable[[Any], object] | None
    lifetime: int | None
    """For how long a version holds, if no other replaces it."""
    stream_allowance: int
    table_allowance: int


@dataclass(slots=True)
class Kept:
    waiting: Rows = field(default_factory=Rows)
    versions: Rows = field(default_factory=Rows)
    """A deletion has the value None."""


class TableJoin(KeyedOperator):
    def __init__(self, rules: TableRules, shape: str) -> None:
        super().__init__(shape, in_order=False)
        self.rules = rules
        self.slack = max(rules.stream_allowance, rules.table_allowance)
        """Nothing that waits, or is yet to come, is further behind the watermark than this."""

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        kept: Kept = slot.state or Kept()
        waiting, versions = kept.waiting, kept.versions
        records, changes = by_side(events)
        for record in records:
            record.is_owed = True
        waiting.add(records)
        versions.add(self._with_deletions(changes))

        patience = self.rules.table_allowance
        for record in waiting.take(waiting.count_before(report.low - patience)):
            self._answer(key, record, versions.as_of(record.timestamp))
        self._forget(versions, report)

        slot.state = kept if waiting or versions else None
        slot.hold = waiting.first_owed()
        answer_at = waiting.rows[0].timestamp + patience + 1 if waiting else None
        slot.due = least([answer_at, self._forget_at(versions)])

    def _with_deletions(self, changes: list[Row]) -> list[Row]:
        if self.rules.is_deletion:
            rows = [row for row in changes if row.value is not None]
            verdicts = apply_to_each(self.rules.is_deletion, [row.value for row in rows])
            for row, is_deletion in zip(rows, verdicts, strict=True):
                if is_deletion:
                    row.value = None
        return changes

    def _answer(self, key: Any, record: Row, version: Row | None) -> None:
        record.is_owed = False
        lifetime = self.rules.lifetime
        if version and lifetime and record.timestamp >= version.timestamp + lifetime:
            version = None
        found = copy_of(version.value) if version else None
        if found is not None or self.rules.keeps_unmatched:
            pair = record.value, found
            self.productions[0].append((record.position, record.order, record.timestamp, pair, key))

    def _forget(self, versions: Rows, report: Report) -> None:
        versions.take(max(0, versions.count_before(report.low - self.slack) - 1))
        while (due := self._forget_at(versions)) is not None and due <= report.low:
            versions.take(1)

    def _forget_at(self, versions: Rows) -> int | None:
        """The watermark at which the first version is no longer needed."""
        if not versions:
            return None
        first, *following = versions.rows[:2]
        ends = [row.timestamp + 1 for row in following]
        if first.value is None:
            ends.append(first.timestamp + 1)
        if self.rules.lifetime:
            ends.append(first.timestamp + self.rules.lifetime)
        return min(ends) + self.slack if ends else END

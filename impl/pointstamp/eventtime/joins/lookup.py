"""Joins a stream to a table that has no times.

The table is all in epoch 0. No record is handled before its own epoch has ended, so each meets the
whole table, whichever is read first.
"""

from typing import Any

from pointstamp.batches import as_rows
from pointstamp.errors import JobError
from pointstamp.eventtime.forms import Event, branch_of, copy_of, value_of
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import BEGINNING, END
from pointstamp.operators.ordering import in_total_order
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

STREAM, TABLE = range(2)


def as_timeless(batch: Batch) -> list[Event]:
    return [(BEGINNING, (TABLE,), BEGINNING, row, None) for row in as_rows(batch)]


class Lookup(KeyedOperator):
    def __init__(self, keeps_unmatched: bool) -> None:
        super().__init__("a join with a table that has no times", in_order=False)
        self.keeps_unmatched = keeps_unmatched

    def take(self, batch: Batch, time: Time) -> None:
        if time.epoch and TABLE in map(branch_of, batch):
            raise JobError(
                f"a table without times must be all in epoch 0, but has rows in epoch "
                f"{time.epoch}. Declare a table that changes with flow.events"
            )
        super().take(batch, time)

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        if rows := [value_of(event) for event in events if branch_of(event) == TABLE]:
            slot.state, slot.due = in_total_order(rows) if len(rows) > 1 else rows, END
        found = slot.state or ([None] if self.keeps_unmatched else [])
        for event in events:
            if branch_of(event) == STREAM:
                position, order, timestamp, value, _ = event
                for index, row in enumerate(found):
                    pair = copy_of(value) if index else value, copy_of(row)
                    self.productions[0].append((position, (order, index), timestamp, pair, key))
        if report.has_ended:
            slot.state = slot.due = None

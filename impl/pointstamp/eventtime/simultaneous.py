"""Gathers the events that a key has at one time, with no callback for each."""

from bisect import bisect_left
from itertools import groupby
from typing import Any

from pointstamp.eventtime.forms import Event, branch_of, position_of, value_of
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import Timeline
from pointstamp.operators.ordering import total_order


class Simultaneous(KeyedOperator):
    """A key's state is its events at the watermark, where there may yet be more."""

    def __init__(self, timeline: Timeline, inputs: int) -> None:
        super().__init__(f"the events of one time from {inputs} streams")
        self.timeline = timeline
        self.inputs = inputs

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        held: list[Event] = slot.state or []
        held += events
        complete = bisect_left(held, report.low, key=position_of)
        order = total_order(key)
        for position, together in groupby(held[:complete], position_of):
            value = self.timeline.timestamp(position), self._by_stream(list(together))
            self.productions[0].append((position, order, position, value, key))
        del held[:complete]
        slot.state, slot.will_send = held or None, bool(held)
        slot.due = position_of(held[0]) + 1 if held else None

    def _by_stream(self, events: list[Event]) -> list[list[Any]]:
        if self.inputs == 1:
            return [list(map(value_of, events))]
        values: list[list[Any]] = [[] for _ in range(self.inputs)]
        for event in events:
            values[branch_of(event)].append(value_of(event))
        return values

"""The base of operators that take each key's events in order, as the watermark lets them."""

import heapq
import math
from abc import abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pointstamp.eventtime.agenda import Agenda
from pointstamp.eventtime.forms import Event, key_of, order_of, place_of, position_of
from pointstamp.eventtime.reports import Operator, Report
from pointstamp.operators.ordering import in_total_order
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, KeyedState


@dataclass(slots=True)
class Slot:
    """All that is kept for one key. It goes once it has no state, and nothing waits or is due."""

    state: Any = None
    due: int | None = None
    """The watermark at which the key wants another visit."""
    alarm: float | None = None
    """The same by the wall clock."""
    hold: int | None = None
    """A position at which it may yet send. The output's watermark does not pass it."""
    will_send: bool = False
    """Whether it has an open window or a timer. State that is only due to expire is not work."""
    waiting: list[tuple[int, int, list[Event]]] = field(default_factory=list)
    """A heap of sorted runs, each last event first, with its first position and its epoch."""

    @property
    def wake(self) -> int | None:
        if not self.waiting:
            return self.due
        first = self.waiting[0][0]
        return first if self.due is None else min(first, self.due)

    @property
    def has_pending_work(self) -> bool:
        return self.will_send or self.hold is not None or bool(self.waiting)


class KeyedOperator(Operator):
    """Its events must be exchanged by key. State, timers and productions all change in one
    callback, so a checkpoint has all of them or none."""

    def __init__(self, shape: str, outputs: int = 1, in_order: bool = True) -> None:
        """Unless they are `in_order`, events are handled in the epoch in which they come."""
        super().__init__(shape)
        self.in_order = in_order
        self.productions: list[list[Event]] = [[] for _ in range(outputs)]
        """For each output, what `visit` has produced."""
        self._index: _Index | None = None

    @abstractmethod
    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        """Handle a key's next events, and whatever else is due by the report. Update the slot.

        A key may be visited with nothing to do. How its events are divided among visits depends
        on where epochs end, so the result must not.
        """

    def take(self, batch: Batch, time: Time) -> None:
        by_key: dict[Any, list[Event]] = defaultdict(list)
        for event in batch:
            by_key[key_of(event)].append(event)
        arrivals = self.context.keyed_state("arrivals", time)
        for key, events in by_key.items():
            arrivals.setdefault(key, []).extend(events)

    def advance(self, held: list[Batch], report: Report, time: Time) -> int | None:
        slots = self.context.keyed_state("slots")
        index = self._index = self._index or _Index(slots)
        arrivals = dict(self.context.keyed_state("arrivals", time).items())
        self.context.discard_state(time)
        for key in in_total_order(list(dict.fromkeys([*arrivals, *index.pop_due(report)]))):
            slot = slots.get(key) or Slot()
            events = arrivals.get(key, [])
            if self.in_order:
                events = _release(slot, events, report.settled, time.epoch)
            else:
                events.sort(key=order_of)
            self.visit(key, slot, events, report)
            index.note(key, slot)
            if slot.state is not None or slot.wake is not None or slot.alarm is not None:
                slots[key] = slot
            elif key in slots:
                del slots[key]
        for port, productions in enumerate(self.productions, 1):
            self.send_batch(port, productions, time)
        self.productions = [[] for _ in self.productions]
        oldest_hold: int | None = index.holds.earliest()
        return oldest_hold

    def has_pending_work(self) -> bool:
        return bool(self._index and self._index.busy)


class _Index:
    """Finds the keys that have something due. It is not saved: the slots say it all."""

    def __init__(self, slots: KeyedState) -> None:
        self.wakes, self.alarms, self.holds = Agenda(), Agenda(), Agenda()
        self.busy: set[Any] = set()
        for key, slot in slots.items():
            self.note(key, slot)

    def note(self, key: Any, slot: Slot) -> None:
        self.wakes.set(key, slot.wake)
        self.alarms.set(key, slot.alarm)
        self.holds.set(key, slot.hold)
        if slot.has_pending_work:
            self.busy.add(key)
        else:
            self.busy.discard(key)

    def pop_due(self, report: Report) -> list[Any]:
        clock = math.inf if report.has_ended else report.clock
        return self.wakes.pop_through(report.low) + self.alarms.pop_through(clock)


def _release(slot: Slot, arrivals: list[Event], settled: int, epoch: int) -> list[Event]:
    """The events up to a position, in order. The cost follows them, and not those that wait."""
    if arrivals:
        arrivals.sort(key=place_of)
        arrivals.reverse()
        heapq.heappush(slot.waiting, (position_of(arrivals[-1]), epoch, arrivals))
    parts: list[tuple[int, list[Event]]] = []
    while slot.waiting and slot.waiting[0][0] <= settled:
        _, arrived, run = heapq.heappop(slot.waiting)
        part = []
        while run and position_of(run[-1]) <= settled:
            part.append(run.pop())
        parts.append((arrived, part))
        if run:
            heapq.heappush(slot.waiting, (position_of(run[-1]), arrived, run))
    if len(parts) == 1:
        return parts[0][1]
    return sorted([event for _, part in sorted(parts) for event in part], key=place_of)

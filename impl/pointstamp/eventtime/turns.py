"""Runs a computation: a key takes its turn, and its records, timers and alarms are called back."""

import copy
import math
import numbers
from dataclasses import dataclass, field
from typing import Any

from pointstamp.batches import is_immutable, isolated
from pointstamp.errors import InputError, JobError
from pointstamp.eventtime.computation import Alarm, Computation, Timer, has_alarms
from pointstamp.eventtime.forms import Event, Record, branch_of, position_of
from pointstamp.eventtime.keyed import KeyedOperator, Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import Timeline
from pointstamp.eventtime.timers import Setting, Timers
from pointstamp.operators.ordering import total_order
from pointstamp_spec.vertex import note_record

MOST_STALLS = 10_000

# The productions of one position sort as their causes came: timers before records, unless the
# records did not wait for the watermark.
_BY_TIMER, _BY_RECORD, _BY_TRAILING_TIMER, _BY_ALARM = range(4)


@dataclass(slots=True)
class Kept:
    """What a computation has for one key."""

    value: Any = None
    expires_at: int | None = None
    timers: Timers = field(default_factory=Timers)
    alarms: Timers = field(default_factory=Timers)
    holds: Timers = field(default_factory=Timers)
    """The alarms again, by position."""


class Compute(KeyedOperator):
    def __init__(
        self, computation: Computation, timeline: Timeline, inputs: int, outputs: int
    ) -> None:
        stated = computation.in_order
        in_order = not has_alarms(computation) if stated is None else bool(stated)
        shape = f"a computation with in_order={in_order} and inputs={inputs}"
        super().__init__(shape, outputs, in_order)
        self.computation = copy.deepcopy(computation)
        self.timeline = timeline
        self.has_branches = inputs > 1
        self.lifetime = lifetime_of(computation, timeline)

    def visit(self, key: Any, slot: Slot, events: list[Event], report: Report) -> None:
        kept: Kept = slot.state or Kept()
        turn = self.computation._turn = Turn(self, key, kept, report)
        try:
            turn.run(events)
        finally:
            self.computation._turn = None
        slot.will_send = bool(kept.timers or kept.alarms)
        if kept.value is None and not slot.will_send:
            kept.expires_at = None  # Only a record can give it state now, and that sets it anew.
        times = [time for time in (kept.timers.earliest(), kept.expires_at) if time is not None]
        slot.due = min(times, default=None)
        slot.alarm, slot.hold = kept.alarms.earliest(), kept.holds.earliest()
        slot.state = kept if kept.value is not None or slot.will_send else None


def lifetime_of(computation: Computation, timeline: Timeline) -> int | None:
    duration = computation.expire_after
    return None if duration is None else timeline.span(duration, "expire_after", least=1)


class Turn:
    def __init__(self, operator: Compute, key: Any, kept: Kept, report: Report) -> None:
        self.key = key
        self.kept = kept
        self.now = report.clock
        self.port = 0
        self.has_ended = False
        self._operator = operator
        self._computation = operator.computation
        self._timeline = operator.timeline
        self._report = report
        # Of what is being handled:
        self._kind = _BY_RECORD
        self._setting = Setting(0, 0, 0, 0)
        self._place: tuple[int, int, Any] | None = None
        """Where its productions sort: by position, by the kind of their cause, and by that."""
        self._produced = 0

    def run(self, events: list[Event]) -> None:
        kept, report = self.kept, self._report
        self._fire_alarms(report.clock)
        for event in events:
            if self._operator.in_order:
                self._fire_timers(position_of(event))
            self._handle(event)
        clock = math.inf if report.has_ended else report.clock
        self._fire_timers(report.low)
        while kept.alarms.is_due(clock):
            self._fire_alarms(clock)
            self._fire_timers(report.low)

    # What a computation may do

    def produce(self, value: Any, key: Any, timestamp: Any, port: int) -> None:
        productions, now = self._operator.productions, self._setting
        if port not in range(len(productions)):
            raise JobError(f"there is no port {port!r}; it has outputs={len(productions)}")
        instant = now.timestamp if timestamp is None else self._instant(timestamp)
        if instant < now.timestamp:
            raise JobError(
                f"cannot produce at {timestamp}, which is before the time that is being handled, "
                f"{self._timeline.timestamp(now.timestamp)}"
            )
        if not is_immutable(value):
            (value,) = isolated([value])  # It may be the state, which will change.
        assert self._place is not None
        order = *self._place, self._produced
        productions[port].append((max(instant, now.position), order, instant, value, key))
        self._produced += 1

    def set_timer(self, tag: Any, timestamp: Any) -> None:
        now = self._setting
        instant = max(self._instant(timestamp), now.timestamp)
        position = max(instant, now.position)
        stalls = self._stalls(tag, gets_further=position > now.position)
        self.kept.timers.set(tag, Setting(position, position, instant, stalls))

    def set_alarm(self, tag: Any, seconds: float) -> None:
        if not isinstance(seconds, numbers.Real) or not math.isfinite(seconds):
            raise JobError(f"an alarm is set for a number like self.now + 1, not for {seconds!r}")
        position, is_repeat = self._setting.position, self._kind == _BY_ALARM
        if is_repeat and not self._report.has_ended:
            # An alarm that repeats would otherwise hold the watermark back for ever.
            position = max(position, self._report.low)
        stalls = self._stalls(
            tag, gets_further=seconds > (self._setting.due if is_repeat else self.now)
        )
        self.kept.alarms.set(tag, Setting(seconds, position, position, stalls))
        self.kept.holds.set(tag, Setting(position, position, position, stalls))

    def cancel_alarm(self, tag: Any) -> None:
        self.kept.alarms.cancel(tag)
        self.kept.holds.cancel(tag)

    def _instant(self, timestamp: Any) -> int:
        try:
            return self._timeline.instant(timestamp)
        except InputError as error:
            raise JobError(str(error)) from None

    def _stalls(self, tag: Any, gets_further: bool) -> int:
        if gets_further and not self.has_ended:
            return 0
        if self._setting.stalls >= MOST_STALLS:
            when = (
                "since the input ended; stop when has_ended" if self.has_ended else "for one time"
            )
            raise JobError(f"the timer {tag!r} has been set {MOST_STALLS:,} times in a row {when}")
        return self._setting.stalls + 1

    # Callbacks

    def _handle(self, event: Event) -> None:
        position, order, instant, value, _ = event
        kept, lifetime = self.kept, self._operator.lifetime
        self.port = branch_of(event) if self._operator.has_branches else 0
        self.has_ended = False
        record = Record(self.key, value, self._timeline.timestamp(instant))
        self._place, self._produced = (position, _BY_RECORD, order), 0
        self._call(_BY_RECORD, Setting(position, position, instant, 0), record)
        if lifetime is not None:
            # Out of order, an earlier record must not shorten the life that a later one gave.
            latest = position + lifetime
            kept.expires_at = latest if kept.expires_at is None else max(latest, kept.expires_at)

    def _fire_timers(self, limit: int) -> None:
        while self.kept.timers.is_due(limit):
            tag, setting = self.kept.timers.pop()
            self._expire(setting.position)
            self.has_ended = self._report.has_ended and setting.position > self._report.greatest
            timer = Timer(self.key, tag, self._timeline.timestamp(setting.timestamp))
            # What it produces follows on from whatever was last handled at its position.
            if self._place is None or self._place[0] != setting.position:
                kind = _BY_TIMER if self._operator.in_order else _BY_TRAILING_TIMER
                self._place, self._produced = (setting.position, kind, total_order(self.key)), 0
            self._call(_BY_TIMER, setting, timer)
            self._limit_life(setting.position)
        self._expire(limit)

    def _fire_alarms(self, limit: float) -> None:
        while self.kept.alarms.is_due(limit):
            tag, setting = self.kept.alarms.pop()
            self.kept.holds.cancel(tag)
            self.has_ended = setting.due > self._report.clock
            self.now = max(self.now, setting.due)
            alarm = Alarm(self.key, tag, setting.due)
            self._place = setting.position, _BY_ALARM, total_order((self.key, tag))
            self._produced = 0
            self._call(_BY_ALARM, setting, alarm)
            self._limit_life(setting.position)

    def _limit_life(self, position: int) -> None:
        """State that is set after the key's has expired has a life of its own."""
        kept, lifetime = self.kept, self._operator.lifetime
        if lifetime is not None and kept.expires_at is None and kept.value is not None:
            kept.expires_at = position + lifetime

    def _expire(self, position: int) -> None:
        if self.kept.expires_at is not None and self.kept.expires_at <= position:
            self.kept.value = self.kept.expires_at = None

    def _call(self, kind: int, setting: Setting, argument: Any) -> None:
        self._kind, self._setting = kind, setting
        try:
            if kind == _BY_RECORD:
                self._computation.on_record(argument)
            elif kind == _BY_TIMER:
                self._computation.on_timer(argument)
            else:
                self._computation.on_alarm(argument)
        except Exception as error:
            note_record(error, argument)
            raise

"""Events, reports and the state of their operators, in words."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any

import pyarrow as pa

from pointstamp.eventtime.forms import as_events
from pointstamp.eventtime.keyed import Slot
from pointstamp.eventtime.merging import Confluence
from pointstamp.eventtime.partitions import Ledger, Peaks
from pointstamp.eventtime.reports import Memory, Report
from pointstamp.eventtime.timeline import BEGINNING, END, Timeline
from pointstamp.eventtime.turns import Kept
from pointstamp.io.marks import Placed, Watermark
from pointstamp_checker.event_time.rows import EventRow, has_events
from pointstamp_checker.event_time.stages import shown

Brief = Callable[[Any], str]

_timeline: ContextVar[Timeline | None] = ContextVar("timeline", default=None)


@contextmanager
def telling_time(timeline: Timeline | None) -> Iterator[None]:
    """Within this, values are those of a flow with such times, or with None of one without any."""
    token = _timeline.set(timeline)
    try:
        yield
    finally:
        _timeline.reset(token)


def in_words(value: Any, brief: Brief) -> str | None:
    """None for a value that is no part of event time's machinery. `brief` shows users' values."""
    if _timeline.get() is None:
        return None
    if isinstance(value, pa.RecordBatch) and has_events(value):
        return brief(as_events(value.slice(0, 13)))
    match value:
        case datetime():
            return _date(value)
        case Report(low, _, is_idle):
            return f"watermark at {_at(low)}{', idle' * is_idle}"
        case Peaks(partition, next_offset, _, times):
            peak = getattr(times, "parts", times)[-1]  # It may be a snapshot of the list.
            return f"partition {partition!r} reaches {_at(peak)} before offset {next_offset}"
        case Watermark(timestamp, partition):
            return f"Watermark({brief(timestamp)}{f', {partition!r}' * (partition is not None)})"
        case Placed(mark, partition):
            is_end = repr(mark).startswith("ReaderEnded")
            return "the input ends" if is_end else f"{brief(mark)} in partition {partition!r}"
        case EventRow():
            return _event(brief(value.cells), value.timestamp, value.position)
        case tuple((int(position), tuple(), int(timestamp), own, key)) if position >= timestamp:
            keyed = "" if key is None else f" for key {brief(key)}"
            return _event(brief(own), timestamp, position) + keyed
    return _state(value, brief)


def _event(value: str, timestamp: int, position: int) -> str:
    turn = "" if position == timestamp else f" (late, taken at {_at(position)})"
    return f"{value} @ {_at(timestamp)}{turn}"


def _state(value: Any, brief: Brief) -> str | None:
    match value:
        case Memory(known, _, _, held):
            waiting = sum(len(batch) for batches in held.values() for batch in batches)
            return _listed(brief(known), waiting and f"{waiting} held until their epoch ends")
        case Ledger(partitions, released=released):
            each = (f"{n!r} at {_at(p.watermark)}, {p.status}" for n, p in partitions.items())
            return _listed(brief(released), *(f"partition {text}" for text in each))
        case Confluence(branches, released):
            return _listed(brief(released), f"branches at {brief(branches)}")
        case Slot(state, due, waiting=runs):
            events = [event for *_, run in runs for event in reversed(run)]
            return _listed(
                state is not None and brief(state),
                due is not None and not isinstance(state, Kept) and f"due at {_at(due)}",
                bool(events) and f"waiting {brief(events)}",
            )
        case Kept(own, expires_at, timers, alarms):
            return _listed(
                own is not None and f"state {brief(own)}",
                expires_at is not None and f"expires at {_at(expires_at)}",
                *(f"timer {brief(tag)} at {_at(s.due)}" for tag, s in timers._settings.items()),
                *(f"alarm {brief(tag)} at {s.due} s" for tag, s in alarms._settings.items()),
            )
    return None


def _listed(*parts: object) -> str:
    return "; ".join(str(part) for part in parts if part)


def _date(date: Any) -> str:
    text: str = date.isoformat()
    return text.replace("+00:00", "Z")


def _at(instant: int) -> str:
    try:
        timeline = _timeline.get()
        if timeline and timeline.has_dates and instant not in (BEGINNING, END):
            return _date(timeline.timestamp(instant))
        return shown(instant, Timeline(has_dates=False))
    except (OverflowError, ValueError):  # It only looked like a date.
        return str(instant)

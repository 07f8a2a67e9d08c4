"""The work that a keyed operator still has, read from its state without marking any as changed."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pointstamp.eventtime.keyed import Slot
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.turns import Kept


class Work(NamedTuple):
    what: str
    key: Any
    position: int


def left_behind(slots: Mapping[Any, Slot], heard: Report, reported: int) -> Iterator[Work]:
    """What the input's report had made due, and what the operator's own watermark has passed."""
    for key, slot in slots.items():
        for _, _, events in slot.waiting:
            if (first := min(event[0] for event in events)) <= heard.settled:
                yield Work("a waiting record", key, first)
        if isinstance(slot.state, Kept):
            for tag, timer in slot.state.timers._settings.items():
                if timer.position <= heard.low:
                    yield Work(f"the timer {tag!r}", key, timer.position)
        if slot.due is not None and slot.due <= heard.low:
            yield Work("work that is due", key, slot.due)
        if slot.hold is not None and slot.hold < reported:
            yield Work("a result that it may yet send", key, slot.hold)

"""Count each key's events and sum their values, in windows of event time."""

import re
from datetime import UTC, datetime, timedelta
from numbers import Real
from typing import Any, Literal

import pointstamp as ps

# Key, time and value. The event at 3 comes after the one at 12, and is late.
SAMPLE = [[("1", 1, 5), ("2", 4, 7), ("1", 12, 2)], [("1", 3, 9), ("2", 15, 1), ("1", 19, 4)]]


def build(
    key: str = "key",
    time: str = "time",
    value: str = "value",
    kind: Literal["tumbling", "sliding", "session"] = "tumbling",
    size: str | int = 10,
    step: str | int | None = None,
    delay: str | int = 0,
    allowance: str | int = 0,
    idle_after: str | None = None,
) -> ps.Dataflow:
    """`size` is a session's gap, and only sliding windows have a `step`."""
    if step is not None and kind != "sliding":
        raise ps.FlowError(f"step is for kind=sliding, and the kind is {kind}")
    has_dates = not re.fullmatch(r"\s*-?\d+\s*", str(size))
    windows: dict[str, ps.Tumbling | ps.Sliding | ps.Session] = {
        "tumbling": ps.Tumbling(size),
        "sliding": ps.Sliding(size, size if step is None else step),
        "session": ps.Session(size),
    }

    def sample_row(code: str, at: int, amount: int) -> dict[str, Any]:
        date = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=at)
        return {key: code, value: amount, time: date if has_dates else at}

    # Records without names have their fields in this order. One column may serve twice.
    columns = {key: object, time: object, value: Real} | {time: datetime if has_dates else int}
    is_converted = key in (time, value)

    flow = ps.Dataflow()
    events = flow.events(
        "events",
        columns,
        time=time,
        delay="0s" if has_dates and delay in (0, "0") else delay,
        allowance=allowance,
        idle_after=idle_after,
        late="late",
        late_as_read=True,
        also_as_read=[key] if is_converted else [],
        sample=[[sample_row(*row) for row in epoch] for epoch in SAMPLE],
    )
    pairs = events.select({"key": f"{key} as read" if is_converted else key, "value": value})
    totals = pairs.key_by("key").window(windows[kind])
    totals.aggregate(count="count", sum=("value", "sum")).output("totals")
    return flow

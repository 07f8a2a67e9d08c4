"""The result of the `window` example, from plain Python functions."""

import harness

import pointstamp as ps


def python_fold() -> ps.Dataflow:
    flow = ps.Dataflow()
    columns = {"key": str, "ts_ms": int, "value": int}
    events = flow.events("events", columns, time="ts_ms", delay=harness.DISORDER_MS)
    windows = events.key_by("key").window(ps.Tumbling(harness.WINDOW_MS))
    totals = windows.fold((0, 0), lambda total, row: (total[0] + 1, total[1] + row[2]))
    rows = totals.values().map(lambda each: (each.key, each.start, each.end, *each.value))
    rows.output("totals", columns=["key", "start", "end", "count", "sum"])
    return flow

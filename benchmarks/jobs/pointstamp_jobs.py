"""Our own workloads: the bundled examples, and a closed loop through the public API."""

import resource
import time
from functools import partial
from typing import Any

import graph_flows
import harness
from harness import Context, Figures

import pointstamp as ps


def _example(
    flow: str | ps.Dataflow, source: str, file: str, output: str, ctx: Context, **options: Any
) -> Figures:
    result_file = ctx.scratch / "result.csv"
    inputs = {source: ctx.inputs / file}
    result = ps.run(flow, inputs, {output: result_file}, workers=ctx.threads, **options)
    ctx.write(result_file.read_text().splitlines()[1:])
    # As for the peers, the time leaves out starting interpreters and importing.
    return {"seconds": result.seconds, "peak_mb": harness.peak_mb(resource.RUSAGE_CHILDREN)}


def window(ctx: Context) -> Figures:
    params = {"time": "ts_ms", "size": harness.WINDOW_MS, "delay": harness.DISORDER_MS}
    return _example("window", "events", "events.csv", "totals", ctx, params=params)


def window_fold(ctx: Context) -> Figures:
    """The same result from plain Python functions."""
    flow = ps.Dataflow()
    columns = {"key": str, "ts_ms": int, "value": int}
    events = flow.events("events", columns, time="ts_ms", delay=harness.DISORDER_MS)
    windows = events.key_by("key").window(ps.Tumbling(harness.WINDOW_MS))
    totals = windows.fold((0, 0), lambda total, row: (total[0] + 1, total[1] + row[2]))
    rows = totals.values().map(lambda each: (each.key, each.start, each.end, *each.value))
    rows.output("totals", columns=["key", "start", "end", "count", "sum"])
    return _example(flow, "events", "events.csv", "totals", ctx)


def pagerank(ctx: Context) -> Figures:
    return _example(graph_flows.integer_pagerank(), "edges", "edges.csv", "ranks", ctx)


def latency(ctx: Context) -> Figures:
    """One record an epoch, counted by key behind an exchange, and timed by the driving program."""
    flow = ps.Dataflow()
    flow.input("pings").count().output("counts")
    seconds = []
    with ps.start(flow, workers=ctx.threads) as job:
        pings, counts = job.input("pings"), job.probe("counts")
        for epoch in range(harness.WARM_UP + harness.PINGS):
            start = time.perf_counter()
            pings.send_epoch([epoch % 64])
            counts.wait(epoch)
            seconds.append(time.perf_counter() - start)
        result = job.close()
    ctx.write(str(epoch) for epoch in result["counts"])
    peak = harness.peak_mb(resource.RUSAGE_CHILDREN)
    return harness.percentiles(seconds[harness.WARM_UP :]) | {"peak_mb": peak}


JOBS: dict[str, harness.Job] = {
    "wordcount": partial(_example, "wordcount", "lines", "words.txt", "counts"),
    "wordcount-rows": partial(_example, "wordcount-rows", "lines", "words.txt", "counts"),
    "components": partial(_example, "components", "edges", "edges.csv", "labels"),
    "pagerank": pagerank,
    "window": window,
    "window-fold": window_fold,
    "latency": latency,
}

if __name__ == "__main__":
    harness.main("pointstamp", JOBS)

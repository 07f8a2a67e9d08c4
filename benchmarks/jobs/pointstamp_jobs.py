"""Our own workloads: `pointstamp run` as a user types it, and a closed loop through the API."""

import json
import resource
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import harness
from harness import Context, Figures

HERE = Path(__file__).parent
WINDOW = f"window --param=time=ts_ms --param=size={harness.WINDOW_MS}"
WINDOW += f" --param=delay={harness.DISORDER_MS}"


def command(flow: str, source: str, file: str, output: str, ctx: Context) -> Figures:
    result = ctx.scratch / "result.csv"
    arguments = [sys.executable, "-m", "pointstamp", "run", *flow.split(), "--json"]
    arguments += [f"--input={source}={(ctx.inputs / file).absolute()}"]
    arguments += [f"--output={output}={result}", f"--workers={ctx.threads}"]
    began = time.monotonic()
    printed = subprocess.run(arguments, cwd=HERE, check=True, stdout=subprocess.PIPE).stdout
    process_seconds = time.monotonic() - began
    ctx.write(result.read_text().splitlines()[1:])
    return {
        "seconds": json.loads(printed)["seconds"],
        "process_seconds": process_seconds,
        "peak_mb": harness.peak_mb(resource.RUSAGE_CHILDREN),
    }


def latency(ctx: Context) -> Figures:
    """One record an epoch, counted by key behind an exchange, and timed by the driving program."""
    import pointstamp as ps  # Not above, since a command's peak memory begins at its parent's.

    flow = ps.Dataflow()
    flow.input("pings").count().output("counts")
    seconds = []
    with ps.start(flow, workers=ctx.threads) as job:
        pings, counts = job.input("pings"), job.probe("counts")
        for epoch in range(ctx.pings):
            start = time.perf_counter()
            pings.send_epoch([epoch % 64])
            counts.wait(epoch)
            seconds.append(time.perf_counter() - start)
        result = job.close()
    ctx.write(str(epoch) for epoch in result["counts"])
    peak = harness.peak_mb_of_workers()
    return harness.percentiles(seconds[harness.WARM_UP :]) | {"peak_mb": peak}


JOBS: dict[str, harness.Job] = {
    "wordcount": partial(command, "wordcount", "lines", "words.txt", "counts"),
    "wordcount-rows": partial(command, "wordcount-rows", "lines", "words.txt", "counts"),
    "components": partial(command, "components", "edges", "edges.csv", "labels"),
    "pagerank": partial(command, "graph_flows.py:integer_pagerank", "edges", "edges.csv", "ranks"),
    "window": partial(command, WINDOW, "events", "events.csv", "totals"),
    "window-fold": partial(
        command, "window_flows.py:python_fold", "events", "events.csv", "totals"
    ),
    "latency": latency,
}

if __name__ == "__main__":
    harness.main("pointstamp", JOBS)

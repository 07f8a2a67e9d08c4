"""Pathway workloads, run without a licence key or monitoring server (so without telemetry)."""

import csv
import threading
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness
import pathway as pw
from harness import Context, Figures
from pathway.stdlib.graphs.pagerank import pagerank as ranks_of


class Edge(pw.Schema):
    src: int
    dst: int


class Event(pw.Schema):
    key: int
    ts_ms: int
    value: int


class Ping(pw.Schema):
    key: int
    seq: int


def environment(ctx: Context) -> dict[str, str]:
    """The variables that `pathway spawn` gives each process."""
    return {
        "PATHWAY_THREADS": str(ctx.threads),
        "PATHWAY_PROCESSES": str(ctx.processes),
        "PATHWAY_PROCESS_ID": str(ctx.process_id),
        "PATHWAY_FIRST_PORT": "10000",
        "PATHWAY_RUN_ID": ctx.scratch.name,
        "PATHWAY_START_TIMESTAMP_MS": str(ctx.launched_ms),
    }


def _run() -> None:
    pw.set_license_key(None)
    pw.set_monitoring_config(server_endpoint=None)
    pw.run(monitoring_level=pw.MonitoringLevel.NONE, default_logging=False)


def _run_to_file(ctx: Context, table: pw.Table) -> None:
    pw.io.csv.write(table, ctx.scratch / "changes.csv")
    _run()


def consolidate(scratch: Path) -> None:
    """Reduce Pathway's change log (columns..., time, diff) to its final rows."""
    if not (scratch / "changes.csv").exists():
        return
    rows: Counter[str] = Counter()
    with (scratch / "changes.csv").open(newline="") as file:
        next(file)
        for *columns, _time, diff in csv.reader(file):
            rows[",".join(columns)] += int(diff)
    (scratch / "part_0").write_text("".join(row + "\n" for row in rows.elements()))


def _read(ctx: Context, name: str, schema: type[pw.Schema]) -> pw.Table:
    return pw.io.csv.read(ctx.inputs / name, schema=schema, mode="static")


def wordcount(ctx: Context) -> None:
    lines = pw.io.plaintext.read(ctx.inputs / "words.txt", mode="static")
    words = lines.select(word=pw.apply_with_type(str.split, list[str], pw.this.data))
    words = words.flatten(pw.this.word)
    _run_to_file(ctx, words.groupby(pw.this.word).reduce(pw.this.word, n=pw.reducers.count()))


def window(ctx: Context) -> None:
    """The documented form, windowby."""
    tumbling = pw.temporal.tumbling(duration=harness.WINDOW_MS, origin=0)
    events = _read(ctx, "events.csv", Event)
    totals = events.windowby(events.ts_ms, window=tumbling, instance=events.key).reduce(
        key=pw.this._pw_instance,
        start=pw.this._pw_window_start,
        end=pw.this._pw_window_end,
        n=pw.reducers.count(),
        total=pw.reducers.sum(pw.this.value),
    )
    _run_to_file(ctx, totals)


def window_tuned(ctx: Context) -> None:
    """The same result from a plain groupby, which never forgets a window."""
    events = _read(ctx, "events.csv", Event)
    events = events.with_columns(start=events.ts_ms - events.ts_ms % harness.WINDOW_MS)
    totals = events.groupby(events.key, events.start).reduce(
        events.key,
        events.start,
        end=events.start + harness.WINDOW_MS,
        n=pw.reducers.count(),
        total=pw.reducers.sum(events.value),
    )
    _run_to_file(ctx, totals)


def _labels(edges: pw.Table) -> pw.Table:
    """Label each node with the smallest node of its component."""

    def smallest(offers: pw.Table) -> pw.Table:
        return offers.groupby(offers.node).reduce(offers.node, label=pw.reducers.min(offers.label))

    def step(labels: pw.Table, links: pw.Table) -> dict[str, pw.Table]:
        joined = links.join(labels, links.src == labels.node)
        offers = joined.select(node=links.dst, label=labels.label)
        return {"labels": smallest(offers.concat_reindex(labels))}

    links = edges.concat_reindex(edges.select(src=edges.dst, dst=edges.src))
    first = links.groupby(links.src).reduce(node=links.src, label=links.src)
    return pw.iterate(step, labels=pw.iterate_universe(first), links=links).labels


def components(ctx: Context) -> None:
    _run_to_file(ctx, _labels(_read(ctx, "edges.csv", Edge)))


def pagerank(ctx: Context) -> None:
    """Pathway's own, whose edges point at the rows of a table of nodes."""
    edges = _read(ctx, "edges.csv", Edge)
    mentions = edges.select(node=edges.src).concat_reindex(edges.select(node=edges.dst))
    nodes = mentions.groupby(mentions.node).reduce(mentions.node)
    pointers = edges.select(u=nodes.pointer_from(edges.src), v=nodes.pointer_from(edges.dst))
    ranks = ranks_of(pointers, steps=harness.PAGERANK_STEPS)
    _run_to_file(ctx, ranks.select(node=nodes.ix(ranks.id).node, rank=ranks.rank))


class ClosedLoop(pw.io.python.ConnectorSubject):
    """Commits one epoch, then waits until that epoch is complete at the output."""

    def __init__(self, epochs: Callable[[], list[list[dict[str, int]]]]) -> None:
        super().__init__()
        self._epochs = epochs
        self._changed = False
        self._complete = threading.Event()
        self.seconds: list[float] = []
        self.ended = 0.0

    @property
    def _deletions_enabled(self) -> bool:
        return False

    def run(self) -> None:
        for rows in self._epochs():
            self._complete.clear()
            start = time.perf_counter()
            for row in rows:
                self.next(**row)
            self.commit()
            self._complete.wait()
            self.seconds.append(time.perf_counter() - start)
        self.ended = time.time()

    def table(self, schema: type[pw.Schema]) -> pw.Table:
        return pw.io.python.read(self, schema=schema, autocommit_duration_ms=None)

    def note(self, key: pw.Pointer, row: dict[str, Any], time: int, is_addition: bool) -> None:
        self._changed = True

    def watch(self, table: pw.Table) -> None:
        def on_time_end(time: int) -> None:
            if self._changed:
                self._changed = False
                self._complete.set()

        pw.io.subscribe(table, on_change=self.note, on_time_end=on_time_end)


def latency(ctx: Context) -> Figures:
    total = ctx.pings
    loop = ClosedLoop(lambda: [[{"key": i % 64, "seq": i}] for i in range(total)])
    pings = loop.table(Ping)
    loop.watch(pings.groupby(pings.key).reduce(pings.key, n=pw.reducers.count()))
    _run()
    ctx.write(str(i) for i in range(len(loop.seconds)))
    return harness.percentiles(loop.seconds[harness.WARM_UP :])


JOBS: dict[str, harness.Job] = {
    "wordcount": wordcount,
    "window": window,
    "window-tuned": window_tuned,
    "components": components,
    "pagerank": pagerank,
    "latency": latency,
}

if __name__ == "__main__":
    harness.main("pathway", JOBS, environment, consolidate)

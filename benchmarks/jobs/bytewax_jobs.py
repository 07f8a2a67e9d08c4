"""Bytewax workloads. Its dataflows are acyclic, so there are no graph jobs."""

import operator
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import bytewax.operators as op
import bytewax.operators.windowing as win
import harness
from bytewax.connectors.files import DirSink, FileSource
from bytewax.dataflow import Dataflow, Stream
from bytewax.inputs import (
    DynamicSource,
    StatelessSourcePartition,
)
from bytewax.run import cli_main
from harness import Context

BATCH_BYTES = 4 << 20
BATCH_LINES = 100_000
ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)

Event = tuple[datetime, int]
Row = tuple[str, int, int]
Total = tuple[int, int]


class _Slice(StatelessSourcePartition[str]):
    """The lines that start within one worker's share of a file's bytes."""

    def __init__(self, path: Path, index: int, count: int) -> None:
        size = path.stat().st_size
        self._file, self._end = path.open("rb"), size * (index + 1) // count
        if index:
            self._file.seek(size * index // count - 1)
            self._file.readline()

    def next_batch(self) -> list[str]:
        left = self._end - self._file.tell()
        if left <= 0:
            raise StopIteration
        block = self._file.read(min(left, BATCH_BYTES) - 1) + self._file.readline()
        return block.decode().splitlines()

    def close(self) -> None:
        self._file.close()


class SlicedFile(DynamicSource[str]):
    """Lets every worker read; the built-in FileSource gives a whole file to one."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def build(self, step_id: str, worker_index: int, worker_count: int) -> _Slice:
        return _Slice(self._path, worker_index, worker_count)


def _run(ctx: Context, flow: Dataflow) -> None:
    cluster = ctx.processes > 1
    cli_main(
        flow,
        workers_per_process=ctx.threads,
        process_id=ctx.process_id if cluster else None,
        addresses=[f"127.0.0.1:{2101 + i}" for i in range(ctx.processes)] if cluster else None,
    )


def _run_to_files(ctx: Context, lines: Stream[tuple[str, str]]) -> None:
    op.output("out", lines, DirSink(ctx.scratch, ctx.threads * ctx.processes))
    _run(ctx, lines.flow())


def _count_line(item: tuple[str, int]) -> tuple[str, str]:
    return item[0], f"{item[0]},{item[1]}"


def wordcount(ctx: Context) -> None:
    """The documented form: flat_map, then count_final (which pre-reduces each batch)."""
    lines = op.input("in", Dataflow("wordcount"), SlicedFile(ctx.inputs / "words.txt"))
    counts = op.count_final("count", op.flat_map("split", lines, str.split), lambda word: word)
    _run_to_files(ctx, op.map("format", counts, _count_line))


def wordcount_tuned(ctx: Context) -> None:
    """Count each batch with a Counter, so that the engine never sees single words."""

    def combine(lines: list[str]) -> Iterable[tuple[str, int]]:
        return Counter(word for line in lines for word in line.split()).items()

    lines = op.input("in", Dataflow("wordcount"), SlicedFile(ctx.inputs / "words.txt"))
    counts = op.reduce_final("sum", op.flat_map_batch("combine", lines, combine), operator.add)
    _run_to_files(ctx, op.map("format", counts, _count_line))


def window(ctx: Context) -> None:
    """One reader: the watermark is per key, so a second file slice would make rows late."""

    def parse(lines: list[str]) -> Iterable[tuple[str, Event]]:
        for line in lines:
            key, ts_ms, value = line.split(",")
            if key != "key":
                yield key, (datetime.fromtimestamp(int(ts_ms) / 1000, UTC), int(value))

    def line(item: tuple[str, tuple[int, Total]]) -> tuple[str, str]:
        key, (index, (count, total)) = item
        start = index * harness.WINDOW_MS
        return key, f"{key},{start},{start + harness.WINDOW_MS},{count},{total}"

    def add(total: Total, event: Event) -> Total:
        return total[0] + 1, total[1] + event[1]

    def merge(a: Total, b: Total) -> Total:
        return a[0] + b[0], a[1] + b[1]

    # A frozen system clock keeps the watermark a function of the data alone.
    clock: win.EventClock[Event] = win.EventClock(
        operator.itemgetter(0),
        wait_for_system_duration=timedelta(milliseconds=harness.DISORDER_MS),
        now_getter=lambda: ORIGIN,
        to_system_utc=lambda _: None,
    )
    windower = win.TumblingWindower(timedelta(milliseconds=harness.WINDOW_MS), ORIGIN)
    lines = op.input("in", Dataflow("window"), FileSource(ctx.inputs / "events.csv", BATCH_LINES))
    events = op.flat_map_batch("parse", lines, parse)
    totals = win.fold_window("sum", events, clock, windower, lambda: (0, 0), add, merge, False)
    _run_to_files(ctx, op.map("format", totals.down, line))


class _Windows(op.StatefulBatchLogic[list[Row], str, dict[int, dict[str, Total]]]):
    """Tumbling totals for one shard of the keys, with one watermark for the shard."""

    def __init__(self, resume_state: dict[int, dict[str, Total]] | None) -> None:
        self._open = resume_state or {}

    def on_batch(self, values: list[list[Row]]) -> tuple[list[str], bool]:
        for rows in values:
            for key, ts_ms, value in rows:
                totals = self._open.setdefault(ts_ms - ts_ms % harness.WINDOW_MS, {})
                count, total = totals.get(key, (0, 0))
                totals[key] = count + 1, total + value
        return self._close(ts_ms - harness.DISORDER_MS), self.RETAIN

    def on_eof(self) -> tuple[list[str], bool]:
        return self._close(float("inf")), self.DISCARD

    def _close(self, watermark: float) -> list[str]:
        due = [start for start in self._open if start + harness.WINDOW_MS <= watermark]
        return [self._lines(start, f"{start},{start + harness.WINDOW_MS}") for start in due]

    def _lines(self, start: int, bounds: str) -> str:
        totals = self._open.pop(start).items()
        return "\n".join(f"{key},{bounds},{count},{total}" for key, (count, total) in totals)

    def snapshot(self) -> dict[int, dict[str, Total]]:
        return {start: dict(totals) for start, totals in self._open.items()}


def window_tuned(ctx: Context) -> None:
    """Hand-written windows over whole batches, bypassing the windowing library."""
    shards = 4 * ctx.threads * ctx.processes

    def parse(lines: list[str]) -> list[tuple[str, list[Row]]]:
        rows: list[list[Row]] = [[] for _ in range(shards)]
        for line in lines:
            key, ts_ms, value = line.split(",")
            if key != "key":
                rows[int(key) % shards].append((key, int(ts_ms), int(value)))
        return [(str(shard), batch) for shard, batch in enumerate(rows) if batch]

    lines = op.input("in", Dataflow("window"), FileSource(ctx.inputs / "events.csv", 10_000))
    _run_to_files(ctx, op.stateful_batch("sum", op.flat_map_batch("parse", lines, parse), _Windows))


JOBS: dict[str, harness.Job] = {
    "wordcount": wordcount,
    "wordcount-tuned": wordcount_tuned,
    "window": window,
    "window-tuned": window_tuned,
}

if __name__ == "__main__":
    harness.main("bytewax", JOBS)

"""Bytewax workloads. Its dataflows are acyclic, so there are no graph jobs."""

import operator
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import bytewax.operators as op
import harness
from bytewax.connectors.files import DirSink
from bytewax.dataflow import Dataflow, Stream
from bytewax.inputs import (
    DynamicSource,
    StatelessSourcePartition,
)
from bytewax.run import cli_main
from harness import Context

BATCH_BYTES = 4 << 20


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


JOBS: dict[str, harness.Job] = {
    "wordcount": wordcount,
    "wordcount-tuned": wordcount_tuned,
}

if __name__ == "__main__":
    harness.main("bytewax", JOBS)

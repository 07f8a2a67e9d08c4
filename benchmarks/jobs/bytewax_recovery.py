"""`running_count` in Bytewax, with its own file source and sink, which take part in recovery."""

from pathlib import Path

import bytewax.operators as op
from bytewax.connectors.files import FileSink, FileSource
from bytewax.dataflow import Dataflow


def _count(count: int | None, _: str) -> tuple[int, int]:
    count = (count or 0) + 1
    return count, count


def running_count(source: str, target: str) -> Dataflow:
    flow = Dataflow("running_count")
    words = op.flat_map("split", op.input("in", flow, FileSource(source)), str.split)
    counts = op.stateful_map("count", op.key_on("key", words, lambda word: word), _count)
    lines = op.map("format", counts, lambda pair: ("all", f"{pair[0]},{pair[1]}"))
    op.output("out", lines, FileSink(Path(target)))
    return flow

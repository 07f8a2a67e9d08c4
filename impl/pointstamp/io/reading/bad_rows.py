"""Sifts the rows that cannot be read from those that can, and makes dead letters of them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from pointstamp.io.reading.decoding import readable
from pointstamp.io.reading.parser import AmbiguousError, MalformedError, Parser
from pointstamp_spec.vertex import Batch

Runs = list[Batch]
"""Consecutive records of one file, as batches of good rows and batches of dead letters."""

_MARK = {b"pointstamp": b"dead letters"}
_LETTERS = pa.schema(
    {"file": pa.string(), "line": pa.int64(), "text": pa.string(), "cause": pa.string()}, _MARK
)
# Among this few, halving would cost more attempts than it saves.
_FEW = 8

_Letter = dict[str, object]


def are_dead_letters(batch: Batch) -> bool:
    return not isinstance(batch, list) and batch.schema.metadata == _MARK


def dead_letter(file: str, line: int, record: bytes, cause: str) -> _Letter:
    text = readable(record.removesuffix(b"\n").removesuffix(b"\r"))
    name = readable(file.encode(errors="surrogateescape"))
    return {
        "file": name,
        "line": line,
        "text": text,
        "cause": cause.encode(errors="backslashreplace").decode(),
    }


def batch_of(letters: Sequence[_Letter]) -> pa.RecordBatch:
    return pa.RecordBatch.from_pylist(letters, _LETTERS)


def sifted(parser: Parser, data: bytes, file: str, line: int) -> Runs:
    """The records of some data that `parser` has refused, which begins at a line of a file."""
    records = list(parser.records(data))
    lines_before = [0]
    for record in records:
        lines_before.append(lines_before[-1] + record.count(b"\n"))

    def sift(start: int, stop: int) -> Iterator[Batch | _Letter]:
        try:
            if len(batch := parser.convert(b"".join(records[start:stop]))):
                yield batch
        except MalformedError as error:
            if stop - start > 1:
                step = 1 if stop - start <= _FEW else (stop - start + 1) // 2
                for first in range(start, stop, step):
                    yield from sift(first, min(first + step, stop))
            elif isinstance(error, AmbiguousError):
                raise AmbiguousError(error.cause, lines_before[start]) from None
            else:
                yield dead_letter(file, line + lines_before[start], records[start], error.cause)

    runs: Runs = []
    for are_letters, group in groupby(sift(0, len(records)), lambda item: isinstance(item, dict)):
        items: list[Any] = list(group)
        runs.append(batch_of(items) if are_letters else _joined(items))
    return runs


def count(runs: Runs) -> int:
    return sum(map(len, runs))


def without_first(runs: Runs, records: int) -> Runs:
    rest = []
    for run in runs:
        if records < len(run):
            rest.append(run[records:] if records else run)
        records = max(0, records - len(run))
    return rest


def _joined(batches: list[Batch]) -> Batch:
    if isinstance(batches[0], list):
        return [record for batch in batches for record in batch]
    return pa.concat_batches(batches)

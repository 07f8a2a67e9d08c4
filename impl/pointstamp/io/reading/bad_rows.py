"""Sifts the rows that cannot be read from those that can, and makes dead letters of them."""

from collections.abc import Sequence
from itertools import groupby

import pyarrow as pa

from pointstamp.io.reading.decoding import readable
from pointstamp.io.reading.parser import AmbiguousError, MalformedError, Parser
from pointstamp.io.search import smaller_parts
from pointstamp_spec.vertex import Batch

Runs = list[Batch]
"""Consecutive records of one file, as batches of good rows and batches of dead letters."""

_MARK = {b"pointstamp": b"dead letters"}
_LETTERS = pa.schema(
    {"file": pa.string(), "line": pa.int64(), "text": pa.string(), "cause": pa.string()}, _MARK
)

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
    records, lines_before, lines = [], [], 0
    for record in parser.records(data):
        if not parser.is_skipped(record):
            records.append(record)
            lines_before.append(lines)
        lines += record.count(b"\n")
    sieve = _Sieve(parser, records)
    for row, record in enumerate(records):
        if parser.is_suspect(record):
            sieve.sift([row])
    good = _joined(sieve.sift([row for row in range(len(records)) if row not in sieve.errors]))
    if good is None:
        kept = (record for row, record in enumerate(records) if row not in sieve.errors)
        good = parser.parse(b"".join(kept))
    assert len(good) + len(sieve.errors) == len(records)

    def letter(row: int) -> _Letter:
        error = sieve.errors[row]
        if isinstance(error, AmbiguousError):
            raise AmbiguousError(error.cause, lines_before[row])
        return dead_letter(file, line + lines_before[row], records[row], error.cause)

    runs: Runs = []
    taken = 0
    for are_bad, group in groupby(range(len(records)), sieve.errors.__contains__):
        rows = list(group)
        if are_bad:
            runs.append(batch_of(list(map(letter, rows))))
        else:
            runs.append(good[taken : taken + len(rows)])
            taken += len(rows)
    return runs


def without_suspects(parser: Parser, data: bytes) -> bytes:
    return b"".join(record for record in parser.records(data) if not parser.is_suspect(record))


class _Sieve:
    def __init__(self, parser: Parser, records: list[bytes]) -> None:
        self.errors: dict[int, MalformedError] = {}
        self._parser = parser
        self._records = records

    def sift(self, rows: list[int]) -> list[Batch]:
        """The good ones among these rows, in order. The errors of the rest are noted."""
        while rows:
            try:
                return [self._parser.batch_of(b"".join(self._records[row] for row in rows))]
            except MalformedError as error:
                culprits = {0: error.with_traceback(None)} if len(rows) == 1 else error.culprits()
            if not culprits:
                parts = smaller_parts(len(rows))
                return [batch for part in parts for batch in self.sift(rows[part])]
            self.errors |= {rows[index]: error for index, error in culprits.items()}
            rows = [row for row in rows if row not in self.errors]
        return []


def count(runs: Runs) -> int:
    return sum(map(len, runs))


def without_first(runs: Runs, records: int) -> Runs:
    rest = []
    for run in runs:
        if records < len(run):
            rest.append(run[records:] if records else run)
        records = max(0, records - len(run))
    return rest


def _joined(batches: list[Batch]) -> Batch | None:
    """None if their columns' types, which may depend on the values, are not the same."""
    if not batches or isinstance(batches[0], list):
        return [record for batch in batches for record in batch]
    try:
        return pa.concat_batches(batches)
    except pa.ArrowInvalid:
        return None

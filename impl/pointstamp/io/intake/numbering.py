"""Gives each record of an input its partition and its offset, before the records are dealt.

With these, any worker can tell in which order a partition had its records. A *numbered* batch is
one of three things: a list of ``(partition, offset, record)``; the declared columns, followed by
`PARTITION` and `OFFSET`; or a list of `Placed` marks.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.batches import as_rows
from pointstamp.errors import InputError, JobError
from pointstamp.io.intake.columns import AS_READ, typed
from pointstamp.io.intake.declaration import Intake
from pointstamp.io.intake.reals import unmixed
from pointstamp.io.marks import FromPartition, Mark, PartitionName, Partitions, Placed, ReaderEnded
from pointstamp.io.reading.bad_rows import are_dead_letters
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp.operators.steps import apply_to_each
from pointstamp.whole_rows import as_dictionaries
from pointstamp_spec.vertex import Batch

PARTITION = "pointstamp:partition"
OFFSET = "pointstamp:offset"


class Numberer:
    """Numbers what one reader yields."""

    def __init__(self, name: str, intake: Intake) -> None:
        self.partition: PartitionName = 0
        self.offset = 0
        """Of the next record."""
        self._offsets: dict[PartitionName, int] = {}
        """Of the next records of other partitions, once a source has given offsets of its own."""
        self._serial = 0
        self._name = name
        self._intake = intake

    @property
    def state(self) -> tuple[PartitionName, int, dict[PartitionName, int]]:
        return self.partition, self.offset, dict(self._offsets)

    def restore(
        self, partition: PartitionName | None, offset: int, offsets: Mapping[PartitionName, int]
    ) -> None:
        self.partition = 0 if partition is None else partition
        self.offset, self._offsets = offset, dict(offsets)

    def opening(self) -> list[Batch]:
        """What the input begins with."""
        known = self._intake.partitions
        return list(self.number([Partitions(known)])) if known else []

    def number_all(self, batch: Batch) -> list[Batch]:
        """As `number`, but a batch that is refused leaves the partition as it was."""
        before = self.partition, self.offset
        try:
            return list(self.number(batch))
        except InputError:
            self.partition, self.offset = before
            raise

    def number(self, batch: Batch) -> Iterator[Batch]:
        """A list may have marks among its records."""
        if are_dead_letters(batch):
            self.offset += len(batch)
            yield batch
            return
        if not isinstance(batch, list) or not any(map(_is_mark, set(map(type, batch)))):
            yield from self._records(batch) if len(batch) else []
            return
        for are_marks, run in groupby(batch, lambda item: isinstance(item, Mark)):
            if not are_marks:
                yield from self._records(list(run))
            elif placed := self._marks(list(run)):
                yield placed

    def _marks(self, marks: list[Mark]) -> list[Placed]:
        placed: list[Placed] = []
        for mark in marks:
            if isinstance(mark, FromPartition):
                self._enter(mark)
            else:
                named = getattr(mark, "partition", None)
                partition = self.partition if named is None else named
                self._serial += 1
                placed.append(Placed(mark, partition, self._next_offset(partition), self._serial))
        return placed

    def _enter(self, mark: FromPartition) -> None:
        has_offsets = mark.offset is not None or self._offsets
        if has_offsets and self._intake.partition is None:
            self._offsets[self.partition] = self.offset
        self.offset = self._next_offset(mark.partition) if mark.offset is None else mark.offset
        self.partition = mark.partition

    def _next_offset(self, partition: PartitionName) -> int:
        if partition == self.partition or not self._offsets:
            return self.offset
        return self._offsets.get(partition, 0)

    def _records(self, batch: Batch) -> list[Batch]:
        try:
            if self._intake.columns is None:
                return [self._rows(batch if isinstance(batch, list) else as_dictionaries(batch))]
            return list(map(self._columns, unmixed(typed(batch, self._intake, Spelling()))))
        except (JobError, MalformedError) as error:
            raise InputError(f"input {self._name!r}: {error}") from None

    def _rows(self, records: list[Any]) -> Batch:
        first, self.offset = self.offset, self.offset + len(records)
        partitions = self._partitions_of(records) or repeat(self.partition)
        rows = list(zip(partitions, range(first, self.offset), records, strict=False))
        self.partition = rows[-1][0]
        return rows

    def _columns(self, batch: pa.RecordBatch) -> Batch:
        first, self.offset = self.offset, self.offset + len(batch)
        choice = self._intake.partition
        if choice is None:
            partitions = pa.repeat(self.partition, len(batch))
        elif isinstance(choice, str):
            partitions = batch.column(choice)
        else:
            declared = batch.select([name for name in batch.schema.names if name != AS_READ])
            partitions = pa.array(self._partitions_of(as_rows(declared)))
        self.partition = partitions[-1].as_py()
        offsets = pa.array(np.arange(first, self.offset))
        return batch.append_column(PARTITION, partitions).append_column(OFFSET, offsets)

    def _partitions_of(self, records: list[Any]) -> list[PartitionName] | None:
        choice = self._intake.partition
        if isinstance(choice, str):
            return [field_of(record, choice) for record in records]
        return None if choice is None else apply_to_each(choice, records)


def numbered_epochs(name: str, intake: Intake, epochs: Sequence[list[Any]]) -> list[list[Batch]]:
    """The batches of each listed epoch, as a run would feed them. The last one ends the input."""
    numberer = Numberer(name, intake)
    opening = numberer.opening()
    *early, last = epochs or [[]]
    numbered = [list(numberer.number(epoch)) for epoch in [*early, [*last, ReaderEnded()]]]
    numbered[0][:0] = opening
    return numbered


def partitions_in(numbered: Batch) -> list[PartitionName]:
    """Those that a batch has records of."""
    if isinstance(numbered, list):
        return list({partition for partition, _, _ in numbered})
    partitions: list[PartitionName] = numbered.column(PARTITION).unique().to_pylist()
    return partitions


def field_of(record: Any, name: str) -> Any:
    try:
        return record[name] if isinstance(record, Mapping) else getattr(record, name)
    except (KeyError, AttributeError):
        raise InputError(f"the record {record!r:.200} has no {name!r}") from None


def _is_mark(kind: type) -> bool:
    return issubclass(kind, Mark)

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
from pointstamp.io.marks import FromPartition, Mark, PartitionName, Partitions, Placed, ReaderEnded
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp.operators.steps import apply_to_each
from pointstamp_spec.vertex import Batch

PARTITION = "pointstamp:partition"
OFFSET = "pointstamp:offset"


class Numberer:
    """Numbers what one reader yields."""

    def __init__(self, name: str, intake: Intake) -> None:
        self.partition: PartitionName = 0
        self.offset = 0
        """Of the next record."""
        self._name = name
        self._intake = intake

    def opening(self) -> list[Batch]:
        """What the input begins with."""
        known = self._intake.partitions
        return list(self.number([Partitions(known)])) if known else []

    def number(self, batch: Batch) -> Iterator[Batch]:
        """A list may have marks among its records."""
        if not isinstance(batch, list) or not any(map(_is_mark, set(map(type, batch)))):
            yield from [self._records(batch)] if len(batch) else []
            return
        for are_marks, run in groupby(batch, lambda item: isinstance(item, Mark)):
            number = self._marks if are_marks else self._records
            if numbered := number(list(run)):
                yield numbered

    def _marks(self, marks: list[Mark]) -> list[Placed]:
        placed = []
        for mark in marks:
            if isinstance(mark, FromPartition):
                self.partition = mark.partition
                self.offset = self.offset if mark.offset is None else mark.offset
            else:
                named = getattr(mark, "partition", None)
                placed.append(Placed(mark, self.partition if named is None else named, self.offset))
        return placed

    def _records(self, batch: Batch) -> Batch:
        first, self.offset = self.offset, self.offset + len(batch)
        try:
            if self._intake.columns is None:
                return self._rows(batch if isinstance(batch, list) else batch.to_pylist(), first)
            return self._columns(typed(batch, self._intake, Spelling()), first)
        except (JobError, MalformedError) as error:
            raise InputError(f"input {self._name!r}: {error}") from None

    def _rows(self, records: list[Any], first: int) -> Batch:
        partitions = self._partitions_of(records) or repeat(self.partition)
        return list(zip(partitions, range(first, self.offset), records, strict=False))

    def _columns(self, batch: pa.RecordBatch, first: int) -> Batch:
        choice = self._intake.partition
        if choice is None:
            partitions = pa.repeat(self.partition, len(batch))
        elif isinstance(choice, str):
            partitions = batch.column(choice)
        else:
            declared = batch.select([name for name in batch.schema.names if name != AS_READ])
            partitions = pa.array(self._partitions_of(as_rows(declared)))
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
    *early, last = epochs or [[]]
    numbered = [list(numberer.number(epoch)) for epoch in [*early, [*last, ReaderEnded()]]]
    numbered[0][:0] = numberer.opening()
    return numbered


def field_of(record: Any, name: str) -> Any:
    try:
        return record[name] if isinstance(record, Mapping) else getattr(record, name)
    except (KeyError, AttributeError):
        raise InputError(f"the record {record!r:.200} has no {name!r}") from None


def _is_mark(kind: type) -> bool:
    return issubclass(kind, Mark)

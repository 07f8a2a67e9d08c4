"""What an operator is, and those that need no more than a few lines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from pointstamp.support.arrays import starts
from pointstamp.support.ipc import unpack
from pointstamp.warp.plan import Formula, Transform
from pointstamp.warp.processors.batches import Batches, folded
from pointstamp.warp.processors.groups import group
from pointstamp.warp.processors.ordering import contenders, order
from pointstamp.warp.statistics import Statistics

KEY = "\0key"
"""The column that holds a key while rows travel. It is the last, and no field has its name."""

_PLACE_BITS = 40


@dataclass
class Task:
    """One worker's share of a phase."""

    inbox: Callable[[int, int], Iterable[bytes]]
    """What a phase has sent to a bucket."""
    statistics: Statistics
    part: int = 0
    """The shard or bucket that is being read."""
    memo: dict[int, Any] = field(default_factory=dict)
    """What serves all the parts."""

    def received(self, phase: int, bucket: int) -> Batches:
        return map(unpack, self.inbox(phase, bucket))


class Step(Protocol):
    """Its `str` is its line in an explanation."""

    def run(self, batches: Batches, task: Task) -> Batches: ...


@dataclass(frozen=True)
class Apply:
    kind: str
    function: Callable[[pa.RecordBatch], pa.RecordBatch]

    @staticmethod
    def of(stage: Transform) -> "Apply":
        return Apply(stage.kind, stage.function)

    def run(self, batches: Batches, task: Task) -> Batches:
        return filter(len, map(self.function, batches))

    def __str__(self) -> str:
        return self.kind


@dataclass(frozen=True)
class AddKey:
    key: Formula

    def run(self, batches: Batches, task: Task) -> Batches:
        return (batch.append_column(KEY, self.key(batch)) for batch in batches)

    def __str__(self) -> str:
        return "compute the key"


@dataclass(frozen=True)
class Number:
    """Gives each row its place in the data set, as its key."""

    def run(self, batches: Batches, task: Task) -> Batches:
        place = task.part << _PLACE_BITS
        for batch in batches:
            yield batch.append_column(KEY, pa.array(np.arange(place, place + len(batch))))
            place += len(batch)

    def __str__(self) -> str:
        return "number the rows"


@dataclass(frozen=True)
class Head:
    count: int

    def run(self, batches: Batches, task: Task) -> Batches:
        wanted = self.count
        while wanted > 0 and (batch := next(batches, None)) is not None:
            yield batch.slice(0, wanted)
            wanted -= len(batch)

    def __str__(self) -> str:
        return f"stop after {self.count:,} rows"


@dataclass(frozen=True)
class Order:
    """Sorts by the key. With a `count`, it holds little more than so many rows."""

    is_descending: bool
    count: int | None
    is_partial: bool

    def run(self, batches: Batches, task: Task) -> Batches:
        shrink = self._sorted if self.count is not None else lambda batch: batch
        for batch in folded(batches, shrink, is_partial=False):
            result = batch if self.count is not None else self._sorted(batch)
            yield result if self.is_partial else result.drop_columns(KEY)

    def _sorted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self.count is not None:
            batch = batch.take(contenders(batch[KEY], self.count, self.is_descending))
        *columns, key = batch.columns
        return batch.take(order(key, columns, self.is_descending)[: self.count])

    def __str__(self) -> str:
        return "sort" if self.count is None else f"keep the top {self.count:,} rows"


@dataclass(frozen=True)
class Deduplicate:
    is_partial: bool

    def run(self, batches: Batches, task: Task) -> Batches:
        for batch in folded(batches, _firsts, self.is_partial):
            yield batch if self.is_partial else batch.drop_columns(KEY)

    def __str__(self) -> str:
        return "partial distinct" if self.is_partial else "distinct"


def _firsts(batch: pa.RecordBatch) -> pa.RecordBatch:
    *columns, key = batch.columns
    groups = group([key], len(batch))
    if groups.count == len(batch):
        return batch
    return batch.take(order(pa.array(groups.of_row), columns)[starts(groups.sizes)])

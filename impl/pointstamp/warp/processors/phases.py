"""A phase: the steps that rows go through between one exchange and the next."""

import heapq
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import pyarrow as pa

from pointstamp.warp.processors.batches import WORTHWHILE_ROWS, Batches, coalesced
from pointstamp.warp.processors.routes import CLIENT, MIXER, ByKey, Parcel, To
from pointstamp.warp.processors.steps import Step, Task


class Origin(Protocol):
    @property
    def sizes(self) -> Sequence[int]:
        """The rows of each part, if the parts are known before the query runs."""

    def read(self, task: Task) -> Batches:
        """The rows of the task's current part."""


@dataclass(frozen=True)
class Held:
    """A table. It is one part, so it keeps its order."""

    table: pa.Table

    @property
    def sizes(self) -> Sequence[int]:
        return [len(self.table)]

    def read(self, task: Task) -> Batches:
        return filter(len, self.table.to_batches(2 * WORTHWHILE_ROWS))

    def __str__(self) -> str:
        return f"{len(self.table):,} rows at hand"


@dataclass(frozen=True)
class Received:
    """Its parts are the buckets to which an earlier phase has sent something."""

    phase: int
    sizes: Sequence[int] = ()

    def read(self, task: Task) -> Batches:
        return task.received(self.phase, task.part)

    def __str__(self) -> str:
        return f"the rows of phase {self.phase}"


@dataclass(frozen=True)
class Phase:
    origin: Origin
    per_part: tuple[Step, ...]
    """These begin afresh for each shard or bucket."""
    overall: tuple[Step, ...]
    """These follow, and see all the parts of a task as one stream."""
    route: To | ByKey
    exchanged: tuple[int, ...]
    """The phases whose buckets it reads: the two sides of a hash join, or just one."""
    broadcast: tuple[int, ...]
    """The phases of which it needs every row."""

    def shares(self, workers: int) -> list[list[int]]:
        """The origin's parts for each worker, in order, with about equally many rows."""
        sizes = self.origin.sizes
        shares: list[list[int]] = [[] for _ in range(workers)]
        loads = [(0, worker) for worker in range(workers)]
        for part in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
            load, worker = loads[0]
            shares[worker].append(part)
            heapq.heapreplace(loads, (load + sizes[part], worker))
        return [sorted(share) for share in shares]

    def parcels(
        self, parts: Sequence[int], task: Task, spares_exchange: bool = False
    ) -> Iterator[Parcel]:
        """Every engine runs at least one task of each phase, even if there are no parts."""
        batches = chain.from_iterable(self._rows_of(part, task) for part in parts)
        stream = batches if self.per_part else coalesced(batches)
        for step in self.overall:
            stream = step.run(stream, task)
        return _metered(self.route.parcels(stream, spares_exchange), task)

    def _rows_of(self, part: int, task: Task) -> Batches:
        task.part = part
        batches = self.origin.read(task)
        for step in self.per_part:
            batches = step.run(batches, task)
        return batches


def explain(phases: Sequence[Phase]) -> str:
    lines = []
    for number, phase in enumerate(phases):
        lines.append(f"phase {number}: {phase.origin}")
        lines += [f"  {step}" for step in (*phase.per_part, *phase.overall, phase.route)]
    return "\n".join(lines)


def _metered(parcels: Iterator[Parcel], task: Task) -> Iterator[Parcel]:
    """Only its own time counts, not that of whoever takes the parcels."""
    while True:
        start = time.process_time()
        parcel = next(parcels, None)
        task.statistics.cpu_seconds += time.process_time() - start
        if parcel is None:
            return
        if parcel[0] not in (MIXER, CLIENT):
            task.statistics.bytes_exchanged += len(parcel[1])
        yield parcel

"""Where an input's records become events, or are found to be late.

A partition's records are spread over the workers, and each is judged by those before it. So every
worker surveys its own and tells the others their peaks, and judges them when the epoch has ended.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.batches import as_rows
from pointstamp.errors import InputError
from pointstamp.eventtime.forms import POSITION, RANK, TIMESTAMP, visible
from pointstamp.eventtime.partitions import Ledger, Peaks, Staircase
from pointstamp.eventtime.reports import EpochVertex
from pointstamp.eventtime.timeline import Instants, Timeline
from pointstamp.io.intake.columns import AS_READ, rows_as_read
from pointstamp.io.intake.numbering import OFFSET, PARTITION, field_of
from pointstamp.io.marks import BringsWatermarks, PartitionName, are_marks
from pointstamp.operators.steps import BuiltIn, apply_to_each
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

REPORTS, EVENTS, LATE = range(3)
PARSED, UNPARSED = range(2)


@dataclass(frozen=True)
class Timing:
    """How an input's records are timed and judged."""

    input: str
    time: str | Callable[[Any], Any]
    timeline: Timeline
    delay: int | None
    allowance: int
    is_delay_auto: bool = False
    """Whether the delay gives way to a source that brings its own watermarks."""
    parse: Callable[[Any], Any] | None = None

    def parsed(self, numbered: Batch) -> tuple[Batch, list[Any]]:
        """The batch with each record's value in its place, and the records that have none."""
        if self.parse is None:
            return numbered, []
        values = apply_to_each(self.parse, [record for _, _, record in numbered])
        parsed, unparsed = [], []
        for (partition, offset, record), value in zip(numbered, values, strict=True):
            if value is None:
                unparsed.append(record)
            else:
                parsed.append((partition, offset, value))
        return parsed, unparsed

    def vet(self, numbered: Batch) -> None:
        """Raises if the dataflow could not time the batch."""
        self.instants(self.parsed(numbered)[0])

    def instants(self, numbered: Batch) -> Instants:
        if not isinstance(numbered, list) and isinstance(self.time, str):
            return self.timeline.instants_of_column(numbered.column(self.time), self.time)
        is_list = isinstance(numbered, list)
        records = [each[2] for each in numbered] if is_list else as_rows(visible(numbered))
        if isinstance(self.time, str):
            return self.timeline.instants([field_of(r, self.time) for r in records], self.time)
        return self.timeline.instants(apply_to_each(self.time, records), "time")


class Parser(BuiltIn):
    """Marks pass through, and a record keeps its partition and its offset."""

    takes_any_record = True

    def __init__(self, timing: Timing) -> None:
        self.timing = timing

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        parsed, unparsed = (batch, []) if are_marks(batch) else self.timing.parsed(batch)
        self.send_batch(PARSED, parsed, time)
        self.send_batch(UNPARSED, unparsed, time)


class Survey(BuiltIn):
    """Adds each record's time. Output 0 has the records, and output 1 what is to be broadcast."""

    wants_arrow = None
    takes_any_record = True

    def __init__(self, timing: Timing) -> None:
        self.timing = timing

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        if are_marks(batch):
            self.send_batch(1, batch, time)
            return
        try:
            instants = self.timing.instants(batch)
        except InputError as error:
            raise InputError(f"input {self.timing.input!r}: {error}") from None
        if isinstance(batch, list):
            batch = [(*each, at) for each, at in zip(batch, instants.tolist(), strict=True)]
        else:
            batch = batch.append_column(TIMESTAMP, pa.array(instants))
        self.send_batch(0, batch, time)
        self.send_batch(1, list(_peaks(batch)), time)


class Injector(EpochVertex[Ledger]):
    takes_any_record = True

    def __init__(self, timing: Timing) -> None:
        times = "dates" if timing.timeline.has_dates else "integers"
        super().__init__(Ledger(), f"times that are {times}")
        self.timing = timing

    def close(self, held: list[Batch], heard: list[tuple[int, Any]], time: Time) -> None:
        ledger, timing = self.memory.known, self.timing
        try:
            news = [item for _, item in heard]
            if not ledger.goes_by_marks:
                ledger.goes_by_marks = any(isinstance(each[0], BringsWatermarks) for each in news)
            staircases = ledger.close_epoch(news, self._delay, timing.timeline)
        except InputError as error:
            raise InputError(f"input {timing.input!r}: {error}") from None
        for batch in held:
            offsets, instants = _offsets_and_instants(batch)
            positions = self._positions(batch, offsets, instants, staircases)
            is_late = instants + timing.allowance < positions
            if is_late.any():
                self.send_batch(LATE, _as_read(_where(batch, is_late)), time)
                batch, positions = _where(batch, ~is_late), positions[~is_late]
            self.send_batch(EVENTS, _as_events(batch, positions), time)
        self.send_by(REPORTS, ledger.released, time)

    @property
    def _delay(self) -> int | None:
        is_overruled = self.timing.is_delay_auto and self.memory.known.goes_by_marks
        return None if is_overruled else self.timing.delay

    def _positions(
        self,
        batch: Batch,
        offsets: Instants,
        instants: Instants,
        staircases: dict[PartitionName, Staircase],
    ) -> Instants:
        """For each record, the greater of its time and its partition's watermark before it."""
        positions = np.empty_like(instants)
        for partition, rows in _by_partition(batch):
            watermarks = staircases[partition].at(offsets[rows])
            if self._delay is not None:
                # The peaks leave out what can be seen from within the batch.
                own = np.maximum.accumulate(instants[rows]) - self._delay
                watermarks = np.maximum(watermarks, own)
            positions[rows] = np.maximum(watermarks, instants[rows])
        return positions


def _peaks(batch: Batch) -> Iterator[Peaks]:
    all_offsets, all_instants = _offsets_and_instants(batch)
    is_one_run = all_offsets[-1] - all_offsets[0] + 1 == len(batch)
    for partition, rows in _by_partition(batch):
        offsets, instants = all_offsets[rows], all_instants[rows]
        next_offset = int(offsets[-1]) + 1
        if is_one_run:
            # No other worker has a record in between.
            yield Peaks(partition, next_offset, [next_offset], [int(instants.max())])
        else:
            greatest = np.maximum.accumulate(instants)
            rises = np.flatnonzero(np.append(True, greatest[1:] > greatest[:-1]))
            steps = (offsets[rises] + 1).tolist(), instants[rises].tolist()
            yield Peaks(partition, next_offset, *steps)


def _offsets_and_instants(batch: Batch) -> tuple[Instants, Instants]:
    if not isinstance(batch, list):
        return batch.column(OFFSET).to_numpy(), batch.column(TIMESTAMP).to_numpy()
    offsets, instants = [each[1] for each in batch], [each[3] for each in batch]
    return np.array(offsets, np.int64), np.array(instants, np.int64)


def _by_partition(batch: Batch) -> list[tuple[PartitionName, Any]]:
    """Each partition, with an index that picks its rows in order."""
    if isinstance(batch, list):
        rows: dict[PartitionName, list[int]] = {}
        for row, each in enumerate(batch):
            rows.setdefault(each[0], []).append(row)
        return [(partition, np.array(numbers)) for partition, numbers in rows.items()]
    column = batch.column(PARTITION)
    if pc.all(pc.equal(column, column[0]), skip_nulls=False).as_py():
        return [(column[0].as_py(), slice(None))]
    encoded = column.dictionary_encode(null_encoding="encode")
    codes = encoded.indices.to_numpy()
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return list(zip(encoded.dictionary.to_pylist(), parts, strict=True))


def _where(batch: Batch, mask: Any) -> Batch:
    if isinstance(batch, list):
        return list(compress(batch, mask.tolist()))
    return batch.filter(pa.array(mask))


def _as_read(batch: Batch) -> Batch:
    if isinstance(batch, list):
        return [each[2] for each in batch]
    return rows_as_read(batch.column(AS_READ)) if AS_READ in batch.schema.names else visible(batch)


def _as_events(batch: Batch, positions: Instants) -> Batch:
    if isinstance(batch, list):
        orders = [each[:2] for each in batch]
        instants, records = [each[3] for each in batch], [each[2] for each in batch]
        return list(zip(positions.tolist(), orders, instants, records, repeat(None), strict=False))
    return (
        visible(batch)
        .append_column(RANK + "partition", batch.column(PARTITION))
        .append_column(RANK + "offset", batch.column(OFFSET))
        .append_column(TIMESTAMP, batch.column(TIMESTAMP))
        .append_column(POSITION, pa.array(positions))
    )

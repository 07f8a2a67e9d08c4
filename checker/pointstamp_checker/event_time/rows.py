"""Snapshots of events that travel as columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import pyarrow as pa

from pointstamp.eventtime.forms import POSITION, TIMESTAMP, visible


class EventRow(tuple[Hashable, ...]):
    """Equal to the plain row, but it still knows which of its cells are its times."""

    position: int
    timestamp: int
    cells: tuple[Hashable, ...]
    """Those that a user sees."""


def has_events(batch: Any) -> bool:
    return isinstance(batch, pa.RecordBatch) and {POSITION, TIMESTAMP} <= set(batch.schema.names)


def event_rows(batch: pa.RecordBatch, snapshots: Iterable[Any]) -> tuple[EventRow, ...]:
    position, timestamp = map(batch.schema.names.index, (POSITION, TIMESTAMP))
    seen = visible(batch).num_columns
    rows = tuple(map(EventRow, snapshots))
    for row in rows:
        cells: Any = row
        row.position, row.timestamp = cells[position], cells[timestamp]
        row.cells = cells[:seen]
    return rows

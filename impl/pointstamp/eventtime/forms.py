"""The two forms in which events travel: as tuples, and as Arrow columns.

Besides a timestamp, a value and a key, an event has a *position* and an *order*. Operators take
events by position, and those of one position by order, and so in the same sequence under every
schedule. The position is the timestamp, unless the event came late and within the allowance: it
is then the watermark at which it came. No event's position is behind its stream's watermark.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from pointstamp.batches import is_immutable, isolated
from pointstamp.operators.ordering import total_order
from pointstamp_spec.vertex import Batch

Event: TypeAlias = tuple[int, Any, int, Any, Any]
"""Position, order, timestamp, value and key. A plain tuple pickles several times as fast."""

position_of, order_of, timestamp_of, value_of, key_of = map(itemgetter, range(5))
place_of = itemgetter(0, 1)

# Among columns, the value is those that a user sees, and these follow it.
HIDDEN = "pointstamp:"
TIMESTAMP = HIDDEN + "timestamp"
POSITION = HIDDEN + "position"
RANK = HIDDEN + "rank:"
"""Begins the name of a column that is part of the order, and whose values compare with ``<``."""
LOOSE_RANK = HIDDEN + "loose-rank:"
"""The same for values that may not, such as keys."""
KEY = LOOSE_RANK + "key "
"""Begins the name of one that is also part of the key, as in the results of windows."""


class Record(NamedTuple):
    """An event, as a computation sees it."""

    key: Any
    value: Any
    timestamp: Any


def visible(batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.select([name for name in batch.schema.names if not name.startswith(HIDDEN)])


def values_of(batch: Batch) -> Batch:
    return list(map(value_of, batch)) if isinstance(batch, list) else visible(batch)


def as_events(batch: Batch, key_columns: Sequence[str] = ()) -> list[Event]:
    """Several key columns make a tuple. A row's value is a tuple too."""
    if isinstance(batch, list):
        return batch
    keys, columns = keys_and_columns(batch, key_columns)
    positions, timestamps = as_list(batch.column(POSITION)), as_list(batch.column(TIMESTAMP))
    values = zip(*columns, strict=True)
    return list(zip(positions, _orders(batch), timestamps, values, keys, strict=True))


def keys_and_columns(
    batch: pa.RecordBatch, key_columns: Sequence[str]
) -> tuple[list[Any], list[list[Any]]]:
    """The rows' keys, and the columns that a user sees."""
    names = visible(batch).schema.names
    columns = {name: as_list(batch.column(name)) for name in names}
    parts = [columns[name] for name in key_columns] or [
        as_list(batch.column(name)) for name in batch.schema.names if name.startswith(KEY)
    ]
    if len(parts) > 1:
        return list(zip(*parts, strict=True)), list(columns.values())
    return parts[0] if parts else [None] * len(batch), list(columns.values())


def rekeyed(events: list[Event], keys: Sequence[Any]) -> list[Event]:
    return [
        (position, order, timestamp, value, key)
        for (position, order, timestamp, value, _), key in zip(events, keys, strict=True)
    ]


def copy_of(value: Any) -> Any:
    """A value may be in many windows or results, and whoever gets one may change it."""
    return value if is_immutable(value) else isolated([value])[0]


def from_branch(branch: int, batch: Batch) -> Batch:
    """The events of one of several streams that are merged. Its number leads their order."""
    if isinstance(batch, list):
        return [(position, (branch, order), *rest) for position, order, *rest in batch]
    first = next(i for i, name in enumerate(batch.schema.names) if name.startswith(HIDDEN))
    name = f"{RANK}branch {batch.num_columns}"
    return batch.add_column(first, name, pa.repeat(branch, len(batch)))


def branch_of(event: Event) -> int:
    branch: int = event[1][0]
    return branch


def _orders(batch: pa.RecordBatch) -> list[Any]:
    ranks = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        if name.startswith(RANK):
            ranks.append(as_list(column))
        elif name.startswith(LOOSE_RANK):
            ranks.append(list(map(total_order, column.to_pylist())))
    return list(zip(*ranks, strict=True))


def as_list(column: pa.Array) -> list[Any]:
    is_simple = pa.types.is_integer(column.type) or pa.types.is_string(column.type)
    if is_simple and not column.null_count:
        column = column.to_numpy(zero_copy_only=False)  # Its `tolist` is faster than Arrow's.
    values: list[Any] = column.tolist()
    return values

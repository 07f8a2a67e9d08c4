"""The join of two streams of Arrow columns."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pointstamp.batches import as_arrow, table_of
from pointstamp.operators.steps import BuiltIn
from pointstamp.plain_types import decoded, operand, require_to_fit
from pointstamp.support.arrays import canonical_keys
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

# A result may be far larger than its sides, and than one batch can be.
_RESULT_BYTES = 128 << 20


class ColumnJoin(BuiltIn):
    wants_arrow = True

    def __init__(self, keys: tuple[str, ...], suffix: str) -> None:
        self.keys = keys
        self.suffix = suffix

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        batch = as_arrow(batch)
        if any(map(pa.types.is_dictionary, batch.schema.types)):
            batch = pa.record_batch(list(map(decoded, batch.columns)), names=batch.schema.names)
        self.context.column_state(f"port {port}", self.keys, time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        sides = [list(self.context.column_state(f"port {p}", self.keys, time)) for p in (0, 1)]
        self.context.discard_state(time)
        if all(sides):
            for batch in self._join(*map(_whole, sides)):
                self.send_batch(0, batch, time)

    def _join(self, left: pa.RecordBatch, right: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        pairs = _matches(self._keys_of(left), self._keys_of(right))
        extra = right.drop_columns(list(self.keys))
        names = left.schema.names
        names += [name + self.suffix if name in names else name for name in extra.schema.names]
        row_bytes = sum(side.nbytes // max(len(side), 1) for side in (left, extra))
        step = _RESULT_BYTES // (row_bytes + 1) + 1
        for start in range(0, len(pairs), step):
            lefts, rights = (rows.combine_chunks() for rows in pairs.slice(start, step).columns)
            columns = left.take(lefts).columns + [each.take(rights) for each in extra.columns]
            yield pa.record_batch(columns, names=names)

    def _keys_of(self, side: pa.RecordBatch) -> pa.Table:
        """They go by number, since Arrow would read a name that starts with a dot as a path."""
        columns = [_in_utc(operand(side.column(key))) for key in self.keys]
        return pa.table(columns, names=list(map(str, range(len(columns)))))


def _whole(batches: list[Batch]) -> pa.RecordBatch:
    table = table_of(batches)
    require_to_fit(table, "a column of the join")
    return pa.record_batch([each.combine_chunks() for each in table.columns], table.column_names)


def _in_utc(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        return column.cast(pa.timestamp(column.type.unit, "UTC"))
    return column


def _matches(left: pa.Table, right: pa.Table) -> pa.Table:
    """The numbers of the rows whose keys are equal. Arrow's join would refuse nested columns."""
    common = pa.unify_schemas([left.schema, right.schema], promote_options="permissive")
    if pa.null() in common.types:
        return pa.table({})

    def numbered(side: pa.Table, label: str) -> pa.Table:
        keys = map(canonical_keys, side.cast(common).columns)
        return pa.table([*keys, np.arange(len(side))], names=[*common.names, label])

    pairs = numbered(left, "left").join(
        numbered(right, "right"), common.names, join_type="inner", use_threads=False
    )
    return pairs.select(["left", "right"])

"""The join of two streams of Arrow columns."""

import numpy as np
import pyarrow as pa

from pointstamp.batches import one_batch, table_of
from pointstamp.operators.column_steps import canonical_keys
from pointstamp.operators.steps import BuiltIn
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch


class ColumnJoin(BuiltIn):
    wants_arrow = True

    def __init__(self, keys: tuple[str, ...], suffix: str) -> None:
        self.keys = keys
        self.suffix = suffix

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        self.context.column_state(f"port {port}", self.keys, time).append(batch)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        sides = [list(self.context.column_state(f"port {p}", self.keys, time)) for p in (0, 1)]
        self.context.discard_state(time)
        if all(sides):
            for batch in one_batch(self._join(*map(table_of, sides))):
                self.send_batch(0, batch, time)

    def _join(self, left: pa.Table, right: pa.Table) -> pa.Table:
        """Joins only keys and row numbers, because Arrow's join refuses nested columns."""
        key_types = [side.select(self.keys).schema for side in (left, right)]
        common = pa.unify_schemas(key_types, promote_options="permissive")
        numbered = [
            self._keys_of(side, common).append_column(label, pa.array(np.arange(len(side))))
            for side, label in ((left, "left row"), (right, "right row"))
        ]
        pairs = numbered[0].join(numbered[1], list(self.keys), join_type="inner", use_threads=False)
        joined = left.take(pairs["left row"])
        extra = right.drop_columns(list(self.keys)).take(pairs["right row"])
        for name, column in zip(extra.column_names, extra.columns, strict=True):
            clashes = name in left.column_names
            joined = joined.append_column(name + self.suffix if clashes else name, column)
        return joined

    def _keys_of(self, side: pa.Table, schema: pa.Schema) -> pa.Table:
        keys = side.select(self.keys).cast(schema)
        return pa.table({name: canonical_keys(keys[name]) for name in self.keys})

"""What `map`, `filter` and `flatten` do to a batch."""

from dataclasses import dataclass

import pyarrow as pa

from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.evaluation import Formula

NO_FIELDS = pa.schema([("#row", pa.bool_())])
"""For rows that are only counted. A batch without columns would lose its length in transit."""


@dataclass(frozen=True)
class Mapper:
    formula: Formula
    schema: pa.Schema

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        if self.schema == NO_FIELDS:
            return _blank(batch.num_rows)
        return _rows(self.formula(batch), self.schema)


@dataclass(frozen=True)
class Filter:
    test: Formula
    schema: pa.Schema

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keeps = self.test(batch)
        if self.schema == NO_FIELDS:
            return _blank(keeps.true_count)
        return _rows(batch.to_struct_array(), self.schema).filter(keeps)


@dataclass(frozen=True)
class Flattener:
    formula: Formula
    """Gives a list of rows."""
    schema: pa.Schema

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        records = self.formula(batch).flatten()
        return _blank(len(records)) if self.schema == NO_FIELDS else _rows(records, self.schema)


def _rows(records: pa.StructArray, schema: pa.Schema) -> pa.RecordBatch:
    parts, position = records.flatten(), records.type.get_field_index
    columns = [converted(parts[position(field.name)], field.type) for field in schema]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _blank(length: int) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([pa.nulls(length, pa.bool_())], schema=NO_FIELDS)

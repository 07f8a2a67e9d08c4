"""Grouping a whole data set by text, without decoding the text of each row."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from pointstamp.warp.plan import Aggregate, Scan, Transform

_ENCODED = pa.dictionary(pa.int32(), pa.string())


def with_encoded_keys(stage: Aggregate) -> Aggregate:
    """Where the keys come straight from a scan, it is asked for Parquet's dictionaries."""
    inputs = stage.source
    if not isinstance(inputs, Transform) or inputs.kind != "map":
        return stage
    scan, originals = inputs.source, dict(inputs.copies)
    if not isinstance(scan, Scan) or scan.condition or set(originals) != set(inputs.schema.names):
        return stage
    measured = {originals[each.column] for each in stage.measures if each.column}
    keys = {originals[key] for key in stage.keys} - measured
    texts = {name for name in keys if scan.schema.field(name).type == pa.string()}
    if not texts:
        return stage
    read = pa.schema([f.with_type(_ENCODED) if f.name in texts else f for f in scan.schema])
    schema = pa.schema({name: read.field(original).type for name, original in originals.items()})
    copy = partial(_copied, originals)
    source = Transform(schema, replace(scan, schema=read), "map", copy, inputs.copies)
    return replace(stage, source=source)


def _copied(originals: dict[str, str], batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.record_batch({name: batch[original] for name, original in originals.items()})

"""Reading a file in the calling process, without a job."""

import os
from collections.abc import Iterator

import pyarrow as pa

from pointstamp.batches import Columns, schema_of
from pointstamp.io.options import options_of
from pointstamp.io.reading.sources import file_source
from pointstamp.io.source import SourceContext
from pointstamp_spec.vertex import Batch


def read_batches(path: str | os.PathLike[str], columns: Columns | None = None) -> Iterator[Batch]:
    """A local file's records, in order, as an input with these columns would read them.

    The path may be a `File`. Batches are Arrow's, except that JSON Lines without columns gives
    lists of values. A table with a header and no rows gives one empty batch.
    """
    source = file_source(os.fspath(path), options_of(path))
    schema = None if columns is None else schema_of(columns)
    context = SourceContext(os.fspath(path), schema, prefers_arrow=True)
    is_empty = True
    for item in source.read(context):
        if isinstance(item, list | pa.RecordBatch) and len(item):
            is_empty = False
            yield item
    if is_empty:
        for found in (source._columns(context) or [])[:1]:
            yield pa.RecordBatch.from_pylist([], found)

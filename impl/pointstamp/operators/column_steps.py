"""The stateless operators on Arrow columns."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from pointstamp.batches import Layout, as_arrow, names_of, require_columns
from pointstamp.errors import JobError
from pointstamp.operators.steps import Transform
from pointstamp.plain_types import decoded, with_plain_types
from pointstamp.support.arrays import whole
from pointstamp_spec.vertex import Batch

Formula: TypeAlias = Any
"""A ``pyarrow.compute.Expression``, or a function from a batch to one value for each row."""


def on_columns(function: Callable[[pa.RecordBatch], pa.RecordBatch]) -> Transform:
    return lambda batch: function(as_arrow(batch))


def to_columns(batch: Batch, known: Layout, wanted: Layout) -> pa.RecordBatch:
    """Columns that the stream is known to have are taken by name, whatever the batch's form."""
    known_names, wanted_names = names_of(known), names_of(wanted)
    if isinstance(batch, list) and not isinstance(wanted, pa.Schema):
        # Types that were guessed from each batch would depend on where batches are cut.
        raise JobError(f"to make columns of records like {batch[0]!r}, give their types")
    if wanted_names is None:
        return batch
    if known_names is None:
        return as_arrow(batch, wanted)
    if set(wanted_names) <= set(known_names):
        return as_arrow(as_arrow(batch, known), wanted)
    if len(wanted_names) != len(known_names):
        raise JobError(f"the columns {known_names} cannot become {wanted_names}")
    return as_arrow(as_arrow(batch, known).rename_columns(wanted_names), wanted)


def select(batch: pa.RecordBatch, sources: Mapping[str, str]) -> pa.RecordBatch:
    require_columns(batch.schema, list(sources.values()))
    return batch.select(list(sources.values())).rename_columns(list(sources))


def keep_rows(batch: pa.RecordBatch, condition: Formula) -> pa.RecordBatch:
    return batch.filter(evaluate(batch, condition))


def derive(batch: pa.RecordBatch, formulas: Mapping[str, Formula]) -> pa.RecordBatch:
    for name, formula in formulas.items():
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        batch = pa.record_batch(columns | {name: evaluate(batch, formula)})
    return batch


def split_words(batch: pa.RecordBatch, column: str, into: str) -> pa.RecordBatch:
    require_columns(batch.schema, [column])
    text = decoded(batch.column(column))
    split = pc.ascii_split_whitespace if _has_only_ascii_spaces(text) else pc.utf8_split_whitespace
    pieces = split(text)
    others = batch.drop_columns([column])
    repeated = others.take(pc.list_parent_indices(pieces)).columns if others.num_columns else []
    words = pieces.flatten()
    rows = pa.record_batch([*repeated, words], names=[*others.schema.names, into])
    # Unlike `str.split`, Arrow gives an empty word for white space at either end.
    lengths = pc.binary_length(words)
    return rows if pc.min(lengths).as_py() else rows.filter(pc.greater(lengths, 0))


def as_record_batch(result: Any) -> pa.RecordBatch | list[Any]:
    """What a user's function returned, as one batch."""
    if isinstance(result, pa.RecordBatch):
        return result
    if isinstance(result, Mapping):
        return pa.record_batch({name: _as_array(values) for name, values in result.items()})
    if not hasattr(result, "__arrow_c_stream__"):
        raise JobError(
            f"its function returned a {type(result).__name__}; return an Arrow batch or table, "
            "a Polars or DuckDB result, or a dictionary of arrays"
        )
    batches = with_plain_types(pa.table(result)).to_batches()
    return pa.concat_batches(batches) if batches else []


def evaluate(batch: pa.RecordBatch, formula: Formula) -> pa.Array:
    if not isinstance(formula, pc.Expression):
        return _as_array(formula(batch))
    source = acero.TableSourceNodeOptions(pa.Table.from_batches([batch]))
    project = acero.ProjectNodeOptions([formula])
    query = [acero.Declaration("table_source", source), acero.Declaration("project", project)]
    try:
        result = acero.Declaration.from_sequence(query).to_table(use_threads=False)
    except pa.ArrowException as error:
        cause = str(error).splitlines()[0]
        raise JobError(
            f"cannot compute {formula} from the columns {', '.join(batch.schema.names)}: {cause}"
        ) from None
    return _as_array(result.column(0))


def _as_array(values: Any) -> pa.Array:
    return whole(values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values))


def _has_only_ascii_spaces(text: pa.Array) -> bool:
    """Whether Arrow's ASCII splitter, which is three times as fast, agrees with `str.split`."""
    if not pa.types.is_string(text.type) or not text.buffers()[2]:
        return False
    _, offsets, characters = text.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    codes = np.frombuffer(characters, np.uint8)[start:end]
    is_separator_control = (codes >> 2) == (0x1C >> 2)  # Python splits at 0x1C to 0x1F too.
    return bool(codes.max(initial=0) < 0x80 and not is_separator_control.any())

"""Arrow has many encodings of the same values, and most of its kernels know only the plain ones."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.errors import JobError

MOST_TEXT_BYTES = 2**31 - 1
"""What one array of plain text can hold. Not every kernel notices when it passes this."""

_WIDER = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_NARROWER = {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}
_VIEW_IDS = {kind.id for kind in _WIDER}
_RUNS_ID = pa.run_end_encoded(pa.int32(), pa.null()).id


def with_plain_types(table: pa.Table) -> pa.Table:
    """For a table from elsewhere: Polars and DuckDB have text types of their own."""
    schema = _retyped(table.schema, _WIDER, _NARROWER)
    if schema == table.schema:
        return table
    # Arrow checks the size of text that it narrows, but not that of views.
    wide = table.cast(_retyped(table.schema, _WIDER))
    pieces = [piece for batch in wide.to_batches() for piece in _small_enough(batch)]
    return pa.Table.from_batches(pieces, wide.schema).cast(schema)


def selectable(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The batch without views and runs, from which Arrow cannot take rows."""
    for position, kind in enumerate(batch.schema.types):
        if kind.id == _RUNS_ID or _has_views(kind):
            column = _selectable(batch.column(position))
            field = batch.field(position).with_type(column.type)
            batch = batch.set_column(position, field, column)
    return batch


def decoded(column: pa.Array) -> pa.Array:
    """Kernels refuse two batches whose dictionaries differ."""
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def operand(column: pa.Array) -> pa.Array:
    """The same values, in a type that can be hashed, compared and added."""
    column = decoded(_selectable(column))
    if isinstance(column.type, pa.BaseExtensionType):
        return operand(column.storage)
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_decimal(column.type) and column.type.bit_width < 128:
        return column.cast(pa.decimal128(column.type.precision, column.type.scale))
    return column


def require_to_fit(table: pa.Table, what: str) -> None:
    for column in table.columns:
        if column.nbytes > MOST_TEXT_BYTES and not pa.types.is_primitive(column.type):
            raise JobError(
                f"{what} holds {column.nbytes:,} bytes for one time on one worker, and Arrow's "
                f"limit is {MOST_TEXT_BYTES:,}. Use more workers, or smaller epochs"
            )


def _selectable(column: pa.Array) -> pa.Array:
    if column.type.id == _RUNS_ID:
        column = pc.run_end_decode(column)
    if _has_views(column.type):
        wide = column.cast(_replaced(column.type, _WIDER))
        return wide.cast(_replaced(wide.type, _NARROWER))
    return column


def _has_views(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.DictionaryType):
        return _has_views(kind.value_type)
    if not kind.num_fields:
        return kind.id in _VIEW_IDS
    return any(_has_views(kind.field(number).type) for number in range(kind.num_fields))


def _retyped(schema: pa.Schema, *steps: Mapping[pa.DataType, pa.DataType]) -> pa.Schema:
    for step in steps:
        schema = pa.schema([field.with_type(_replaced(field.type, step)) for field in schema])
    return schema


def _replaced(kind: pa.DataType, leaves: Mapping[pa.DataType, pa.DataType]) -> pa.DataType:
    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_replaced(field.type, leaves))

    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _replaced(kind.value_type, leaves), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_large_list(kind):
        return pa.large_list(inner(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), kind.list_size)
    if pa.types.is_list(kind):
        return pa.list_(inner(kind.value_field))
    return next((new for old, new in leaves.items() if kind == old), kind)


def _small_enough(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if batch.get_total_buffer_size() <= MOST_TEXT_BYTES:
        yield batch
        return
    count = 2 * batch.nbytes // MOST_TEXT_BYTES + 1
    rows = len(batch) // count + 1
    for start in range(0, len(batch), rows):
        # A copy, since a slice keeps the offsets that it had in the whole.
        yield pa.concat_batches([batch.slice(start, rows)])

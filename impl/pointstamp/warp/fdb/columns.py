"""Finding, pruning and reshaping the nested columns of records."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp import InputError
from pointstamp.support.arrays import lengths
from pointstamp.syntax.source import suggestion
from pointstamp.warp.geo.mercator import Integers

Steps = tuple[str, ...]
"""The names that lead to a field. Lists on the way take no step."""
Rows = NDArray[np.uint32]
"""Some rows of a part, by their numbers, in order."""


class Elements(NamedTuple):
    """The values of a field, of which a row may have any number."""

    values: pa.Array
    rows: Integers | None
    """The row of each value, or None if each row has one."""

    def row_numbers(self) -> Integers:
        return np.arange(len(self.values)) if self.rows is None else self.rows


class Column(NamedTuple):
    steps: Steps
    type: pa.DataType
    """That of an element, if it is repeated."""
    is_repeated: bool

    def elements(self, batch: pa.RecordBatch) -> Elements:
        found = _unnested(Elements(batch.column(self.steps[0]), None))
        for name in self.steps[1:]:
            member = pc.struct_field(found.values, [found.values.type.get_field_index(name)])
            found = _unnested(Elements(member, found.rows))
        return found


def all_columns(record: pa.Schema | pa.StructType) -> Iterator[Column]:
    for field in record:
        kind = element_type(field.type)
        is_repeated = pa.types.is_list(field.type)
        yield Column((field.name,), kind, is_repeated)
        if pa.types.is_struct(kind):
            for inner in all_columns(kind):
                steps = (field.name, *inner.steps)
                yield Column(steps, inner.type, is_repeated or inner.is_repeated)


def by_dotted_name(schema: pa.Schema) -> dict[str, Column]:
    return {".".join(column.steps): column for column in all_columns(schema)}


def no_such_field(name: str, names: list[str]) -> InputError:
    hint = suggestion(name, names) or f"; the fields are {', '.join(names[:30])}"
    return InputError(f"there is no field {name!r}{hint}")


def element_type(kind: pa.DataType) -> pa.DataType:
    return element_type(kind.value_type) if pa.types.is_list(kind) else kind


def leaves(kind: pa.DataType, steps: Steps = ()) -> Iterator[Steps]:
    """The steps to each of Parquet's columns, in its order. A map's all have the map's steps."""
    kind = element_type(kind)
    if pa.types.is_struct(kind):
        for field in kind:
            yield from leaves(field.type, (*steps, field.name))
    elif pa.types.is_map(kind):
        yield from (steps for part in (kind.key_type, kind.item_type) for _ in leaves(part))
    else:
        yield steps


def stored_type(kind: pa.DataType) -> pa.DataType:
    """The plain one of the types that hold the same values."""
    types = pa.types
    if types.is_dictionary(kind):
        return stored_type(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        return stored_type(kind.storage_type)
    if types.is_struct(kind):
        return pa.struct([(field.name, stored_type(field.type)) for field in kind])
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return pa.list_(stored_type(kind.value_type))
    if types.is_large_string(kind) or types.is_string_view(kind):
        return pa.string()
    if types.is_large_binary(kind) or types.is_binary_view(kind):
        return pa.binary()
    # Parquet has neither seconds nor dates in milliseconds.
    if types.is_timestamp(kind) and kind.unit == "s":
        return pa.timestamp("ms", kind.tz)
    if kind == pa.time32("s"):
        return pa.time32("ms")
    if types.is_date64(kind):
        return pa.date32()
    return pa.float32() if types.is_float16(kind) else kind


def reshaped(array: pa.Array, kind: pa.DataType) -> pa.Array:
    """With the members that `kind` names, in its order. Those that are absent are missing."""
    if array.type == kind:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if pa.types.is_struct(kind) and pa.types.is_struct(array.type):
        if not kind.num_fields:
            return pa.array([{}], kind).take(pc.if_else(array.is_valid(), 0, None))
        members = dict(zip(array.type.names, array.flatten(), strict=True))
        absent = pa.nulls(len(array))
        arrays = [reshaped(members.get(field.name, absent), field.type) for field in kind]
        return pa.StructArray.from_arrays(arrays, fields=list(kind), mask=array.is_null())
    if pa.types.is_list(kind) and pa.types.is_list(array.type):
        offsets = pa.array(np.append(0, np.cumsum(lengths(array))), pa.int32())
        values = reshaped(array.flatten(), kind.value_type)
        return pa.ListArray.from_arrays(offsets, values, type=kind, mask=array.is_null())
    return array.cast(kind)


def batch_of(arrays: list[pa.Array], schema: pa.Schema, rows: int) -> pa.RecordBatch:
    """It has its number of rows even if it has no column."""
    if not arrays:
        return pa.record_batch([pa.nulls(rows)], names=[""]).select([])
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def _unnested(found: Elements) -> Elements:
    while pa.types.is_list(found.values.type):
        rows = np.repeat(found.row_numbers(), lengths(found.values))
        found = Elements(found.values.flatten(), rows)
    return found

"""Columns of WFL's types: Arrow arrays, or NumPy arrays of opaque objects."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import Integers, lengths, lists_of, missing
from pointstamp.warp.wfl.types import Opaque, Type, is_list, is_record

Column: TypeAlias = Any

MAX_COPIED_BYTES = 1 << 30


def column_of(values: Sequence[Any], type_: Type) -> Column:
    if isinstance(type_, Opaque):
        return np.fromiter(values, dtype=object, count=len(values))
    return pa.array(values, type_)


def repeated(column: Column, rows: Integers) -> Column:
    """As `take`, but it refuses to copy a long list or text for each of very many rows."""
    is_small = isinstance(column, np.ndarray) or pa.types.is_primitive(column.type)
    if not is_small and len(rows) > 1:
        share = len(rows) / len(column)
        if is_list(column.type):
            counts = lengths(column)
            share = counts[rows].sum() / max(counts.sum(), 1)
        if share * column.nbytes > MAX_COPIED_BYTES:
            raise InputError("this copies more than 1 GB of elements for one batch of rows")
    return column.take(rows)


def converted(column: pa.Array, type_: Type) -> pa.Array:
    """The column in exactly this type. Fields that the type lacks are dropped, at any depth."""
    if column.type == type_:
        return column
    if pa.types.is_null(column.type):
        return pa.nulls(len(column), type_)
    if is_record(type_) and is_record(column.type):
        parts = [converted(column.field(field.name), field.type) for field in type_]
        return pa.StructArray.from_arrays(parts, fields=list(type_), mask=missing(column))
    if is_list(type_) and is_list(column.type):
        elements = converted(column.flatten(), type_.value_type)
        return lists_of(elements, lengths(column), missing(column)).cast(type_)
    options = pc.CastOptions(type_, allow_float_truncate=True, allow_time_truncate=True)
    return pc.cast(column, options=options)

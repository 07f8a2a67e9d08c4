"""What rows must satisfy to be stored: the data set's schema, and possible places."""

import re
from dataclasses import dataclass, field
from textwrap import shorten

import numpy as np
import pyarrow as pa
import shapely

from pointstamp import InputError
from pointstamp.warp.fdb import places
from pointstamp.warp.fdb.columns import by_dotted_name, reshaped, stored_type
from pointstamp.warp.fdb.fields import PlaceField

_ROWS_SHOWN = 10


@dataclass
class BadPlaces:
    """The rows, counted from 1, whose coordinates are missing or impossible."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def note(self, batch: pa.RecordBatch, before: int, sources: list[PlaceField]) -> pa.Array:
        """Gives a mask of the good rows."""
        culprits = np.full(batch.num_rows, -1)
        for at, source in enumerate(sources):
            culprits[places.bad_rows(source, batch)] = at
        rows = np.flatnonzero(culprits >= 0)
        self.count += len(rows)
        for row in rows[: _ROWS_SHOWN - len(self.examples)].tolist():
            held = _described(sources[culprits[row]], batch.slice(row, 1))
            self.examples.append(f"row {before + row + 1}: {held}")
        return pa.array(culprits < 0)

    def __str__(self) -> str:
        rows = "1 row has" if self.count == 1 else f"{self.count:,} rows have"
        more = self.count - len(self.examples)
        lines = [*self.examples, *([f"and {more:,} more"] if more else [])]
        heading = f"{rows} missing or impossible coordinates (the first record is row 1):"
        return "\n  ".join([heading, *lines])


def stored_schema(schema: pa.Schema) -> pa.Schema:
    if not schema.names:
        raise InputError("a data set needs at least one field")
    if len(set(schema.names)) < len(schema.names):
        twice = next(name for name in schema.names if schema.names.count(name) > 1)
        raise InputError(f"two fields are named {twice!r}")
    return pa.schema([(each.name, stored_type(each.type)) for each in schema])


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Absent fields become missing values. Nothing is dropped or changed."""
    if batch.schema == schema:
        return batch
    batch = batch.cast(stored_schema(batch.schema))
    known = by_dotted_name(schema)
    for name, column in by_dotted_name(batch.schema).items():
        if name not in known:
            raise InputError(f"the new rows have a field {name!r}, which the data set has not")
        if _family(column.type) not in (_family(known[name].type), "null"):
            raise InputError(f"{name!r} is stored as {known[name].type}, not as {column.type}")
    arrays = []
    for name, kind in zip(schema.names, schema.types, strict=True):
        array = batch.column(name) if name in batch.schema.names else pa.nulls(batch.num_rows)
        try:
            arrays.append(reshaped(array, kind))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
            raise InputError(f"{name!r} is stored as {kind}: {error}") from None
        _check_unrounded(name, array, arrays[-1])
    return pa.record_batch(arrays, schema=schema)


def _family(kind: pa.DataType) -> str:
    """Types of one family hold the same kind of value, so a checked cast changes none."""
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return "number"
    return re.split(r"[\[(<]", str(kind))[0]


def _check_unrounded(name: str, given: pa.Array, stored: pa.Array) -> None:
    """Arrow's checks let a double be rounded to a float."""
    if given.type == pa.float64() and stored.type == pa.float32():
        before, after = (each.to_numpy(zero_copy_only=False) for each in (given, stored))
        if not np.array_equal(before, after, equal_nan=True):
            raise InputError(f"{name!r} is stored as a float of 32 bits, which would round values")


def _described(source: PlaceField, row: pa.RecordBatch) -> str:
    texts = []
    for column in source.needed_columns:
        values = column.elements(row).values.to_pylist()
        shown = ", ".join(_shown(value) for value in values[:5]) + (", ..." if values[5:] else "")
        texts.append(f"{'.'.join(column.steps)} is {shown}")
    return ", ".join(texts)


def _shown(value: object) -> str:
    if isinstance(value, bytes):
        with np.errstate(invalid="ignore"):
            shape = shapely.from_wkb(value, on_invalid="ignore")
        return "no geometry" if shape is None else shorten(shape.wkt, 80, placeholder=" ...")
    return "missing" if value is None else str(value)

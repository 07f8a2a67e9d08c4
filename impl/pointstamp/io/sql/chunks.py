"""Turns batches into chunks: columns of plain values, with the kinds of value that each holds.

Checkpoints store chunks, so their layout and the names of the kinds must not change.
"""

import dataclasses
import datetime
import decimal
import uuid
from collections.abc import Sequence
from enum import Enum
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa

from pointstamp.io.writing.tables import Names, columns_of
from pointstamp.io.writing.values import UnfitError, json_of, text_of
from pointstamp.support.wording import shown
from pointstamp_spec.vertex import Batch

Kinds = frozenset[str]

NUMBERS = frozenset({"integer", "huge integer", "float", "decimal"})
SPELLED = frozenset(
    {"text", "decimal", "json", "uuid"}
    | {"date", "time", "zoned time", "timestamp", "zoned timestamp"}
)
"""The kinds whose values a chunk holds as text, spelled as in a CSV file."""

_PLAIN_KINDS = {bool: "boolean", int: "integer", float: "float", str: "text", bytes: "bytes"}
_INTEGERS = range(-(2**63), 2**63)
_TOO_FINE = "it holds a time that is finer than a microsecond"


class Chunk(TypedDict):
    names: Names
    kinds: list[Kinds]
    """For each column, the kinds of its values other than None."""
    columns: list[list[Any]]
    """Of None, bool, int, float, str and bytes."""


def encode(declared: Names | None, batch: Batch) -> Chunk | None:
    if not len(batch):
        return None
    names, columns = columns_of(batch, declared)
    encoded = [_encode_column(column) for column in columns]
    return Chunk(
        names=tuple(map(str.__str__, names)),
        kinds=[kinds for kinds, _ in encoded],
        columns=[values for _, values in encoded],
    )


def empty_chunk(names: Names) -> Chunk:
    return Chunk(names=names, kinds=[frozenset() for _ in names], columns=[[] for _ in names])


def length_of(chunk: Chunk) -> int:
    return len(chunk["columns"][0])


def extend(chunk: Chunk, more: Chunk) -> None:
    """Add the rows of a chunk that has the same names."""
    for position, values in enumerate(more["columns"]):
        chunk["kinds"][position] |= more["kinds"][position]
        chunk["columns"][position] += values


def shown_row(chunk: Chunk, index: int) -> str:
    return shown(tuple(values[index] for values in chunk["columns"]))


def _encode_column(column: pa.Array | Sequence[Any]) -> tuple[Kinds, list[Any]]:
    values = _from_arrow(column) if isinstance(column, pa.Array) else list(column)
    types = set(map(type, values)) - {type(None)}
    if not types <= _PLAIN_KINDS.keys():
        pairs = list(map(_plain, values))
        kinds = {kind for kind, _ in pairs if kind}
        values = [value for _, value in pairs]
    else:
        kinds = {_PLAIN_KINDS[each] for each in types}
    if "integer" in kinds:
        integers = [value for value in values if type(value) is int]
        for extreme in min(integers), max(integers):
            if extreme not in _INTEGERS:
                str(extreme)  # Raises past Python's limit on digits.
                kinds.add("huge integer")
    if kinds & SPELLED:
        "".join([value for value in values if type(value) is str]).encode()  # No lone surrogates.
    return frozenset(kinds), values


def _from_arrow(column: pa.Array) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    try:
        if pa.types.is_timestamp(column.type) and column.type.unit == "ns":
            column = column.cast(pa.timestamp("us", column.type.tz))
        elif pa.types.is_time64(column.type):
            column = column.cast(pa.time64("us"))
    except pa.ArrowInvalid:
        raise UnfitError(_TOO_FINE) from None
    values: list[Any] = column.to_pylist()
    return values


def _plain(value: Any) -> tuple[str | None, Any]:
    """A value's kind, and the plain value that stands for it."""
    if value is None:
        return None, None
    if type(value) in _PLAIN_KINDS:
        return _PLAIN_KINDS[type(value)], value
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, np.datetime64):
        return _plain(_from_numpy_time(value))
    if isinstance(value, np.generic) and value.dtype.char not in "gGm":
        return _plain(value.item())
    if isinstance(value, str):
        return "text", text_of(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return "bytes", bytes(value)
    if isinstance(value, int):
        return "integer", int(value)
    if isinstance(value, float):
        return "float", float(value)
    if isinstance(value, tuple | list | dict | np.ndarray) or dataclasses.is_dataclass(value):
        return "json", json_of(value)
    return _spelled_kind(value), text_of(value)


def _spelled_kind(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        if getattr(value, "nanosecond", 0):  # As pandas has.
            raise UnfitError(_TOO_FINE)
        return "timestamp" if value.utcoffset() is None else "zoned timestamp"
    if isinstance(value, datetime.date):
        return "date"
    if isinstance(value, datetime.time):
        return "time" if value.utcoffset() is None else "zoned time"
    if isinstance(value, decimal.Decimal):
        return "decimal"
    if isinstance(value, uuid.UUID):
        return "uuid"
    raise UnfitError(f"a table cannot hold a value of type {type(value).__name__}")


def _from_numpy_time(value: np.datetime64) -> datetime.date | None:
    if np.isnat(value):
        return None
    converted = value.item()
    if isinstance(converted, int):  # NumPy's answer for a unit or a year that Python lacks.
        coarser = value.astype("datetime64[us]")
        if coarser != value:
            raise UnfitError(_TOO_FINE)
        converted = coarser.item()
    if not isinstance(converted, datetime.date):
        raise UnfitError("it holds a time outside the years 1 to 9999")
    return converted

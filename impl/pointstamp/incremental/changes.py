"""Changes, and the two forms in which they travel.

A *row* is a tuple of fields. A *change* is a row with one more field, its *diff*: how many copies
of the row come, or go if it is negative. A few changes are a list of tuples, and many are an Arrow
batch. Every operator has a path for each form, and the two give the same result.

Lists can hold anything, so they are the way out: where columns would not be exact, `NotColumnar`
is raised before any state has changed, and the operator takes the row path.
"""

import datetime
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.support.arrays import magnitude

DIFF = "diff"

BULK = 128
"""From this many changes on, Arrow's kernels repay the cost of calling them."""

Row: TypeAlias = tuple[Any, ...]
Names: TypeAlias = tuple[str, ...]
Counts: TypeAlias = dict[Row, Any]
"""How many copies there are of each row. None of the numbers is zero."""
Columns: TypeAlias = Any
"""A ``pyarrow.RecordBatch`` of changes, all of whose types are among `_TYPES`."""
Changes: TypeAlias = Any
"""A list of changes, or `Columns`."""

_TYPES = {
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
    bool: pa.bool_(),
    datetime.date: pa.date32(),
    datetime.datetime: pa.timestamp("us", tz="UTC"),
}
_GREATEST_DIFF = 2**62


class NotColumnar(Exception):  # noqa: N818 (It is no error.)
    """Arrow cannot hold these values, or this result, exactly."""


def as_list(changes: Changes) -> list[Row]:
    if isinstance(changes, list):
        return changes
    return list(zip(*[column.to_pylist() for column in changes.columns], strict=True))


def as_columns(changes: list[Row], names: Sequence[str], like: pa.Schema | None = None) -> Columns:
    """`names` includes the diff's. A column that holds only None takes its type from `like`."""
    hints = like.types if like else [None] * len(names)
    arrays = map(_as_array, zip(*changes, strict=True), hints)
    return with_plain_types(pa.RecordBatch.from_arrays(list(arrays), names=list(names)))


def in_best_form(changes: list[Row], columns: Names) -> Changes:
    if len(changes) < BULK:
        return changes
    try:
        return as_columns(changes, (*columns, DIFF))
    except NotColumnar:
        return changes


def is_few(changes: Changes) -> bool:
    return len(changes) < BULK


def is_few_enough(count: int) -> bool:
    return count < BULK


def with_plain_types(batch: pa.RecordBatch) -> Columns:
    """The same values, in types whose cells are equal just when their Python values are."""
    plain = pa.RecordBatch.from_arrays(list(map(_plain, batch.columns)), names=batch.schema.names)
    if plain[DIFF].type != pa.int64() or greatest_diff(plain) >= _GREATEST_DIFF:
        raise NotColumnar
    return plain


def greatest_diff(batch: Columns) -> int:
    return magnitude(batch[DIFF])


def picker(positions: Sequence[int]) -> Callable[[Row], Row]:
    """A function that gives a tuple of these fields."""
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def add_to(counts: dict[Any, Any], item: Any, diff: Any) -> None:
    if total := counts.get(item, 0) + diff:
        counts[item] = total
    else:
        counts.pop(item, None)


class Shape:
    """A collection's columns, and those by which one operator keys it."""

    def __init__(self, columns: Names, keys: Names, is_consolidated: bool = False) -> None:
        self.columns = columns
        self.keys = keys
        self.is_consolidated = is_consolidated
        """Whether each row is known to change at most once at each time."""
        positions = [columns.index(key) for key in keys]
        # As in an exchange, one column is a key by itself, and several form a tuple.
        self.key_of: Callable[[Row], Any] = itemgetter(*positions) if keys else picker(())

    def grouped(self, changes: Changes) -> dict[Any, Counts]:
        """Each key's net changes."""
        groups: dict[Any, Counts] = {}
        for change in as_list(changes):
            add_to(groups.setdefault(self.key_of(change), {}), change[:-1], change[-1])
        return {key: counts for key, counts in groups.items() if counts}


def _as_array(values: Sequence[Any], hint: pa.DataType | None) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    kind = _TYPES.get(next(iter(kinds))) if kinds else hint
    if len(kinds) > 1 or kind is None:
        raise NotColumnar
    if datetime.datetime in kinds and any(v and v.tzname() != "UTC" for v in values):
        raise NotColumnar
    try:
        array = pa.array(values, kind)
    except (OverflowError, UnicodeEncodeError, pa.ArrowException):
        raise NotColumnar from None
    if isinstance(array, pa.ChunkedArray):  # There is over 2 GB of text.
        raise NotColumnar
    return array


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    try:
        if pa.types.is_integer(column.type):
            return column.cast(pa.int64())
        if pa.types.is_large_string(column.type):
            return column.cast(pa.string())
    except pa.ArrowInvalid:
        raise NotColumnar from None
    if pa.types.is_floating(column.type):
        return pc.add(column.cast(pa.float64()), 0.0)  # To Arrow, -0.0 is not 0.0.
    if column.type not in _TYPES.values():
        raise NotColumnar
    return column

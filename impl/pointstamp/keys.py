"""How keys are spread over workers: key to hash, hash to key group, key group to worker.

Python's own `hash` differs between processes. This one is the same everywhere, for a Python value
and for an Arrow cell, and equal keys hash alike. It is part of the stored format: never change it.
"""

import dataclasses
import datetime
import enum
import math
import numbers
import struct
import uuid
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pointstamp.errors import JobError
from pointstamp.plain_types import operand

_GROUP_BITS = 10
KEY_GROUPS = 1 << _GROUP_BITS

_MASK = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15
_GROUP_SHIFT = 64 - _GROUP_BITS
_TEXT, _BYTES, _NONE, _TUPLE = (tag << 32 for tag in range(1, 5))
_UNIX_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)

Hashes = NDArray[np.uint64]
Indices = NDArray[np.int64]


def key_hash(key: Any) -> int:
    """A key's 64-bit hash, which is the same in every process and every release.

    >>> key_hash(1) == key_hash(1.0) == key_hash(True)
    True
    """
    if isinstance(key, str):
        return _TEXT + crc32(key.encode("utf-8", "surrogatepass"))
    if isinstance(key, int):
        return int(key) & _MASK
    if isinstance(key, tuple):
        return _hash_sequence(map(key_hash, key))
    if key is None:
        return _NONE
    if isinstance(key, float | Decimal | numbers.Real | np.bool_):
        return _hash_number(key)
    if isinstance(key, bytes):
        return _BYTES + crc32(key)
    if isinstance(key, frozenset):
        return sum(_mix(key_hash(member)) for member in key) & _MASK
    return key_hash(_stand_in(key))


def key_group(key: Any) -> int:
    """Which of the 1,024 key groups a key is in. It is the same in every process and release."""
    return (key_hash(key) * _GOLDEN & _MASK) >> _GROUP_SHIFT


def key_groups(keys: Sequence[Any]) -> Indices:
    """`key_group` of each key."""
    return _groups(key_hashes(keys))


def row_groups(batch: pa.RecordBatch, columns: Sequence[str]) -> Indices:
    """The key group of each row."""
    return _groups(row_hashes(batch, columns))


def row_hashes(batch: pa.RecordBatch, columns: Sequence[str]) -> Hashes:
    """`key_hash` of each row's key. One column is a key by itself; several form a tuple."""
    hashes = [_hash_cells(batch.column(name)) for name in columns]
    if len(hashes) == 1:
        return hashes[0]
    combined = np.full(len(batch), _TUPLE, np.uint64)
    for part in hashes:
        product = (combined + part) * np.uint64(_GOLDEN)
        combined = product ^ (product >> np.uint64(32))
    return combined


def owner(group: Any, workers: int) -> Any:
    """The worker that holds a key group until it is moved, or each of an array of them."""
    return group * workers >> _GROUP_BITS  # NumPy shifts much faster than it divides.


def _groups(hashes: Hashes) -> Indices:
    groups = hashes * np.uint64(_GOLDEN)
    groups >>= np.uint64(_GROUP_SHIFT)
    return groups.view(np.int64)


def _mix(value: int) -> int:
    product = value * _GOLDEN & _MASK
    return product ^ (product >> 32)


def _hash_sequence(parts: Iterable[int]) -> int:
    combined = _TUPLE
    for part in parts:
        combined = _mix(combined + part)
    return combined


def _hash_number(number: Any) -> int:
    if number != number:
        raise JobError("NaN cannot be a key, because it does not equal itself")
    if abs(number) != math.inf and number == int(number):
        return int(number) & _MASK
    bits: int = struct.unpack("<Q", struct.pack("<d", float(number)))[0]
    return bits


def _stand_in(key: Any) -> Any:
    """A simpler key that is equal whenever two keys of this type are."""
    if isinstance(key, datetime.datetime):
        in_utc = key.replace(tzinfo=None) - _UNIX_EPOCH - (key.utcoffset() or datetime.timedelta())
        return in_utc // _MICROSECOND
    if isinstance(key, datetime.date):
        return (key - _UNIX_EPOCH.date()).days
    if isinstance(key, datetime.time):
        return datetime.datetime.combine(_UNIX_EPOCH, key)
    if isinstance(key, datetime.timedelta):
        return key // _MICROSECOND
    if isinstance(key, uuid.UUID):
        return key.bytes
    if isinstance(key, enum.Enum):
        return key.name
    if dataclasses.is_dataclass(key) and type(key).__hash__ not in (None, object.__hash__):
        return tuple(getattr(key, field.name) for field in dataclasses.fields(key) if field.compare)
    raise JobError(
        f"a key of type {type(key).__qualname__} has no hash that is the same in every process; "
        "use text, numbers, None, dates, or tuples and frozen dataclasses of those"
    )


def key_hashes(keys: Sequence[Any]) -> Hashes:
    kinds = set(map(type, keys))
    try:
        if kinds == {int}:
            return np.array(keys, np.int64).view(np.uint64)
        if kinds == {str}:
            checksums = np.fromiter(map(crc32, map(str.encode, keys)), np.uint64, len(keys))
            return checksums + np.uint64(_TEXT)
    except (OverflowError, UnicodeEncodeError):
        pass  # Huge integers and lone surrogates take the general way.
    return np.fromiter(map(key_hash, keys), np.uint64, len(keys))


def _hash_cells(column: pa.Array) -> Hashes:
    column = operand(column)
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        column = _as_integers(column)
    if pa.types.is_nested(column.type):
        raise JobError(f"a column of type {column.type} cannot be a key")
    if pa.types.is_integer(column.type) and not column.null_count:
        integers: Hashes = column.to_numpy().astype(np.uint64)
        return integers
    if pa.types.is_floating(column.type):
        # Among columns, as in SQL, all NaNs are one group. It goes where the nulls go.
        column = pc.if_else(pc.is_nan(column), None, column)
    encoded = column.dictionary_encode(null_encoding="encode")
    distinct = encoded.dictionary
    if pa.types.is_string(distinct.type):
        values = distinct.to_numpy(zero_copy_only=False).tolist()  # Faster than `to_pylist`.
    else:
        values = distinct.to_pylist()
    hashes: Hashes = key_hashes(values)[encoded.indices.to_numpy()]
    return hashes


def _as_integers(times: pa.Array) -> pa.Array:
    """As `_stand_in` does, also for nanoseconds and far years, which Python cannot hold."""
    if pa.types.is_date(times.type):
        return times.cast(pa.date32(), safe=False).view(pa.int32())
    if pa.types.is_timestamp(times.type):
        in_microseconds = pa.timestamp("us")
    else:
        in_microseconds = pa.time64("us") if pa.types.is_time(times.type) else pa.duration("us")
    return times.cast(in_microseconds, safe=False).view(pa.int64())

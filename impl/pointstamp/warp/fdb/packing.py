"""Storing a column so that it is small, and yet each value can be read without the others."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pointstamp.support.arrays import flags
from pointstamp.support.ipc import pack, unpack
from pointstamp.warp.fdb.columns import Rows
from pointstamp.warp.geo.mercator import Floats, Integers

_CODE_BYTES = (1, 2, 4)
_MOST_DIGITS = 9
_TRIAL_ROWS = 256


@dataclass(frozen=True)
class Codes:
    """Numbers as short codes, each of which stands for `(base + code) / 10**digits`.

    >>> data, codes = packed(pa.array([41.25, None, 41.9]))
    >>> list(data), codes
    ([0, 66, 65], Codes(width=1, base=4125, digits=2, missing=66))
    """

    width: int
    """In bytes."""
    base: int
    digits: int
    missing: int | None
    """The code that stands for no value."""


def packed(values: pa.Array) -> tuple[bytes, Codes | None]:
    """What has no short codes becomes an Arrow stream."""
    return _as_codes(values) or (_as_stream(values), None)


def taken(data: memoryview, codes: Codes | None, kind: pa.DataType, rows: Rows) -> pa.Array:
    """Those rows of what `packed` gave."""
    if codes is None:
        values = unpack(data).column(0).take(rows)
        return values if values.type == kind else values.cast(kind)
    chosen = np.frombuffer(data, f"<u{codes.width}").take(rows)
    wholes = chosen.astype(np.int64) + codes.base
    if pa.types.is_floating(kind):
        numbers = wholes / 10.0**codes.digits
    else:
        numbers = wholes.astype(f"i{kind.byte_width}", copy=False)
    validity = None
    if codes.missing is not None:
        validity = pa.py_buffer(np.packbits(chosen != codes.missing, bitorder="little"))
    return pa.Array.from_buffers(kind, len(rows), [validity, pa.py_buffer(numbers)])


def _as_codes(values: pa.Array) -> tuple[bytes, Codes] | None:
    found = _as_wholes(values.drop_null()) if values.null_count < len(values) else None
    if found is None:
        return None
    wholes, digits = found
    base = int(wholes.min())
    greatest = int(wholes.max()) - base + bool(values.null_count)
    width = next((each for each in _CODE_BYTES if greatest < 256**each), None)
    if width is None:
        return None
    data = np.full(len(values), greatest, f"<u{width}")
    data[flags(values.is_valid())] = wholes - base
    return data.tobytes(), Codes(width, base, digits, greatest if values.null_count else None)


def _as_wholes(values: pa.Array) -> tuple[Integers, int] | None:
    """Integers, and where their decimal point goes. Most measurements have only a few digits."""
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_temporal(kind):
        signed = values.view(pa.type_for_alias(f"int{kind.bit_width}"))
        return signed.to_numpy().astype(np.int64), 0
    if kind == pa.float64():
        numbers = values.to_numpy()
        for digits in range(_MOST_DIGITS + 1):
            if _scaled(numbers[:_TRIAL_ROWS], digits) is not None:
                wholes = _scaled(numbers, digits)
                if wholes is not None:
                    return wholes, digits
    return None


def _scaled(numbers: Floats, digits: int) -> Integers | None:
    """None unless every bit comes back, which rules out NaN and the negative zero too."""
    with np.errstate(all="ignore"):
        wholes: Integers = np.rint(numbers * 10.0**digits).astype(np.int64)
    restored = wholes / 10.0**digits
    return wholes if np.array_equal(restored.view(np.int64), numbers.view(np.int64)) else None


def _as_stream(values: pa.Array) -> bytes:
    if pa.types.is_string(values.type) or pa.types.is_binary(values.type):
        values = min(values, _with_dictionary(values), key=lambda each: each.nbytes)
    return pack(pa.record_batch([values], ["values"]))


def _with_dictionary(values: pa.Array) -> pa.Array:
    coded = values.dictionary_encode()
    narrow = pa.from_numpy_dtype(np.min_scalar_type(len(coded.dictionary)))
    return pa.DictionaryArray.from_arrays(coded.indices.cast(narrow), coded.dictionary)

"""Bringing equal rows together.

Sorting plain integers is several times quicker than hashing rows, so each row is packed into one.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.support.arrays import sort_with_positions

Positions = NDArray[np.intp]

_BITS = 63


class _Codes(NamedTuple):
    """A number for each row, from 0 to below ``2 ** width``."""

    numbers: NDArray[np.int64]
    width: int


def order_of(hashes: NDArray[np.uint64]) -> Positions:
    """The positions of the hashes, least first. There must be some."""
    least = hashes.min()
    width = int(hashes.max() - least).bit_length()
    if width + len(hashes).bit_length() > _BITS:
        return np.argsort(hashes)
    return sort_with_positions((hashes - least).view(np.int64), width)[0]


def equal_rows(columns: Iterable[pa.Array], length: int) -> tuple[Positions, Positions]:
    """An order in which equal rows are adjacent, and where in it each group of them starts."""
    packed = _Codes(np.zeros(length, np.int64), 0)
    for column in columns:
        codes = _codes_of(column)
        if packed.width + codes.width > _BITS:
            packed = _numbered(pa.array(packed.numbers))
        numbers = packed.numbers
        numbers <<= codes.width
        numbers |= codes.numbers
        packed = _Codes(numbers, packed.width + codes.width)
    order, numbers = sort_with_positions(*packed)
    return order, np.flatnonzero(np.append(True, numbers[1:] != numbers[:-1]))


def _codes_of(column: pa.Array) -> _Codes:
    if column.type == pa.int64() and not column.null_count:
        values = column.to_numpy()
        least = int(values.min())
        width = (int(values.max()) - least).bit_length()
        if width <= _BITS // 2:
            return _Codes(values - least, width)
    return _numbered(column)


def _numbered(column: Any) -> _Codes:
    encoded = column.dictionary_encode(null_encoding="encode")
    width = (len(encoded.dictionary) - 1).bit_length()
    return _Codes(encoded.indices.to_numpy().astype(np.int64), width)

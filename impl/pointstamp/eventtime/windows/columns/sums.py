"""Exact sums, which are the same however their values are grouped.

A number is split into *limbs*: integers, of which limb n counts in units of ``2 ** (32 * n)``.
Limbs are added without rounding, and a sum is rounded once, when it is published.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pointstamp.eventtime.windows.columns.ranges import Ranges
from pointstamp.support.arrays import Integers, magnitude

Limbs = dict[int, Integers]

_BITS = 32
_LOW_BITS = (1 << _BITS) - 1
_MANTISSA_BITS = 53


def limbs_of_integers(values: pa.Array) -> Limbs:
    """Also of decimals, taken without their point. The values have no nulls."""
    if pa.types.is_decimal(values.type):
        width = values.type.bit_width // _BITS
        words = np.frombuffer(values.buffers()[1], np.int32)[values.offset * width :]
        limbs = {n: words[n::width][: len(values)].astype(np.int64) for n in range(width)}
        return {n: limb if n == width - 1 else limb & _LOW_BITS for n, limb in limbs.items()}
    if pa.types.is_uint64(values.type):
        signed = values.to_numpy().view(np.int64)
        return {0: signed & _LOW_BITS, 1: (signed >> _BITS) & _LOW_BITS}
    return {0: values.cast(pa.int64()).to_numpy()}


def limbs_of_floats(values: NDArray[np.float64]) -> Limbs:
    """The values are finite.

    >>> {n: limb.tolist() for n, limb in limbs_of_floats(np.array([2.5, -1.0])).items()}
    {0: [2, -1], -1: [2147483648, 0]}
    """
    limbs, rest = {}, values
    while largest := float(np.abs(rest).max(initial=0)):
        number = (math.frexp(largest)[1] - 1) // _BITS
        with np.errstate(under="ignore"):
            limb = np.trunc(np.ldexp(rest, -_BITS * number))
        rest = rest - np.ldexp(limb, _BITS * number)
        limbs[number] = limb.astype(np.int64)
    return limbs


def added(limbs: Mapping[int, Integers], ranges: Ranges) -> Limbs:
    """A limb whose sum might not fit in 64 bits first carries into the next."""
    waiting, sums = dict(limbs), {}
    rows = int(ranges.lengths.max(initial=1))
    while waiting:
        number = min(waiting)
        limb = waiting.pop(number)
        if magnitude(limb) * rows >= 2**62:
            waiting[number + 1] = waiting.get(number + 1, 0) + (limb >> _BITS)
            limb = limb & _LOW_BITS
        sums[number] = ranges.sums(limb)
    return sums


def as_fractions(limbs: Mapping[int, Integers], rows: int) -> tuple[NDArray[Any], int]:
    """Python's integers for numerators, and the denominator that they share."""
    lowest = min([0, *limbs])
    numerators = np.zeros(rows, object)
    for number, limb in limbs.items():
        numerators += limb.astype(object) << (_BITS * (number - lowest))
    return numerators, 1 << (_BITS * -lowest)


def fits_in_float(values: Integers) -> bool:
    return magnitude(values) <= 1 << _MANTISSA_BITS

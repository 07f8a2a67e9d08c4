"""Ranges of sorted rows, and sums and minima over them whose cost does not grow with overlap."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointstamp.support.arrays import Integers, Mask, owners, sort_with_positions, starts


class Ranges(NamedTuple):
    """Each is from a row in `since` up to the one in `until`, and is not empty.

    >>> ranges, values = Ranges(np.array([0, 1]), np.array([3, 4])), np.array([1, 5, 3, 4])
    >>> ranges.sums(values).tolist(), ranges.minima(values).tolist()
    ([9, 12], [1, 3])
    """

    since: Integers
    until: Integers

    @classmethod
    def runs(cls, is_first: Mask) -> "Ranges":
        """From each row that is marked up to the next."""
        since = np.flatnonzero(is_first)
        return cls(since, np.append(since[1:], len(is_first)))

    @property
    def lengths(self) -> Integers:
        return self.until - self.since

    def sums(self, values: Integers) -> Integers:
        """The running total may wrap round. A difference that fits in 64 bits is still right."""
        totals = np.zeros(len(values) + 1, np.int64)
        np.cumsum(values, out=totals[1:])
        return totals[self.until] - totals[self.since]

    def minima(self, values: Integers) -> Integers:
        """Two stretches of a power of two cover a range, and each power comes from the last."""
        minima, lengths = np.empty(len(self.since), np.int64), self.lengths
        width, longest = 1, lengths.max(initial=0)
        while width <= longest:
            covered = np.flatnonzero((width <= lengths) & (lengths < 2 * width))
            first, last = self.since[covered], self.until[covered] - width
            minima[covered] = np.minimum(values[first], values[last])
            values = np.minimum(values[:-width], values[width:])
            width *= 2
        return minima


def changes(*columns: NDArray[Any]) -> Mask:
    """Whether each row is the first, or differs from the one before."""
    is_first = np.zeros(len(columns[0]), np.bool_)
    is_first[:1] = True
    for column in columns:
        is_first[1:] |= column[1:] != column[:-1]
    return is_first


def counted_out(counts: Integers) -> tuple[Integers, Integers]:
    """Each row as often as its count says, and beside it 0, 1, 2 and so on.

    >>> [part.tolist() for part in counted_out(np.array([2, 0, 3]))]
    [[0, 0, 2, 2, 2], [0, 1, 0, 1, 2]]
    """
    rows = owners(counts)
    return rows, np.arange(len(rows)) - starts(counts)[rows]


def sorting(major: Integers, minor: Integers) -> Integers:
    """The rows in order of `major`, which is not negative, and then of `minor`."""
    least = int(minor.min())
    minor_bits = (int(minor.max()) - least).bit_length()
    width = int(major.max()).bit_length() + minor_bits
    if width + len(minor).bit_length() > 63:
        return np.lexsort((minor, major))
    packed = major << minor_bits
    packed += minor - least
    return sort_with_positions(packed, width)[0]

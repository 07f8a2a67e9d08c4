"""Floats that are added without rounding, and rounded once, so that their order cannot matter."""

import math
from collections.abc import Sequence
from fractions import Fraction


def exact_sum(numbers: Sequence[float]) -> Fraction:
    """Each round takes off the float that is nearest to what is left.

    >>> exact_sum([1e100, 1.0, -1e100, 0.5])
    Fraction(3, 2)
    """
    total, left = Fraction(), list(numbers)
    try:
        while nearest := math.fsum(left):
            total += Fraction(nearest)
            left.append(-nearest)
    except OverflowError:
        return sum(map(Fraction, left), total)
    return total


def rounded(numerator: int | Fraction, denominator: int = 1) -> float:
    """The float nearest to the quotient, or an infinity. A zero has no sign.

    >>> rounded(Fraction(1, 4)), rounded(-(10**400), 3)
    (0.25, -inf)
    """
    try:
        return float(numerator / denominator) + 0.0
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf

"""StreamIt's numbers: integers wrap at 64 bits, and floats follow IEEE 754.

Each operation has a form for one value, and a form for an array of them that gives the same.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from pointstamp.river.expressions import functions
from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, Type

Operation: TypeAlias = Callable[..., Any]

_HALF = 1 << 63
_SHIFT_BITS = 63


def wrapped(number: int) -> int:
    """
    >>> wrapped(2**63) == -(2**63)
    True
    """
    return number if -_HALF <= number < _HALF else (number + _HALF) % (2 * _HALF) - _HALF


def _quotient(dividend: int, divisor: int) -> int:
    return wrapped(functions.quotient(dividend, divisor))


def _remainders(dividends: Any, divisors: Any) -> Any:
    if not np.all(divisors):
        raise ZeroDivisionError
    return np.fmod(dividends, divisors)


def _quotients(dividends: Any, divisors: Any) -> Any:
    return (dividends - _remainders(dividends, divisors)) // divisors


def _shift_left(number: Any, places: Any) -> Any:
    return number << (places & _SHIFT_BITS)


def _shift_right(number: Any, places: Any) -> Any:
    return number >> (places & _SHIFT_BITS)


def _truncated(number: float) -> int:
    if not -_HALF <= number < _HALF:
        raise OverflowError(f"{number} does not fit in an int")
    return int(number)


def _all_truncated(numbers: Any) -> Any:
    _truncated(float(numbers.min()))
    _truncated(float(numbers.max()))
    return numbers.astype(np.int64)


def _elements(array: list[Any], indices: Any) -> Any:
    """A look-up in a table that is the same for all firings."""
    table = np.array(array)
    if table.ndim != 1:
        raise TypeError("the table differs between firings")
    functions.checked_index(array, int(indices.min()))
    return table[indices]


FOR_ARRAYS: dict[Operation, Operation] = {
    wrapped: lambda numbers: numbers,
    float: lambda numbers: numbers.astype(np.float64),
    int: lambda truths: truths.astype(np.int64),
    bool: lambda numbers: numbers != 0,
    min: lambda first, second: np.where(second < first, second, first),
    max: lambda first, second: np.where(second > first, second, first),
    operator.not_: np.logical_not,
    functions.element: _elements,
    functions.remainder: _remainders,
    _quotient: _quotients,
    _truncated: _all_truncated,
}
"""An operation that is not here takes arrays as it is."""


def _on_floats(for_one: Operation, for_arrays: Operation, arity: int = 1) -> Signature:
    """Where Python would raise an error, the result is an infinity or NaN."""

    def total(*numbers: float) -> Any:
        try:
            return for_one(*numbers)
        except (ArithmeticError, ValueError):
            with np.errstate(all="ignore"):
                return float(for_arrays(*numbers))

    FOR_ARRAYS[total] = for_arrays
    return Signature((FLOAT,) * arity, FLOAT, total)


def _on_integers(operation: Operation) -> Signature:
    return Signature((INT, INT), INT, operation)


def _signed(rounding: Operation) -> Operation:
    return lambda number: math.copysign(rounding(number), number)


def _nearest(number: float) -> float:
    return float(math.floor(number + 0.5))


_SAME_IN_NUMPY = (
    "sqrt",
    "exp",
    "log",
    "log2",
    "log10",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
)

FUNCTIONS: dict[str, list[Signature]] = {
    **{name: functions.FUNCTIONS[name] for name in ("abs", "min", "max")},
    **{name: [_on_floats(getattr(math, name), getattr(np, name))] for name in _SAME_IN_NUMPY},
    "asin": [_on_floats(math.asin, np.arcsin)],
    "acos": [_on_floats(math.acos, np.arccos)],
    "atan": [_on_floats(math.atan, np.arctan)],
    "atan2": [_on_floats(math.atan2, np.arctan2, 2)],
    # For the exponent 0.5, np.power takes a square root, which differs at minus infinity.
    "pow": [_on_floats(math.pow, np.float_power, 2)],
    "floor": [_on_floats(_signed(math.floor), np.floor)],
    "ceil": [_on_floats(_signed(math.ceil), np.ceil)],
    "round": [_on_floats(_nearest, lambda numbers: np.floor(numbers + 0.5))],
}

_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}

OPERATORS: dict[tuple[str, Type], Signature] = {
    ("/", FLOAT): _on_floats(operator.truediv, np.divide, 2),
    ("%", FLOAT): _on_floats(math.fmod, np.fmod, 2),
    ("/", INT): _on_integers(_quotient),
    ("%", INT): _on_integers(functions.remainder),
    ("<<", INT): _on_integers(_shift_left),
    (">>", INT): _on_integers(_shift_right),
    **{(sign, INT): _on_integers(each) for sign, each in _BITWISE.items()},
    **{(sign, BOOL): Signature((BOOL, BOOL), BOOL, each) for sign, each in _BITWISE.items()},
}
"""By the symbol and the type of both operands. Other operators are the shared ones."""

CASTS: dict[tuple[Type, Type], Operation] = {
    (INT, FLOAT): float,
    (BOOL, FLOAT): float,
    (FLOAT, INT): _truncated,
    (BOOL, INT): int,
    (INT, BOOL): bool,
    (FLOAT, BOOL): bool,
}

"""The functions that every language has. As in C and SQL, integer division rounds towards 0."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Type


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Type, ...]
    result: Type
    python: Callable[..., Any]


def quotient(dividend: int, divisor: int) -> int:
    """
    >>> quotient(7, 2), quotient(-7, 2)
    (3, -3)
    """
    magnitude = abs(dividend) // abs(divisor)
    return magnitude if (dividend < 0) == (divisor < 0) else -magnitude


def remainder(dividend: int, divisor: int) -> int:
    """
    >>> remainder(7, 2), remainder(-7, 2)
    (1, -1)
    """
    return dividend - divisor * quotient(dividend, divisor)


def element(array: Any, index: int) -> Any:
    return array[checked_index(array, index)]


def checked_index(array: Any, index: int) -> int:
    """Python would take a negative index from the end."""
    if not 0 <= index < len(array):
        raise IndexError(f"there is no element {index} among {len(array)}")
    return index


def _floor(number: float) -> float:
    return float(math.floor(number))


def _ceiling(number: float) -> float:
    return float(math.ceil(number))


def _on_numbers(function: Callable[..., Any], arity: int) -> list[Signature]:
    return [Signature((kind,) * arity, kind, function) for kind in (INT, FLOAT)]


def _on_floats(function: Callable[..., Any], arity: int = 1) -> list[Signature]:
    return [Signature((FLOAT,) * arity, FLOAT, function)]


FUNCTIONS: dict[str, list[Signature]] = {
    "abs": _on_numbers(abs, 1),
    "min": _on_numbers(min, 2),
    "max": _on_numbers(max, 2),
    "floor": _on_floats(_floor),
    "ceil": _on_floats(_ceiling),
    "sqrt": _on_floats(math.sqrt),
    "exp": _on_floats(math.exp),
    "log": _on_floats(math.log),
    "pow": _on_floats(math.pow, 2),
    "sin": _on_floats(math.sin),
    "cos": _on_floats(math.cos),
    "tan": _on_floats(math.tan),
    "atan": _on_floats(math.atan),
    "atan2": _on_floats(math.atan2, 2),
    "int": [Signature((kind,), INT, int) for kind in (INT, FLOAT, BOOL, STRING)],
    "float": [Signature((kind,), FLOAT, float) for kind in (FLOAT, STRING)],
    "string": [Signature((kind,), STRING, str) for kind in (STRING, INT, FLOAT)],
    "len": [Signature((STRING,), INT, len)],
    "lowercase": [Signature((STRING,), STRING, str.lower)],
    "uppercase": [Signature((STRING,), STRING, str.upper)],
}
"""By name. The first signature that fits is taken."""

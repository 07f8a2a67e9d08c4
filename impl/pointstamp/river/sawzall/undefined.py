"""Undefined values.

Working out an undefined value raises an exception, and an undefined variable is an unbound one,
so that defined values cost nothing.
"""

from collections.abc import Callable
from typing import Any, NoReturn

UNDEFINED = (ArithmeticError, LookupError, NameError, ValueError)

_REASONS: dict[type[Exception], str] = {
    NameError: "the variable is undefined",
    ZeroDivisionError: "division by zero",
    OverflowError: "the result is out of range",
    IndexError: "there is no such element",
    KeyError: "there is no such key",
}


def is_defined(value: Callable[[], Any]) -> bool:
    try:
        value()
    except UNDEFINED:
        return False
    return True


def holds(condition: Callable[[], bool]) -> bool:
    try:
        return condition()
    except UNDEFINED:
        return False


def undefined(reason: str) -> NoReturn:
    raise ValueError(reason)


def reason_for(error: Exception) -> str:
    return next((text for kind, text in _REASONS.items() if isinstance(error, kind)), str(error))

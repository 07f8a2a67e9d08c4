"""The text of a ``--param``, as a value of the type that a program wants."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from pointstamp.river.expressions.types import BOOL, Scalar, Type
from pointstamp.syntax.source import Span

_TRUTHS = {"true": True, "false": False}


def scalar(kind: Type, text: str) -> Any:
    """Raises `ValueError` if the text is no value of this type. NaN is none.

    >>> scalar(BOOL, "True")
    True
    """
    assert isinstance(kind, Scalar)
    value = _TRUTHS.get(text.strip().lower()) if kind == BOOL else kind.python(text)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        raise ValueError(text)
    return value


def parameter_value(
    name: str, kind: Type, text: str, span: Span, read: Callable[[str], Any] | None = None
) -> Any:
    """`span` is its declaration. A language gives `read` for a type of its own."""
    if read is None and not isinstance(kind, Scalar):
        raise span.error(f"a parameter cannot be of type {kind}")
    try:
        return (read or partial(scalar, kind))(text)
    except (ValueError, OverflowError):
        message = f"the parameter {name} is of type {kind}, so it cannot be {text[:40]!r}"
        raise span.error(message) from None

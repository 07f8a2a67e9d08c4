"""Functions that cannot fail. What has no value is null, so no row can stop a query."""

import re
from collections.abc import Callable
from typing import Any


def or_null(function: Callable[..., Any], *arguments: Any) -> Any:
    """
    >>> import math
    >>> or_null(math.sqrt, 4), or_null(math.sqrt, -4), or_null(math.sqrt, None)
    (2.0, None, None)
    """
    if None in arguments:
        return None
    try:
        return canonical(function(*arguments))
    except (ArithmeticError, ValueError):
        return None


def canonical(value: Any) -> Any:
    """Rows are counted by equality, which NaN defies, and which cannot tell -0.0 from 0.0."""
    if not isinstance(value, float):
        return value
    return value + 0.0 if value == value else None


def among(value: Any, *choices: Any) -> bool | None:
    if value is None:
        return None
    return value in choices or (None if None in choices else False)


def between(value: Any, low: Any, high: Any) -> bool | None:
    if value is None:
        return None
    if (low is not None and value < low) or (high is not None and value > high):
        return False
    return None if low is None or high is None else True


def coalesce(*values: Any) -> Any:
    for value in values:
        if value is not None:
            return value
    return None


def like(pattern: str) -> Callable[[str], bool]:
    """``%`` is any text, and ``_`` any character.

    >>> like("%.g_f")("a.gif"), like("%.g_f")("a.gifs")
    (True, False)
    """
    first, *rest = (".".join(map(re.escape, part.split("_"))) for part in pattern.split("%"))
    # The earliest place for each inner part is as good as any, so there is no going back.
    inner = "".join(f"(?>.*?{part})" for part in rest[:-1])
    compiled = re.compile(first + inner + (f".*{rest[-1]}" if rest else ""), re.DOTALL)
    return lambda text: compiled.fullmatch(text) is not None

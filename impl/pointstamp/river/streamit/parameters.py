"""The top stream's arguments, from ``--param``."""

import math
from collections.abc import Mapping
from typing import Any

from pointstamp.river.expressions.types import BOOL, INT, Array, Type
from pointstamp.river.streamit.arithmetic import wrapped
from pointstamp.river.streamit.declarations import Head
from pointstamp.syntax.source import suggestion

COLUMN = "column"
"""The parameter that names the input's column, unless the top stream has one of this name."""

_TRUTHS = {"true": True, "false": False}


def arguments_of(head: Head, params: Mapping[str, str]) -> list[Any]:
    """None stands for a default."""
    names = [parameter.name for parameter in head.parameters]
    for name in params:
        if name not in (*names, COLUMN):
            raise head.span.error(f"{head.name} has no parameter {name!r}{suggestion(name, names)}")
    arguments = []
    for parameter in head.parameters:
        name, text = parameter.name, params.get(parameter.name)
        if text is None and not parameter.has_default:
            raise head.span.error(f"{head.name} needs --param {name}=VALUE ({parameter.type})")
        try:
            arguments.append(None if text is None else _value_of(text, parameter.type))
        except (KeyError, ValueError):
            message = f"{name} is of type {parameter.type}, and cannot be {str(text)[:40]!r}"
            raise head.span.error(message) from None
    return arguments


def _value_of(text: str, kind: Type) -> Any:
    """
    >>> _value_of("[1, 2]", Array(INT))
    [1, 2]
    """
    if isinstance(kind, Array):
        if isinstance(kind.element, Array):
            raise ValueError
        return [_value_of(each, kind.element) for each in text.strip("[]{}() ").split(",")]
    if kind == BOOL:
        return _TRUTHS[text.strip().lower()]
    number = int(text) if kind == INT else float(text)
    if not (number == wrapped(number) if isinstance(number, int) else math.isfinite(number)):
        raise ValueError
    return number

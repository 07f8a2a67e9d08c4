"""The top stream's arguments, from ``--param``."""

import math
from collections.abc import Mapping
from typing import Any

from pointstamp import InputError
from pointstamp.river.expressions.types import BOOL, INT, Array, Type
from pointstamp.river.streamit.arithmetic import wrapped
from pointstamp.river.streamit.declarations import Head
from pointstamp.syntax.source import suggestion

_SETTINGS = {"column": "value", "combine": "true"}
"""Parameters of the translation, with their defaults. A top stream's own come first."""
_TRUTHS = {"true": True, "false": False}


def settings_of(head: Head, params: Mapping[str, str]) -> tuple[str, bool]:
    """The input's column, and whether to combine linear parts."""
    taken = {parameter.name for parameter in head.parameters}
    settings = _SETTINGS | {name: text for name, text in params.items() if name not in taken}
    combines = _TRUTHS.get(settings["combine"].lower())
    if combines is None:
        raise InputError("the parameter combine must be true or false")
    return settings["column"], combines


def arguments_of(head: Head, params: Mapping[str, str]) -> list[Any]:
    """None stands for a default."""
    names = [parameter.name for parameter in head.parameters]
    for name in params:
        if name not in (*names, *_SETTINGS):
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

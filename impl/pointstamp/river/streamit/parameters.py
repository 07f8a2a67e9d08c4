"""The top stream's arguments, from ``--param``."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from pointstamp.river.expressions.types import BOOL, INT, Array, Type
from pointstamp.river.parameters import parameter_value, scalar
from pointstamp.river.streamit.arithmetic import wrapped
from pointstamp.river.streamit.declarations import Head
from pointstamp.syntax.source import suggestion

_SETTINGS = {"column": "value", "combine": "true"}
"""Parameters of the translation, with their defaults. A top stream's own come first."""


def settings_of(head: Head, params: Mapping[str, str]) -> tuple[str, bool]:
    """The input's column, and whether to combine linear parts."""
    taken = {parameter.name for parameter in head.parameters}
    settings = _SETTINGS | {name: text for name, text in params.items() if name not in taken}
    return settings["column"], parameter_value("combine", BOOL, settings["combine"], head.span)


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
        kind, read = parameter.type, partial(_value_of, kind=parameter.type)
        value = None if text is None else parameter_value(name, kind, str(text), head.span, read)
        arguments.append(value)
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
    value = scalar(kind, text)
    if not (value == wrapped(value) if kind == INT else math.isfinite(value)):
        raise ValueError
    return value

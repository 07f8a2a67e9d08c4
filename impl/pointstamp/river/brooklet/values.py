"""Literal values: those of variables, primed queues and samples."""

from typing import Any

from lark import Tree

from pointstamp.river.expressions.types import SCALARS
from pointstamp.river.parameters import parameter_value
from pointstamp.syntax.literals import float_at, integer_at, text_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Source, Span

_CONSTANTS = {"true": True, "false": False, "none": None}
_TOKENS = {"integer": integer_at, "float": float_at, "string": text_at}


def value_of(source: Source, node: Tree[Any]) -> Any:
    kind = str(node.data)
    if kind in _CONSTANTS:
        return _CONSTANTS[kind]
    if read := _TOKENS.get(kind.removeprefix("negative_")):
        value: Any = read(span_of(source, node.children[0]))
        return -value if kind.startswith("negative_") else value
    parts = [value_of(source, child) for child in node.children]
    if kind != "dictionary":
        return parts if kind == "list" else tuple(parts)
    try:
        return dict(zip(parts[::2], parts[1::2], strict=True))
    except TypeError:
        raise span_of(source, node).error("a key cannot hold a list or a dictionary") from None


def parameter_like(first_value: Any, name: str, text: str, span: Span) -> Any:
    """A parameter's text, as a value of the type of the one that it replaces."""
    for kind in SCALARS.values():
        if type(first_value) is kind.python:
            return parameter_value(name, kind, str(text), span)
    raise span.error(f"the parameter {name} can replace only a number, text or truth value")

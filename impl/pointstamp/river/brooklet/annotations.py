"""Reading ``@Fuse``, ``@Parallel``, ``@Commutative``, ``@Keys`` and ``@Group``."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from lark import Tree

from pointstamp.river.program import Annotations, Keys
from pointstamp.syntax.literals import integer_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Source, Span, suggestion

Columns = Sequence[str] | None

_FLAGS = ("@Parallel", "@Commutative")
_LABELS = ("@Fuse", "@Group")
_KNOWN = (*_FLAGS, *_LABELS, "@Keys")


def annotations_of(source: Source, node: Tree[Any], columns: Sequence[Columns]) -> Annotations:
    """`columns` has those of each input queue, where they are declared."""
    found: dict[str, Any] = {}
    for annotation in node.children:
        name, *arguments = (span_of(source, token) for token in annotation.children)
        field = name.text[1:].lower()
        if name.text not in _KNOWN:
            raise name.error(f"there is no such annotation{suggestion(name.text, _KNOWN)}")
        if field in found:
            raise name.error(f"the operator already has {name.text}")
        found[field] = _meaning(name, arguments, columns)
    return Annotations(**found)


def _meaning(name: Span, arguments: list[Span], columns: Sequence[Columns]) -> Any:
    if name.text in _FLAGS:
        if arguments:
            raise arguments[0].error(f"{name.text} takes no argument")
        return True
    if name.text in _LABELS:
        if len(arguments) != 1:
            raise name.error(f"{name.text} takes one label")
        return arguments[0].text
    if not arguments:
        raise name.error("@Keys takes the fields of the key")
    fields = tuple(each.text for each in arguments)
    return Keys(fields, tuple(_key(arguments, each) for each in columns))


def _key(fields: list[Span], columns: Columns) -> Callable[[Any], Any]:
    return itemgetter(*(_index(field, columns) for field in fields))


def _index(field: Span, columns: Columns) -> int | str:
    """A position in a tuple, or else a key of a dictionary."""
    if field.text[0] in "0123456789":
        return integer_at(field)
    if columns is None:
        return field.text
    if field.text not in columns:
        raise field.error(f"an input queue has no such column{suggestion(field.text, columns)}")
    return columns.index(field.text)

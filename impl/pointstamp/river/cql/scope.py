"""What the names in a query's expressions stand for."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lark import Tree

from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import INT, Type
from pointstamp.syntax.literals import integer_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import ProgramError, Source, suggestion

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_LARGEST_SIZE = 2**60


@dataclass(frozen=True)
class Field:
    name: str
    type: Type


class Constant(NamedTuple):
    value: Any
    type: Type


@dataclass(frozen=True, eq=False)
class Column:
    """A field of one of a query's sources."""

    source: str
    name: str
    type: Type


@dataclass(frozen=True)
class Scope:
    source: Source
    parameters: Mapping[str, Constant]
    columns: Sequence[Column] = ()

    def error(self, node: Node, message: str) -> ProgramError:
        return span_of(self.source, node).error(message)

    def column(self, node: Node) -> Column | None:
        """The column that a node names, if it is a name and not that of a constant."""
        if node.data == "field" and node.children[0].data == "name":
            return self._one(node, node.children[1], self.columns_of(node.children[0].children[0]))
        if node.data != "name":
            return None
        (name,) = node.children
        if name in self.parameters and self.has(name):
            raise self.error(node, f"{str(name)!r} is both a field and a parameter")
        if name in self.parameters or (name.lower() in ("true", "false") and not self.has(name)):
            return None
        return self._one(node, name, self.columns)

    def name_of(self, node: Node) -> str:
        """What an expression is called, if the query does not say."""
        if node.data in ("name", "field"):
            return str(node.children[-1])
        return str(node.children[0]).lower() if node.data.startswith("call") else "value"

    def has(self, name: str) -> bool:
        return any(column.name == name for column in self.columns)

    def columns_of(self, source: Node) -> list[Column]:
        if found := [column for column in self.columns if column.source == source]:
            return found
        hint = suggestion(source, {column.source for column in self.columns})
        raise self.error(source, f"the query has no source {str(source)!r}{hint}")

    def columns_in(self, node: Node) -> Iterator[Column]:
        if column := self.column(node):
            yield column
        else:
            for child in subtrees(node):
                yield from self.columns_in(child)

    def meaning(self, node: Node) -> Hashable:
        """Equal for expressions that differ only in how they name columns, and in letter case."""
        if not isinstance(node, Tree):
            return str(node) if node is None or node.type == "STRING" else str(node).lower()
        if node.data == "name":
            return self.column(node) or str(node.children[0])
        return self.column(node) or (node.data, *[self.meaning(each) for each in node.children])

    def number(self, node: Node, least: int) -> int:
        """A size or a duration."""
        token, *rest = node.children
        if token.type == "INTEGER":
            value = integer_at(span_of(self.source, token))
        elif token in self.parameters and self.parameters[token].type == INT:
            value = self.parameters[token].value
        else:
            raise self.error(token, "this must be a whole number, or a parameter that is one")
        for unit in filter(None, rest):
            if unit.lower().removesuffix("s") not in _SECONDS:
                raise self.error(unit, "the units are seconds, minutes, hours and days")
            value *= _SECONDS[unit.lower().removesuffix("s")]
        if not least <= value <= _LARGEST_SIZE:
            raise self.error(node, f"this must be from {least} to 2**60, and is {value}")
        return value

    def _one(self, node: Node, name: str, among: Sequence[Column]) -> Column:
        found = [column for column in among if column.name == name]
        if len(found) > 1:
            choices = " or ".join(f"{column.source}.{name}" for column in found)
            raise self.error(node, f"{str(name)!r} is ambiguous; write {choices}")
        if not found:
            hint = suggestion(name, [*(column.name for column in among), *self.parameters])
            if name == "time":
                hint = "; to read it, declare time : int among the input's fields"
            raise self.error(node, f"there is no field {str(name)!r}{hint}")
        return found[0]


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]

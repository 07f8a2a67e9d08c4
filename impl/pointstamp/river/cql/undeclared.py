"""The inputs of a program that declares none, as its queries show them.

A source is a stream if it has a window anywhere, or if no source has. Its fields are those that
are named. One that is calculated with or ordered is a float, and any other is a string.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from lark import Token

from pointstamp.river.cql.scope import Field, subtrees
from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import FLOAT, INT, STRING, Type

_ON_TEXT = ("count", "len", "lowercase", "uppercase", "coalesce", "string", "int", "float")


@dataclass
class Guess:
    place: Token
    is_stream: bool = False
    types: dict[str, Type] = field(default_factory=dict)

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(Field(name, kind) for name, kind in self.types.items())

    def note(self, name: str, is_number: bool) -> None:
        is_number = is_number or self.types.get(name) == FLOAT
        self.types[name] = INT if name == "time" else FLOAT if is_number else STRING


def guess_inputs(program: Node, defined: Collection[str]) -> dict[str, Guess]:
    guesses: dict[str, Guess] = {}
    for select in program.find_data("select"):
        sources = [each.children[0] for each in select.children[1].children]
        visible: dict[str, Guess] = {}
        for origin, window, alias in (each.children for each in sources):
            if isinstance(origin, Token) and origin not in defined:
                guess = guesses.setdefault(str(origin), Guess(origin))
                visible[alias.children[0] if alias else origin] = guess
                guess.is_stream |= window is not None
                for partition_by in window.find_data("partition_by") if window else ():
                    for name in partition_by.children:
                        guess.note(str(name), is_number=False)
        aliases = {each.children[0] for each in select.children[0].find_data("alias")}
        for node, is_number in _references(select, is_number=False):
            name = str(node.children[-1])
            if node.data == "field" and node.children[0].children[0] in visible:
                visible[node.children[0].children[0]].note(name, is_number)
            elif node.data == "name" and len(sources) == 1 and name not in {*defined, *aliases}:
                for guess in visible.values():
                    guess.note(name, is_number)
    if not any(guess.is_stream for guess in guesses.values()):
        for guess in guesses.values():
            guess.is_stream = True
    return guesses


def _references(node: Node, is_number: bool) -> Iterator[tuple[Node, bool]]:
    if node.data == "name" or (node.data == "field" and node.children[0].data == "name"):
        yield node, is_number
    elif node.data not in ("source", "everything_of"):
        for child in subtrees(node):
            yield from _references(child, is_number if node.data == "arguments" else _counts(node))


def _counts(node: Node) -> bool:
    """Whether its operands are taken to be numbers."""
    kinds = {child.data for child in subtrees(node)}
    if node.data in ("call", "call_on_distinct"):
        return node.children[0].lower() not in _ON_TEXT
    if node.data not in ("binary", "between", "among", "minus") or "string" in kinds:
        return False
    is_equality = node.data == "binary" and node.children[1] in ("=", "==", "!=", "<>")
    return not is_equality or not kinds <= {"name", "field"}

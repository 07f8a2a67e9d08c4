"""Sawzall's types and expressions: tuples, maps, slices and times."""

import ast
from collections.abc import Sequence

from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.places import Places
from pointstamp.river.expressions.python import expression
from pointstamp.river.expressions.statements import StatementTranslator
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import INT, STRING, Array, Scalar, Type
from pointstamp.river.sawzall import library, times
from pointstamp.river.sawzall.types import BASIC_TYPES, TIME, Map, Member, Tuple, within_limits
from pointstamp.river.sawzall.undefined import undefined
from pointstamp.syntax.literals import text_at
from pointstamp.syntax.source import Source, Span


class Expressions(StatementTranslator):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.types = dict(BASIC_TYPES)
        self.places = Places()
        self._indexed: list[ast.Name] = []
        """The arrays and strings whose brackets are around this place."""

    def translate(self, node: Node) -> Typed:
        typed: Typed = getattr(self, f"on_{node.data}")(node)
        self.places.mark([typed.code], self.span(node))
        return typed

    def translate_as(self, node: Node, wanted: Type) -> Typed:
        """What is between braces takes its type from its place."""
        if node.data == "composite" and isinstance(wanted, Array):
            elements = [self.translate_as(each, wanted.element).code for each in node.children]
            return Typed(ast.List(elements, ast.Load()), wanted)
        if node.data == "composite" and isinstance(wanted, Tuple):
            if len(node.children) != len(wanted.members):
                raise self.span(node).error(f"{wanted} needs {len(wanted.members)} values")
            pairs = zip(node.children, wanted.members, strict=True)
            fields = [self.translate_as(each, member.type).code for each, member in pairs]
            return Typed(ast.Tuple(fields, ast.Load()), wanted)
        if isinstance(wanted, Map) and (node.data == "pairs" or _is_empty_composite(node)):
            keys = [self.translate_as(pair.children[0], wanted.key) for pair in node.children]
            values = [self.translate_as(pair.children[1], wanted.element) for pair in node.children]
            return _map_of(keys, values, wanted)
        return self.convert(self.translate(node), wanted, self.span(node))

    def apply(self, signature: Signature, arguments: Sequence[Typed]) -> Typed:
        """Python would read ``12_3`` as the number 123."""
        if signature.python in (int, float) and arguments[0].type == STRING:
            text = expression(
                "s if '_' not in (s := text) else undefined('a number has no underscore')",
                s=self.module.fresh(),
                text=arguments[0].code,
                undefined=self.module.refer(undefined),
            )
            arguments = [Typed(text, STRING), *arguments[1:]]
        return super().apply(signature, arguments)

    # Types

    def type_of(self, node: Node) -> Type:
        kind: Type
        if node.data == "named_type":
            name = str(node.children[0])
            if name not in self.types:
                raise self.span(node.children[0]).unknown("type", self.types)
            return self.types[name]
        if node.data == "array_type":
            kind = Array(self.member(node.children[0]).type)
        elif node.data == "map_type":
            key, element = (self.member(child).type for child in node.children)
            kind = self._map_type(key, element, node.children[0])
        elif members := self.members(node.children[0]):
            kind = Tuple(members)
        else:
            raise self.span(node).error("a tuple needs a field")
        return within_limits(kind, self.span(node))

    def member(self, node: Node) -> Member:
        name, kind = node.children
        return Member(name and str(name), self.type_of(kind))

    def members(self, node: Node) -> tuple[Member, ...]:
        seen = set()
        for name in filter(None, (child.children[0] for child in node.children)):
            if name in seen:
                raise self.span(name).error(f"{str(name)!r} is already declared")
            seen.add(name)
        return tuple(map(self.member, node.children))

    def _map_type(self, key: Type, element: Type, key_node: Node) -> Map:
        if not isinstance(key, Scalar):
            raise self.span(key_node).error(f"a map's key cannot be of type {key}")
        return Map(key, element)

    # Atoms

    def on_name(self, node: Node) -> Typed:
        """Each use is a node of its own, which has its own place."""
        variable = super().on_name(node)
        if isinstance(variable.code, ast.Name):
            return Typed(ast.Name(variable.code.id, ast.Load()), variable.type)
        return variable

    def on_string(self, node: Node) -> Typed:
        span = self.span(node.children[0])
        text = text_at(span)
        if span.text.startswith('"'):
            return Typed(ast.Constant(text), STRING)
        if len(text) != 1:
            raise span.error("single quotes hold one character; a string has double quotes")
        return Typed(ast.Constant(ord(text)), INT)

    def on_raw_string(self, node: Node) -> Typed:
        return Typed(ast.Constant(str(node.children[0])[1:-1]), STRING)

    def on_composite(self, node: Node) -> Typed:
        first = self._first(node)
        elements = self._alike(first, node.children)
        kind = within_limits(Array(elements[0].type), self.span(node))
        return Typed(ast.List([each.code for each in elements], ast.Load()), kind)

    def on_pairs(self, node: Node) -> Typed:
        key, value = self._first(node).children
        keys = self._alike(key, [pair.children[0] for pair in node.children])
        values = self._alike(value, [pair.children[1] for pair in node.children])
        kind = self._map_type(keys[0].type, values[0].type, key)
        return _map_of(keys, values, within_limits(kind, self.span(node)))

    def on_new(self, node: Node) -> Typed:
        kind = self.type_of(node.children[0])
        if not isinstance(kind, Array):
            raise self.span(node.children[0]).error("new makes an array")
        length = self.translate_as(node.children[1], INT)
        element = self.translate_as(node.children[2], kind.element)
        return self.call(library.filled, kind, length.code, element.code)

    def _first(self, node: Node) -> Node:
        if not node.children:
            raise self.span(node).error("the type of this is not known; declare it")
        return node.children[0]

    def _alike(self, first: Node, nodes: list[Node]) -> list[Typed]:
        typed = self.translate(first)
        return [typed, *(self.translate_as(each, typed.type) for each in nodes[1:])]

    # Parts of values

    def on_field(self, node: Node) -> Typed:
        base = self.translate(node.children[0])
        return self.field_at(base, self.field_number(base.type, node.children[1]))

    def field_number(self, kind: Type, name: Node) -> int:
        if not isinstance(kind, Tuple):
            raise self.span(name).error(f"a value of type {kind} has no fields")
        names = [member.name or "" for member in kind.members]
        if name not in names:
            raise self.span(name).unknown("field", names)
        return names.index(name)

    def field_at(self, base: Typed, number: int) -> Typed:
        """A field that the input lacks is None."""
        assert isinstance(base.type, Tuple)
        code = expression(
            "value if (value := base[number]) is not None else undefined('the field is missing')",
            value=self.module.fresh(),
            base=base.code,
            number=ast.Constant(number),
            undefined=self.module.refer(undefined),
        )
        return Typed(code, base.type.members[number].type)

    def on_index(self, node: Node) -> Typed:
        base = self.translate(node.children[0])
        if isinstance(base.type, Map):
            key = self.translate_as(node.children[1], base.type.key)
            return Typed(expression("m[key]", m=base.code, key=key.code), base.type.element)
        self._check_sequence(base, node)
        element = self.element_at(base, node.children[1])
        if isinstance(base.type, Array):
            return Typed(element, base.type.element)
        return self.call(ord, INT, element)

    def element_at(self, base: Typed, node: Node) -> ast.expr:
        """Python would take a negative index from the end."""
        whole, (index,) = self._positions(base, [node])
        if node.data != "integer":
            index = expression(
                "i if (i := index) >= 0 else undefined('there is no such element')",
                i=self.module.fresh(),
                index=index,
                undefined=self.module.refer(undefined),
            )
        return expression("a[index]", a=whole, index=index)

    def on_slice(self, node: Node) -> Typed:
        base = self.translate(node.children[0])
        self._check_sequence(base, node)
        whole, (start, end) = self._positions(base, node.children[1:])
        if all(child.data == "integer" for child in node.children[1:]):
            return Typed(expression("a[start:end]", a=whole, start=start, end=end), base.type)
        return self.call(library.sliced, base.type, whole, start, end)

    def _positions(self, base: Typed, nodes: list[Node]) -> tuple[ast.expr, list[ast.expr]]:
        """The base, which is named if a ``$`` needs its length, and what is in its brackets."""
        whole, name = base.code, self.module.fresh()
        if any(any(node.find_data("length")) for node in nodes):
            whole = expression("(name := base)", name=name, base=whole)
        self._indexed.append(name)
        positions = [self.translate_as(node, INT).code for node in nodes]
        self._indexed.pop()
        return whole, positions

    def on_length(self, node: Node) -> Typed:
        if not self._indexed:
            raise self.span(node).error("$ belongs between the brackets of an array or a string")
        return self.call(len, INT, self._indexed[-1])

    def _check_sequence(self, base: Typed, node: Node) -> None:
        if base.type != STRING and not isinstance(base.type, Array):
            raise self.span(node).error(f"a value of type {base.type} is not an array or a string")

    def combine(self, symbol: str, left: Typed, right: Typed, span: Span) -> Typed:
        types = (left.type, right.type)
        if symbol == "+" and isinstance(left.type, Array) and left.type == right.type:
            return self.call(library.joined, left.type, left.code, right.code)
        if symbol in library.ON_BITS and types == (INT, INT):
            return self.call(library.ON_BITS[symbol], INT, left.code, right.code)
        if symbol == "-" and types == (TIME, TIME):
            return super().combine(symbol, Typed(left.code, INT), Typed(right.code, INT), span)
        if symbol in ("+", "-") and types == (TIME, INT):
            moved = super().combine(symbol, Typed(left.code, INT), right, span)
            return self.apply(Signature((INT,), TIME, times.from_integer), [moved])
        return super().combine(symbol, left, right, span)


def _is_empty_composite(node: Node) -> bool:
    return bool(node.data == "composite" and not node.children)


def _map_of(keys: list[Typed], values: list[Typed], kind: Type) -> Typed:
    return Typed(ast.Dict([key.code for key in keys], [value.code for value in values]), kind)

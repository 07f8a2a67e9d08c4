"""Checking an expression's types, and translating it to Python, in one walk of its tree."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, LiteralString, TypeAlias

from pointstamp.river.expressions import functions
from pointstamp.river.expressions.functions import FUNCTIONS, Signature
from pointstamp.river.expressions.python import Module, expression
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Array, Scalar, Type, fits
from pointstamp.syntax.literals import float_at, integer_at, text_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Source, Span

Node: TypeAlias = Any
"""A lark tree or token. Only the grammar knows which a child is."""

_ARITHMETIC: dict[str, LiteralString] = {"+": "a + b", "-": "a - b", "*": "a * b", "/": "a / b"}
_COMPARISONS: dict[str, LiteralString] = {
    "=": "a == b",
    "==": "a == b",
    "!=": "a != b",
    "<>": "a != b",
    "<": "a < b",
    "<=": "a <= b",
    ">": "a > b",
    ">=": "a >= b",
}


@dataclass(frozen=True)
class Typed:
    code: ast.expr
    type: Type


class Translator:
    """A tree of the grammar's kind `x` is translated by the method `on_x`.

    A language says what names mean, in `on_name`, and adds methods for its own kinds.
    """

    functions: Mapping[str, Sequence[Signature]] = FUNCTIONS

    def __init__(self, source: Source, module: Module | None = None) -> None:
        self.source = source
        self.module = module or Module()

    def translate(self, node: Node) -> Typed:
        typed: Typed = getattr(self, f"on_{node.data}")(node)
        return typed

    def translate_as(self, node: Node, wanted: Type) -> Typed:
        return self.convert(self.translate(node), wanted, self.span(node))

    def convert(self, value: Typed, wanted: Type, span: Span) -> Typed:
        if not fits(value.type, wanted):
            raise span.error(f"this is of type {value.type}, where {wanted} is needed")
        if value.type == wanted:
            return value
        return self.apply(Signature((INT,), FLOAT, float), [value])

    def apply(self, signature: Signature, arguments: Sequence[Typed]) -> Typed:
        """A function of the language. One that has nulls or undefined values adds them here."""
        return self.call(signature.python, signature.result, *(each.code for each in arguments))

    def call(self, python: object, result: Type, *arguments: ast.expr) -> Typed:
        return Typed(ast.Call(self.module.refer(python), list(arguments), []), result)

    def span(self, node: Node) -> Span:
        return span_of(self.source, node)

    # Atoms

    def on_integer(self, node: Node) -> Typed:
        return Typed(ast.Constant(integer_at(self.span(node.children[0]))), INT)

    def on_float(self, node: Node) -> Typed:
        return Typed(ast.Constant(float_at(self.span(node.children[0]))), FLOAT)

    def on_string(self, node: Node) -> Typed:
        return Typed(ast.Constant(text_at(self.span(node.children[0]))), STRING)

    def on_true(self, node: Node) -> Typed:
        return Typed(ast.Constant(True), BOOL)

    def on_false(self, node: Node) -> Typed:
        return Typed(ast.Constant(False), BOOL)

    def on_name(self, node: Node) -> Typed:
        raise self.span(node).error(f"{str(node.children[0])!r} is not defined")

    def on_field(self, node: Node) -> Typed:
        base, name = node.children
        raise self.span(name).error(f"a value of type {self.translate(base).type} has no fields")

    def on_index(self, node: Node) -> Typed:
        array = self.translate(node.children[0])
        if not isinstance(array.type, Array):
            raise self.span(node).error(f"a value of type {array.type} has no elements")
        index = self.translate_as(node.children[1], INT)
        signature = Signature((array.type, INT), array.type.element, functions.element)
        return self.apply(signature, [array, index])

    def on_call(self, node: Node) -> Typed:
        name, listed = node.children
        if name not in self.functions:
            raise self.span(name).unknown("function", self.functions)
        arguments = [self.translate(each) for each in listed.children]
        given = [each.type for each in arguments]
        span = self.span(node)
        for signature in self.functions[name]:
            wanted = signature.parameters
            if len(given) == len(wanted) and all(map(fits, given, wanted)):
                pairs = zip(arguments, wanted, strict=True)
                return self.apply(signature, [self.convert(*pair, span) for pair in pairs])
        takes = " or ".join(_listed(each.parameters) for each in self.functions[name])
        raise span.error(f"{name} takes {takes}, not {_listed(given)}")

    # Operators

    def on_minus(self, node: Node) -> Typed:
        operand = self.translate(node.children[1])
        if not fits(operand.type, FLOAT):
            raise self.span(node).error(f"a value of type {operand.type} cannot be negated")
        return Typed(expression("-a", a=operand.code), operand.type)

    def on_negated(self, node: Node) -> Typed:
        return Typed(expression("not a", a=self.translate_as(node.children[0], BOOL).code), BOOL)

    def on_both(self, node: Node) -> Typed:
        left, right = (self.translate_as(child, BOOL).code for child in node.children)
        return Typed(expression("a and b", a=left, b=right), BOOL)

    def on_either(self, node: Node) -> Typed:
        left, right = (self.translate_as(child, BOOL).code for child in node.children)
        return Typed(expression("a or b", a=left, b=right), BOOL)

    def on_conditional(self, node: Node) -> Typed:
        condition = self.translate_as(node.children[0], BOOL)
        yes, no = self.translate(node.children[1]), self.translate(node.children[2])
        common = no.type if fits(yes.type, no.type) else yes.type
        yes, no = (self.convert(each, common, self.span(node.children[2])) for each in (yes, no))
        return Typed(expression("a if c else b", a=yes.code, b=no.code, c=condition.code), common)

    def on_binary(self, node: Node) -> Typed:
        left, symbol, right = node.children
        return self.combine(symbol, self.translate(left), self.translate(right), self.span(symbol))

    def combine(self, symbol: str, left: Typed, right: Typed, span: Span) -> Typed:
        """An arithmetic operator or a comparison."""
        types = (left.type, right.type)
        are_numbers = all(fits(each, FLOAT) for each in types)
        are_alike = left.type == right.type and isinstance(left.type, Scalar)
        if symbol in _COMPARISONS and (are_numbers or are_alike):
            return Typed(expression(_COMPARISONS[symbol], a=left.code, b=right.code), BOOL)
        if symbol in ("/", "%") and types == (INT, INT):
            divide = functions.quotient if symbol == "/" else functions.remainder
            return self.apply(Signature(types, INT, divide), [left, right])
        if symbol in _ARITHMETIC and (are_numbers or (symbol, *types) == ("+", STRING, STRING)):
            result = FLOAT if FLOAT in types else left.type
            return Typed(expression(_ARITHMETIC[symbol], a=left.code, b=right.code), result)
        raise span.error(f"{str(symbol)!r} does not apply to {left.type} and {right.type}")


def _listed(types: Sequence[Type]) -> str:
    return f"({', '.join(map(str, types))})"

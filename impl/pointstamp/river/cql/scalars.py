"""The shared expressions, with SQL's null and its further forms."""

import ast
import operator
from collections.abc import Callable, Sequence
from typing import Any

from lark import Token, Tree

from pointstamp.river.cql import nulls
from pointstamp.river.cql.periods import Period, Row
from pointstamp.river.cql.scope import Column, Constant, Scope, subtrees
from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.translator import Node, Translator, Typed
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, STRING, Scalar, Type, fits
from pointstamp.syntax.literals import text_at
from pointstamp.syntax.source import Span

NULL = Scalar("null", type(None))
"""The type of the word ``null``, which fits every other."""

_ON_FLOATS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class RowTranslator(Translator):
    """Expressions on one row, which has the columns of `layout`."""

    def __init__(self, scope: Scope, layout: Sequence[Column] = ()) -> None:
        super().__init__(scope.source)
        self.scope = scope
        self._positions = {column: position for position, column in enumerate(layout)}
        self._row = self.module.fresh()

    # Whole functions

    def selection(
        self, conditions: Sequence[Node], values: Sequence[Typed]
    ) -> Callable[[Period], Period]:
        """Gives the values of each row that meets the conditions."""
        period = self.module.fresh()
        body = statements(
            "return period.having([(t, values, n) for t, row, n in period.changes if condition])",
            period=period,
            row=self._row,
            values=_tuple(values),
            condition=self._all_true(conditions),
        )
        return self.module.function([period], body)

    def key(self, values: Sequence[Typed]) -> Callable[[Row], Row]:
        return self._function(_tuple(values))

    def test(self, conditions: Sequence[Node]) -> Callable[[Row], object]:
        return self._function(self._all_true(conditions))

    def constant(self, node: Node) -> Constant:
        value = self.translate(node)
        return Constant(self._function(value.code)(()), value.type)

    def at(self, position: int, kind: Type) -> Typed:
        return Typed(expression("row[n]", row=self._row, n=ast.Constant(position)), kind)

    def read(self, column: Column) -> Typed:
        return self.at(self._positions[column], column.type)

    def _function(self, result: ast.expr) -> Callable[[Row], Any]:
        return self.module.function([self._row], statements("return result", result=result))

    def _all_true(self, conditions: Sequence[Node]) -> ast.expr:
        tests = [self.translate_as(each, BOOL).code for each in conditions] or [ast.Constant(True)]
        return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)

    # Names and calls

    def on_name(self, node: Node) -> Typed:
        if column := self.scope.column(node):
            return self.read(column)
        (name,) = node.children
        value, kind = self.scope.parameters.get(name, (name.lower() == "true", BOOL))
        return Typed(ast.Constant(value), kind)

    def on_field(self, node: Node) -> Typed:
        column = self.scope.column(node)
        return self.read(column) if column else super().on_field(node)

    def on_call(self, node: Node) -> Typed:
        name, listed = node.children
        if is_aggregate(node):
            raise self.span(node).error(f"{name} is an aggregate, and cannot be used here")
        if name.lower() == "coalesce":
            if not listed.children:
                raise self.span(node).error("coalesce takes at least one value")
            values = self.alike(listed.children)
            return self._call(nulls.coalesce, values, values[0].type)
        lowered = Token.new_borrow_pos(name.type, name.lower(), name)
        return super().on_call(Tree(node.data, [lowered, listed], node.meta))

    def on_call_on_rows(self, node: Node) -> Typed:
        raise self.span(node).error("only an aggregate takes this, and none can be used here")

    on_call_on_distinct = on_call_on_rows

    # Null

    def on_null(self, node: Node) -> Typed:
        return Typed(ast.Constant(None), NULL)

    def convert(self, value: Typed, wanted: Type, span: Span) -> Typed:
        if value.type == NULL:
            return Typed(value.code, wanted)
        return super().convert(value, wanted, span)

    def alike(self, nodes: Sequence[Node]) -> list[Typed]:
        """The values, converted to one type."""
        values = [self.translate(node) for node in nodes]
        common = common_type([value.type for value in values])
        pairs = zip(values, nodes, strict=True)
        return [self.convert(value, common, self.span(node)) for value, node in pairs]

    def apply(self, signature: Signature, arguments: Sequence[Typed]) -> Typed:
        function = Typed(self.module.refer(signature.python), NULL)
        return self._call(nulls.or_null, [function, *arguments], signature.result)

    def combine(self, symbol: str, left: Typed, right: Typed, span: Span) -> Typed:
        a, b = self.module.fresh(), self.module.fresh()
        types = [each.type for each in (left, right)]
        other = next((each for each in types if each != NULL), INT)
        first, second = (other if each == NULL else each for each in types)
        plain = super().combine(symbol, Typed(a, first), Typed(b, second), span)
        if plain.type == FLOAT:
            return self.apply(Signature((first, second), FLOAT, _ON_FLOATS[symbol]), [left, right])
        code = expression(
            "None if (a := left) is None or (b := right) is None else plain",
            a=a,
            b=b,
            left=left.code,
            right=right.code,
            plain=plain.code,
        )
        return Typed(code, plain.type)

    def on_minus(self, node: Node) -> Typed:
        operand = self.translate(node.children[1])
        if operand.type not in (INT, FLOAT, NULL):
            raise self.span(node).error(f"a value of type {operand.type} cannot be negated")
        return self.combine("-", Typed(ast.Constant(0), INT), operand, self.span(node))

    def on_negated(self, node: Node) -> Typed:
        return self._negated(self.translate_as(node.children[-1], BOOL))

    on_denied = on_negated

    def on_both(self, node: Node) -> Typed:
        return self._connective(node, decisive=False)

    def on_either(self, node: Node) -> Typed:
        return self._connective(node, decisive=True)

    # SQL's own forms

    def on_is_null(self, node: Node) -> Typed:
        operand, negation = node.children
        value = self.translate(operand).code
        test = expression("(a := value) is None", a=self.module.fresh(), value=value)
        return self._negated_by(negation, Typed(test, BOOL))

    def on_between(self, node: Node) -> Typed:
        return self._membership(node, nulls.between)

    def on_among(self, node: Node) -> Typed:
        return self._membership(node, nulls.among)

    def on_like(self, node: Node) -> Typed:
        operand, negation, pattern = node.children
        signature = Signature((STRING,), BOOL, nulls.like(text_at(self.span(pattern))))
        test = self.apply(signature, [self.translate_as(operand, STRING)])
        return self._negated_by(negation, test)

    def on_conditional(self, node: Node) -> Typed:
        condition, yes, no = node.children
        return self._choice([condition], [yes, no])

    def on_case(self, node: Node) -> Typed:
        *whens, otherwise = node.children
        results = [each.children[1] for each in whens] + [otherwise or Tree("null", [])]
        return self._choice([each.children[0] for each in whens], results)

    def _choice(self, conditions: Sequence[Node], results: Sequence[Node]) -> Typed:
        """It is flat, however many choices there are: each result is in a tuple, which is true."""
        *values, otherwise = self.alike(results)
        choices = [
            expression("test and (value,)", test=self._all_true([condition]), value=value.code)
            for condition, value in zip(conditions, values, strict=True)
        ]
        first = ast.BoolOp(ast.Or(), [*choices, _tuple([otherwise])])
        return Typed(expression("first[0]", first=first), otherwise.type)

    def _membership(self, node: Node, function: Callable[..., Any]) -> Typed:
        operand, negation, *others = node.children
        values = [self.translate(each) for each in (operand, *others)]
        common = common_type([value.type for value in values])
        for value, each in zip(values, (operand, *others), strict=True):
            self.convert(value, common, self.span(each))  # Only to check: ints compare exactly.
        return self._negated_by(negation, self._call(function, values, BOOL))

    def _connective(self, node: Node, decisive: bool) -> Typed:
        """One operand that is `decisive` settles the result. Otherwise a null makes it null."""
        left, right = (self.translate_as(child, BOOL).code for child in node.children)
        code = expression(
            "d if (a := left) is d or (b := right) is d else (None if a is None else b)",
            d=ast.Constant(decisive),
            a=self.module.fresh(),
            b=self.module.fresh(),
            left=left,
            right=right,
        )
        return Typed(code, BOOL)

    def _negated(self, value: Typed) -> Typed:
        a = self.module.fresh()
        return Typed(expression("None if (a := b) is None else not a", a=a, b=value.code), BOOL)

    def _negated_by(self, negation: Node | None, value: Typed) -> Typed:
        return self._negated(value) if negation else value

    def _call(self, function: Callable[..., Any], values: Sequence[Typed], result: Type) -> Typed:
        return self.call(function, result, *(each.code for each in values))


def is_aggregate(node: Node) -> bool:
    if node.data != "call":
        return node.data in ("call_on_rows", "call_on_distinct")
    name, count = node.children[0].lower(), len(node.children[1].children)
    return name in ("count", "sum", "avg") or (name in ("min", "max") and count == 1)


def has_aggregate(node: Node) -> bool:
    return any(map(is_aggregate, node.iter_subtrees()))


def common_type(types: Sequence[Type]) -> Type:
    """The one that they all fit, if there is one."""
    common: Type = NULL
    for each in types:
        if common == NULL or fits(common, each):
            common = each
    return common


def conjuncts(node: Node) -> list[Node]:
    if node.data != "both":
        return [node]
    return [each for child in subtrees(node) for each in conjuncts(child)]


def _tuple(values: Sequence[Typed]) -> ast.expr:
    return ast.Tuple([value.code for value in values], ast.Load())

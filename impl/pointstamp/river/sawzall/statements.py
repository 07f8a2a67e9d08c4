"""Sawzall's variables, assignments and `when`.

Arrays, maps and tuples are values: to change one variable never changes another. They are copied
only on the way into or out of a variable whose parts the program assigns somewhere.
"""

import ast
from typing import Any

from lark import Token

from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.statements import MAX_LOOP_DEPTH
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import BOOL, INT, Array, Scalar, Type
from pointstamp.river.sawzall.calls import Calls
from pointstamp.river.sawzall.library import copied
from pointstamp.river.sawzall.types import Map
from pointstamp.river.sawzall.undefined import UNDEFINED, holds
from pointstamp.syntax.source import Source


class Statements(Calls):
    def __init__(self, source: Source, tree: Node) -> None:
        super().__init__(source)
        self.changed_in_parts = {
            str(_root(node.children[0]).children[0])
            for node in tree.iter_subtrees()
            if node.data in ("assignment", "step") and node.children[0].data in ("index", "field")
            if _root(node.children[0]).data == "name"
        }

    def statement(self, node: Node | None) -> list[ast.stmt]:
        if node is None:
            return []
        code: list[ast.stmt] = getattr(self, f"do_{node.data}")(node)
        self.places.mark(code, self.span(node))
        return code

    def do_nothing(self, node: Node) -> list[ast.stmt]:
        return []

    # Variables

    def initial_value(self, node: Node) -> tuple[ast.expr | None, Type]:
        if node.data == "inferred":
            value = self.translate(node.children[1])
            return value.code, value.type
        kind, given = self.type_of(node.children[1]), node.children[2]
        return None if given is None else self.translate_as(given, kind).code, kind

    def do_declaration(self, node: Node) -> list[ast.stmt]:
        name = node.children[0]
        code, kind = self.initial_value(node)
        variable = self.declare(name, kind)
        if code is None:
            return _unbinding(variable)
        return self._bind(variable, self._stored(Typed(code, kind), name, node.children[-1]))

    do_inferred = do_declaration

    def do_assignment(self, node: Node) -> list[ast.stmt]:
        target, symbol, source = node.children
        if symbol != "=":
            return super().do_assignment(node)
        finding, place = self.place(target)
        name = _root(target).children[0]
        value = self._stored(self.translate_as(source, place.type), name, source)
        if isinstance(place.code, ast.Name):
            return self._bind(place.code, value)
        return [*finding, *statements("place = value", place=place.code, value=value)]

    def _assign(self, node: Node, target: Node, operator: str, value: Typed) -> list[ast.stmt]:
        """``x += y`` is ``x = x + y``."""
        _, place = self.place(target)
        source = node.children[-1]
        result = self.combine(operator, self.translate(target), value, self.span(node.children[1]))
        result = self.convert(result, place.type, self.span(source))
        code = self._stored(result, _root(target).children[0], node)
        if isinstance(place.code, ast.Name):
            return self._bind(place.code, code)
        return statements("place = value", place=place.code, value=code)

    def place(self, node: Node) -> tuple[list[ast.stmt], Typed]:
        """Expressions have no effects, so an index may be worked out twice."""
        root = _root(node)
        if root.data != "name":
            raise self.span(node).error("this cannot be assigned")
        self.translate(root)
        variable = self.variables.get(root.children[0])
        if variable is None or variable.code in self.constants:
            raise self.span(root).error(f"{str(root.children[0])!r} cannot be assigned")
        if node is root:
            return [], variable
        base = self.translate(node.children[0])
        index: ast.expr
        if node.data == "field":
            number = self.field_number(base.type, node.children[1])
            index, kind = ast.Constant(number), self.field_at(base, number).type
        elif isinstance(base.type, Map):
            index, kind = self.translate_as(node.children[1], base.type.key).code, base.type.element
        elif isinstance(base.type, Array):
            index, kind = self.array_index(node.children[1]), base.type.element
        else:
            raise self.span(node).error(f"a value of type {base.type} has no elements to assign")
        return [], Typed(expression("base[index]", base=base.code, index=index), kind)

    def _stored(self, value: Typed, name: Token, source: Node) -> ast.expr:
        if isinstance(value.type, Scalar):
            return value.code
        involved = {name, *(each.children[0] for each in source.find_data("name"))}
        if involved.isdisjoint(self.changed_in_parts):
            return value.code
        return self.call(copied, value.type, value.code).code

    def _bind(self, variable: ast.Name, value: ast.expr) -> list[ast.stmt]:
        return statements(
            "try: variable = value\nexcept undefined: unbind",
            variable=variable,
            value=value,
            undefined=self.module.refer(UNDEFINED),
            unbind=_unbinding(variable),
        )

    # Quantifiers

    def do_when(self, node: Node) -> list[ast.stmt]:
        name, quantifier, type_node, condition, body = node.children
        if quantifier not in ("each", "some", "all"):
            raise self.span(quantifier).error("a quantifier is each, some or all")
        if len(self._steps) == MAX_LOOP_DEPTH:
            raise self.span(node).error(f"loops may be nested only {MAX_LOOP_DEPTH} deep")
        kind = self.type_of(type_node)
        candidates = self._candidates(name, kind, condition)
        with self.scope():
            variable = self.declare(name, kind)
            delayed = expression("lambda: test", test=self.translate_as(condition, BOOL).code)
            test = self.call(holds, BOOL, delayed).code
            parts: dict[str, Any] = {"variable": variable, "candidates": candidates, "test": test}
            if quantifier == "each":
                self._steps.append([])
                lines = self.scoped(body)
                self._steps.pop()
                return statements("for variable in candidates:\n if test: do", do=lines, **parts)
            parts["met"] = self.module.fresh()
            if quantifier == "some":
                return statements(_SOME, do=self.scoped(body), **parts)
        return statements(_ALL, do=self.scoped(body), **parts)

    def _candidates(self, name: Token, kind: Type, condition: Node) -> ast.expr:
        """The indices of the first array, string or map that the condition indexes by `name`."""
        for node in condition.iter_subtrees_topdown():
            if node.data == "index" and _is_name(node.children[1], name):
                base = self.translate(node.children[0])
                index_type = base.type.key if isinstance(base.type, Map) else INT
                if kind != index_type:
                    raise self.span(node).error(f"this index is of type {index_type}, not {kind}")
                if isinstance(base.type, Map):
                    return expression("sorted(base)", base=base.code)
                return expression("range(len(base))", base=base.code)
        raise self.span(condition).error(f"this must index an array or a map by {name}")


_SOME = """
met = False
for variable in candidates:
    if test:
        met = True
        break
if met: do
"""
_ALL = """
met = True
for variable in candidates:
    if not test:
        met = False
        break
if met: do
"""


def _root(node: Node) -> Node:
    while node.data in ("index", "field"):
        node = node.children[0]
    return node


def _is_name(node: Node, name: Token) -> bool:
    return bool(node.data == "name" and node.children[0] == name)


def _unbinding(variable: ast.Name) -> list[ast.stmt]:
    return statements("variable = None; del variable", variable=variable)

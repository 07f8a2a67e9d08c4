"""Sawzall's variables, assignments and ``switch``.

Arrays, maps and tuples are values: to change one variable never changes another. They are copied
only on the way into or out of a variable whose parts the program assigns somewhere.
"""

import ast

from lark import Token

from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.statements import root_of
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import Array, Scalar, Type
from pointstamp.river.sawzall.calls import Calls
from pointstamp.river.sawzall.library import copied
from pointstamp.river.sawzall.types import Map
from pointstamp.river.sawzall.undefined import UNDEFINED
from pointstamp.syntax.source import Source


class Statements(Calls):
    def __init__(self, source: Source, tree: Node) -> None:
        super().__init__(source)
        self._loops_around_case: int | None = None
        self.changed_in_parts = {
            str(root_of(node.children[0]).children[0])
            for node in tree.iter_subtrees()
            if node.data in ("assignment", "step") and node.children[0].data in ("index", "field")
            if root_of(node.children[0]).data == "name"
        }

    def statement(self, node: Node | None) -> list[ast.stmt]:
        if node is None:
            return []
        code: list[ast.stmt] = getattr(self, f"do_{node.data}")(node)
        self.places.mark(code, self.span(node))
        return code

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
        name = root_of(target).children[0]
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
        code = self._stored(result, root_of(target).children[0], node)
        if isinstance(place.code, ast.Name):
            return self._bind(place.code, code)
        return statements("place = value", place=place.code, value=code)

    def place(self, node: Node) -> tuple[list[ast.stmt], Typed]:
        """Expressions have no effects, so an index may be worked out twice."""
        root = root_of(node)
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
            element = self.element_at(base, node.children[1])
            return [], Typed(element, base.type.element)
        else:
            raise self.span(node).error(f"a value of type {base.type} has no elements to assign")
        return [], Typed(expression("base[index]", base=base.code, index=index), kind)

    def _stored(self, value: Typed, name: Token, source: Node) -> ast.expr:
        if isinstance(value.type, Scalar):
            return value.code
        if {name, *names_in(source)}.isdisjoint(self.changed_in_parts):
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

    # Choosing

    def do_switch(self, node: Node) -> list[ast.stmt]:
        """Its cases follow one another, since a chain of ``else`` would nest too deeply."""
        chooser, *cases, default = node.children
        value = self.translate(chooser)
        if not isinstance(value.type, Scalar):
            raise self.span(chooser).error(f"a switch cannot choose by {value.type}")
        tag, waiting = self.module.fresh(), self.module.fresh()
        code = statements("tag = value; waiting = True", tag=tag, value=value.code, waiting=waiting)
        for case in cases:
            listed, *body = case.children
            if not listed.children:
                raise self.span(case).error("a case needs a value")
            labels = [self.translate_as(each, value.type).code for each in listed.children]
            code += statements(
                "if waiting and tag in labels:\n waiting = False\n lines",
                waiting=waiting,
                tag=tag,
                labels=ast.Tuple(labels, ast.Load()),
                lines=self._case(body),
            )
        if default is not None:
            lines = self._case(default.children)
            code += statements("if waiting: lines", waiting=waiting, lines=lines)
        return code

    def _case(self, body: list[Node]) -> list[ast.stmt]:
        if body and body[-1].data == "break":
            body = body[:-1]
        outer, self._loops_around_case = self._loops_around_case, len(self._steps)
        with self.scope():
            lines = [line for node in body for line in self.statement(node)]
        self._loops_around_case = outer
        return lines

    def do_break(self, node: Node) -> list[ast.stmt]:
        if self._loops_around_case == len(self._steps):
            raise self.span(node).error("in a switch, break can only be the last of a case")
        return super().do_break(node)


def names_in(node: Node) -> set[str]:
    return {each.children[0] for each in node.find_data("name")}


def _unbinding(variable: ast.Name) -> list[ast.stmt]:
    return statements("variable = None; del variable", variable=variable)

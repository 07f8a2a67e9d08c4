"""Checking statements, and translating them to Python."""

import ast
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from lark import Token

from pointstamp.river.expressions.functions import checked_index
from pointstamp.river.expressions.python import Module, expression, statements
from pointstamp.river.expressions.translator import Node, Translator, Typed
from pointstamp.river.expressions.types import BOOL, INT, Array, Type
from pointstamp.syntax.literals import hexadecimal_at
from pointstamp.syntax.source import Source, suggestion

MAX_LOOP_DEPTH = 12
"""Python compiles 20 nested blocks, and a language needs some of them for itself."""


def root_of(node: Node) -> Node:
    """What an element or a field is a part of."""
    while node.data in ("index", "field"):
        node = node.children[0]
    return node


class StatementTranslator(Translator):
    """A statement of the grammar's kind `x` is translated by the method `do_x`.

    A language adds `do_declaration`, which calls `declare`.
    """

    def __init__(self, source: Source, module: Module | None = None) -> None:
        super().__init__(source, module)
        self.variables: ChainMap[str, Typed] = ChainMap()
        self.constants: set[ast.expr] = set()
        """The code of the variables that may not be assigned."""
        self._steps: list[list[ast.stmt]] = []
        """For each loop around this place, what must run before its next round."""

    def statement(self, node: Node | None) -> list[ast.stmt]:
        code: list[ast.stmt] = [] if node is None else getattr(self, f"do_{node.data}")(node)
        return code

    def scoped(self, node: Node | None) -> list[ast.stmt]:
        with self.scope():
            return self.statement(node)

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer = self.variables
        self.variables = outer.new_child()
        try:
            yield
        finally:
            self.variables = outer

    def declare(self, name: Token, kind: Type) -> ast.Name:
        if name in self.variables.maps[0]:
            raise self.span(name).error(f"{str(name)!r} is already declared")
        variable = self.module.fresh()
        self.variables[str(name)] = Typed(variable, kind)
        return variable

    def on_name(self, node: Node) -> Typed:
        name = str(node.children[0])
        if name not in self.variables:
            message = f"{name!r} is not declared{suggestion(name, self.variables)}"
            raise self.span(node).error(message)
        return self.variables[name]

    def on_hexadecimal(self, node: Node) -> Typed:
        return Typed(ast.Constant(hexadecimal_at(self.span(node.children[0]))), INT)

    def on_inverted(self, node: Node) -> Typed:
        return Typed(expression("~a", a=self.translate_as(node.children[0], INT).code), INT)

    def place(self, node: Node) -> tuple[list[ast.stmt], Typed]:
        """What can be assigned, after statements that work out its index just once."""
        root = root_of(node)
        if root.data != "name" or self.translate(root).code in self.constants:
            raise self.span(node).error("this cannot be assigned")
        if node.data != "index":
            return [], self.translate(node)
        base = self.translate(node.children[0])
        if not isinstance(base.type, Array):
            raise self.span(node).error(f"a value of type {base.type} has no elements to assign")
        array, index = self.module.fresh(), self.module.fresh()
        finding = statements(
            "array = base; index = check(array, position)",
            array=array,
            base=base.code,
            index=index,
            check=self.module.refer(checked_index),
            position=self.translate_as(node.children[1], INT).code,
        )
        return finding, Typed(expression("a[i]", a=array, i=index), base.type.element)

    def do_block(self, node: Node) -> list[ast.stmt]:
        with self.scope():
            return [line for child in node.children for line in self.statement(child)]

    def do_nothing(self, node: Node) -> list[ast.stmt]:
        return []

    def do_simple(self, node: Node) -> list[ast.stmt]:
        return self.statement(node.children[0])

    def do_effect(self, node: Node) -> list[ast.stmt]:
        if node.children[0].data != "call":
            raise self.span(node).error("this does nothing; assign it to a variable")
        return [ast.Expr(self.translate(node.children[0]).code)]

    def do_assignment(self, node: Node) -> list[ast.stmt]:
        target, symbol, value = node.children
        return self._assign(node, target, symbol[:-1], self.translate(value))

    def do_step(self, node: Node) -> list[ast.stmt]:
        target, symbol = node.children
        return self._assign(node, target, symbol[0], Typed(ast.Constant(1), INT))

    def do_if(self, node: Node) -> list[ast.stmt]:
        condition, yes, no = node.children
        return statements(
            "if condition: yes\nelse: no",
            condition=self.translate_as(condition, BOOL).code,
            yes=self.scoped(yes),
            no=self.scoped(no),
        )

    def do_while(self, node: Node) -> list[ast.stmt]:
        condition, body = node.children
        return self._loop(node, condition, None, body)

    def do_do(self, node: Node) -> list[ast.stmt]:
        body, condition = node.children
        (loop,) = self._loop(node, condition, None, body)
        assert isinstance(loop, ast.While)
        return statements(
            "first = True\nwhile first or goes_on:\n first = False\n lines",
            first=self.module.fresh(),
            goes_on=loop.test,
            lines=loop.body,
        )

    def do_for(self, node: Node) -> list[ast.stmt]:
        start, condition, step, body = node.children
        with self.scope():
            return [*self.statement(start), *self._loop(node, condition, step, body)]

    def do_break(self, node: Node) -> list[ast.stmt]:
        self._check_in_loop(node)
        return [ast.Break()]

    def do_continue(self, node: Node) -> list[ast.stmt]:
        self._check_in_loop(node)
        return [*self._steps[-1], ast.Continue()]

    def check_room_for_loops(self, node: Node, loops: int = 1) -> None:
        if len(self._steps) + loops > MAX_LOOP_DEPTH:
            raise self.span(node).error(f"loops may be nested only {MAX_LOOP_DEPTH} deep")

    def _assign(self, node: Node, target: Node, operator: str, value: Typed) -> list[ast.stmt]:
        finding, place = self.place(target)
        if operator:
            value = self.combine(operator, place, value, self.span(node.children[1]))
        value = self.convert(value, place.type, self.span(node.children[-1]))
        return [*finding, *statements("place = value", place=place.code, value=value.code)]

    def _loop(
        self, node: Node, condition: Node | None, step: Node | None, body: Node
    ) -> list[ast.stmt]:
        self.check_room_for_loops(node)
        goes_on = self.translate_as(condition, BOOL).code if condition else ast.Constant(True)
        self._steps.append(self.scoped(step))
        lines = [*self.scoped(body), *self._steps.pop()]
        return statements("while goes_on: lines", goes_on=goes_on, lines=lines)

    def _check_in_loop(self, node: Node) -> None:
        if not self._steps:
            raise self.span(node).error(f"{node.data} is not inside a loop")

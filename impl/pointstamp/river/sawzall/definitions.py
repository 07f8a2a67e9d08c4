"""What is worked out once, when a program is translated: types, static variables and functions."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pointstamp.river.expressions.python import statements
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import INT, Scalar, Type
from pointstamp.river.parameters import parameter_value
from pointstamp.river.sawzall import times
from pointstamp.river.sawzall.calls import Function
from pointstamp.river.sawzall.library import copied
from pointstamp.river.sawzall.quantifiers import Quantifiers
from pointstamp.river.sawzall.types import TIME
from pointstamp.river.sawzall.undefined import UNDEFINED, reason_for, undefined
from pointstamp.syntax.source import Source, Span


class Definitions(Quantifiers):
    def __init__(self, source: Source, tree: Node, params: Mapping[str, Any]) -> None:
        super().__init__(source, tree)
        self.params = params
        self.statics: dict[str, tuple[Any, Type, Span]] = {}
        """Those at the top level, with their values."""
        self.result: Type | None = None
        for name, value in times.CONSTANTS.items():
            self.variables[name] = Typed(ast.Constant(value), INT)
            self.constants.add(self.variables[name].code)
        self.variables = self._top_level = self.variables.new_child()
        self._outside: Mapping[str, Typed] | None = None
        """The variables around the function or the static value that this place is in."""

    @property
    def per_record(self) -> bool:
        return self._outside is None

    def check_top_level(self, node: Node, what: str) -> None:
        if self.variables is not self._top_level:
            raise self.span(node).error(f"{what} must be declared at the top level")

    def on_name(self, node: Node) -> Typed:
        name = str(node.children[0])
        outer = None if self._outside is None else self._outside.get(name)
        if outer is self.variables.get(name) and outer and outer.code not in self.constants:
            message = f"{name!r} is not static, so a function or a static value cannot use it"
            raise self.span(node).error(message)
        return super().on_name(node)

    def do_type_name(self, node: Node) -> list[ast.stmt]:
        name, kind = node.children
        self.check_top_level(node, "a type")
        if name in self.types:
            raise self.span(name).error(f"{str(name)!r} is already a type")
        self.types[str(name)] = self.type_of(kind)
        return []

    def do_static(self, node: Node) -> list[ast.stmt]:
        (declaration,) = node.children
        name = declaration.children[0]
        with self.statics_only():
            code, kind = self.initial_value(declaration)
        is_top_level = self.variables is self._top_level
        if is_top_level and name in self.params:
            read = times.from_text if kind == TIME else None
            value = parameter_value(name, kind, str(self.params[name]), self.span(name), read)
        elif code is None:
            raise self.span(name).error(f"this has no value; give one, or --param {name}=VALUE")
        else:
            value = self.evaluate(code, declaration)
        if is_top_level:
            self.statics[str(name)] = value, kind, self.span(name)
        self.declare(name, kind)
        constant = ast.Constant(value) if isinstance(kind, Scalar) else self.module.refer(value)
        self.variables[str(name)] = Typed(constant, kind)
        self.constants.add(constant)
        return []

    def evaluate(self, code: ast.expr, node: Node) -> Any:
        body = statements("return value", value=code)
        self.places.mark(body, self.span(node))
        try:
            return self.module.function([], body)()
        except UNDEFINED as error:
            span = self.places.of(error, self.span(node))
            raise span.error(f"this is undefined: {reason_for(error)}") from None
        except (RecursionError, MemoryError):
            raise self.span(node).error("this recurses too deeply, or is too large") from None

    def do_function(self, node: Node) -> list[ast.stmt]:
        name, listed, result, block = node.children
        self.check_top_level(node, "a function")
        if name in self.own_functions:
            raise self.span(name).error(f"{str(name)!r} is already a function")
        kinds = tuple(member.type for member in self.members(listed))
        function = Function(self.module.fresh(), kinds, self.type_of(result))
        self.own_functions[str(name)] = function
        parameters, body = [], []
        with self.statics_only():
            for member, kind in zip(listed.children, kinds, strict=True):
                if member.children[0] is None:
                    raise self.span(member).error("a parameter needs a name")
                parameters.append(self.declare(member.children[0], kind))
                if member.children[0] in self.changed_in_parts:
                    body += statements(
                        "p = copy(p)", p=parameters[-1], copy=self.module.refer(copied)
                    )
            self.result = function.result
            body += self.statement(block)
            self.result = None
        body += statements(
            "fail('the function returned nothing')", fail=self.module.refer(undefined)
        )
        self.places.mark(body, self.span(name))
        self.module.function(parameters, body, function.name)
        return []

    @contextmanager
    def statics_only(self) -> Iterator[None]:
        before, self._outside = self._outside, self.variables
        try:
            with self.scope():
                yield
        finally:
            self._outside = before

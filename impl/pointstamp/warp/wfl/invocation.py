"""The call of an operator on a flow: reading its arguments, with errors that point at them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.calls import storable
from pointstamp.warp.wfl.coercion import as_type
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Flow
from pointstamp.warp.wfl.signatures import Kind
from pointstamp.warp.wfl.terms import Constant, Measured, Term, Variable
from pointstamp.warp.wfl.values import CALLABLE, Node, Scope, Value, describe_value

if TYPE_CHECKING:
    from pointstamp.warp.wfl.compiler import Compiler

MAX_OPERATORS = 80
"""In one flow. A flow that is used twice counts twice, and `aggregate` counts as three."""

_WITH_OUTER_ROW = ("find", "filter", "map")


@dataclass(frozen=True)
class Invocation:
    compiler: "Compiler"
    name: str
    flow: Flow
    arguments: Sequence[Node]
    scope: Scope
    span: Span

    def result(self, operator: "Callable[[Invocation], Value]") -> Value:
        if self.name not in _WITH_OUTER_ROW:
            self.compiler.check_is_free(self.flow, self.span)
        value = operator(self)
        if isinstance(value, Flow) and value.size > MAX_OPERATORS:
            raise self.span.error(f"a flow may have {MAX_OPERATORS} operators; collect() a part")
        return value

    def expect(self, least: int, most: int, example: str) -> None:
        if not least <= len(self.arguments) <= most:
            raise self.span.error(f"{self.name} is called like this: {self.name}({example})")

    def at(self, index: int) -> Span:
        return span_of(self.scope.source, self.arguments[index])

    def value(self, index: int) -> Value:
        return self.compiler.value(self.arguments[index], self.scope)

    def constant(self, index: int, kind: Kind) -> Any:
        value, span = self.value(index), self.at(index)
        if not isinstance(value, Term) or not kind.accepts(value.type):
            raise span.error(f"{kind.description} is needed here, not {describe_value(value)}")
        value = as_type(value, kind.target(value.type), span)
        if not isinstance(value, Constant) or value.value is None:
            raise span.error("this must be a constant, and not missing")
        return value.value

    def other_flow(self, index: int) -> Flow:
        if not isinstance(value := self.value(index), Flow):
            raise self.at(index).error(f"a flow is needed here, not {describe_value(value)}")
        self.compiler.check_is_free(value, self.at(index))
        return value

    def on_row(self, index: int, row: Term) -> Value:
        """The argument is a function of a row, or an expression that names the row's fields."""
        node = self.arguments[index]
        scope = self.scope if node.data == "function" else self.scope.inner({}, row)
        value = self.compiler.value(node, scope)
        if isinstance(value, CALLABLE):
            return self.compiler.apply(value, [row], self.at(index))
        return value

    def term(self, index: int, row: Term) -> Term:
        span = self.at(index)
        return storable(self.compiler.as_term(self.on_row(index, row), span), "a row", span)

    def formula(self, index: int, row: Variable | None = None) -> Formula:
        row = row or self.flow.row()
        return self.checked(Formula(row, self.term(index, row)), index)

    def checked(self, formula: Formula, index: int) -> Formula:
        partner = self.compiler.partner if self.name in _WITH_OUTER_ROW else None
        for variable in formula.body.variables:
            if isinstance(variable, Measured):
                raise variable.span.error(
                    "an aggregate of rows belongs in the last function of aggregate(...)"
                )
            if variable is not formula.row and variable is not partner:
                raise self.at(index).error(
                    "this uses the row of another flow; use join or sub_flow"
                )
        return formula

    def run(self, flow: Flow) -> pa.Table:
        return self.compiler.run(flow, self.span)

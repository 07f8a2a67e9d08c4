"""Evaluates WFL, and keeps variables from one text to the next."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from pointstamp.syntax.source import Source, Span
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.compiler import Compiler
from pointstamp.warp.wfl.extensions import function_of, value_of
from pointstamp.warp.wfl.flows import Flow, Held
from pointstamp.warp.wfl.host import Host
from pointstamp.warp.wfl.terms import Constant, Measured
from pointstamp.warp.wfl.types import Opaque
from pointstamp.warp.wfl.values import Scope, Value, describe_value


class Interpreter:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.variables: dict[str, Value] = {}
        self.texts: list[str] = []
        """Those of the last program and its modules."""

    def evaluate(self, text: str | Source) -> Flow | None:
        """The last statement's rows, if it has a value. After an error no variable has changed."""
        source = text if isinstance(text, Source) else Source.of(text, "<query>")
        scope = Scope(source, outer=Scope(source, self.variables))
        compiler = Compiler(self.host)
        value, span = compiler.program(scope)
        self.texts = compiler.texts
        result = None if value is None else _as_flow(value, span)
        self.variables.update(scope.variables)
        # The functions that were defined here now see the session's variables, as those change.
        scope.variables.clear()
        return result

    def define(self, name: str, value: Any) -> None:
        self.variables[name] = value_of(value)

    def register(
        self, name: str, function: Callable[..., Any], returns: Any = None, vectorized: bool = False
    ) -> None:
        self.variables[name] = function_of(name, function, returns, vectorized)


def _as_flow(value: Value, span: Span) -> Flow:
    if isinstance(value, Flow):
        return value
    for variable in getattr(value, "variables", ()):
        if isinstance(variable, Measured):
            raise variable.span.error("this takes a list, or belongs in aggregate(...)")
    if not isinstance(value, Constant) or isinstance(value.type, Opaque):
        raise span.error(f"this is {describe_value(value)}, which has no rows to show")
    row = records.as_record(value, span)
    assert isinstance(row, Constant)
    return Held(pa.Table.from_arrays(row.column.flatten(), schema=pa.schema(row.type)))

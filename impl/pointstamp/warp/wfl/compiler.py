"""Walks a syntax tree. What depends on no row is computed at once; the rest becomes a term.

River's expressions share only `syntax` with these: they become Python for one record at a time,
where a term runs on Arrow columns, spreads over lists, and refuses to overflow.
"""

from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from lark import Token

from pointstamp.syntax.literals import float_at, integer_at, text_at
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl import names, records
from pointstamp.warp.wfl.calls import applied
from pointstamp.warp.wfl.comprehensions import COMPREHENSIONS
from pointstamp.warp.wfl.flows import Flow, Held
from pointstamp.warp.wfl.host import Host
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.library.logic import chosen
from pointstamp.warp.wfl.measures import is_measure, measured
from pointstamp.warp.wfl.modules import Importer
from pointstamp.warp.wfl.operators import OPERATORS, stored
from pointstamp.warp.wfl.parser import name_of, parsed
from pointstamp.warp.wfl.signatures import TABLE, TABLE_TYPE, Function
from pointstamp.warp.wfl.terms import Constant, Term, Variable
from pointstamp.warp.wfl.values import (
    CALLABLE,
    Builtin,
    Closure,
    Module,
    Node,
    Scope,
    Value,
    describe_value,
)

MAX_DEPTH = 100
"""Of expressions inside one another, counted through calls and through variables."""
MAX_EXPANSION = 10_000
"""Expressions that calls may add to those of the text. A body counts once for each call."""


class Compiler:
    """For one program, with the modules that it imports."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.partner: Variable | None = None
        """The outer row, while the function of a `sub_flow` is compiled."""
        self.texts: list[str] = []
        """The program's, and those of its modules."""
        self._depth = 0
        self._steps_left = MAX_EXPANSION
        self._importer = Importer(self.program)

    def program(self, scope: Scope) -> tuple[Value | None, Span]:
        """The value of the last statement, and where that is."""
        tree = parsed(scope.source)
        self.texts.append(scope.source.text)
        self._steps_left += len(scope.source.text)
        last = tree.children[-1] if tree.children else tree
        return self._sequence(tree.children, scope), span_of(scope.source, last)

    def value(self, node: Node, scope: Scope) -> Value:
        span = span_of(scope.source, node)
        self._steps_left -= 1
        if self._steps_left < 0:
            raise span.error(f"the program expands by more than {MAX_EXPANSION:,} expressions")
        if self._depth >= MAX_DEPTH:
            raise span.error(f"expressions and calls are nested more than {MAX_DEPTH} deep here")
        self._depth += 1
        try:
            value = _RULES[node.data](self, node.children, scope, span)
        finally:
            self._depth -= 1
        if isinstance(value, Term) and value.depth > MAX_DEPTH:
            raise span.error(f"with its variables, this is nested more than {MAX_DEPTH} deep")
        return value

    def term(self, node: Node, scope: Scope) -> Term:
        return self.as_term(self.value(node, scope), span_of(scope.source, node))

    def as_term(self, value: Value, span: Span) -> Term:
        if not isinstance(value, Term):
            raise span.error(f"a value is needed here, not {describe_value(value)}")
        return value

    def apply(self, function: Value, arguments: Sequence[Value], span: Span) -> Value:
        match function:
            case Closure():
                if len(arguments) != len(function.parameters):
                    wanted = ", ".join(function.parameters)
                    raise span.error(f"the function takes ({wanted}), but gets {len(arguments)}")
                given = dict(zip(function.parameters, arguments, strict=True))
                return self.value(function.body, function.scope.inner(given))
            case Builtin():
                return self._builtin(function.name, arguments, span)
            case Function():
                return self._overloaded([function], arguments, span)
        raise span.error(f"a function is needed here, not {describe_value(function)}")

    def run(self, flow: Flow, span: Span) -> pa.Table:
        self.check_is_free(flow, span)
        return self.host.run(flow.plan())

    def check_is_free(self, flow: Flow, span: Span) -> None:
        if flow.depends_on_outer_row:
            raise span.error(
                "a flow that uses the row of a sub_flow takes only find, filter and map"
            )

    def _builtin(self, name: str, arguments: Sequence[Value], span: Span) -> Value:
        if name == "fdb":
            return stored(self.host, arguments, span)
        if name in COMPREHENSIONS and arguments and isinstance(arguments[-1], CALLABLE):
            return COMPREHENSIONS[name](self, arguments, span)
        if is_measure(name, arguments):
            return measured(name, [self.as_term(each, span) for each in arguments], span)
        if name not in LIBRARY:
            raise span.error(f"{name!r} takes a flow or a list, and then a function")
        return self._overloaded(LIBRARY[name], arguments, span)

    def _overloaded(
        self, functions: Sequence[Function], arguments: Sequence[Value], span: Span
    ) -> Value:
        takes_flows = any(TABLE in function.parameters for function in functions)
        terms = [
            Constant.of(self.run(each, span), TABLE_TYPE)
            if takes_flows and isinstance(each, Flow)
            else self.as_term(each, span)
            for each in arguments
        ]
        result = applied(functions, terms, span)
        if result.type is TABLE_TYPE and isinstance(result, Constant):
            return Held(result.value)
        return result

    def _sequence(self, statements: Sequence[Any], scope: Scope) -> Value | None:
        result = None
        for statement in statements:
            result = None
            match statement.data, statement.children:
                case "assignment", [name, expression]:
                    scope.variables[name_of(name)] = self.value(expression, scope)
                case "definition", [name, parameters, body]:
                    scope.variables[name_of(name)] = _closure(parameters.children, body, scope)
                case "import", [path, name]:
                    stem, module = self._importer.imported(span_of(scope.source, path))
                    scope.variables[stem if name is None else name_of(name)] = module
                case _:
                    result = self.value(statement, scope)
        return result

    def _block(self, statements: Any, scope: Scope, span: Span) -> Value:
        if (result := self._sequence(statements, scope.inner({}))) is None:
            last = span_of(scope.source, statements[-1])
            raise last.error("a block must end with its value; a record is written {name: value}")
        return result

    def _function(self, parts: Any, scope: Scope, span: Span) -> Value:
        head, body = parts
        return _closure([head] if isinstance(head, Token) else head.children, body, scope)

    def _name(self, parts: Any, scope: Scope, span: Span) -> Value:
        return names.meaning(name_of(parts[0]), scope, span)

    def _call(self, parts: Any, scope: Scope, span: Span) -> Value:
        function = names.callee(parts[0], scope)
        return self.apply(function, [self.value(each, scope) for each in parts[1:]], span)

    def _method(self, parts: Any, scope: Scope, span: Span) -> Value:
        receiver, token, *nodes = parts
        subject, name = self.value(receiver, scope), name_of(token)
        at = scope.source.span(token.start_pos, span.end)
        if isinstance(subject, Flow) and name in OPERATORS:
            return Invocation(self, name, subject, nodes, scope, at).result(OPERATORS[name])
        if isinstance(subject, Module):
            function, first = names.exported(subject, token, scope), []
        else:
            find = names.flow_callee if isinstance(subject, Flow) else names.callee
            function, first = find(token, scope), [subject]
        return self.apply(function, [*first, *(self.value(each, scope) for each in nodes)], at)

    def _member(self, parts: Any, scope: Scope, span: Span) -> Value:
        subject, token = self.value(parts[0], scope), parts[1]
        at = span_of(scope.source, token)
        if isinstance(subject, Module):
            return names.exported(subject, token, scope)
        if isinstance(subject, Flow):
            raise at.error("a flow has operators, which are called with (...), but no fields")
        return records.member(self.as_term(subject, span), name_of(token), at)

    def _choice(self, parts: Any, scope: Scope, span: Span) -> Value:
        test = self.term(parts[0], scope)
        if isinstance(test, Constant) and isinstance(test.value, bool):
            return self.value(parts[1] if test.value else parts[2], scope)
        branches = [self.term(each, scope) for each in parts[1:]]
        return chosen(test, branches, span)

    def _operation(self, name: str, operands: Any, scope: Scope, span: Span) -> Term:
        return applied(LIBRARY[name], [self.term(each, scope) for each in operands], span)

    def _binary(self, parts: Any, scope: Scope, span: Span) -> Value:
        left, sign, right = parts
        operands = [self.term(left, scope), self.term(right, scope)]
        if sign in ("==", "!=") and "null" in (left.data, right.data):
            raise span.error("nothing equals null; use is_missing(...)")
        return applied(LIBRARY[sign], operands, span)

    def _negatable(self, name: str, parts: Any, scope: Scope, span: Span) -> Value:
        subject, negation, *others = parts
        test = self._operation(name, [subject, *others], scope, span)
        return test if negation is None else applied(LIBRARY["not"], [test], span)

    def _negative(self, parts: Any, scope: Scope, span: Span) -> Value:
        if parts[0].data == "number":
            return self._number(parts[0].children, scope, span, sign=-1)
        return self._operation("neg", parts, scope, span)

    def _number(self, parts: Any, scope: Scope, span: Span, sign: int = 1) -> Value:
        at = span_of(scope.source, parts[0])
        if parts[0].isdigit():
            return Constant.of(sign * integer_at(at), pa.int64())
        return Constant.of(sign * float_at(at), pa.float64())

    def _text(self, parts: Any, scope: Scope, span: Span) -> Value:
        try:
            return Constant.of(text_at(span_of(scope.source, parts[0])), pa.string())
        except UnicodeError:
            raise span.error("this text is not valid Unicode") from None

    def _array(self, parts: Any, scope: Scope, span: Span) -> Value:
        return records.array([self.term(each, scope) for each in parts], span)

    def _record(self, entries: Any, scope: Scope, span: Span) -> Value:
        fields: dict[str, Term] = {}
        for token, expression in (entry.children for entry in entries):
            if name_of(token) in fields:
                raise span_of(scope.source, token).error("the record has this field already")
            fields[name_of(token)] = self.term(expression, scope)
        return records.record(fields, span)


def _closure(tokens: Sequence[Any], body: Node, scope: Scope) -> Closure:
    parameters: dict[str, None] = {}
    for token in tokens:
        if name_of(token) in parameters:
            raise span_of(scope.source, token).error("the function has this parameter already")
        parameters[name_of(token)] = None
    return Closure(tuple(parameters), body, scope)


_Rule = Callable[[Compiler, Any, Scope, Span], Value]


def _operator_rule(name: str) -> _Rule:
    return lambda compiler, parts, scope, span: compiler._operation(name, parts, scope, span)


def _negatable_rule(name: str) -> _Rule:
    return lambda compiler, parts, scope, span: compiler._negatable(name, parts, scope, span)


def _literal_rule(value: bool | None) -> _Rule:
    return lambda *_: Constant.of(value)


_RULES: dict[str, _Rule] = {
    "array": Compiler._array,
    "binary": Compiler._binary,
    "block": Compiler._block,
    "call": Compiler._call,
    "choice": Compiler._choice,
    "function": Compiler._function,
    "member": Compiler._member,
    "method": Compiler._method,
    "name": Compiler._name,
    "neg": Compiler._negative,
    "number": Compiler._number,
    "record": Compiler._record,
    "text": Compiler._text,
    "index": _operator_rule("[]"),
    **{name: _operator_rule(name) for name in ("and", "or", "not")},
    **{name: _negatable_rule(name) for name in ("in", "between")},
    "true": _literal_rule(True),
    "false": _literal_rule(False),
    "null": _literal_rule(None),
}

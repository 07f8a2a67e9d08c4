"""The expressions and statements that all StreamIt code has, beyond the shared ones.

Every generated function takes a `Meter`, and a list of its stream's parameters and fields.
"""

import ast
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, LiteralString, TypeAlias

from lark import Tree

from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.places import Places
from pointstamp.river.expressions.python import Part, expression, statements
from pointstamp.river.expressions.statements import StatementTranslator
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import BOOL, FLOAT, INT, VOID, Array, Scalar, Type
from pointstamp.river.streamit.arithmetic import CASTS, FUNCTIONS, OPERATORS, wrapped
from pointstamp.river.streamit.tapes import RunError
from pointstamp.syntax.source import ProgramError, Source, Span

Code: TypeAlias = Callable[..., Any]

FAULTS = (RunError, ArithmeticError, IndexError, RecursionError)
"""What a well-typed program can raise."""

_SCALARS = {"int": INT, "bit": INT, "float": FLOAT, "boolean": BOOL, "void": VOID}
_MAX_DIMENSIONS = 8


def scalar_of(node: Node) -> Scalar:
    return _SCALARS[node.children[0]]


class Faults(Places):
    """Says what went wrong as a program ran, and where."""

    @contextmanager
    def reporting(self, name: str, otherwise: Span) -> Iterator[None]:
        try:
            yield
        except FAULTS as fault:
            raise self.error(fault, name, otherwise) from None

    def error(self, fault: BaseException, name: str, otherwise: Span) -> ProgramError:
        span = self.of(fault, otherwise)
        if isinstance(fault, ZeroDivisionError):
            return span.error(f"in {name}, this divides an int by zero")
        if isinstance(fault, RecursionError):
            return span.error(f"in {name}, functions call each other too deeply")
        return span.error(f"in {name}, {fault}")


class CodeTranslator(StatementTranslator):
    functions = FUNCTIONS

    def __init__(self, source: Source, places: Faults) -> None:
        super().__init__(source)
        self.places = places
        self.run, self.state = self.module.fresh(), self.module.fresh()
        self.slots: list[ast.expr] = []
        """The code of each parameter and field."""
        self._pi = Typed(ast.Constant(math.pi), FLOAT)
        self.constants.add(self._pi.code)
        self.variables["pi"] = self._pi
        self.variables = self.variables.new_child()

    def compile(self, body: list[ast.stmt]) -> Code:
        return self.module.function([self.run, self.state], body)

    def lines(self, template: LiteralString, **parts: Part) -> list[ast.stmt]:
        return statements(template, run=self.run, **parts)

    def formula(self, template: LiteralString, **parts: ast.expr) -> ast.expr:
        return expression(template, run=self.run, **parts)

    def translate(self, node: Node) -> Typed:
        typed: Typed = getattr(self, f"on_{node.data}")(node)
        if isinstance(typed.code, ast.Call):
            self.places.mark([typed.code], self.span(node))
        return typed

    def statement(self, node: Node | None) -> list[ast.stmt]:
        if node is None:
            return []
        code: list[ast.stmt] = getattr(self, f"do_{node.data}", self._misplaced)(node)
        self.places.mark(code, self.span(node))
        return code

    def _misplaced(self, node: Node) -> list[ast.stmt]:
        place = "a filter" if node.data == "return" else "a pipeline, splitjoin or feedbackloop"
        raise self.span(node).error(f"this belongs in {place}")

    # Variables

    def type_of(self, node: Node, more_sizes: Sequence[Node] = ()) -> Type:
        scalar, sizes = node.children[0], [*node.children[1:], *more_sizes]
        kind: Type = scalar_of(scalar)
        if kind == VOID:
            raise self.span(scalar).error("a value cannot be void")
        if len(sizes) > _MAX_DIMENSIONS:
            raise self.span(node).error(f"an array may have {_MAX_DIMENSIONS} dimensions")
        for _ in sizes:
            kind = Array(kind)
        return kind

    def zero_of(self, node: Node, more_sizes: Sequence[Node] = ()) -> ast.expr:
        scalar, sizes = node.children[0], [*node.children[1:], *more_sizes]
        zero = ast.Constant(scalar_of(scalar).python())
        if not sizes:
            return zero
        lengths = [self.translate_as(size.children[0], INT).code for size in sizes]
        return ast.Call(self.formula("run.allocate"), [zero, *lengths], [])

    def initialiser(self, node: Node, wanted: Type) -> ast.expr:
        if node.data != "elements":
            return self.translate_as(node, wanted).code
        if not isinstance(wanted, Array):
            raise self.span(node).error(f"this is an array, where {wanted} is needed")
        elements = [self.initialiser(each, wanted.element) for each in node.children]
        return ast.List(elements, ast.Load())

    def declare_slot(self, name: Node, kind: Type) -> ast.expr:
        """Declare a parameter or a field, which outlives a call."""
        self.declare(name, kind)
        slot = expression("state[n]", state=self.state, n=ast.Constant(len(self.slots)))
        self.slots.append(slot)
        self.variables[str(name)] = Typed(slot, kind)
        return slot

    def define(self, node: Node, declare: Callable[[Node, Type], ast.expr]) -> list[ast.stmt]:
        written_type, *declarators = node.children
        code = []
        for declarator in declarators:
            name, sizes, given = declarator.children
            kind = self.type_of(written_type, sizes.children)
            value = self.zero_of(written_type, sizes.children)
            if given is not None:
                new = self.initialiser(given, kind)
                is_array = isinstance(kind, Array)
                value = self.formula("run.copy(new, old)", new=new, old=value) if is_array else new
            (line,) = statements("variable = value", variable=declare(name, kind), value=value)
            self.places.mark([line], self.span(declarator))
            code.append(line)
        return code

    def do_declaration(self, node: Node) -> list[ast.stmt]:
        return self.define(node, self.declare)

    def do_assignment(self, node: Node) -> list[ast.stmt]:
        code = super().do_assignment(node)
        if isinstance(self.translate(node.children[0]).type, Array):
            self.revise(code, "run.copy(new, old)")
        return code

    def do_prefix_step(self, node: Node) -> list[ast.stmt]:
        return self.do_step(Tree("step", node.children[::-1], node.meta))

    def revise(self, code: list[ast.stmt], template: LiteralString) -> None:
        """Make an assignment store a function of the `new` value and the `old`."""
        last = code[-1]
        assert isinstance(last, ast.Assign)
        last.value = self.formula(template, new=last.value, old=last.targets[0])

    # Loops

    def do_while(self, node: Node) -> list[ast.stmt]:
        return self._metered(super().do_while(node))

    def do_do(self, node: Node) -> list[ast.stmt]:
        return self._metered(super().do_do(node))

    def do_for(self, node: Node) -> list[ast.stmt]:
        return self._metered(super().do_for(node))

    def one_step(self) -> list[ast.stmt]:
        return self.lines("run.spend(1)")

    def _metered(self, code: list[ast.stmt]) -> list[ast.stmt]:
        loop = code[-1]
        assert isinstance(loop, ast.While)
        loop.body[:0] = self.one_step()
        return code

    # Operators

    def combine(self, symbol: str, left: Typed, right: Typed, span: Span) -> Typed:
        if {left.type, right.type} == {INT, FLOAT}:
            left, right = (self.convert(each, FLOAT, span) for each in (left, right))
        if left.type == right.type and (symbol, left.type) in OPERATORS:
            result = self.apply(OPERATORS[symbol, left.type], [left, right])
            self.places.mark([result.code], span)
            return self._wrapped(result) if symbol == "<<" else result
        if VOID in (left.type, right.type):
            raise span.error(f"{str(symbol)!r} does not apply to void")
        return self._wrapped(super().combine(symbol, left, right, span))

    def on_minus(self, node: Node) -> Typed:
        return self._wrapped(super().on_minus(node))

    def on_call(self, node: Node) -> Typed:
        name = node.children[0]
        if name in ("pop", "peek", "push"):
            raise self.span(name).error(f"{name} belongs in the body of work or prework")
        if name in ("print", "println"):
            raise self.span(name).error("a filter cannot print; push the value to the output")
        result = super().on_call(node)
        return self._wrapped(result) if name == "abs" else result

    def on_negated(self, node: Node) -> Typed:
        operand = self.translate_as(node.children[0], BOOL)
        return self.apply(Signature((BOOL,), BOOL, operator.not_), [operand])

    def on_cast(self, node: Node) -> Typed:
        wanted, value = scalar_of(node.children[0]), self.translate(node.children[1])
        if value.type == wanted:
            return value
        if (value.type, wanted) not in CASTS:
            raise self.span(node).error(f"a value of type {value.type} cannot become {wanted}")
        return self.apply(Signature((value.type,), wanted, CASTS[value.type, wanted]), [value])

    def _wrapped(self, value: Typed) -> Typed:
        return self.apply(Signature((INT,), INT, wrapped), [value]) if value.type == INT else value

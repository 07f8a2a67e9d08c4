"""Checking a filter, and compiling it twice: for one firing at a time, and for lanes."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.statements import root_of
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import BOOL, INT, VOID, Array, Scalar, Type
from pointstamp.river.streamit.code import Code, CodeTranslator, Faults, scalar_of
from pointstamp.river.streamit.lanes import lifted
from pointstamp.river.streamit.tapes import RunError
from pointstamp.syntax.source import Source, Span

_lifted = cache(lifted)
_PHASES = ("work", "prework")


@dataclass(frozen=True)
class Phase:
    """``work`` or ``prework``."""

    span: Span
    rates: Code
    """Gives pop, push and peek. The last is None if it is not declared."""
    body: Code


@dataclass(frozen=True)
class FilterCode:
    fields: int
    init: Code
    phases: dict[str, Phase]
    is_stateful: bool
    """Whether ``work``, or a function that it calls, assigns a field."""


@dataclass(frozen=True)
class _Helper:
    name: ast.Name
    parameters: tuple[Type, ...]
    result: Type


def _fall_off() -> None:
    raise RunError("this function ends without returning a value")


def _blank(kind: Type) -> ast.expr:
    return ast.Constant(kind.python()) if isinstance(kind, Scalar) else expression("[]")


class FilterTranslator(CodeTranslator):
    def __init__(self, source: Source, places: Faults, takes: Type, gives: Type) -> None:
        super().__init__(source, places)
        self._takes, self._gives = takes, gives
        self._helpers: dict[str, _Helper] = {}
        self._within = ""
        """The name of the function that is being translated."""
        self._callers: dict[str, set[str]] = {}
        self._writers: set[str] = set()

    def translate_filter(self, members: Node) -> FilterCode:
        def of_kind(kind: str) -> list[Node]:
            return [member for member in members.children if member.data == kind]

        parameters = len(self.slots)
        for helper in of_kind("helper"):
            self._declare_helper(helper)
        start = []
        for fields in of_kind("fields"):
            start += self.define(fields.children[0], self.declare_slot)
        # A field's first value may call a function that reads a later field.
        for field in self.variables.values():
            if field.code not in self.constants:
                start[:0] = statements("slot = zero", slot=field.code, zero=_blank(field.type))
        for count, init in enumerate(of_kind("init")):
            if count:
                raise self.span(init).error("a filter may have only one init")
            start += self.statement(init.children[0])
        self._compile_helpers(of_kind("helper"))
        phases: dict[str, Phase] = {}
        for work in of_kind("work"):
            name = str(work.children[0].children[0])
            if name in phases:
                raise self.span(work.children[0]).error(f"a filter may have only one {name}")
            phases[name] = self._compile_phase(name, work)
        if "work" not in phases:
            raise self.span(members).error("this filter has no work function")
        fields = len(self.slots) - parameters
        return FilterCode(fields, self.compile(start), phases, "work" in self._all_writers())

    def _compile_phase(self, name: str, node: Node) -> Phase:
        head, *rates, body = node.children
        self._within = ""
        declared: dict[str, ast.expr] = {}
        for rate in rates:
            direction = str(rate.children[0].children[0])
            if direction in declared:
                raise self.span(rate).error(f"the {direction} rate is already declared")
            declared[direction] = self.translate_as(rate.children[1], INT).code
        defaults = {"pop": ast.Constant(0), "push": ast.Constant(0), "peek": ast.Constant(None)}
        giving = statements("return pop, push, peek", **{**defaults, **declared})
        self._within = name
        span = replace(self.span(head), end=self.span([head, *rates][-1]).end)
        return Phase(span, self.compile(giving), self.compile(self.statement(body)))

    # Functions

    def _declare_helper(self, node: Node) -> None:
        result, name, *parameters, _ = node.children
        if name in (*self._helpers, *_PHASES, "pop", "peek", "push"):
            raise self.span(name).error(f"{str(name)!r} is already declared")
        kinds = tuple(self.type_of(each.children[0]) for each in parameters)
        is_void = len(result.children) == 1 and scalar_of(result.children[0]) == VOID
        gives = VOID if is_void else self.type_of(result)
        self._helpers[str(name)] = _Helper(self.module.fresh(), kinds, gives)

    def _compile_helpers(self, nodes: Sequence[Node]) -> None:
        """An array is passed without being copied, unless the function may change it as a field."""
        translated = [self._translate_helper(node) for node in nodes]
        writers = self._all_writers()
        for (name, helper), (variables, code) in zip(
            self._helpers.items(), translated, strict=True
        ):
            for variable, kind in zip(variables, helper.parameters, strict=True):
                if name in writers and isinstance(kind, Array):
                    code[:0] = self.lines("given = run.copy(given)", given=variable)
            self.module.function([self.run, self.state, *variables], code, helper.name)

    def _translate_helper(self, node: Node) -> tuple[list[ast.Name], list[ast.stmt]]:
        """Its parameters and its body."""
        _, name, *parameters, body = node.children
        self._within, helper = str(name), self._helpers[name]
        with self.scope():
            variables = []
            for parameter, kind in zip(parameters, helper.parameters, strict=True):
                if parameter.children[2] is not None:
                    raise self.span(parameter).error("only a stream's parameter has a default")
                variables.append(self.declare(parameter.children[1], kind))
                if isinstance(kind, Array):
                    self.constants.add(variables[-1])
            code = [*self.one_step(), *self.statement(body)]
        if helper.result != VOID:
            code += statements("fail()", fail=self.module.refer(_fall_off))
        self.places.mark(code, self.span(name))
        return variables, code

    def do_return(self, node: Node) -> list[ast.stmt]:
        (value,) = node.children
        wanted = self._helpers[self._within].result if self._within in self._helpers else VOID
        if value is None and wanted != VOID:
            raise self.span(node).error(f"this must return a value of type {wanted}")
        return [ast.Return(value and self.translate_as(value, wanted).code)]

    def on_call(self, node: Node) -> Typed:
        name = str(node.children[0])
        if name in self._helpers:
            helper = self._helpers[name]
            self._callers.setdefault(name, set()).add(self._within)
            arguments = [self.run, self.state, *self._arguments(node, helper.parameters)]
            return Typed(ast.Call(helper.name, arguments, []), helper.result)
        if name not in ("pop", "peek", "push") or self._within not in _PHASES:
            return super().on_call(node)
        if name == "push" and self._gives == VOID:
            raise self.span(node).error("a filter whose output is void cannot push")
        wanted: dict[str, list[Type]] = {"pop": [], "peek": [INT], "push": [self._gives]}
        method = ast.Attribute(self.run, name, ast.Load())
        call = ast.Call(method, self._arguments(node, wanted[name]), [])
        return Typed(call, VOID if name == "push" else self._takes)

    def _arguments(self, call: Node, wanted: Sequence[Type]) -> list[ast.expr]:
        name, listed = call.children
        if len(listed.children) != len(wanted):
            raise self.span(call).error(f"{name} takes ({', '.join(map(str, wanted))})")
        return [self.translate_as(*pair).code for pair in zip(listed.children, wanted, strict=True)]

    # State

    def variable_of(self, target: Node) -> ast.expr:
        return self.translate(root_of(target)).code

    def place(self, node: Node) -> tuple[list[ast.stmt], Typed]:
        found = super().place(node)
        if self.variable_of(node) in self.slots:
            self._writers.add(self._within)
        return found

    def _all_writers(self) -> set[str]:
        writers, waiting = set(), list(self._writers)
        while waiting:
            writers.add(writer := waiting.pop())
            waiting.extend(self._callers.get(writer, set()) - writers)
        return writers


class LaneTranslator(FilterTranslator):
    """Its code runs on `Lanes`."""

    def __init__(self, source: Source, places: Faults, takes: Type, gives: Type) -> None:
        super().__init__(source, places, takes, gives)
        self._branches = 0
        """How many ``if`` statements are around this place."""
        self._declared_under: dict[ast.expr, int] = {}

    def apply(self, signature: Signature, arguments: Sequence[Typed]) -> Typed:
        return super().apply(replace(signature, python=_lifted(signature.python)), arguments)

    def declare(self, name: Node, kind: Type) -> ast.Name:
        variable = super().declare(name, kind)
        self._declared_under[variable] = self._branches
        return variable

    def do_assignment(self, node: Node) -> list[ast.stmt]:
        return self._masked(super().do_assignment(node), node.children[0])

    def do_step(self, node: Node) -> list[ast.stmt]:
        return self._masked(super().do_step(node), node.children[0])

    def _masked(self, code: list[ast.stmt], target: Node) -> list[ast.stmt]:
        # The lanes that skip a branch never see the variables that are declared in it.
        if self._declared_under.get(self.variable_of(target)) != self._branches:
            self.revise(code, "run.merge(new, old)")
        return code

    def do_if(self, node: Node) -> list[ast.stmt]:
        condition = self.translate_as(node.children[0], BOOL).code
        self._branches += 1
        yes, no = self.scoped(node.children[1]), self.scoped(node.children[2])
        self._branches -= 1
        return self.lines(
            "fork = run.fork(test)\nif fork.enter_yes(): yes\nif fork.enter_no(): no\nfork.leave()",
            fork=self.module.fresh(),
            test=condition,
            yes=yes,
            no=no,
        )

    def do_break(self, node: Node) -> list[ast.stmt]:
        return self._jump(super().do_break(node))

    def do_continue(self, node: Node) -> list[ast.stmt]:
        return self._jump(super().do_continue(node))

    def do_return(self, node: Node) -> list[ast.stmt]:
        return self._jump(super().do_return(node))

    def _jump(self, code: list[ast.stmt]) -> list[ast.stmt]:
        return [*self.lines("run.require_all()"), *code] if self._branches else code

    def on_both(self, node: Node) -> Typed:
        left, right = (self.translate_as(child, BOOL).code for child in node.children)
        return Typed(self._choice(left, right, expression("False")), BOOL)

    def on_either(self, node: Node) -> Typed:
        left, right = (self.translate_as(child, BOOL).code for child in node.children)
        return Typed(self._choice(left, expression("True"), right), BOOL)

    def on_conditional(self, node: Node) -> Typed:
        plain = super().on_conditional(node)
        assert isinstance(plain.code, ast.IfExp)
        return Typed(self._choice(plain.code.test, plain.code.body, plain.code.orelse), plain.type)

    def _choice(self, test: ast.expr, yes: ast.expr, no: ast.expr) -> ast.expr:
        return self.formula("run.choose(test, lambda: yes, lambda: no)", test=test, yes=yes, no=no)

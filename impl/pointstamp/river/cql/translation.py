"""From the text of a CQL program to a Brooklet program."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lark import Token

from pointstamp.river.cql import declarations
from pointstamp.river.cql.algebra import Algebra, Relation, Stream
from pointstamp.river.cql.annotating import Stated, stated_by
from pointstamp.river.cql.feeding import Declared
from pointstamp.river.cql.operators.streams import relation_records, stream_records
from pointstamp.river.cql.plan import Plan, Step
from pointstamp.river.cql.queries import Queries
from pointstamp.river.cql.scope import Constant, Field, Scope
from pointstamp.river.cql.undeclared import guess_inputs
from pointstamp.river.cql.wiring import Result, wire
from pointstamp.river.expressions import EXPRESSIONS
from pointstamp.river.expressions.translator import Node
from pointstamp.river.program import Program
from pointstamp.syntax.parsing import Grammar, span_of
from pointstamp.syntax.source import ProgramError, Source

GRAMMAR = Grammar(EXPRESSIONS, Path(__file__).with_name("cql.lark"))

DEFAULT_OUTPUT = "result"


def translate(source: Source, params: Mapping[str, Any]) -> Program:
    """Each of `params` replaces the default of the ``param`` that has its name."""
    return _Translation(source, params).program(GRAMMAR.parse(source))


class _Translation:
    def __init__(self, source: Source, params: Mapping[str, Any]) -> None:
        self._given = {name: str(value) for name, value in params.items()}
        self._parameters: dict[str, Constant] = {}
        self._scope = Scope(source, self._parameters)
        self._algebra = Algebra(Plan())
        self._named: dict[str, Stream | Relation] = {}
        self._queries = Queries(self._algebra, self._scope, self._named)
        self._inputs: list[Declared] = []
        self._results: list[Result] = []
        self._stated: dict[str, Stated] = {}
        self._read: set[str] = set()
        """The names that some query reads."""

    def program(self, tree: Node) -> Program:
        source = self._scope.source
        origins = (node.children[0] for node in tree.find_data("source"))
        self._read = {origin for origin in origins if isinstance(origin, Token)}
        if not any(tree.find_data("input")):
            self._guess_inputs(tree)
        for annotations, node in (statement.children for statement in tree.children):
            if node.data in ("definition", "bare"):
                self._define(node, annotations)
            elif annotations.children:
                raise self._scope.error(annotations, "only a query can have annotations")
            elif node.data == "input":
                self._declare(node)
            else:
                self._parameter(node)
        if unknown := [name for name in self._given if name not in self._parameters]:
            known = ", ".join(self._parameters) or "none"
            raise ProgramError(f"{source.name} has no parameter {unknown[0]!r}; it has: {known}")
        if not self._results:
            end = len(source.text.rstrip())
            raise source.span(end, end).error("the program has no query that is an output")
        return wire(self._inputs, self._algebra.plan.steps, self._results, self._stated)

    # Parameters and inputs

    def _parameter(self, node: Node) -> None:
        name = node.children[0]
        if name in self._parameters or name == "optimise":
            raise self._scope.error(name, f"there is already a parameter {str(name)!r}")
        given = self._given.get(name)
        self._parameters[str(name)] = declarations.parameter(self._scope, node, given)

    def _declare(self, node: Node) -> None:
        name, shape = node.children[:2]
        self._check_new(name, name)
        fields = declarations.fields_of(self._scope, shape)
        self._add_input(declarations.declared_input(self._scope, node, fields), fields)

    def _guess_inputs(self, tree: Node) -> None:
        defined = {node.children[1] for node in tree.find_data("definition")}
        defined |= {node.children[0] for node in tree.find_data("parameter")}
        for name, guess in guess_inputs(tree, defined).items():
            if not guess.fields:
                message = f"declare this input, like {name} : {{id : int; text : string}} stream;"
                raise self._scope.error(guess.place, message)
            self._add_input(
                declarations.input_of(name, guess.fields, guess.is_stream), guess.fields
            )

    def _add_input(self, declared: Declared, fields: tuple[Field, ...]) -> None:
        step = Step(declared.name, keeps_input_order=True)
        self._inputs.append(declared)
        self._named[declared.name] = (
            Stream(step, fields) if declared.is_stream else Relation(step, fields, only_grows=True)
        )

    def _check_new(self, name: str, place: Node) -> None:
        if name in self._named:
            hint = "" if isinstance(place, Token) else "; name this query, as in NAME = select ..."
            raise self._scope.error(place, f"{str(name)!r} is already declared{hint}")

    # Queries

    def _define(self, node: Node, annotations: Node) -> None:
        is_bare = node.data == "bare"
        view, token, shape, query = (None, None, None, *node.children) if is_bare else node.children
        name = str(token or DEFAULT_OUTPUT)
        place: Node = token or query
        self._check_new(name, place)
        plan = self._algebra.plan
        plan.begin(name, span_of(self._scope.source, place))
        earlier = len(plan.steps)
        result = self._as_declared(self._queries.translate(query), shape, query)
        self._named[name] = result
        if not view and (isinstance(result, Stream) or name not in self._read):
            self._add_result(name, result, shape)
        self._stated[name] = stated_by(self._scope, annotations, plan.steps[earlier:])

    def _as_declared(
        self, result: Stream | Relation, shape: Node | None, query: Node
    ) -> Stream | Relation:
        """As in CQL, a relation that only grows stands for the stream of its new rows."""
        if shape:
            fields = declarations.fields_of(self._scope, shape)
            result = self._queries.conformed(result, fields, query)
        if shape and not declarations.is_stream(shape):
            if isinstance(result, Stream):
                raise self._scope.error(query, "this is a stream, but is declared as a relation")
            return result
        if isinstance(result, Relation) and result.only_grows:
            return self._algebra.stream("istream", result)
        if isinstance(result, Relation) and shape:
            message = "this is a relation; istream, dstream or rstream would make it a stream"
            raise self._scope.error(query, message)
        return result

    def _add_result(self, name: str, result: Stream | Relation, shape: Node | None) -> None:
        columns = ["time"] if isinstance(result, Stream) else ["time", "change"]
        names = [each.name for each in result.fields]
        for each in names:
            if each in columns and shape:
                message = f"an output has its own column {each!r}; give the field another name"
                raise self._scope.error(shape, message)
            column = each
            while column in columns or (column != each and column in names):
                column = f"row_{column}"
            columns.append(column)
        if isinstance(result, Stream):
            self._results.append(Result(name, result.step, tuple(columns), stream_records))
        else:
            changes = self._algebra.changes(result)
            self._results.append(Result(name, changes, tuple(columns), relation_records))

"""From the text of a ``.brooklet`` file to a program."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lark import Token, Tree

from pointstamp import Dataflow, InputError
from pointstamp.river.brooklet.annotations import annotations_of
from pointstamp.river.brooklet.functions import checked, function_named, load_module
from pointstamp.river.brooklet.values import parameter_like, value_of
from pointstamp.river.order import racing_queues
from pointstamp.river.program import Input, Operator, Output, Program
from pointstamp.river.topology import Topology
from pointstamp.river.validation import validate
from pointstamp.syntax.parsing import Grammar, span_of
from pointstamp.syntax.source import Source, Span, suggestion

GRAMMAR = Grammar(Path(__file__).with_name("brooklet.lark"))

_TYPES = {"int": int, "float": float, "string": str, "bool": bool}
_END_PORT = "end"


def translate(source: Source, params: Mapping[str, str]) -> Program:
    """A parameter replaces the first value of the variable of its name."""
    return _Translation(source).program(params)


class _Translation:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._tree = GRAMMAR.parse(source)
        self._modules = [load_module(self._span(name)) for (name,) in self._all("functions")]
        self._columns: dict[str, tuple[str, ...]] = {}
        self._producers: dict[str, Span] = {}
        self._consumers: dict[str, Span] = {}
        self._calls: Counter[str] = Counter()
        self._used: dict[str, Span] = {}
        """Where each variable is first read or written."""

    def program(self, params: Mapping[str, str]) -> Program:
        inputs = [self._input(*node.children) for nodes in self._all("inputs") for node in nodes]
        if not inputs:
            raise self._source.span(0, 0).error("the program has no input; declare one: input a;")
        outputs = [self._output(*node.children) for nodes in self._all("outputs") for node in nodes]
        primed = self._queues()
        operators = tuple(self._operator(*parts) for parts in self._all("operator"))
        self._check_queues()
        variables = self._variables(operators, params)
        program = Program(tuple(inputs), tuple(outputs), operators, variables, primed=primed)
        validate(program)
        racing = racing_queues(Topology(program))
        outputs = [replace(each, order_dependent=each.queue in racing) for each in outputs]
        return replace(program, outputs=tuple(outputs))

    def _all(self, kind: str) -> Iterator[list[Any]]:
        """The parts of each statement of this kind."""
        statements = (node for node in self._tree.children if isinstance(node, Tree))
        return (node.children for node in statements if node.data == kind)

    def _span(self, node: Tree[Any] | Token) -> Span:
        return span_of(self._source, node)

    def _input(self, name: Token, typed: Tree[Any] | None, sample: Tree[Any] | None) -> Input:
        queue = self._attach(name, self._producers, "producer")
        columns = None
        if typed is not None:
            pairs: list[Any] = [column.children for column in typed.children]
            names = self._name_columns(name, [column for column, _ in pairs])
            types = [self._type(kind) for _, kind in pairs]
            columns = dict(zip(names, types, strict=True))
        if sample is None:
            return Input(queue, columns=columns)
        epochs = value_of(self._source, sample)
        if not all(isinstance(epoch, list) for epoch in epochs):
            raise self._span(sample).error("a sample is a list of epochs, like [[1, 2], [3]]")
        try:
            Dataflow().input(queue, columns, sample=epochs)
        except InputError as error:
            raise self._span(sample).error(str(error)) from None
        return Input(queue, columns=columns, sample=epochs)

    def _type(self, name: Token) -> type:
        if name not in _TYPES:
            raise self._span(name).error(f"there is no such type; try {', '.join(_TYPES)}")
        return _TYPES[name]

    def _output(self, name: Token, columns: Tree[Any] | None) -> Output:
        queue = self._attach(name, self._consumers, "consumer")
        names = None if columns is None else self._name_columns(name, columns.children)
        return Output(queue, queue, names)

    def _queues(self) -> dict[str, list[Any]]:
        """Notes their columns, and returns the items of those that are primed."""
        primed = {}
        for name, columns, items in self._all("queue"):
            if columns is not None:
                self._name_columns(name, columns.children)
            if items is not None:
                if name in primed:
                    raise self._span(name).error("this queue already has its first items")
                primed[str(name)] = value_of(self._source, items)
        return primed

    def _name_columns(self, queue: Token, names: list[Any]) -> tuple[str, ...]:
        columns = tuple(map(str, names))
        if self._columns.setdefault(str(queue), columns) != columns:
            raise self._span(queue).error("this queue already has other columns")
        seen: set[str] = set()
        for name in names:
            if name in seen:
                raise self._span(name).error("there is already a column of this name")
            seen.add(name)
        return columns

    def _operator(
        self, annotations: Tree[Any], results: Tree[Any], name: Token, arguments: Tree[Any]
    ) -> Operator:
        ports, reads = self._operands(arguments)
        produced, writes = self._operands(results)
        hears_ends = ports[-1:] == [_END_PORT]
        ports = ports[:-1] if hears_ends else ports
        inputs = tuple(self._attach(each, self._consumers, "consumer") for each in ports)
        outputs = tuple(self._attach(each, self._producers, "producer") for each in produced)
        function = function_named(self._span(name), self._modules, len(reads))
        self._calls[name] += 1
        return Operator(
            str(name) if self._calls[name] == 1 else f"{name}-{self._calls[name]}",
            checked(function, len(outputs), len(writes)),
            inputs,
            outputs,
            reads,
            writes,
            annotations_of(self._source, annotations, [self._columns.get(q) for q in inputs]),
            hears_ends,
            self._span(name),
        )

    def _operands(self, node: Tree[Any]) -> tuple[list[Token], tuple[str, ...]]:
        """The queues, and the names of the variables."""
        queues: list[Token] = []
        variables: list[str] = []
        for token in node.children:
            assert isinstance(token, Token)
            if token.type == "VARIABLE":
                variables.append(token[1:])
                self._used.setdefault(token[1:], self._span(token))
            elif variables:
                raise self._span(token).error("queues come before variables")
            else:
                queues.append(token)
        return queues, tuple(variables)

    def _attach(self, queue: Token, ends: dict[str, Span], role: str) -> str:
        span = self._span(queue)
        if queue == _END_PORT:
            raise span.error("end is no queue; it can only follow an operator's input queues")
        if queue in ends:
            line = ends[queue].line
            raise span.error(f"a queue has one {role}, and this has another on line {line}")
        ends[str(queue)] = span
        return str(queue)

    def _check_queues(self) -> None:
        unread = [queue for queue in self._producers if queue not in self._consumers]
        for queue, span in self._consumers.items():
            if queue not in self._producers:
                raise span.error(f"this queue has no producer{suggestion(queue, unread)}")
        for queue in unread:
            raise self._producers[queue].error("this queue has no consumer")
        for name, *_ in self._all("queue"):
            if name not in self._producers:
                hint = suggestion(name, self._producers)
                raise self._span(name).error(f"nothing uses this queue{hint}")

    def _variables(
        self, operators: tuple[Operator, ...], params: Mapping[str, str]
    ) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for token, value in self._all("variable"):
            name, span = token[1:], self._span(token)
            if name in values:
                raise span.error("this variable already has a first value")
            if name not in self._used:
                raise span.error(f"no operator uses this variable{suggestion(name, self._used)}")
            values[name] = value_of(self._source, value)
        known = {*values, *(name for operator in operators for name in operator.writes)}
        for name, span in self._used.items():
            if name not in known:
                raise span.error(f"this variable never gets a value{suggestion(name, known)}")
        for name, text in params.items():
            if name not in values:
                hint = suggestion(name, values)
                raise InputError(f"{self._source.name} has no parameter {name!r}{hint}")
            values[name] = parameter_like(values[name], name, text, self._used[name])
        return values

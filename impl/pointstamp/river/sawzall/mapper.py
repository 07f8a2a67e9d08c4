"""The whole program as one Python function, which runs it on each record of a block."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from xxhash import xxh3_64_intdigest

from pointstamp.river.expressions.functions import Signature
from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import FLOAT, INT, STRING, Scalar, Type
from pointstamp.river.program import Function
from pointstamp.river.sawzall import times
from pointstamp.river.sawzall.aggregators import IntegerSum
from pointstamp.river.sawzall.definitions import Definitions
from pointstamp.river.sawzall.records import INPUT, Records
from pointstamp.river.sawzall.tables import Table, fault_in
from pointstamp.river.sawzall.types import TIME, Tuple, is_flat
from pointstamp.river.sawzall.undefined import UNDEFINED, reason_for, undefined
from pointstamp.syntax.source import Source, Span

UNDEFINED_OUTPUT = "undefined"
UNDEFINED_COLUMNS = ("line", "column", "reason", "record")

_EACH_RECORD = """
for record in records:
    try:
        body
    except returned:
        pass
    except undefined as error:
        stop(record, error)
"""
_SOLE_ENTRY = """
entry = table[()]
loop
if not entry: del table[()]
"""
_EXACT_AS_FLOAT = """
if number.bit_length() > 53:
    undefined("the number is too large for a quantile table")
"""
_ORDERED = "x + 0.0 if (x := number) - x == 0.0 else undefined('the number is not finite')"
"""A float that can be added and ordered. Adding 0 makes one value of the two zeros."""
_FROM_LINE: dict[Type, Callable[[str], Any]] = {INT: int, FLOAT: float, TIME: times.from_text}


class _Returned(Exception):  # noqa: N818
    """A record's program ended inside a loop."""


class Mapper(Definitions):
    def __init__(self, source: Source, tree: Node, params: Mapping[str, Any]) -> None:
        super().__init__(source, tree, params)
        self.tables: dict[str, Table] = {}
        self._gathered: dict[str, ast.Name] = {}
        self._sole_entries: dict[str, ast.Name] = {}
        """Of the tables with no index. Each is looked up once for a block."""
        self._record, self._offers = self.module.fresh(), self.module.fresh()
        self._record_type: Type | None = None
        self._body = [line for node in tree.children for line in self.statement(node)]
        self.records = Records(self._record_type or STRING)

    def function(self) -> Function:
        """It sends an item for each table, and then one of the records that it had to stop."""
        records, stop = self.module.fresh(), self.module.fresh()
        body = self._body
        if any(table.kind == "sample" for table in self.tables.values()):
            body = [*statements("offers = 0", offers=self._offers), *body]
        loop = statements(
            _EACH_RECORD,
            record=self._record,
            records=records,
            body=body,
            returned=self.module.refer(_Returned),
            undefined=self.module.refer(UNDEFINED),
            stop=stop,
        )
        for name, entry in self._sole_entries.items():
            loop = statements(_SOLE_ENTRY, entry=entry, table=self._gathered[name], loop=loop)
        run = self.module.function([records, stop, *self._gathered.values()], loop)
        place_of = partial(self.places.of, otherwise=self.source.span(0, 0))
        return _over_blocks(run, list(self.tables.values()), self.records, place_of)

    # The record

    def on_name(self, node: Node) -> Typed:
        return self._input(node, None) if self._is_input(node) else super().on_name(node)

    def translate_as(self, node: Node, wanted: Type) -> Typed:
        if self._is_input(node):
            return self._input(node, wanted)
        return super().translate_as(node, wanted)

    def initial_value(self, node: Node) -> tuple[ast.expr | None, Type]:
        """In ``x: float = input;``, a line is converted."""
        code = node.children[-1]
        if node.data == "declaration" and code is not None and self._is_input(code):
            kind = self.type_of(node.children[1])
            if kind in _FROM_LINE:
                reading = Signature((STRING,), kind, _FROM_LINE[kind])
                return self.apply(reading, [self._input(code, STRING)]).code, kind
        return super().initial_value(node)

    def _is_input(self, node: Node) -> bool:
        return node.data == "name" and node.children[0] == INPUT and INPUT not in self.variables

    def _input(self, node: Node, wanted: Type | None) -> Typed:
        """Its first use gives it its type."""
        span = self.span(node)
        if not self.per_record:
            raise span.error("a function or a static value cannot use the input")
        kind = wanted or self._record_type or STRING
        is_row = isinstance(kind, Tuple) and is_flat(kind) and all(m.name for m in kind.members)
        if isinstance(kind, Scalar) and kind != STRING:
            raise span.error(f"the input is a string, where {kind} is needed")
        if kind != STRING and not is_row:
            raise span.error(f"the input is a string or a tuple of named basic fields, not {kind}")
        if self._record_type not in (None, kind):
            raise span.error(f"the input has already been used as {self._record_type}")
        self._record_type = kind
        return Typed(ast.Name(self._record.id, ast.Load()), kind)

    def do_return(self, node: Node) -> list[ast.stmt]:
        (value,) = node.children
        if self.result is not None:
            if value is None:
                raise self.span(node).error(f"this must return a value of type {self.result}")
            return [ast.Return(self.translate_as(value, self.result).code)]
        if value is not None:
            raise self.span(value).error("only a function returns a value")
        if self._steps:
            return statements("raise returned", returned=self.module.refer(_Returned))
        return [ast.Continue()]

    # Tables

    def do_table(self, node: Node) -> list[ast.stmt]:
        name, kind, size, indices, value, weight = node.children
        self.check_top_level(node, "a table")
        if name in self.tables:
            raise self.span(name).error(f"{str(name)!r} is already a table")
        if name in (INPUT, UNDEFINED_OUTPUT):
            raise self.span(name).error(f"the name {str(name)!r} is reserved")
        with self.statics_only():
            limit = None if size is None else self.evaluate(self.translate_as(size, INT).code, size)
        table = Table(
            str(name),
            str(kind),
            limit,
            tuple(map(self.member, indices.children)),
            self.member(value),
            None if weight is None else self.member(weight),
            self.span(name),
        )
        if fault := fault_in(table):
            raise self.span(kind).error(fault)
        self.tables[table.name] = table
        self._gathered[table.name] = self.module.fresh()
        return []

    def do_emit(self, node: Node) -> list[ast.stmt]:
        """Everything is worked out first, so that an undefined part leaves the table as it was."""
        _, subscripts, value_node, weight_node = node.children
        table = self._emitted_to(node)
        lines: list[ast.stmt] = []
        kinds = [index.type for index in table.indices]
        keys = [self._cell(each) for each in map(self.translate_as, subscripts.children, kinds)]
        value = self.translate_as(value_node, table.value.type)
        cells = [self._cell(each) for each in self._fields(value, lines)]
        if table.kind == "quantile" and value.type == INT:
            number, fail = self._named(cells[0], lines), self.module.refer(undefined)
            lines += statements(_EXACT_AS_FLOAT, number=number, undefined=fail)
            cells = [number]
        parts = {"value": self._named(_packed(cells), lines), "entry": self._entry(table, keys)}
        if table.weight:
            weight = self._cell(self.translate_as(weight_node, table.weight.type))
            if table.kind == "top" and weight_node.data != "integer":
                weight = self.call(_not_negative, INT, weight).code
            parts["weight"] = self._named(weight, lines)
        elif table.kind == "sample":
            lines += statements("offers += 1", offers=self._offers)
            priority = self.call(_priority, INT, self._record, self._offers)
            parts["weight"] = self._named(priority.code, lines)
        if table.aggregator is None:
            return [*lines, *statements("entry.append((value,))", **parts)]
        parts |= {name: ast.Constant(each) for name, each in table.aggregator.constants.items()}
        return [*lines, *statements(table.aggregator.gather, **parts)]

    def _entry(self, table: Table, keys: list[ast.expr]) -> ast.expr:
        if keys or isinstance(table.aggregator, IntegerSum):  # An int is replaced, not changed.
            return expression("table[index]", table=self._gathered[table.name], index=_packed(keys))
        return self._sole_entries.setdefault(table.name, self.module.fresh())

    def _emitted_to(self, node: Node) -> Table:
        name, subscripts, _, weight = node.children
        if not self.per_record:
            raise self.span(node).error("a function cannot emit; return the value")
        if name not in self.tables:
            raise self.span(name).unknown("table", self.tables)
        table = self.tables[name]
        if len(subscripts.children) != len(table.indices):
            wanted = "".join(f"[{index}]" for index in table.indices) or "no index"
            raise self.span(name).error(f"{name} takes {wanted}")
        if (weight is None) != (table.weight is None):
            raise self.span(node).error(
                f"{name} {'needs a' if table.weight else 'takes no'} weight"
            )
        return table

    def _fields(self, value: Typed, lines: list[ast.stmt]) -> list[Typed]:
        if not isinstance(value.type, Tuple):
            return [value]
        if isinstance(value.code, ast.Tuple):
            return list(map(Typed, value.code.elts, (each.type for each in value.type.members)))
        whole = Typed(self._named(value.code, lines), value.type)
        return [self.field_at(whole, number) for number in range(len(value.type.members))]

    def _cell(self, value: Typed) -> ast.expr:
        if value.type != FLOAT:
            return value.code
        fail = self.module.refer(undefined)
        return expression(_ORDERED, x=self.module.fresh(), number=value.code, undefined=fail)

    def _named(self, code: ast.expr, lines: list[ast.stmt]) -> ast.expr:
        if isinstance(code, ast.Constant):
            return code
        name = self.module.fresh()
        lines += statements("name = code", name=name, code=code)
        return name


def _over_blocks(
    run: Callable[..., None],
    tables: list[Table],
    records: Records,
    place_of: Callable[[Exception], Span],
) -> Function:
    def map_block(block: Any, port: int) -> Sequence[Any]:
        stopped = []

        def stop(record: Any, error: Exception) -> None:
            span = place_of(error)
            stopped.append((span.line, span.column, reason_for(error), records.as_text(record)))

        gathered: list[dict[Any, Any]] = [
            table.aggregator.gathering() if table.aggregator else defaultdict(list)
            for table in tables
        ]
        try:
            run(records.of_block(block), stop, *gathered)
        except RecursionError as error:
            raise place_of(error).error("functions call each other too deeply") from None
        return [[item] if item else [] for item in (*map(_item, tables, gathered), stopped)]

    return map_block


def _item(table: Table, gathered: dict[Any, Any]) -> list[Any]:
    """Each index with its summary. A collection needs no reducer, so it has its rows."""
    if table.aggregator is None:
        return table.rows(gathered.items())
    return list(zip(gathered, map(table.aggregator.summarise, gathered.values()), strict=True))


def _packed(cells: list[ast.expr]) -> ast.expr:
    return cells[0] if len(cells) == 1 else ast.Tuple(cells, ast.Load())


def _not_negative(weight: int) -> int:
    if weight < 0:
        raise ValueError("the weight is negative")
    return weight


def _priority(record: Any, offer: int) -> int:
    return xxh3_64_intdigest(ascii(record).encode(), seed=offer)

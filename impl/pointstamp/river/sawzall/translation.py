"""From Sawzall to Brooklet: one mapper, and a reducer for each table that aggregates."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from pointstamp.river.expressions import EXPRESSIONS, STATEMENTS
from pointstamp.river.program import Annotations, Keys, Operator, Output, Program
from pointstamp.river.sawzall.aggregators import Aggregator, Row
from pointstamp.river.sawzall.mapper import UNDEFINED_COLUMNS, UNDEFINED_OUTPUT, Mapper
from pointstamp.river.sawzall.records import INPUT, SAMPLE
from pointstamp.river.sawzall.tables import Table
from pointstamp.river.templates import folding
from pointstamp.syntax.parsing import Grammar
from pointstamp.syntax.source import ProgramError, Source, suggestion

GRAMMAR = Grammar(EXPRESSIONS, STATEMENTS, Path(__file__).with_name("sawzall.lark"))


class Lists:
    """The packing of every queue after the mapper: an item is a list of records."""

    def split(self, item: list[Any], part_of: Callable[[Any], int], parts: int) -> list[Any]:
        shares: list[list[Any]] = [[] for _ in range(parts)]
        for record in item:
            shares[part_of(record)].append(record)
        return shares

    def join(self, items: Sequence[list[Any]]) -> list[Any]:
        return [record for item in items for record in item]


def translate(source: Source, params: Mapping[str, Any]) -> Program:
    """Each parameter replaces the value of the static variable that has its name."""
    tree = GRAMMAR.parse(source)
    try:
        mapper = Mapper(source, tree, params)
        map_block = mapper.function()
    except RecursionError:
        raise source.span(0, 0).error("this program is nested too deeply") from None
    if unknown := [name for name in params if name not in mapper.statics]:
        hint = suggestion(unknown[0], mapper.statics)
        raise ProgramError(f"{source.name} has no static variable {unknown[0]!r}{hint}")
    if not mapper.tables:
        raise source.span(0, 0).error("this program declares no table")

    tables = mapper.tables.values()
    queues = (*map(_emitted, tables), UNDEFINED_OUTPUT)
    annotations = Annotations(parallel=True, commutative=True)
    mapping = Operator("map", map_block, (INPUT,), queues, annotations=annotations)
    reducers = [_reducer(table, table.aggregator) for table in tables if table.aggregator]
    outputs = [Output(table.name, table.name, table.columns, list) for table in tables]
    return Program(
        inputs=(mapper.records.as_input(mapper.statics.get(SAMPLE)),),
        outputs=(*outputs, Output(UNDEFINED_OUTPUT, UNDEFINED_OUTPUT, UNDEFINED_COLUMNS, list)),
        operators=(mapping, *reducers),
        variables={reducer.writes[0]: {} for reducer in reducers},
        packings=dict.fromkeys([*queues, *mapper.tables], Lists()),
    )


def _emitted(table: Table) -> str:
    return f"emit {table.name}" if table.aggregator else table.name


def _reducer(table: Table, aggregator: Aggregator) -> Operator:
    """Its variable has a state for each index, until the epoch ends."""

    def add(states: dict[Any, Any], item: list[tuple[Any, Any]]) -> None:
        merge = aggregator.merge
        for index, summary in item:
            states[index] = merge(states.get(index), summary)

    def finish(states: dict[Any, Any]) -> list[Row]:
        rows = table.rows((index, aggregator.rows(states[index])) for index in sorted(states))
        states.clear()
        return rows

    variable = (f"{table.name} so far",)
    return Operator(
        f"reduce {table.name}",
        folding(add, finish),
        (_emitted(table),),
        (table.name,),
        reads=variable,
        writes=variable,
        annotations=_annotations(table),
        hears_ends=True,
        span=table.span,
    )


def _annotations(table: Table) -> Annotations:
    """Fission pays where there are indices, and merging costs more than sending a summary on."""
    keys = Keys(table.index_columns, (itemgetter(0),)) if table.indices else None
    if keys and table.kind != "sum":
        return Annotations(parallel=True, commutative=True, keys=keys)
    return Annotations(fuse="reduce", commutative=True, keys=keys, group="reduce")

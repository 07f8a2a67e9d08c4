"""Queries: their sources and windows, set operations, and the way back to streams."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from lark import Token

from pointstamp.river.cql.algebra import NOW, Algebra, Range, Relation, Stream
from pointstamp.river.cql.joining import Table
from pointstamp.river.cql.scalars import NULL, RowTranslator, common_type, conjuncts
from pointstamp.river.cql.scope import Column, Field, Scope
from pointstamp.river.cql.selects import Select
from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import fits
from pointstamp.syntax.parsing import span_of
from pointstamp.syntax.source import suggestion

MAX_SOURCES = 32

_OTHER_JOINS = ("right", "full", "outer", "natural", "anti", "semi")

Either = TypeVar("Either", bound=Stream | Relation)


class Queries:
    def __init__(
        self, algebra: Algebra, scope: Scope, named: Mapping[str, Stream | Relation]
    ) -> None:
        self._algebra, self._scope, self._named = algebra, scope, named

    def translate(self, node: Node) -> Stream | Relation:
        if node.data == "select":
            return self._select(node)
        if node.data != "streamed":
            return self._combined(node)
        streamer, query = node.children
        relation = self.translate(query)
        if isinstance(relation, Stream):
            raise self._scope.error(streamer, f"{streamer} takes a relation, and this is a stream")
        return self._algebra.stream(streamer.lower(), relation)

    def conformed(self, result: Either, fields: tuple[Field, ...], place: Node) -> Either:
        """The result with these fields, which are matched by position."""
        if len(fields) != len(result.fields):
            message = f"this gives {len(result.fields)} fields, where {len(fields)} are needed"
            raise self._scope.error(place, message)
        pairs = list(zip(result.fields, fields, strict=True))
        for given, wanted in pairs:
            if given.type != NULL and not fits(given.type, wanted.type):
                message = (
                    f"this gives {given.type} for {wanted.name!r}, where {wanted.type} is needed"
                )
                raise self._scope.error(place, message)
        if all(given.type in (wanted.type, NULL) for given, wanted in pairs):
            return replace(result, fields=fields)
        translator, span = RowTranslator(self._scope), span_of(self._scope.source, place)
        values = [
            translator.convert(translator.at(position, given.type), wanted.type, span)
            for position, (given, wanted) in enumerate(pairs)
        ]
        rows = Relation(result.step, result.fields)
        converted = self._algebra.select(rows, translator.selection([], values), fields)
        return replace(result, step=converted.step, fields=fields)

    def _combined(self, node: Node) -> Stream | Relation:
        """Streams are combined instant by instant."""
        sides = [self.translate(child) for child in node.children]
        left, right = sides
        if type(left) is not type(right):
            message = "one side of this is a stream and the other a relation; they must be alike"
            raise self._scope.error(node, message)
        common = [
            Field(one.name, common_type([one.type, other.type]))
            for one, other in zip(left.fields, right.fields, strict=False)
        ]
        fields = (*common, *left.fields[len(common) :])
        relations = [
            self.conformed(_at_each_instant(side), fields, place)
            for side, place in zip(sides, node.children, strict=True)
        ]
        combined = self._algebra.combine(node.data, *relations)
        return self._algebra.stream("rstream", combined) if isinstance(left, Stream) else combined

    def _select(self, node: Node) -> Stream | Relation:
        head, sources, where, group_by, having = node.children
        *words, items = head.children
        tables, conditions = self._sources(sources.children)
        scope = replace(self._scope, columns=[c for table in tables for c in table.columns])
        conditions += conjuncts(where.children[0]) if where else []
        RowTranslator(scope, scope.columns).test(conditions)  # Checks them before they are divided.
        relation = Select(self._algebra, scope, items).relation(
            tables, conditions, group_by, having
        )
        for word in sorted(filter(None, words), key=lambda word: word.type != "DISTINCT"):
            if word.type != "DISTINCT":
                return self._algebra.stream(word.lower(), relation)
            relation = self._algebra.distinct(relation)
        return relation

    # Sources

    def _sources(self, nodes: Sequence[Node]) -> tuple[list[Table], list[Node]]:
        """The tables, and the conditions of the inner joins among them."""
        if len(nodes) > MAX_SOURCES:
            raise self._scope.error(nodes[MAX_SOURCES], f"a query may have {MAX_SOURCES} sources")
        tables: list[Table] = []
        conditions: list[Node] = []
        columns: list[Column] = []
        for node in nodes:
            source, *on = node.children
            table = self._table(source, taken={column.source for column in columns})
            columns += table.columns
            tests = conjuncts(on[0]) if on else []
            # The condition of a join sees the sources up to its own.
            RowTranslator(replace(self._scope, columns=columns), columns).test(tests)
            tables.append(replace(table, outer_conditions=tests) if node.data == "left" else table)
            conditions += tests if node.data == "inner" else []
        return tables, conditions

    def _table(self, node: Node, taken: set[str]) -> Table:
        origin, window, alias = node.children
        is_named = isinstance(origin, Token)
        name = str(alias.children[0] if alias else origin if is_named else f"query{len(taken) + 1}")
        if alias and name.lower() in _OTHER_JOINS:
            raise self._scope.error(alias, "the joins are inner, cross and left")
        if name in taken:
            raise self._scope.error(node, f"two sources are called {name!r}; rename one with 'as'")
        if is_named and origin not in self._named:
            hint = suggestion(origin, self._named)
            raise self._scope.error(origin, f"{str(origin)!r} is not declared before this{hint}")
        source = self._named[origin] if is_named else self.translate(origin)
        if window and not is_named and isinstance(source, Relation) and source.only_grows:
            source = self._algebra.stream("istream", source)
        relation = self._windowed(source, window)
        return Table(relation, tuple(Column(name, f.name, f.type) for f in relation.fields))

    def _windowed(self, source: Stream | Relation, window: Node | None) -> Relation:
        if isinstance(source, Relation):
            if window:
                raise self._scope.error(
                    window, "only a stream has a window, and this is a relation"
                )
            return source
        if window is None or window.data == "unbounded":
            return Relation(source.step, source.fields, only_grows=True)
        if window.data == "now":
            return Relation(source.step, source.fields, NOW)
        *partition_by, size, step = window.children
        slide = self._scope.number(step, least=1) if step else 1
        if window.data == "range":
            return Relation(source.step, source.fields, Range(self._scope.number(size, 0), slide))
        names = [each.name for each in source.fields]
        by = partition_by[0].children if partition_by[0] else []
        for name in by:
            if name not in names:
                raise span_of(self._scope.source, name).unknown("field", names)
        positions = tuple(names.index(name) for name in by)
        return self._algebra.last_rows(source, self._scope.number(size, 1), slide, positions)


def _at_each_instant(result: Stream | Relation) -> Relation:
    return result if isinstance(result, Relation) else Relation(result.step, result.fields, NOW)

"""One ``select``, from the relations that it reads to the relation that it gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lark import Token, Tree

from pointstamp.river.cql.algebra import Algebra, Relation
from pointstamp.river.cql.grouping import GroupTranslator
from pointstamp.river.cql.joining import Joining, Table
from pointstamp.river.cql.scalars import RowTranslator, has_aggregate, is_aggregate
from pointstamp.river.cql.scope import Column, Field, Scope, subtrees
from pointstamp.river.expressions.translator import Node
from pointstamp.syntax.literals import integer_at
from pointstamp.syntax.parsing import span_of


class Item(NamedTuple):
    node: Node
    name: str


class Select:
    def __init__(self, algebra: Algebra, scope: Scope, items: Node) -> None:
        self._algebra, self._scope = algebra, scope
        self._items = self._named_apart([each for n in items.children for each in self._listed(n)])

    def relation(
        self,
        tables: Sequence[Table],
        conditions: list[Node],
        group_by: Node | None,
        having: Node | None,
    ) -> Relation:
        nodes = [item.node for item in self._items]
        if not (group_by or having or any(map(has_aggregate, nodes))):
            return self._rows(tables, conditions, self._items)
        groups = GroupTranslator(self._scope, self._keys(group_by))
        values = [groups.translate(node) for node in nodes]
        tests = [self._without_aliases(having.children[0])] if having else []
        work = groups.selection(tests, values)
        operands = [Item(node, self._name_of(node)) for node in groups.operands]
        rows = self._rows(tables, conditions, operands)
        fields = tuple(Field(i.name, v.type) for i, v in zip(self._items, values, strict=True))
        summary = self._algebra.aggregate(rows, groups.aggregation)
        return self._algebra.select(summary, work, fields, tests)

    def _rows(self, tables: Sequence[Table], conditions: list[Node], items: list[Item]) -> Relation:
        """The items of each joined row that meets the conditions."""
        joining = Joining(self._algebra, self._scope, conditions)
        wanted = [column for item in items for column in self._scope.columns_in(item.node)]
        table = joining.join(tables, wanted)
        translator = RowTranslator(self._scope, table.columns)
        values = [translator.translate(item.node) for item in items]
        fields = tuple(Field(i.name, v.type) for i, v in zip(items, values, strict=True))
        is_all = tuple(self._scope.column(item.node) for item in items) == table.columns
        if is_all and not joining.conditions:
            return replace(table.relation, fields=fields)
        work = translator.selection(joining.conditions, values)
        return self._algebra.select(table.relation, work, fields, joining.conditions)

    # Items

    def _listed(self, node: Node) -> list[Item]:
        if node.data == "item":
            value, alias = node.children
            return [Item(value, str(alias.children[0]) if alias else self._scope.name_of(value))]
        columns = self._scope.columns
        if node.data == "everything_of":
            if node.children[0].data != "name":
                raise self._scope.error(node, "only the name of a source can come before .*")
            columns = self._scope.columns_of(node.children[0].children[0])
        return [Item(_reference(column, node), column.name) for column in columns]

    def _named_apart(self, items: list[Item]) -> list[Item]:
        """A name that is taken gets that of its source before it, or else a number after it."""
        named: dict[str, Item] = {}
        for position, (node, name) in enumerate(items, 1):
            if name in named and (column := self._scope.column(node)):
                name = f"{column.source}_{name}"
            while name in named:
                name += f"_{position}"
            named[name] = Item(node, name)
        return list(named.values())

    def _name_of(self, node: Node) -> str:
        given = (item.name for item in self._items if item.node is node)
        return next(given, self._scope.name_of(node))

    # Groups

    def _keys(self, group_by: Node | None) -> list[Node]:
        if group_by:
            return [self._key(node) for node in group_by.children]
        return [key for item in self._items for key in self._implied_keys(item.node)]

    def _implied_keys(self, node: Node) -> list[Node]:
        """Without ``group by``, rows are grouped by whatever is selected outside aggregates."""
        if is_aggregate(node):
            return []
        if has_aggregate(node):
            return [key for child in subtrees(node) for key in self._implied_keys(child)]
        if not any(self._scope.columns_in(node)):
            return []
        is_expression = node.data not in ("arguments", "when")
        return (
            [node] if is_expression else [k for c in subtrees(node) for k in self._implied_keys(c)]
        )

    def _key(self, node: Node) -> Node:
        if node.data != "integer":
            return self._without_aliases(node)
        position = integer_at(span_of(self._scope.source, node.children[0]))
        if not 1 <= position <= len(self._items):
            raise self._scope.error(node, f"the query selects no item number {position}")
        return self._items[position - 1].node

    def _without_aliases(self, node: Node) -> Node:
        """A name that is no field's or parameter's may be that of an item."""
        if not isinstance(node, Tree) or node.data == "field":
            return node
        if node.data != "name":
            return Tree(node.data, list(map(self._without_aliases, node.children)), node.meta)
        name = str(node.children[0])
        if self._scope.has(name) or name in self._scope.parameters:
            return node
        return next((item.node for item in self._items if item.name == name), node)


def _reference(column: Column, place: Node) -> Node:
    source = Tree("name", [Token("NAME", column.source)], place.meta)
    return Tree("field", [source, Token("NAME", column.name)], place.meta)

"""From a query's sources and conditions to a chain of joins.

Each condition is tested as early as it can be, an equality becomes a key of its join, and a source
brings only the columns that something reads.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from pointstamp.river.cql.algebra import NOW, Algebra, Relation
from pointstamp.river.cql.operators.joins import Join
from pointstamp.river.cql.scalars import RowTranslator
from pointstamp.river.cql.scope import Column, Field, Scope
from pointstamp.river.expressions.translator import Node


@dataclass(frozen=True)
class Table:
    """A relation, with the columns that its rows have."""

    relation: Relation
    columns: tuple[Column, ...]
    outer_conditions: Sequence[Node] | None = None
    """For the right side of a left join, those after ``on``."""


@dataclass
class Joining:
    algebra: Algebra
    scope: Scope
    conditions: list[Node]
    """Those that are yet to be tested."""
    _reads: dict[int, frozenset[Column]] = field(default_factory=dict)

    def join(self, tables: Sequence[Table], wanted: Iterable[Column]) -> Table:
        """The result has at least the `wanted` columns. Some conditions may remain."""
        if len(tables) == 1:
            return tables[0]
        own = [[] if each.outer_conditions else self._take(each.columns) for each in tables]
        outer = [node for each in tables for node in each.outer_conditions or ()]
        needed = set(wanted).union(*map(self._columns, [*self.conditions, *outer]))
        waiting = [self._narrowed(*pair, needed) for pair in zip(tables, own, strict=True)]
        if not outer:
            waiting.sort(key=lambda each: each.relation.window != NOW)
        joined = waiting.pop(0)
        while waiting:
            related = [each for each in waiting if not outer and self._are_related(joined, each)]
            following = (related or waiting)[0]
            waiting.remove(following)
            joined = self._joined(joined, following)
        return joined

    def _columns(self, node: Node) -> frozenset[Column]:
        if id(node) not in self._reads:
            self._reads[id(node)] = frozenset(self.scope.columns_in(node))
        return self._reads[id(node)]

    def _take(self, columns: Collection[Column]) -> list[Node]:
        """The conditions that need no other columns."""
        known = set(columns)
        taken = [each for each in self.conditions if self._columns(each) <= known]
        self.conditions = [each for each in self.conditions if not self._columns(each) <= known]
        return taken

    def _narrowed(self, table: Table, conditions: list[Node], needed: set[Column]) -> Table:
        kept = tuple(column for column in table.columns if column in needed)
        if kept == table.columns and not conditions:
            return table
        translator = RowTranslator(self.scope, table.columns)
        work = translator.selection(conditions, [translator.read(column) for column in kept])
        fields = tuple(Field(column.name, column.type) for column in kept)
        relation = self.algebra.select(table.relation, work, fields, conditions)
        return replace(table, relation=relation, columns=kept)

    def _are_related(self, left: Table, right: Table) -> bool:
        return any(self._sides(each, left, right) for each in self.conditions)

    def _sides(self, condition: Node, left: Table, right: Table) -> tuple[Node, Node] | None:
        """If the condition equates something of the left with something of the right, those two."""
        if condition.data != "binary" or condition.children[1] not in ("=", "=="):
            return None
        one, _, other = condition.children
        for first, second in ((one, other), (other, one)):
            if self._is_of(first, left) and self._is_of(second, right):
                return first, second
        return None

    def _is_of(self, node: Node, table: Table) -> bool:
        return bool(self._columns(node)) and self._columns(node).issubset(table.columns)

    def _joined(self, left: Table, right: Table) -> Table:
        columns = left.columns + right.columns
        conditions = right.outer_conditions or self._take(columns)
        pairs = [sides for each in conditions if (sides := self._sides(each, left, right))]
        others = [each for each in conditions if not self._sides(each, left, right)]
        lefts, rights = (RowTranslator(self.scope, side.columns) for side in (left, right))
        join = Join(
            lefts.key([lefts.translate(first) for first, _ in pairs]),
            rights.key([rights.translate(second) for _, second in pairs]),
            RowTranslator(self.scope, columns).test(others) if others else None,
            (None,) * len(right.columns) if right.outer_conditions else None,
        )
        names = tuple(self.scope.name_of(first) for first, _ in pairs)
        return Table(self.algebra.join(left.relation, right.relation, join, names), columns)

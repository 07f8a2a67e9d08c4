"""Expressions on groups: their keys, their aggregates, and what is made of those."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from lark import Tree

from pointstamp.river.cql.operators import accumulators
from pointstamp.river.cql.operators.accumulators import Accumulator
from pointstamp.river.cql.operators.aggregation import Aggregation
from pointstamp.river.cql.scalars import RowTranslator, is_aggregate
from pointstamp.river.cql.scope import Scope
from pointstamp.river.expressions.translator import Node, Typed
from pointstamp.river.expressions.types import FLOAT, INT, Scalar, Type

_AGGREGATES = ("count", "sum", "avg", "min", "max")


class GroupTranslator(RowTranslator):
    """Expressions on a row of an `Aggregation`, which is given each aggregate as it is met."""

    def __init__(self, scope: Scope, keys: Sequence[Node]) -> None:
        super().__init__(scope)
        self._checker = RowTranslator(scope, scope.columns)
        self._width = len(keys)
        self._aggregates: list[Callable[[], Accumulator]] = []
        self._known: dict[Hashable, Typed] = {
            scope.meaning(key): self.at(position, self._checker.translate(key).type)
            for position, key in enumerate(keys)
        }
        self.operands = list(keys)
        """What the aggregation needs of each row: the keys, and then the arguments."""

    @property
    def aggregation(self) -> Aggregation:
        return Aggregation(self._width, tuple(self._aggregates))

    def translate(self, node: Node) -> Typed:
        meaning = self.scope.meaning(node)
        if meaning not in self._known and is_aggregate(node):
            self._known[meaning] = self._aggregate(node)
        if meaning in self._known:
            return self._known[meaning]
        if column := self.scope.column(node):
            message = f"{column.name!r} must be in group by, or inside an aggregate"
            raise self.scope.error(node, message)
        return super().translate(node)

    def _aggregate(self, node: Node) -> Typed:
        name, argument = node.children[0].lower(), self._argument(node)
        make, result = self._accumulator(node, name, self._checker.translate(argument).type)
        if node.data == "call_on_distinct":
            make = partial(accumulators.Distinct, make)
        self._aggregates.append(make)
        self.operands.append(argument)
        return self.at(len(self.operands) - 1, result)

    def _argument(self, node: Node) -> Node:
        name = node.children[0].lower()
        if name not in _AGGREGATES:
            raise self.scope.error(node, f"the aggregates are {', '.join(_AGGREGATES)}")
        if node.data == "call_on_distinct":
            return node.children[-1]
        if node.data == "call_on_rows" and name == "count":
            return Tree("true", [])
        if node.data == "call_on_rows" or len(node.children[1].children) != 1:
            raise self.scope.error(node, f"{name} takes one value")
        return node.children[1].children[0]

    def _accumulator(
        self, node: Node, name: str, given: Type
    ) -> tuple[Callable[[], Accumulator], Type]:
        assert isinstance(given, Scalar)
        if name == "count":
            return accumulators.Count, INT
        if name == "min":
            return accumulators.Least, given
        if name == "max":
            return partial(accumulators.Greatest, given.python), given
        if given not in (INT, FLOAT):
            raise self.scope.error(node, f"{name} takes a number, not a value of type {given}")
        adder = accumulators.IntegerSum if given == INT else accumulators.FloatSum
        return partial(adder, name == "avg"), FLOAT if name == "avg" else given

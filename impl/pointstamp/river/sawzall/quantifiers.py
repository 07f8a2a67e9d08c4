"""The ``when`` statement, whose variables range over the indices that its condition uses."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import LiteralString

from pointstamp.river.expressions.python import expression, statements
from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import BOOL, INT, Type
from pointstamp.river.sawzall.statements import Statements, names_in
from pointstamp.river.sawzall.types import Map
from pointstamp.river.sawzall.undefined import holds

_LOOPS: dict[str, LiteralString] = {
    "each": "for variable in candidates: inner",
    "some": "met = False\nfor variable in candidates:\n inner\n if met: break",
    "all": "met = True\nfor variable in candidates:\n inner\n if not met: break",
}


@dataclass(frozen=True)
class _Range:
    name: str
    quantifier: str
    variable: ast.Name
    candidates: ast.expr


class Quantifiers(Statements):
    def do_when(self, node: Node) -> list[ast.stmt]:
        *declared, condition, body = node.children
        self.check_room_for_loops(node, len(declared))
        met = self.module.fresh()
        with self.scope():
            ranges = self._ranges(declared, condition)
            delayed = expression("lambda: test", test=self.translate_as(condition, BOOL).code)
            test = statements("met = test", met=met, test=self.call(holds, BOOL, delayed).code)
            # From the first `all` on, a variable has no one value that the body could use.
            seen = list(takewhile(lambda each: each.quantifier != "all", ranges))
            for hidden in ranges[len(seen) :]:
                del self.variables[hidden.name]
            repeats = sum(each.quantifier == "each" for each in ranges)
            self._steps += [[]] * repeats
            lines = self.scoped(body)
            del self._steps[len(self._steps) - repeats :]
        search = _nested(ranges[repeats:], met, test)
        acting = statements("search\nif met: lines", search=search, met=met, lines=lines)
        return _nested(ranges[:repeats], met, acting)

    def _ranges(self, declared: Sequence[Node], condition: Node) -> list[_Range]:
        ranges: list[_Range] = []
        for number, node in enumerate(declared):
            name, quantifier, type_node = node.children
            if quantifier not in _LOOPS:
                raise self.span(quantifier).error("a quantifier is each, some or all")
            if quantifier == "each" and ranges and ranges[-1].quantifier != "each":
                raise self.span(quantifier).error("each must come before some and all")
            kind = self.type_of(type_node)
            unbound = [each.children[0] for each in declared[number:]]
            candidates = self._candidates(name, kind, condition, unbound)
            ranges.append(_Range(str(name), str(quantifier), self.declare(name, kind), candidates))
        return ranges

    def _candidates(
        self, name: str, kind: Type, condition: Node, unbound: Collection[str]
    ) -> ast.expr:
        """The indices of the first array, string or map that the condition indexes by `name`."""
        for node in condition.iter_subtrees_topdown():
            if node.data != "index" or not _is_name(node.children[1], name):
                continue
            if names_in(node.children[0]).isdisjoint(unbound):
                base = self.translate(node.children[0])
                index_type = base.type.key if isinstance(base.type, Map) else INT
                if kind != index_type:
                    raise self.span(node).error(f"this index is of type {index_type}, not {kind}")
                if isinstance(base.type, Map):
                    return expression("sorted(base)", base=base.code)
                return expression("range(len(base))", base=base.code)
        raise self.span(condition).error(f"this must index an array or a map by {name}")


def _nested(ranges: Sequence[_Range], met: ast.Name, inner: list[ast.stmt]) -> list[ast.stmt]:
    for each in reversed(ranges):
        loop = _LOOPS[each.quantifier]
        inner = statements(
            loop, variable=each.variable, candidates=each.candidates, met=met, inner=inner
        )
    return inner


def _is_name(node: Node, name: str) -> bool:
    return bool(node.data == "name" and node.children[0] == name)

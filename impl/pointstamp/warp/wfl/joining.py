"""`join` and `sub_flow`."""

from abc import ABC
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa

from pointstamp.syntax.source import Span
from pointstamp.warp import plan as stages
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.coercion import as_type
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Filtered, Flow, Held, Mapped, Stored
from pointstamp.warp.wfl.indexing import Lookup, combined
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.pruning import (
    Need,
    pruned_formula,
    within,
)
from pointstamp.warp.wfl.signatures import TEXT
from pointstamp.warp.wfl.terms import Field, Record, Term, Variable, VirtualFields, rewritten
from pointstamp.warp.wfl.types import common, describe, is_record
from pointstamp.warp.wfl.values import CALLABLE, Value, describe_value


@dataclass(frozen=True, eq=False)
class Paired(Flow, ABC):
    left: Flow
    right: Flow

    @property
    def sources(self) -> tuple[Flow, ...]:
        return self.left, self.right

    @property
    def row_type(self) -> pa.StructType:
        return pa.struct([("left", self.left.row_type), ("right", self.right.row_type)])

    @property
    def virtual(self) -> VirtualFields:
        sides = {"left": self.left.virtual, "right": self.right.virtual}
        return {f"{side}.{name}": sides[side][name] for side in sides for name in sides[side]}

    def _sides(
        self, need: Need, left_uses: Need, right_uses: Need
    ) -> tuple[pa.Schema, stages.Stage, stages.Stage]:
        left = self.left.stage(within(need, "left") | left_uses or self.left.first_field)
        right = self.right.stage(within(need, "right") | right_uses or self.right.first_field)
        schema = pa.schema([("left", pa.struct(left.schema)), ("right", pa.struct(right.schema))])
        return schema, left, right


@dataclass(frozen=True, eq=False)
class Joined(Paired):
    left_key: Formula
    right_key: Formula
    strategy: Literal["hash", "broadcast"]

    @property
    def is_ordered(self) -> bool:
        return False

    def stage(self, need: Need) -> stages.Stage:
        left_key, left_uses = pruned_formula(self.left_key)
        right_key, right_uses = pruned_formula(self.right_key)
        sides = self._sides(need, left_uses, right_uses)
        return stages.Join(*sides, left_key, right_key, self.strategy)


@dataclass(frozen=True, eq=False)
class LookedUp(Paired):
    lookup: Lookup

    def stage(self, need: Need) -> stages.Stage:
        lookup, uses = self.lookup.pruned()
        schema, left, right = self._sides(need, uses, frozenset())
        assert isinstance(right, stages.Scan)
        return stages.SubFlow(schema, left, right, lookup)


def join(call: Invocation) -> Flow:
    call.expect(3, 5, 'other, p => p.key, q => q.key, (p, q) => {...}, "broadcast"')
    other = call.other_flow(0)
    left, right = call.formula(1), call.formula(2, other.row())
    left_key, right_key = _alike(left.body, right.body, call.at(2))
    options = {index: call.value(index) for index in range(3, len(call.arguments))}
    strategy: Literal["hash", "broadcast"] = "broadcast" if isinstance(other, Held) else "hash"
    if options and not isinstance(options[last := max(options)], CALLABLE):
        del options[last]
        if (asked := call.constant(last, TEXT)) not in ("hash", "broadcast"):
            raise call.at(last).error('a join\'s strategy is "hash" or "broadcast"')
        strategy = asked
    if len(options) > 1:
        raise call.at(4).error('a join\'s strategy is "hash" or "broadcast"')
    keys = Formula(left.row, left_key), Formula(right.row, right_key)
    pairs = Joined(call.flow, other, *keys, strategy)
    return _combined(call, pairs, 3, options[3]) if options else pairs


def sub_flow(call: Invocation) -> Flow:
    call.expect(1, 2, 'p => fdb("roads").find(id == p.road), (p, road) => {...}')
    outer, earlier = call.flow.row(), call.compiler.partner
    call.compiler.partner = outer
    try:
        inner = call.on_row(0, outer)
    finally:
        call.compiler.partner = earlier
    if not isinstance(inner, Flow):
        raise call.at(0).error(f"this must give a flow, not {describe_value(inner)}")
    pairs = _pairs(call.flow, outer, inner, call.at(0))
    return _combined(call, pairs, 1, call.value(1)) if len(call.arguments) > 1 else pairs


def _pairs(left: Flow, outer: Variable, inner: Flow, span: Span) -> Flow:
    """The lookup pairs the rows, and the inner flow's filters and maps then work on the pairs."""
    if isinstance(inner, Stored):
        varying = [lookup for lookup in inner.lookups if lookup.variables]
        if not varying:
            raise span.error(
                "this needs a find that compares a field with the outer row, "
                "as in find(id == p.road)"
            )
        if any(variable is not outer for lookup in varying for variable in lookup.variables):
            raise span.error("this uses the row of another sub_flow")
        fixed = tuple(lookup for lookup in inner.lookups if not lookup.variables)
        lookup = combined("and", varying) if len(varying) > 1 else varying[0]
        return LookedUp(left, replace(inner, lookups=fixed), lookup)
    if not isinstance(inner, Filtered | Mapped):
        raise span.error("this must be fdb(...), with only find, filter and map after it")
    pairs = _pairs(left, outer, inner.source, span)
    pair = pairs.row()
    formula = inner.test if isinstance(inner, Filtered) else inner.formula
    sides: dict[Term, Term] = {outer: Field(pair, "left"), formula.row: Field(pair, "right")}
    if any(variable not in sides for variable in formula.body.variables):
        raise span.error("this uses the row of another sub_flow")
    body = rewritten(formula.body, sides.get)
    if isinstance(inner, Filtered):
        return Filtered(pairs, Formula(pair, body))
    return Mapped(pairs, Formula(pair, Record({"left": sides[outer], "right": body})))


def _combined(call: Invocation, pairs: Flow, index: int, function: Value) -> Flow:
    pair, span = pairs.row(), call.at(index)
    value = call.compiler.apply(function, [Field(pair, "left"), Field(pair, "right")], span)
    body = records.as_record(call.compiler.as_term(value, span), span)
    return Mapped(pairs, call.checked(Formula(pair, body), index))


def _alike(left: Term, right: Term, span: Span) -> tuple[Term, Term]:
    """The keys in one type. The fields of records are matched by position."""
    if is_record(left.type) and is_record(right.type) and len(left.type) == len(right.type):
        lefts, rights = records.fields_of(left, span), records.fields_of(right, span)
        pairs = {
            name: _alike(one, other, span)
            for (name, one), other in zip(lefts.items(), rights.values(), strict=True)
        }
        return (
            Record({name: pair[0] for name, pair in pairs.items()}),
            Record({name: pair[1] for name, pair in pairs.items()}),
        )
    if (type_ := common(left.type, right.type)) is None:
        raise span.error(
            f"this key is {describe(right.type)}, but the other is {describe(left.type)}"
        )
    return as_type(left, type_, span), as_type(right, type_, span)

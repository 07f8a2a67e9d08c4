"""`flatten`: a row for each element of a list."""

from dataclasses import dataclass

import pyarrow as pa

from pointstamp.syntax.source import Span
from pointstamp.warp import plan as stages
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.calls import extended
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Derived, Flow
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.pruning import (
    Need,
    pruned_formula,
)
from pointstamp.warp.wfl.terms import Field, Term, VirtualFields
from pointstamp.warp.wfl.transforms import Flattener
from pointstamp.warp.wfl.types import describe, is_list, is_record


@dataclass(frozen=True, eq=False)
class Flattened(Derived):
    formula: Formula

    @property
    def row_type(self) -> pa.StructType:
        return self.formula.body.type.value_type

    @property
    def virtual(self) -> VirtualFields:
        return {}

    def stage(self, need: Need) -> stages.Stage:
        formula, uses = pruned_formula(self.formula, need or self.first_field)
        schema = self.schema_for(need)
        source, function = self.source.stage(uses), Flattener(formula, schema)
        return stages.Transform(schema, source, "flatten", function, (), formula.is_costly)


def flatten(call: Invocation) -> Flow:
    call.expect(0, 1, "p => p.stops")
    row = call.flow.row()
    target, span = (call.formula(0, row).body, call.at(0)) if call.arguments else (row, call.span)
    if is_record(target.type):
        rows = _side_by_side(target, span)
    elif not is_list(target.type):
        raise span.error(f"a list is needed here, not {describe(target.type)}")
    elif _is_field_of(target, row):
        rows = extended([target], [True], lambda each: _replaced(target, each[0], span), span)
    else:
        rows = extended([target], [True], lambda each: records.as_record(each[0], span), span)
    return Flattened(call.flow, Formula(row, rows))


def _side_by_side(record: Term, span: Span) -> Term:
    fields = records.fields_of(record, span)
    repeated = [is_list(term.type) for term in fields.values()]
    if not any(repeated):
        raise span.error(f"{describe(record.type)} has no list to flatten")

    def row(values: list[Term]) -> Term:
        return records.record(dict(zip(fields, values, strict=True)), span)

    return extended(list(fields.values()), repeated, row, span)


def _is_field_of(term: Term, row: Term) -> bool:
    return term is row or (isinstance(term, Field) and _is_field_of(term.arguments[0], row))


def _replaced(field: Term, value: Term, span: Span) -> Term:
    """The row, with another value in one of its fields."""
    if not isinstance(field, Field):
        return value
    (parent,) = field.arguments
    changed = records.record({**records.fields_of(parent, span), field.name: value}, span)
    return _replaced(parent, changed, span)

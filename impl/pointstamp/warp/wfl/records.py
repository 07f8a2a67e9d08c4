"""Making records and lists, and reading fields."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.support.arrays import lists_of
from pointstamp.syntax.source import Span, suggestion
from pointstamp.warp.wfl.calls import extended, storable
from pointstamp.warp.wfl.coercion import unified
from pointstamp.warp.wfl.evaluation import folded
from pointstamp.warp.wfl.terms import Call, Constant, Field, Record, Term
from pointstamp.warp.wfl.types import Type, describe, extent, is_list, is_record

MAX_TYPE_DEPTH = 32
MAX_TYPE_WIDTH = 10_000


def field_names(term: Term) -> list[str]:
    """Also those of the records in a list."""
    type_ = term.type
    while is_list(type_):
        type_ = type_.value_type
    stored = [field.name for field in type_] if is_record(type_) else []
    return stored + [name for name in term.virtual if "." not in name]


def has_field(term: Term, name: str) -> bool:
    return term.type.get_field_index(name) >= 0 or name in term.virtual


def member(term: Term, name: str, span: Span) -> Term:
    if is_list(term.type):
        return extended([term], [True], lambda each: member(each[0], name, span), span)
    if not is_record(term.type):
        raise span.error(f"{describe(term.type)} has no fields")
    if not has_field(term, name):
        hint = suggestion(name, field_names(term)) or f" in {describe(term.type)}"
        raise span.error(f"there is no field {name!r}{hint}")
    if term.type.get_field_index(name) < 0:
        value = term.virtual[name](term, span)
        value.origin = term, name
        return value
    if isinstance(term, Record):
        return term.fields[name]
    if isinstance(term, Constant):
        column = pc.struct_field(term.column, [term.type.get_field_index(name)])
        return Constant(column.type, column)
    return Field(term, name)


def fields_of(term: Term, span: Span) -> dict[str, Term]:
    return {field.name: member(term, field.name, span) for field in term.type}


def record(fields: Mapping[str, Term], span: Span) -> Term:
    made = Record({name: storable(term, "a record", span) for name, term in fields.items()})
    check_extent(made.type, span)
    if made.variables:
        return made
    return folded(Call(made.type, "record", lambda value: value, [made], span))


def as_record(term: Term, span: Span, name: str = "value") -> Term:
    """A value that is no record becomes the only field of one, named as it was if it had a name."""
    if is_record(term.type):
        return term
    return record({term.name if isinstance(term, Field) else name: term}, span)


def array(items: Sequence[Term], span: Span) -> Term:
    if not items:
        return Constant.of([], pa.list_(pa.null()))
    items = unified([storable(item, "a list", span) for item in items], span)
    type_ = pa.list_(items[0].type)
    check_extent(type_, span)
    return folded(Call(type_, "array", _side_by_side, items, span))


def check_extent(type_: Type, span: Span) -> None:
    depth, width = extent(type_)
    if depth > MAX_TYPE_DEPTH:
        raise span.error(f"records and lists may be nested at most {MAX_TYPE_DEPTH} deep")
    if width > MAX_TYPE_WIDTH:
        raise span.error(f"a record may have at most {MAX_TYPE_WIDTH:,} fields in all")


def _side_by_side(*items: pa.Array) -> pa.Array:
    rows = len(items[0])
    order = np.arange(rows * len(items)).reshape(len(items), rows).T.ravel()
    return lists_of(pa.concat_arrays(items).take(order), np.full(rows, len(items)))

"""Bringing terms to one type."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.syntax.source import Span
from pointstamp.warp.wfl.columns import converted
from pointstamp.warp.wfl.evaluation import folded
from pointstamp.warp.wfl.terms import Call, Constant, Term
from pointstamp.warp.wfl.types import Opaque, Type, common, describe, family, instant, plain

CONVERSION = "conversion"


def as_type(term: Term, type_: Type, span: Span) -> Term:
    if isinstance(type_, Opaque) or term.type == type_:
        return term
    return folded(Call(type_, CONVERSION, partial(converted, type_=type_), [term], span))


def unified(terms: Sequence[Term], span: Span) -> list[Term]:
    """Constants take the type of what they meet if they fit it, so no column need be converted."""
    leader = next((each for each in terms if each.variables), None)
    leader = leader or next((each for each in terms if family(each.type) != "text"), None)
    if leader is not None:
        terms = [adapted(each, plain(leader.type), span) for each in terms]
    type_ = pa.null()
    for index, term in enumerate(terms):
        wider = common(type_, term.type) if index else plain(term.type)
        if wider is None:
            raise span.error(f"{describe(type_)} does not go with {describe(term.type)}")
        type_ = wider
    return [as_type(term, type_, span) for term in terms]


def adapted(term: Term, type_: Type, span: Span) -> Term:
    """A constant, or constant list, in the given type if that keeps its meaning."""
    if not isinstance(term, Constant) or isinstance(term.type, Opaque) or isinstance(type_, Opaque):
        return term
    if term.type == type_:
        return term
    is_many = family(term.type) == "a list" and family(type_) != "a list"
    if is_many and term.column.null_count:
        return term
    try:
        values = _fitted(term.column.flatten() if is_many else term.column, type_)
    except InputError as error:
        raise span.error(str(error)) from None
    column = pa.ListArray.from_arrays([0, len(values)], values) if is_many else values
    return Constant(column.type, column)


def time_of(text: str, zone: str) -> datetime:
    """A time in ISO 8601. Without an offset it is in the given zone."""
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        example = '"2024-05-17" or "2024-05-17T08:30:00Z"'
        raise InputError(f"{text[:60]!r} is not a time such as {example}") from None
    if time.tzinfo is not None:
        return time
    local = pa.scalar(time, pa.timestamp("us"))
    placed: datetime = placed_in(local, zone).cast(pa.timestamp("us", "UTC")).as_py()
    return placed


def placed_in(local: pa.Array, zone: str) -> pa.Array:
    """Of a time that occurs twice, the first; for one that is skipped, the end of the gap."""
    return pc.assume_timezone(local, zone, ambiguous="earliest", nonexistent="latest")


def _fitted(values: pa.Array, type_: Type) -> pa.Array:
    if type_ == pa.float64() and values.type == pa.int64():
        return converted(values, type_)
    if family(values.type) == "text" and family(type_) in ("a time", "a date"):
        zone = instant(type_).tz
        times = [None if text is None else time_of(text, zone) for text in values.to_pylist()]
        values = pa.array(times, instant(type_))
    if common(values.type, type_) is None or family(type_) in ("null", "a list", "a record"):
        return values
    try:
        fitted = values.cast(type_)
        is_kept = type_ == pa.float32() or fitted.cast(values.type).equals(values)
    except (pa.ArrowInvalid, NotImplementedError):
        return values
    return fitted if is_kept else values

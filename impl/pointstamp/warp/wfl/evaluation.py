"""Running terms on batches, a column at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pointstamp import InputError
from pointstamp.support.arrays import Integers, flags, lengths, lists_of, owners, whole
from pointstamp.syntax.source import ProgramError
from pointstamp.warp.wfl import columns
from pointstamp.warp.wfl.columns import Column
from pointstamp.warp.wfl.terms import (
    Call,
    Constant,
    Each,
    Field,
    Record,
    Setting,
    Term,
    Variable,
    parts_within,
)
from pointstamp.warp.wfl.types import Opaque

MAX_CONSTANT_BYTES = 1 << 26
_ARROW_FAULTS = (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError)


@dataclass(frozen=True)
class Formula:
    """A value for each row."""

    row: Variable
    body: Term

    @property
    def uses_other_rows(self) -> bool:
        return any(variable is not self.row for variable in self.body.variables)

    @property
    def copies(self) -> dict[str, str]:
        """Each field of its value that is a mere copy of one of the row's, and that of which."""
        parts = self.body.fields if isinstance(self.body, Record) else {"": self.body}
        return {
            name: part.name
            for name, part in parts.items()
            if isinstance(part, Field) and part.arguments[0] is self.row
        }

    @property
    def is_costly(self) -> bool:
        """Whether it calls a Python function, or uses an object such as a model or a network."""
        return any(
            isinstance(part.type, Opaque) or (isinstance(part, Call) and part.is_registered)
            for part in parts_within(self.body)
        )

    def __call__(self, batch: pa.RecordBatch) -> Column:
        return values_of([self.body], {self.row: batch.to_struct_array()}, batch.num_rows)[0]


def values_of(terms: list[Term], given: Mapping[Term, Column], length: int) -> list[Column]:
    """Both sides of `if`, `AND` and `OR` run on all rows, which is fastest, unless that fails."""
    try:
        frame = _Frame(length, given, is_guarded=False)
        return [frame.value(term) for term in terms]
    except ProgramError:
        frame = _Frame(length, given, is_guarded=True)
        return [frame.value(term) for term in terms]


def folded(term: Call | Each) -> Term:
    """The term's value, if it depends on no row."""
    if term.variables:
        return term
    column = _Frame(1, {}, is_guarded=True).value(term)
    is_large = not isinstance(term.type, Opaque) and column.nbytes > MAX_CONSTANT_BYTES
    if is_large and column.nbytes > max(map(_constant_bytes, term.arguments)):
        raise term.span.error(f"this value has more than {MAX_CONSTANT_BYTES >> 20} MB")
    return Constant(term.type, column)


def _constant_bytes(term: Term) -> int:
    return int(term.column.nbytes) if isinstance(term, Constant) else 0


class _Frame:
    """The values of terms for some rows."""

    def __init__(self, length: int, given: Mapping[Term, Column], is_guarded: bool) -> None:
        self.length = length
        self.known = dict(given)
        self.is_guarded = is_guarded

    def value(self, term: Term) -> Column:
        if term not in self.known:
            self.known[term] = self._computed(term)
        return self.known[term]

    def _computed(self, term: Term) -> Column:
        match term:
            case Field():
                record = self.value(term.arguments[0])
                if record.null_count:
                    return pc.struct_field(record, [record.type.get_field_index(term.name)])
                return record.field(term.name)
            case Call() | Each():
                return self._at_its_place(term)
            case Constant():
                return self._repeated(term.column)
            case Record():
                return pa.StructArray.from_arrays(list(map(self.value, term.arguments)), term.names)
        raise AssertionError("a variable has no value")

    def _repeated(self, column: Column) -> Column:
        if self.length == 1:
            return column
        return columns.repeated(column, np.zeros(self.length, np.int64))

    def _at_its_place(self, term: Call | Each) -> Column:
        try:
            return self._called(term) if isinstance(term, Call) else self._mapped(term)
        except ProgramError:
            raise
        except (InputError, OverflowError, *_ARROW_FAULTS) as error:
            overflows = str(error) == "overflow"
            message = "the result does not fit in 64 bits" if overflows else str(error)
            raise term.span.error(message) from error.__cause__

    def _called(self, call: Call) -> Column:
        if self.is_guarded and call.name in ("if", "and", "or") and _is_boolean(call.arguments[0]):
            arguments = self._guarded_arguments(call)
        else:
            arguments = [self._argument(each, call.takes_scalars) for each in call.arguments]
        return self._as_column(call.kernel(*arguments), call)

    def _argument(self, term: Term, takes_scalars: bool) -> Any:
        if isinstance(term, Setting):
            return term.given
        return term.column[0] if takes_scalars and isinstance(term, Constant) else self.value(term)

    def _as_column(self, result: Any, call: Call) -> Column:
        if isinstance(call.type, Opaque):
            return result
        if isinstance(result, pa.Scalar):
            result = pa.repeat(result, self.length)
        elif not isinstance(result, pa.Array | pa.ChunkedArray):
            result = pa.array(result, call.type)
        return columns.converted(whole(result), call.type)

    def _guarded_arguments(self, call: Call) -> list[Column]:
        test = self.value(call.arguments[0])
        if call.name == "if":
            holds = flags(test)
            wanted = [holds, ~holds]
        else:
            wanted = [~flags(test if call.name == "or" else pc.invert(test))]
        branches = zip(call.arguments[1:], wanted, strict=True)
        return [test, *(self._only_where(branch, rows) for branch, rows in branches)]

    def _only_where(self, term: Term, wanted: Any) -> Column:
        if not wanted.any():
            return pa.nulls(self.length, term.type)
        values = _Selection(self, np.flatnonzero(wanted), {}).value(term)
        return values.take(pa.array(np.cumsum(wanted) - 1, mask=~wanted))

    def _mapped(self, each: Each) -> Column:
        lists = [self.value(term) for term in each.lists]
        absent = None
        if any(column.null_count for column in lists):
            is_absent = np.any([flags(column.is_null()) for column in lists], axis=0)
            absent = pa.array(is_absent)
            if len(lists) > 1:
                present = pa.array(np.arange(self.length), mask=is_absent)
                lists = [column.take(present) for column in lists]
        counts, *others = map(lengths, lists)
        for other in others:
            for row in np.flatnonzero(other != counts)[:1]:
                raise each.span.error(f"these lists have {counts[row]} and {other[row]} elements")
        elements = zip(each.elements, lists, strict=True)
        given: dict[Term, Column] = {element: column.flatten() for element, column in elements}
        values = _Selection(self, owners(counts), given).value(each.body)
        return lists_of(values, counts, absent)


class _Selection(_Frame):
    """Some rows of another frame, or each of them once for each element of a list."""

    def __init__(self, outer: _Frame, rows: Integers, elements: Mapping[Term, Column]) -> None:
        super().__init__(len(rows), elements, outer.is_guarded)
        self._outer = outer
        self._rows = rows
        self._elements = elements

    def _computed(self, term: Term) -> Column:
        if term.variables and self._belongs_outside(term):
            return columns.repeated(self._outer.value(term), self._rows)
        return super()._computed(term)

    def _belongs_outside(self, term: Term) -> bool:
        if any(variable in self._elements for variable in term.variables):
            return False
        return not self.is_guarded or term in self._outer.known or _is_path(term)


def _is_path(term: Term) -> bool:
    return _is_path(term.arguments[0]) if isinstance(term, Field) else isinstance(term, Variable)


def _is_boolean(term: Term) -> bool:
    return not isinstance(term.type, Opaque) and bool(term.type == pa.bool_())

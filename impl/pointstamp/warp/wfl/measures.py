"""`aggregate`: a map that makes keys and operands, the grouping, and a map over its results."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from pointstamp.syntax.source import Span
from pointstamp.warp import plan as stages
from pointstamp.warp.plan import Measure
from pointstamp.warp.processors.aggregates import AGGREGATES
from pointstamp.warp.wfl import records
from pointstamp.warp.wfl.coercion import CONVERSION, as_type
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Derived, Flow, Mapped
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.pruning import (
    Need,
    within,
)
from pointstamp.warp.wfl.terms import (
    Call,
    Constant,
    Field,
    Measured,
    Record,
    Term,
    Variable,
    VirtualFields,
    rewritten,
)
from pointstamp.warp.wfl.types import Opaque, describe, is_list, plain
from pointstamp.warp.wfl.values import Value

MEASURES = tuple(AGGREGATES)
_ALSO_OF_LISTS = ("count", "sum", "avg", "min", "max", "stddev", "variance", "median", "any", "all")


@dataclass(frozen=True, eq=False)
class Grouped(Derived):
    keys: tuple[str, ...]
    measures: tuple[Measure, ...]
    type_: pa.StructType

    @property
    def row_type(self) -> pa.StructType:
        return self.type_

    @property
    def virtual(self) -> VirtualFields:
        return {}

    @property
    def is_ordered(self) -> bool:
        return False

    def stage(self, need: Need) -> stages.Stage:
        measures = tuple(each for each in self.measures if within(need, each.name))
        if not measures and not self.keys:
            measures = self.measures[:1]
        inputs = [*self.keys, *(each.column for each in measures if each.column is not None)]
        source = self.source.stage(frozenset((name,) for name in inputs))
        names = [*self.keys, *(each.name for each in measures)]
        return stages.Aggregate(
            pa.schema(map(self.type_.field, names)), source, self.keys, measures
        )


def is_measure(name: str, arguments: Sequence[Value]) -> bool:
    """`sum` of a list adds up its elements; `sum` of a single value adds up a group's rows."""
    if name not in AGGREGATES:
        return False
    if name in ("min", "max") and len(arguments) > 1:
        return False
    is_of_list = any(isinstance(each, Term) and is_list(each.type) for each in arguments)
    return not (is_of_list and name in _ALSO_OF_LISTS)


def measured(name: str, arguments: Sequence[Term], span: Span) -> Term:
    if len(arguments) > 1 or any(isinstance(each.type, Opaque) for each in arguments):
        raise span.error(f"{name!r} takes one value of each row")
    operand = as_type(arguments[0], plain(arguments[0].type), span) if arguments else None
    if operand is not None and any(isinstance(each, Measured) for each in operand.variables):
        raise span.error("an aggregate cannot hold another; use aggregate(...) twice")
    try:
        type_ = AGGREGATES[name].result_type(None if operand is None else operand.type)
    except TypeError as error:
        wanted = str(error).partition(", not")[0]
        found = "" if operand is None else f", not {describe(operand.type)}"
        raise span.error(f"{name!r} {wanted}{found}") from None
    return Measured(type_, name, operand, span)


def aggregate(call: Invocation) -> Flow:
    call.expect(1, 2, "p => {trip: p.trip}, p => {n: count()}")
    row, last = call.flow.row(), len(call.arguments) - 1
    keys: dict[str, Term] = {}
    if last:
        key = records.as_record(call.formula(0, row).body, call.at(0), "key")
        keys = records.fields_of(key, call.at(0))
    span = call.at(last)
    results = records.fields_of(records.as_record(call.term(last, row), span), span)
    for name in keys.keys() & results.keys():
        raise span.error(f"{name!r} is the name of a key, which the result has already")
    grouping = _Grouping(keys, Record(results))
    if not keys and not grouping.measures:
        raise span.error("this has no aggregate, such as count() or avg(p.speed)")
    inputs = call.checked(Formula(row, Record({**keys, **grouping.operands})), last)
    groups = Grouped(
        Mapped(call.flow, inputs), tuple(keys), tuple(grouping.measures), grouping.row.type
    )
    outputs = {name: Field(grouping.row, name) for name in keys}
    finished = {name: grouping.over_groups(term) for name, term in results.items()}
    for name, term in finished.items():
        if any(variable is not grouping.row for variable in term.variables):
            raise span.error(
                f"{name!r} differs among the rows of a group; make it a key, or put it in an "
                "aggregate such as max(...). To add up the lists of all rows, write sum(sum(...))"
            )
    return Mapped(groups, Formula(grouping.row, Record({**outputs, **finished})))


class _Grouping:
    """The columns that go into a grouping and come out of it. Equal ones are computed once."""

    def __init__(self, keys: dict[str, Term], results: Term) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._number_of: dict[Term, int] = {}
        self._columns = {self._number(term): name for name, term in keys.items()}
        self.operands: dict[str, Term] = {}
        self.measures: list[Measure] = []
        types = {name: term.type for name, term in keys.items()}
        for each in results.variables:
            if isinstance(each, Measured) and self._number(each) not in self._columns:
                name = self._columns[self._number(each)] = f"`{len(self.measures)}"
                self.measures.append(Measure(name, each.function, self._operand(each.operand)))
                types[name] = each.type
        self.row = Variable(pa.struct(types))

    def over_groups(self, term: Term) -> Term:
        return rewritten(term, self._column)

    def _column(self, term: Term) -> Term | None:
        name = self._columns.get(self._number(term)) if term.variables else None
        return None if name is None else Field(self.row, name)

    def _operand(self, term: Term | None) -> str | None:
        if term is None:
            return None
        name = f"`of {self._number(term)}"
        self.operands[name] = term
        return name

    def _number(self, term: Term) -> int:
        """The same for terms that are written alike."""
        if term not in self._number_of:
            shape = (type(term), self._label(term), *map(self._number, term.arguments))
            self._number_of[term] = self._numbers.setdefault(shape, len(self._numbers))
        return self._number_of[term]

    def _label(self, term: Term) -> Hashable:
        match term:
            case Measured():
                return term.function, term.operand and self._number(term.operand)
            case Field():
                return term.name
            case Record():
                return term.names
            case Call():
                return term.name, str(term.type), term.name == CONVERSION or id(term.kernel)
            case Constant() if not isinstance(term.type, Opaque) and not term.type.num_fields:
                return str(term.type), repr(term.value)
        return term

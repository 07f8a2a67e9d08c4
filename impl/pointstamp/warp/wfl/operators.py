"""The operators of a flow. Each takes its `Invocation`, and gives a flow or a value."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

import pyarrow as pa

from pointstamp import InputError
from pointstamp.support.arrays import whole
from pointstamp.syntax.source import ProgramError, Span, suggestion
from pointstamp.warp.catalogue import named_path
from pointstamp.warp.wfl import flattening, joining, measures, records, selection, splitting
from pointstamp.warp.wfl.calls import applied
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Flow, Held, Limited, Mapped, Sorted, Stored, Unique
from pointstamp.warp.wfl.host import Host
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.signatures import INTEGER, TEXT
from pointstamp.warp.wfl.terms import Constant, Record, Term
from pointstamp.warp.wfl.values import Value


def stored(host: Host, arguments: Sequence[Value], span: Span) -> Flow:
    match arguments:
        case [Constant(value=str(name))]:
            try:
                database = host.open(name)
            except InputError as error:
                hint = "" if "did you mean" in str(error) else suggestion(name, host.names())
                raise span.error(f"{error}{hint}") from None
            return Stored(database, pa.struct(database.schema))
    raise span.error('fdb takes the name of a data set, as in fdb("points")')


def _map(call: Invocation) -> Flow:
    call.expect(1, 1, "p => {trip: p.trip}")
    formula = call.formula(0)
    return Mapped(call.flow, Formula(formula.row, records.as_record(formula.body, call.at(0))))


def _sort(call: Invocation, is_descending: bool) -> Flow:
    call.expect(1, 1, "p => p.speed")
    return Sorted(call.flow, call.formula(0), is_descending)


def _limit(call: Invocation) -> Flow:
    call.expect(1, 1, "10")
    if (count := call.constant(0, INTEGER)) < 0:
        raise call.at(0).error("a limit cannot be negative")
    return Limited(call.flow, count)


def _distinct(call: Invocation) -> Flow:
    call.expect(0, 1, "p => p.trip")
    row = call.flow.row()
    return Unique(call.flow, call.formula(0) if call.arguments else Formula(row, row))


def _collect(call: Invocation) -> Flow:
    call.expect(0, 0, "")
    return Held(call.run(call.flow), call.flow.virtual)


def _first(call: Invocation) -> Term:
    call.expect(0, 0, "")
    table, type_ = call.run(Limited(call.flow, 1)), call.flow.row_type
    return Constant(type_, whole(table.to_struct_array()) if len(table) else pa.nulls(1, type_))


def _gathered(call: Invocation) -> list[Term]:
    """For each function among the arguments, the list of its values for all rows."""
    row = call.flow.row()
    bodies = [call.formula(index, row).body for index in range(len(call.arguments))] or [row]
    values = Record({str(index): body for index, body in enumerate(bodies)})
    table = call.run(Mapped(call.flow, Formula(row, values)))
    lists = [pa.ListArray.from_arrays([0, len(table)], whole(each)) for each in table.columns]
    return [Constant(each.type, each) for each in lists]


def _to_array(call: Invocation) -> Term:
    call.expect(0, 1, "p => p.trip")
    return _gathered(call)[0]


def _to_set(call: Invocation) -> Term:
    return applied(LIBRARY["set"], [_to_array(call)], call.span)


def _to_dict(call: Invocation) -> Term:
    call.expect(2, 2, "p => p.id, p => p.name")
    return applied(LIBRARY["dict"], _gathered(call), call.span)


def _save(call: Invocation) -> Term:
    call.expect(1, 1_000, '"name", "speed=range"')
    name, *indices = (call.constant(index, TEXT) for index in range(len(call.arguments)))
    return _written(call, name, lambda: call.compiler.host.save(call.flow.plan(), name, indices))


def _export(call: Invocation, format: Literal["parquet", "recordio"]) -> Term:
    call.expect(1, 1, f'"rows.{format}"')
    name = call.constant(0, TEXT)
    host, plan = call.compiler.host, call.flow.plan()
    return _written(call, name, lambda: host.export(plan, named_path(name), format))


def _written(call: Invocation, name: str, write: Callable[[], int]) -> Term:
    if not name or "\0" in name:
        raise call.at(0).error("this cannot name a file")
    try:
        return Constant.of({"rows": write(), "path": name})
    except ProgramError:
        raise
    except InputError as error:
        raise call.span.error(str(error)) from None


OPERATORS: dict[str, Callable[[Invocation], Value]] = {
    "find": selection.find,
    "filter": selection.filter_,
    "sample": selection.sample,
    "map": _map,
    "flatten": flattening.flatten,
    "sort_asc": partial(_sort, is_descending=False),
    "sort_desc": partial(_sort, is_descending=True),
    "limit": _limit,
    "distinct": _distinct,
    "aggregate": measures.aggregate,
    "join": joining.join,
    "sub_flow": joining.sub_flow,
    "collect": _collect,
    "first": _first,
    "to_array": _to_array,
    "to_set": _to_set,
    "to_dict": _to_dict,
    "save": _save,
    "to_splits": splitting.to_splits,
    "to_parquet": partial(_export, format="parquet"),
    "to_recordio": partial(_export, format="recordio"),
}

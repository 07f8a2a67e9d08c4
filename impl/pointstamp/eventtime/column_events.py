"""The stateless operators on events in columns, and the way there from rows."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from pointstamp.batches import Columns, as_arrow, schema_of
from pointstamp.errors import FlowError, InputError
from pointstamp.eventtime.forms import HIDDEN, POSITION, RANK, TIMESTAMP, visible
from pointstamp.eventtime.sortable import sortable
from pointstamp.eventtime.wiring import Wires
from pointstamp.io.intake import reals
from pointstamp.io.intake.columns import typed
from pointstamp.io.intake.declaration import OPEN_TYPES, Intake
from pointstamp.io.reading.parser import MalformedError
from pointstamp.io.reading.spelling import Spelling
from pointstamp.operators import column_steps
from pointstamp.operators.column_steps import Formula
from pointstamp.operators.steps import BuiltIn
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch


def column_types(columns: Columns | None) -> dict[str, Any] | None:
    if columns is None:
        return None
    if not isinstance(columns, Mapping) or not columns:
        schema_of(columns)  # It says what is wrong.
    types = {}
    for name, kind in columns.items():
        is_open = isinstance(kind, type) and kind in OPEN_TYPES
        types[name] = kind if is_open else schema_of({name: kind}).field(0).type
    check_names(types)
    return types


def open_among(types: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(name for name, kind in types.items() if not isinstance(kind, pa.DataType))


def require(wires: Wires, user: str, names: Iterable[str] = ()) -> tuple[str, ...]:
    """The stream's columns, which must include these."""
    if wires.columns is None:
        raise FlowError(f"{user} needs events in columns; declare some, or use to_columns({{...}})")
    for name in names:
        if name not in wires.columns:
            raise FlowError(f"there is no column {name!r}; there are: {', '.join(wires.columns)}")
    return wires.columns


def check_names(names: Iterable[str]) -> None:
    if any(name.startswith(HIDDEN) for name in names):
        raise FlowError(f"a column's name cannot begin with {HIDDEN!r}")


def to_columns(wires: Wires, columns: Columns, name: str | None) -> Wires:
    types = column_types(columns)
    if types is None:
        raise FlowError('to_columns needs names and types, like {"id": int}')
    convert = partial(_as_columns, wires.columns, Intake(columns=types))
    name = wires.name(name, "events_to_columns")
    converted = wires.step(name, convert, list(types))
    if any(kind is numbers.Real for kind in types.values()):
        (unmixed,) = converted.events._vertex(wires.name(f"{name}/unmix", ""), _Unmix)
        converted = replace(converted, events=unmixed)
    return replace(converted, open_columns=open_among(types))


def select(wires: Wires, columns: Sequence[str | Mapping[str, str]], name: str | None) -> Wires:
    sources: dict[str, str] = {}
    for column in columns:
        sources |= {column: column} if isinstance(column, str) else dict(column)
    if not sources:
        raise FlowError("select needs at least one column")
    require(wires, "select", sources.values())
    check_names(sources)
    change = partial(_on_values, partial(column_steps.select, sources=sources))
    selected = wires.step(wires.name(name, "select_events"), change, list(sources))
    still_open = (new for new, old in sources.items() if old in wires.open_columns)
    return replace(selected, open_columns=frozenset(still_open))


def where(wires: Wires, condition: Formula, name: str | None) -> Wires:
    columns = require(wires, "where")
    return wires.step(wires.name(name, "where"), partial(_where, condition), columns)


def derive(wires: Wires, formulas: Mapping[str, Formula], name: str | None) -> Wires:
    if not isinstance(name, str | None):
        raise FlowError('name= names the operator; for a column, write derive({"name": ...})')
    columns = list(dict.fromkeys([*require(wires, "derive"), *formulas]))
    check_names(formulas)
    change = partial(_on_values, partial(column_steps.derive, formulas=formulas))
    derived = wires.step(wires.name(name, "derive_events"), change, columns)
    # A formula does not say which columns it reads, so it may have read an open one.
    may_be_open = formulas if wires.open_columns else ()
    return replace(derived, open_columns=wires.open_columns.union(may_be_open))


class _Unmix(BuiltIn):
    wants_arrow = None

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        for part in reals.unmixed(batch):
            self.send_batch(0, part, time)


def _on_values(change: Callable[[pa.RecordBatch], pa.RecordBatch], batch: Batch) -> Batch:
    """Change the columns that a user sees, row for row."""
    changed = change(visible(batch))
    for name in batch.schema.names:
        if name.startswith(HIDDEN):
            changed = changed.append_column(name, batch.column(name))
    return changed


def _where(condition: Formula, batch: Batch) -> Batch:
    return batch.filter(column_steps.evaluate(visible(batch), condition))


def _as_columns(known: Sequence[str] | None, intake: Intake, batch: Batch) -> Batch:
    if not isinstance(batch, list):
        return _on_values(partial(_converted, intake), batch)
    positions, orders, timestamps, values, _ = zip(*batch, strict=True)
    names = known or getattr(values[0], "_fields", None)
    is_by_name = names and set(intake.columns or ()) <= set(names)
    return (
        _converted(intake, as_arrow(list(values), names) if is_by_name else list(values))
        .append_column(RANK + "order", pa.array(map(sortable, orders), pa.binary()))
        .append_column(TIMESTAMP, pa.array(timestamps, pa.int64()))
        .append_column(POSITION, pa.array(positions, pa.int64()))
    )


def _converted(intake: Intake, values: Batch) -> pa.RecordBatch:
    try:
        return typed(values, intake, Spelling())
    except MalformedError as error:
        raise InputError(error.cause) from None

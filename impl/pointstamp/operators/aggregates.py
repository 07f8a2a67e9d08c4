"""Grouped aggregates on Arrow columns, in three phases: per batch, merged, and finished."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pointstamp.batches import as_arrow, one_batch, require_columns, table_of
from pointstamp.errors import FlowError, JobError
from pointstamp.operators.combiners import MOST_KEYS, Combiner
from pointstamp.operators.steps import BuiltIn
from pointstamp.plain_types import operand, require_to_fit
from pointstamp.support.arrays import canonical_keys, magnitude
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch

Aggregate = str | tuple[str, str]
"""``"count"``, or a column and one of ``count``, ``sum``, ``min``, ``max`` and ``mean``."""

# The partial results that each function needs, and how two of each kind are merged.
_PARTS = {
    "count": ["count"],
    "sum": ["sum"],
    "min": ["min"],
    "max": ["max"],
    "mean": ["float_sum", "count"],
}
_MERGE = {"count": "sum", "sum": "sum", "float_sum": "sum", "min": "min", "max": "max"}
_ADDED = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_decimal,
    pa.types.is_boolean,
    pa.types.is_null,
)


class Aggregation:
    """A partial result has the key columns, and then one column for each part."""

    def __init__(self, keys: tuple[str, ...], aggregates: Mapping[str, Aggregate]) -> None:
        self.keys = keys
        self.aggregates = {name: parse_aggregate(name, spec) for name, spec in aggregates.items()}
        for name in self.aggregates.keys() & keys:
            raise FlowError(f"{name!r} names both a key and an aggregate")
        self.parts = {
            f"{name} {part}": (column, part)
            for name, (column, function) in self.aggregates.items()
            for part in _PARTS[function]
        }

    def partial(self, batch: Batch) -> Batch:
        batch = as_arrow(batch)
        read = [column for column, _ in self.parts.values() if column is not None]
        require_columns(batch.schema, [*self.keys, *read])
        for column, function in self.aggregates.values():
            if column is not None and function != "count":
                _require_to_have(function, column, operand(batch.column(column)[:0]).type)
        columns = {key: canonical_keys(operand(batch.column(key))) for key in self.keys}
        functions = {}
        for name, (column, part) in self.parts.items():
            if column is None:
                functions[name] = "count_all"
            elif part == "float_sum":
                columns[name] = operand(batch.column(column)).cast(pa.float64(), safe=False)
                functions[name] = "sum"
            else:
                columns[name], functions[name] = operand(batch.column(column)), part
        table = pa.table(columns) if columns else pa.Table.from_batches([batch])
        return pa.concat_batches(self._group(table, functions).to_batches())

    def merge(self, partials: Iterable[Batch]) -> list[Batch]:
        functions = {name: _MERGE[part] for name, (_, part) in self.parts.items()}
        return one_batch(self._group(table_of(list(partials)), functions))

    def finish(self, merged: Batch) -> Batch:
        columns = {key: merged.column(key) for key in self.keys}
        for name, (_, function) in self.aggregates.items():
            parts = [merged.column(f"{name} {part}") for part in _PARTS[function]]
            columns[name] = pc.divide(*parts) if function == "mean" else parts[0]
        return pa.record_batch(columns)

    def _group(self, table: pa.Table, functions: Mapping[str, str]) -> pa.Table:
        require_to_fit(table, "a column of the groups")
        # Arrow can only count durations, so they go through as integers.
        durations = {
            field.name: field.type
            for field in table.schema
            if pa.types.is_duration(field.type) and functions.get(field.name, "count") != "count"
        }
        table = _cast(table, dict.fromkeys(durations, pa.int64()))
        for name, function in functions.items():
            if function == "sum" and pa.types.is_integer(table[name].type):
                self._refuse_overflow(table, name)
            elif function == "sum" and pa.types.is_decimal(table[name].type):
                self._refuse_decimal_overflow(table, name)
        return _cast(self._unchecked(table, functions), durations)

    def _unchecked(self, table: pa.Table, functions: Mapping[str, str]) -> pa.Table:
        # Arrow would read a name that starts with a dot as a path, so the columns go by number.
        numbers = {name: str(number) for number, name in enumerate(table.column_names)}
        calls = [([] if f == "count_all" else numbers[name], f) for name, f in functions.items()]
        numbered = table.rename_columns(list(numbers.values()))
        keys = [numbers[key] for key in self.keys]
        grouped = numbered.group_by(keys, use_threads=False).aggregate(calls)
        return grouped.rename_columns([*self.keys, *functions])

    def _refuse_overflow(self, table: pa.Table, name: str) -> None:
        """Arrow's sums wrap round in silence."""
        if magnitude(table[name]) * len(table) < 2**63:
            return
        exact = table.select(self.keys).append_column(name, table[name].cast(pa.decimal128(38)))
        sums = self._unchecked(exact, {name: "sum"})[name]
        if any(not -(2**63) <= extreme < 2**63 for extreme in pc.min_max(sums).as_py().values()):
            raise JobError(f"the {name} does not fit in a 64-bit integer")

    def _refuse_decimal_overflow(self, table: pa.Table, name: str) -> None:
        """They wrap round well past their last digit, so floats are exact enough to tell."""
        kind = table[name].type
        digits = 38 if kind.bit_width == 128 else 76
        limit = 10.0 ** (digits - kind.scale)
        if 10.0 ** (kind.precision - kind.scale) * len(table) < limit:
            return
        rough = table.select(self.keys).append_column(name, table[name].cast(pa.float64()))
        if (pc.max(pc.abs(self._unchecked(rough, {name: "sum"})[name])).as_py() or 0) > limit:
            raise JobError(f"the {name} does not fit in a decimal of {digits} digits")


def _require_to_have(function: str, column: str, kind: pa.DataType) -> None:
    if function in ("min", "max"):
        has_it = not pa.types.is_nested(kind) and not pa.types.is_interval(kind)
    elif pa.types.is_duration(kind):
        has_it = function == "sum"
    else:
        has_it = any(is_of(kind) for is_of in _ADDED)
    if not has_it:
        what = "is text" if kind in (pa.string(), pa.large_string()) else f"has the type {kind}"
        raise JobError(f"cannot take the {function} of {column!r}, which {what}")


def _cast(table: pa.Table, types: Mapping[str, pa.DataType]) -> pa.Table:
    for name, kind in types.items():
        table = table.set_column(table.column_names.index(name), name, table[name].cast(kind))
    return table


def should_merge(partials: Iterable[Batch]) -> bool:
    """Merging only when the rows have doubled keeps the total cost linear."""
    first, *later = map(len, partials)
    return sum(later) > max(first, MOST_KEYS // 2) or len(later) > max(first // 16, 64)


def parse_aggregate(name: str, aggregate: Any) -> tuple[str | None, str]:
    match aggregate:
        case "count":
            return None, "count"
        case (str(column), str(function)) if function in _PARTS:
            return column, function
    raise FlowError(
        f'{name}={aggregate!r} is no aggregate; write "count", or (column, function) with one of '
        f"the functions {', '.join(_PARTS)}"
    )


class AggregateCombiner(Combiner):
    wants_arrow = True

    def __init__(self, aggregation: Aggregation) -> None:
        super().__init__()
        self.aggregation = aggregation

    def merge(self, partial: list[Batch] | None, batch: Batch) -> list[Batch]:
        partials = [*(partial or []), self.aggregation.partial(batch)]
        if should_merge(partials):
            return self.aggregation.merge(partials)
        return partials

    def unite(self, partial: list[Batch], other: list[Batch]) -> list[Batch]:
        return [*partial, *other]

    def size(self, partial: list[Batch]) -> int:
        return len(partial[0])

    def batches(self, partial: list[Batch]) -> list[Batch]:
        return partial if len(partial) == 1 else self.aggregation.merge(partial)


class GroupAggregate(BuiltIn):
    wants_arrow = True

    def __init__(self, aggregation: Aggregation) -> None:
        self.aggregation = aggregation

    def on_batch(self, port: int, batch: Batch, time: Time) -> None:
        partials = self.context.column_state("partials", self.aggregation.keys, time)
        partials.append(batch)
        if should_merge(partials):
            merged = self.aggregation.merge(partials)
            partials.clear()
            for part in merged:
                partials.append(part)
        self.notify_at(time)

    def on_notify(self, time: Time) -> None:
        partials = self.context.column_state("partials", self.aggregation.keys, time)
        # After a move to other workers, a notification may come where its time has no rows.
        for merged in self.aggregation.merge(partials) if len(partials) else ():
            self.send_batch(0, self.aggregation.finish(merged), time)
        self.context.discard_state(time)

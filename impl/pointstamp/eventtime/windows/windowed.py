"""What a user does with windows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pointstamp.dataflow.pacts import ColumnExchange
from pointstamp.dataflow.signposts import signpost
from pointstamp.errors import FlowError
from pointstamp.eventtime.column_events import check_names, require
from pointstamp.eventtime.events import Events
from pointstamp.eventtime.keyed_events import KeyedEvents, by_key
from pointstamp.eventtime.windows.columns.cells import CellLayout
from pointstamp.eventtime.windows.columns.computed_keys import KEY_HASH, with_keys
from pointstamp.eventtime.windows.columns.folding import ColumnFolding
from pointstamp.eventtime.windows.columns.vertex import ColumnWindows, cutter_for
from pointstamp.eventtime.windows.folds import Fold, folding
from pointstamp.eventtime.windows.shapes import Grid, Kind, Tally, described, shape_of
from pointstamp.operators.aggregates import Aggregate, parse_aggregate


@signpost(
    "output map filter values",
    "first say what a window's result is, with count, collect, fold or aggregate",
)
class Windowed:
    """The result of `KeyedEvents.window`. Each result has the timestamp ``end - 1``."""

    def __init__(self, keyed: KeyedEvents, kind: Kind) -> None:
        self._keyed = keyed
        self._wires = keyed._wires
        self._shape = shape_of(kind, self._wires.timeline)
        # A count window takes a late record where it comes, and so revises nothing.
        self._allowance = 0 if isinstance(self._shape, Tally) else self._wires.allowance

    def fold(
        self, initial: Any, fold: Callable[[Any, Any], Any], *, name: str | None = None
    ) -> Events:
        """A named tuple ``(key, start, end, value)`` for each window, under the window's key.

        The value begins as a copy of `initial` or, if that is a function, as its result. It becomes
        ``fold(value, record)`` for each record's value, in order of event time.
        """
        if not callable(fold):
            raise FlowError(f"fold takes an initial value and then a function, not {fold!r}")
        wires, keys, shape = self._wires, self._keyed._fields, self._shape
        name, stated = wires.name(name, "fold_windows"), Fold(initial, fold, wires.timeline)
        function = self._keyed._function
        if wires.columns and (keys or function) and isinstance(shape, Grid) and not self._allowance:
            if function:
                keys = (KEY_HASH,)
                wires = wires.step(wires.name(f"{name}/key", ""), partial(with_keys, function))
            on_columns = partial(ColumnFolding, stated, shape, keys)
            (results,) = wires.operate(name, on_columns, ColumnExchange(name, keys))
        else:
            on_rows = folding(stated, shape, self._allowance)
            (results,) = by_key(self._keyed._joined(name), name, on_rows)
        return Events(replace(results, allowance=self._allowance))

    def count(self, *, name: str | None = None) -> Events:
        """As `fold`, with the number of records as the value."""
        return self.fold(0, _counted, name=name)

    def collect(self, *, name: str | None = None) -> Events:
        """As `fold`, with a list of the records' values as the value."""
        return self.fold(list, _collected, name=name)

    def aggregate(
        self,
        aggregates: Mapping[str, Aggregate] | None = None,
        /,
        *,
        name: str | None = None,
        **more: Aggregate,
    ) -> Events:
        """One row for each window: its key columns, ``start``, ``end``, and then the aggregates.

        They are written as for `ColumnStream.group_by`, and no Python runs for each row.
        """
        if name == "count" or not isinstance(name, str | None):
            raise FlowError(
                'name= names the operator; for a column, write aggregate({"name": ...})'
            )
        wires, keys = self._wires, self._keyed._fields
        if self._keyed._function:
            raise FlowError("aggregate needs key_by to name columns; derive the key first")
        parsed = {n: parse_aggregate(n, each) for n, each in {**(aggregates or {}), **more}.items()}
        require(wires, "aggregate", [column for column, _ in parsed.values() if column is not None])
        columns = self._result_columns([*keys, "start", "end", *parsed])

        name = wires.name(name, "aggregate_windows")
        layout = CellLayout(keys, parsed, wires.open_columns)
        cutter = cutter_for(layout, self._shape, self._allowance)
        cells = wires.step(wires.name(f"{name}/prepare", ""), cutter.cells)
        measures = ", ".join(f"{how}({column or ''})" for column, how in parsed.values())
        windows = described(self._shape, self._allowance, wires.timeline)
        shape = f"{measures or 'no aggregates'} by {list(keys)} in {windows}"
        factory = partial(ColumnWindows, cutter, wires.timeline, shape)
        exchange = ColumnExchange(name, tuple(layout.keys))
        (results,) = cells.operate(name, factory, exchange, columns=columns)
        still_open = {each.name for each in layout.measures.values() if each.is_open}
        open_columns = wires.open_columns.intersection(keys) | still_open
        return Events(replace(results, allowance=self._allowance, open_columns=open_columns))

    def _result_columns(self, columns: list[str]) -> list[str]:
        if self._allowance:
            columns = [*columns, "revision", "retracted"]
        check_names(columns)
        for column in columns:
            if columns.count(column) > 1:
                raise FlowError(
                    f"the results would have two columns named {column!r}: {', '.join(columns)}"
                )
        return columns


def _counted(count: int, value: Any) -> int:
    return count + 1


def _collected(values: list[Any], value: Any) -> list[Any]:
    values.append(value)
    return values

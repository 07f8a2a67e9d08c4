"""A Python fold of tumbling or sliding windows, over events that come in columns.

It gives what `GridFolding` does. But rows are exchanged, kept and sorted as columns, and become
Python values only as they are folded.
"""

import heapq
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, repeat
from operator import not_
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.batches import table_of
from pointstamp.eventtime.forms import POSITION, Event, copy_of, keys_and_values
from pointstamp.eventtime.reports import Operator, Report
from pointstamp.eventtime.windows.columns.cells import by_place, integers, place_of_rows, where
from pointstamp.eventtime.windows.folds import Fold, new_window
from pointstamp.eventtime.windows.shapes import Grid, described
from pointstamp.keys import key_hash
from pointstamp.operators.ordering import in_total_order, total_order
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, KeyedState, note_record


class ColumnFolding(Operator):
    """There is no allowance, so a row's position is its timestamp."""

    def __init__(self, fold: Fold, grid: Grid, keys: Sequence[str]) -> None:
        windows = described(grid, 0, fold.timeline)
        super().__init__(f"a fold of columns by {list(keys)} in {windows}")
        self.fold = fold
        self.grid = grid
        self.keys = keys
        self._index: _Index | None = None

    def take(self, batch: Batch, time: Time) -> None:
        self.context.column_state("arrivals", self.keys, time).append(batch)

    def advance(self, held: list[Batch], report: Report, time: Time) -> None:
        table = self.context.keyed_state("windows")
        index = self._index = self._index or _Index(table)
        if settled := self._settled(report.settled, time):
            self._fold(settled, table, index)
        for start, keys in index.pop_through(report.low - self.grid.size):
            self.send_batch(1, self._close(start, in_total_order(keys), table), time)

    def has_pending_work(self) -> bool:
        waiting = self.context.column_state("waiting", self.keys)
        return bool(len(waiting) or (self._index and self._index.has_windows))

    def _settled(self, position: int, time: Time) -> list[pa.RecordBatch]:
        """Take out the rows up to a position. The others go on waiting."""
        waiting = self.context.column_state("waiting", self.keys)
        by_schema: dict[pa.Schema, list[pa.RecordBatch]] = {}
        for batch in chain(waiting, self.context.column_state("arrivals", self.keys, time)):
            by_schema.setdefault(batch.schema, []).append(batch)
        self.context.discard_state(time)
        waiting.clear()
        settled = []
        for batch in map(pa.concat_batches, by_schema.values()):
            is_settled = integers(batch, POSITION) <= position
            if is_settled.any():
                settled.append(where(batch, is_settled))
            if not is_settled.all():
                waiting.append(where(batch, ~is_settled))
        return settled

    def _fold(self, batches: list[pa.RecordBatch], table: KeyedState, index: "_Index") -> None:
        keys, values, instants = self._in_order(batches)
        fresh, function, step = self.fold.maker(), self.fold.function, self.grid.step
        if self.grid.size > step and any(map(_has_changeable_values, batches)):
            function = partial(_on_a_copy, function)
        by_key = {key: table.get(key) or {} for key in dict.fromkeys(keys)}
        for key in by_key:
            if key != key or isinstance(key, tuple):
                key_hash(key)  # Refuses NaN, as the exchange of rows does.
        firsts = (self.grid.first(instants) * step).tolist()
        lasts = (self.grid.last(instants) * step).tolist()
        value = None
        try:
            for key, value, start, last in zip(keys, values, firsts, lasts, strict=True):
                windows = by_key[key]
                while start <= last:
                    if start in windows:
                        windows[start] = function(windows[start], value)
                    else:
                        windows[start] = function(fresh(), value)
                        index.add(start, key)
                    start += step
        except Exception as error:
            note_record(error, value)
            raise
        table.update((key, windows) for key, windows in by_key.items() if windows)

    def _in_order(self, batches: list[pa.RecordBatch]) -> tuple[list[Any], list[Any], Any]:
        """The rows' keys, values and times. Batches may differ in their types."""
        places = table_of([pa.record_batch(place_of_rows(batch)) for batch in batches])
        united = pa.concat_batches(places.to_batches())
        instants = integers(united, POSITION)
        order = by_place(united, np.zeros_like(instants), instants)
        if len(batches) == 1:
            return *keys_and_values(batches[0].take(order), self.keys), instants[order]
        keys, values = [], []
        for batch in batches:
            more_keys, more_values = keys_and_values(batch, self.keys)
            keys += more_keys
            values += more_values
        rows = order.tolist()
        return [keys[row] for row in rows], [values[row] for row in rows], instants[order]

    def _close(self, start: int, keys: list[Any], table: KeyedState) -> list[Event]:
        """The results of the windows with this start. Iterators build them faster than a loop."""
        end = start + self.grid.size
        since, until = map(self.fold.timeline.timestamp, (start, end))
        windows = [table[key] for key in keys]
        values = [own.pop(start) for own in windows]
        for key in compress(keys, map(not_, windows)):
            del table[key]
        results = map(new_window, zip(keys, repeat(since), repeat(until), values))
        orders, instants = zip(map(total_order, keys)), repeat(end - 1)
        return list(zip(instants, orders, instants, results, keys, strict=False))


def _has_changeable_values(batch: pa.RecordBatch) -> bool:
    return any(map(pa.types.is_nested, batch.schema.types))


def _on_a_copy(function: Callable[[Any, Any], Any], folded: Any, value: Any) -> Any:
    return function(folded, copy_of(value))


class _Index:
    """The keys that have an open window at each start. It is not saved: the table says it all."""

    def __init__(self, table: KeyedState) -> None:
        self._keys: dict[int, list[Any]] = {}
        self._starts: list[int] = []
        for key, windows in table.items():
            for start in windows:
                self.add(start, key)

    @property
    def has_windows(self) -> bool:
        return bool(self._starts)

    def add(self, start: int, key: Any) -> None:
        if start not in self._keys:
            self._keys[start] = []
            heapq.heappush(self._starts, start)
        self._keys[start].append(key)

    def pop_through(self, limit: int) -> Iterator[tuple[int, list[Any]]]:
        while self._starts and self._starts[0] <= limit:
            start = heapq.heappop(self._starts)
            yield start, self._keys.pop(start)

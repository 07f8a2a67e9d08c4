"""A Python fold of tumbling or sliding windows, over events that come in columns.

It gives what `GridFolding` does. But rows are exchanged, kept and sorted as columns, and become
Python values only as they are folded. Once they are sorted, the windows of one start have a slice
of them, and only those that stay open need go into the keyed state.
"""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, islice, repeat
from operator import not_
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pointstamp.batches import table_of
from pointstamp.eventtime.forms import POSITION, copy_of, keys_and_columns
from pointstamp.eventtime.reports import Operator, Report, combined
from pointstamp.eventtime.windows.columns.cells import by_place, integers, place_of_rows, where
from pointstamp.eventtime.windows.columns.computed_keys import KEY_HASH, computed_keys
from pointstamp.eventtime.windows.folds import Fold, new_window
from pointstamp.eventtime.windows.shapes import Grid, described
from pointstamp.keys import key_hash
from pointstamp.operators.ordering import in_total_order, total_orders
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState, KeyedState, note_record

ROWS_AT_ONCE = 1 << 14
"""A large epoch is folded in steps, so that results leave before the cycle collector meets them."""
_MOST_PARTS = 32
"""Each step looks at all the rows that wait, so it takes at least this part of them."""

Folded = dict[Any, Any]
"""For the windows of one start, each key's value."""


class _Rows(NamedTuple):
    """In the order in which they are folded."""

    instants: list[int]
    keys: list[Any]
    columns: list[list[Any]]


class ColumnFolding(Operator):
    """There is no allowance, so a row's position is its timestamp."""

    def __init__(self, fold: Fold, grid: Grid, keys: Sequence[str]) -> None:
        """The `keys` are names of columns, or `KEY_HASH` alone if a function has given them."""
        self.has_computed_keys = KEY_HASH in keys
        by = "a function" if self.has_computed_keys else list(keys)
        super().__init__(f"a fold of columns by {by} in {described(grid, 0, fold.timeline)}")
        self.fold = fold
        self.grid = grid
        self.keys = keys
        self._index: _Index | None = None

    def take(self, batch: Batch, time: Time) -> None:
        self.context.column_state("arrivals", self.keys, time).append(batch)

    def work_ahead(self, heard: list[tuple[int, Any]], time: Time) -> bool:
        waiting = self._with_arrivals(time)
        if sum(map(len, waiting)) <= ROWS_AT_ONCE:
            return False
        settled = combined(self.memory.known, [each for _, each in heard]).settled
        positions = np.concatenate([integers(batch, POSITION) for batch in waiting])
        rows = max(ROWS_AT_ONCE, len(positions) // _MOST_PARTS)
        reach = int(np.partition(positions, rows)[rows])
        if reach < settled:
            self._follow(waiting, reach, reach + 1, time)
        return reach < settled

    def advance(self, held: list[Batch], report: Report, time: Time) -> None:
        waiting = self._with_arrivals(time)
        self._follow(waiting, report.settled, report.low, time)
        left = _by_schema(waiting)  # Or small epochs would pile up small batches.
        waiting.clear()
        for batch in left:
            waiting.append(batch)

    def has_pending_work(self) -> bool:
        waiting = self.context.column_state("waiting", self.keys)
        return bool(len(waiting) or (self._index and self._index.has_windows))

    def _with_arrivals(self, time: Time) -> ColumnState:
        waiting = self.context.column_state("waiting", self.keys)
        for batch in self.context.column_state("arrivals", self.keys, time):
            waiting.append(batch)
        self.context.discard_state(time)
        return waiting

    def _follow(self, waiting: ColumnState, settled: int, low: int, time: Time) -> None:
        """Fold the rows up to the position `settled`, and publish the windows that end by `low`."""
        table = self.context.keyed_state("windows")
        index = self._index = self._index or _Index(table)
        last_closed = low - self.grid.size

        def close_through(limit: int) -> None:
            for start, keys in index.pop_through(limit):
                self._publish(start, _take_out(table, start, keys), time)

        if batches := _take_settled(waiting, settled):
            rows, function = self._in_order(batches), self.fold.function
            if self.grid.size > self.grid.step and any(map(_has_changeable_values, batches)):
                function = partial(_on_a_copy, function)
            for start, part in self._slices(rows.instants):
                keys = rows.keys[part]
                values = zip(*[column[part] for column in rows.columns], strict=True)
                if start <= last_closed:
                    close_through(start - 1)
                    folded = _take_out(table, start, dict(index.pop_through(start)).get(start, []))
                    self._fold(folded, function, keys, values)
                    self._publish(start, folded, time)
                else:
                    folded = _look_up(table, start, keys)
                    known = len(folded)
                    self._fold(folded, function, keys, values)
                    index.add(start, list(islice(folded, known, None)))
                    for key, value in folded.items():
                        table.setdefault(key, {})[start] = value
        close_through(last_closed)

    def _in_order(self, batches: list[pa.RecordBatch]) -> _Rows:
        """Batches may differ in their types."""
        places = table_of([pa.record_batch(place_of_rows(batch)) for batch in batches])
        united = pa.concat_batches(places.to_batches())
        instants = integers(united, POSITION)
        order = by_place(united, np.zeros_like(instants), instants)
        if len(batches) == 1:
            keys, *columns = self._as_lists(batches[0].take(order))
        else:
            rows, lists = order.tolist(), zip(*map(self._as_lists, batches), strict=True)
            joined = [list(chain.from_iterable(parts)) for parts in lists]
            keys, *columns = ([values[row] for row in rows] for values in joined)
        return _Rows(instants[order].tolist(), keys, columns)

    def _as_lists(self, batch: pa.RecordBatch) -> list[list[Any]]:
        """The keys, and then each column."""
        if self.has_computed_keys:
            return [computed_keys(batch), *keys_and_columns(batch, ())[1]]
        keys, columns = keys_and_columns(batch, self.keys)
        kinds = (batch.schema.field(name).type for name in self.keys)
        if not all(pa.types.is_integer(kind) or pa.types.is_string(kind) for kind in kinds):
            for key in dict.fromkeys(keys):
                key_hash(key)  # Refuses NaN, as the exchange of rows does.
        return [keys, *columns]

    def _slices(self, instants: list[int]) -> Iterator[tuple[int, slice]]:
        """Each start whose windows have some of these sorted times, and which they have."""
        grid, first = self.grid, 0
        start = grid.first(instants[0]) * grid.step
        while (first := bisect_left(instants, start, first)) < len(instants):
            stop = bisect_left(instants, start + grid.size, first)
            if first < stop:
                yield start, slice(first, stop)
            start = max(start + grid.step, grid.first(instants[first]) * grid.step)

    def _fold(
        self,
        folded: Folded,
        function: Callable[[Any, Any], Any],
        keys: list[Any],
        values: Iterable[Any],
    ) -> None:
        fresh, value = self.fold.maker(), None
        try:
            for key, value in zip(keys, values, strict=True):
                folded[key] = function(folded[key] if key in folded else fresh(), value)
        except Exception as error:
            note_record(error, value)
            raise

    def _publish(self, start: int, folded: Folded, time: Time) -> None:
        """Iterators build the results faster than a loop."""
        end, keys = start + self.grid.size, in_total_order(list(folded))
        since, until = map(self.fold.timeline.timestamp, (start, end))
        values = map(folded.__getitem__, keys)
        results = map(new_window, zip(keys, repeat(since), repeat(until), values))
        orders, instants = zip(total_orders(keys)), repeat(end - 1)
        self.send_batch(1, list(zip(instants, orders, instants, results, keys, strict=False)), time)


def _take_settled(waiting: ColumnState, position: int) -> list[pa.RecordBatch]:
    """Take out the rows up to a position. The others go on waiting."""
    batches, settled = list(waiting), []
    waiting.clear()
    for batch in batches:
        is_settled = integers(batch, POSITION) <= position
        if is_settled.any():
            settled.append(where(batch, is_settled))
        if not is_settled.all():
            waiting.append(where(batch, ~is_settled))
    return _by_schema(settled)


def _by_schema(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
    alike: dict[pa.Schema, list[pa.RecordBatch]] = {}
    for batch in batches:
        alike.setdefault(batch.schema, []).append(batch)
    return list(map(pa.concat_batches, alike.values()))


def _look_up(table: KeyedState, start: int, keys: list[Any]) -> Folded:
    """The open windows of these keys at a start. The table has each key's, by start."""
    kept = ((key, table.get(key, ())) for key in dict.fromkeys(keys))
    return {key: windows[start] for key, windows in kept if start in windows}


def _take_out(table: KeyedState, start: int, keys: list[Any]) -> Folded:
    windows = [table[key] for key in keys]
    folded = {key: own.pop(start) for key, own in zip(keys, windows, strict=True)}
    for key in compress(keys, map(not_, windows)):
        del table[key]
    return folded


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
                self.add(start, [key])

    @property
    def has_windows(self) -> bool:
        return bool(self._starts)

    def add(self, start: int, keys: list[Any]) -> None:
        if start not in self._keys:
            self._keys[start] = []
            heapq.heappush(self._starts, start)
        self._keys[start] += keys

    def pop_through(self, limit: int) -> Iterator[tuple[int, list[Any]]]:
        while self._starts and self._starts[0] <= limit:
            start = heapq.heappop(self._starts)
            yield start, self._keys.pop(start)

"""For each shape of window: which cells merge, and which ranges of them the watermark closes."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.eventtime.forms import POSITION, TIMESTAMP
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.timeline import END
from pointstamp.eventtime.windows.columns.cells import (
    DONE,
    EARLIEST,
    LATEST,
    SEEN,
    CellLayout,
    Cells,
    by_place,
    flags,
    integers,
    place_of_rows,
    ranks_of,
    where,
    with_column,
)
from pointstamp.eventtime.windows.columns.ranges import Ranges, changes, counted_out, sorting
from pointstamp.eventtime.windows.shapes import Gap, Grid, Tally
from pointstamp.support.arrays import Integers

Outcome = tuple[list[Cells], list[Cells]]
"""Cells that are each a whole window, with its ``start`` and ``end``; and the cells to be kept."""

WINDOWS_AT_ONCE = 1 << 17
"""No more overlapping windows are published in one step than this, or than there are cells."""


class Cutter(ABC):
    overlaps = False
    """Whether a few cells may give very many windows."""

    def __init__(self, layout: CellLayout) -> None:
        self.layout = layout

    @abstractmethod
    def cells(self, batch: pa.RecordBatch) -> Cells:
        """From events."""

    @abstractmethod
    def merged(self, cells: Cells) -> Cells:
        """As few as will give the same windows."""

    @abstractmethod
    def dues(self, cells: Cells) -> Integers:
        """For each, the watermark at which there may be something to do."""

    @abstractmethod
    def close(self, cells: Cells, report: Report) -> Outcome: ...

    @abstractmethod
    def has_unpublished(self, cells: Cells) -> bool:
        """Whether any is in a window that is yet to be published or revised."""

    def reach(self, cells: Cells, low: int) -> int:
        """How far to follow the watermark `low` in one step."""
        return low


class GridCutter(Cutter):
    """A cell is a *pane*: a stretch of time in which no window starts or ends.

    There are at most two for each step, whatever the size.
    """

    def __init__(self, layout: CellLayout, grid: Grid, allowance: int) -> None:
        super().__init__(layout)
        self.grid = grid
        self.overlaps = grid.size > grid.step
        self.allowance = allowance

    def cells(self, batch: pa.RecordBatch) -> Cells:
        if self.grid.step > self.grid.size:
            instants = integers(batch, TIMESTAMP)
            batch = where(batch, self.grid.first(instants) <= self.grid.last(instants))
        return self.merged(self.layout.of_rows(batch, **self.times(batch)))

    def times(self, batch: pa.RecordBatch) -> dict[str, Any]:
        return dict.fromkeys([EARLIEST, DONE], batch.column(TIMESTAMP))

    def merged(self, cells: Cells) -> Cells:
        return self._panes(cells)[0] if len(cells) else cells

    def dues(self, cells: Cells) -> Integers:
        first = self.grid.first(integers(cells, DONE))
        last = self.grid.last(integers(cells, EARLIEST))
        expiry = self.grid.end(last) + self.allowance
        dues: Integers = np.where(first <= last, self.grid.end(first), expiry)
        return dues

    def close(self, cells: Cells, report: Report) -> Outcome:
        grid = self.grid
        is_due = self.dues(cells) <= report.low
        if not is_due.any():
            return [], [cells]
        panes, codes = self._panes(where(cells, is_due))
        done, last = integers(panes, DONE), grid.last(integers(panes, EARLIEST))
        first, last_closed = grid.first(done), np.minimum(last, grid.first(report.low) - 1)
        if grid.size <= grid.step:
            windows = where(_with_bounds(panes, grid, last), first <= last)
        else:
            windows = self._overlapping(panes, codes, first, last_closed)
        is_kept = grid.end(last) + self.allowance > report.low
        kept = where(with_column(panes, DONE, np.maximum(done, report.low)), is_kept)
        return [windows], [kept, where(cells, ~is_due)]

    def has_unpublished(self, cells: Cells) -> bool:
        first = self.grid.first(integers(cells, DONE))
        return bool((first <= self.grid.last(integers(cells, EARLIEST))).any())

    def reach(self, cells: Cells, low: int) -> int:
        grid, most = self.grid, max(WINDOWS_AT_ONCE, len(cells))
        cells = where(cells, self.dues(cells) <= low)
        if len(cells) * -(-grid.size // grid.step) <= most:
            return low
        panes, codes = self._panes(cells)
        last = np.minimum(grid.last(integers(panes, EARLIEST)), grid.first(low) - 1)
        first = _first_of_its_own(codes, grid.first(integers(panes, DONE)), last)

        def windows_through(number: int) -> int:
            return int(np.maximum(np.minimum(last, number) - first + 1, 0).sum())

        if windows_through(int(last.max())) <= most:
            return low
        numbers = range(int(first.min()), int(last.max()))
        fitting = bisect_right(numbers, most, key=windows_through)
        return int(grid.end(numbers[fitting - 1]))

    def _panes(self, cells: Cells) -> tuple[Cells, Integers]:
        """Sorted by key and time, with their keys' codes."""
        codes, instants = self.layout.codes(cells), integers(cells, EARLIEST)
        panes = self.grid.last(instants)
        if self.grid.size % self.grid.step:
            panes += self.grid.first(instants)
        order = sorting(codes, panes)
        ranges = Ranges.runs(changes(codes[order], panes[order]))
        first = order[ranges.since]
        times = {EARLIEST: instants[first], DONE: integers(cells, DONE)[first]}
        return self.layout.merged(cells, order, ranges, **times), codes[first]

    def _overlapping(self, panes: Cells, codes: Integers, first: Integers, last: Integers) -> Cells:
        """The windows from `first` to `last` of each pane, each once."""
        # A window begins at the first pane that has it, and stops at the last.
        is_new_key, not_before = changes(codes), _first_of_its_own(codes, first, last)
        not_after = np.where(
            np.roll(is_new_key, -1), last, np.minimum(last, np.roll(first, -1) - 1)
        )
        since, nth = counted_out(np.maximum(last - not_before + 1, 0))
        through, _ = counted_out(np.maximum(not_after - first + 1, 0))
        windows = self.layout.merged(panes, np.arange(len(panes)), Ranges(since, through + 1))
        return _with_bounds(windows, self.grid, not_before[since] + nth)


class SessionCutter(Cutter):
    """A cell is a session, as far as it is known."""

    def __init__(self, layout: CellLayout, gap: Gap, allowance: int) -> None:
        super().__init__(layout)
        self.gap = gap.length
        self.allowance = allowance

    def cells(self, batch: pa.RecordBatch) -> Cells:
        return self.merged(self.layout.of_rows(batch, **self.times(batch)))

    def times(self, batch: pa.RecordBatch) -> dict[str, Any]:
        return dict.fromkeys([EARLIEST, LATEST, DONE], batch.column(TIMESTAMP))

    def merged(self, cells: Cells) -> Cells:
        if not len(cells):
            return cells
        codes = self.layout.codes(cells)
        earliest, latest = integers(cells, EARLIEST), integers(cells, LATEST)
        order = sorting(codes, earliest)
        # Starts and ends are sorted apart. Where the nth end is no later than the next start,
        # all that have started have ended.
        is_single = np.array_equal(earliest, latest)
        earliest, latest = earliest[order], latest[order if is_single else sorting(codes, latest)]
        is_first = changes(codes[order])
        is_first[1:] |= latest[:-1] + self.gap <= earliest[1:]
        ranges = Ranges.runs(is_first)
        times = {
            EARLIEST: earliest[ranges.since],
            LATEST: latest[ranges.until - 1],
            DONE: integers(cells, DONE)[order[ranges.since]],
        }
        return self.layout.merged(cells, order, ranges, **times)

    def dues(self, cells: Cells) -> Integers:
        ends = integers(cells, LATEST) + self.gap
        return np.where(integers(cells, DONE) < ends, ends, ends + self.allowance)

    def has_unpublished(self, cells: Cells) -> bool:
        return bool((integers(cells, DONE) < integers(cells, LATEST) + self.gap).any())

    def close(self, cells: Cells, report: Report) -> Outcome:
        has_begun = integers(cells, EARLIEST) < report.low
        sessions = self.merged(where(cells, has_begun))
        done, ends = integers(sessions, DONE), integers(sessions, LATEST) + self.gap
        windows = _extended(sessions, start=sessions.column(EARLIEST), end=ends)
        kept = with_column(sessions, DONE, np.maximum(done, report.low))
        return (
            [where(windows, (done < ends) & (ends <= report.low))],
            [where(kept, ends + self.allowance > report.low), where(cells, ~has_begun)],
        )


class CountCutter(Cutter):
    """A cell is one row. The first that a key keeps is always the first of a window."""

    def __init__(self, layout: CellLayout, tally: Tally) -> None:
        super().__init__(layout)
        self.tally = tally

    def cells(self, batch: pa.RecordBatch) -> Cells:
        return self.layout.of_rows(batch, **place_of_rows(batch))

    def merged(self, cells: Cells) -> Cells:
        return cells

    def dues(self, cells: Cells) -> Integers:
        return np.where(flags(cells, SEEN), END, integers(cells, POSITION))

    def has_unpublished(self, cells: Cells) -> bool:
        """A key with a whole window's rows keeps them only to count towards its next step."""
        rows_by_key = np.bincount(self.layout.codes(cells))
        return not flags(cells, SEEN).all() or bool((rows_by_key < self.tally.size).any())

    def close(self, cells: Cells, report: Report) -> Outcome:
        size, step = self.tally.size, self.tally.step
        is_settled = flags(cells, SEEN) | (integers(cells, POSITION) <= report.settled)
        if not is_settled.any():
            return [], [cells]
        rows = where(cells, is_settled)
        codes = self.layout.codes(rows)
        order = by_place(rows, codes, integers(rows, POSITION))
        keys = Ranges.runs(changes(codes[order]))
        key, nth = counted_out(keys.lengths)
        remaining = keys.lengths[key] - nth

        since = np.flatnonzero((nth % step == 0) & ((remaining >= size) | report.has_ended))
        is_full = remaining[since] >= size
        until = since + np.minimum(remaining[since], size)
        is_new = ~(is_full & flags(rows, SEEN)[order[until - 1]])
        since, until, is_full = since[is_new], until[is_new], is_full[is_new]
        positions = integers(rows, POSITION)[order]
        last = np.where(
            is_full, positions[until - 1], np.maximum(positions[until - 1], report.greatest)
        )
        ranks = {name: rank.take(order[since]) for name, rank in ranks_of(rows).items()}
        windows = self.layout.merged(
            rows, order, Ranges(since, until), start=positions[since], end=last + 1, **ranks
        )

        is_kept = (remaining + nth % step < max(size, step)) & (not report.has_ended)
        kept = rows.take(order[is_kept])
        return [windows], [
            with_column(kept, SEEN, np.ones(len(kept), np.bool_)),
            where(cells, ~is_settled),
        ]


def _first_of_its_own(codes: Integers, first: Integers, last: Integers) -> Integers:
    """For each pane, the first of its windows that the one before it is not in."""
    return np.where(changes(codes), first, np.maximum(first, np.roll(last, 1) + 1))


def _with_bounds(cells: Cells, grid: Grid, numbers: Integers) -> Cells:
    return _extended(cells, start=numbers * grid.step, end=grid.end(numbers))


def _extended(cells: Cells, **columns: Any) -> Cells:
    for name, values in columns.items():
        cells = cells.append_column(
            name, pa.array(values) if isinstance(values, np.ndarray) else values
        )
    return cells

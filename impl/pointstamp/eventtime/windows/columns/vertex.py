"""The vertex that keeps the cells of open windows, and publishes those that close."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from pointstamp.eventtime.forms import KEY, POSITION, RANK, TIMESTAMP
from pointstamp.eventtime.reports import Operator, Report, combined
from pointstamp.eventtime.timeline import END, Timeline
from pointstamp.eventtime.windows.columns.cells import CellLayout, Cells, integers, ranks_of, where
from pointstamp.eventtime.windows.columns.cutters import (
    CountCutter,
    Cutter,
    GridCutter,
    SessionCutter,
)
from pointstamp.eventtime.windows.columns.revising import RevisingCutter
from pointstamp.eventtime.windows.shapes import Grid, Shape, Tally
from pointstamp.operators.aggregates import should_merge
from pointstamp_spec.time import Time
from pointstamp_spec.vertex import Batch, ColumnState

RESULTS = 1


def cutter_for(layout: CellLayout, shape: Shape, allowance: int) -> Cutter:
    if isinstance(shape, Tally):
        return CountCutter(layout, shape)
    timely = (
        GridCutter(layout, shape, allowance)
        if isinstance(shape, Grid)
        else SessionCutter(layout, shape, allowance)
    )
    return RevisingCutter(timely, shape) if allowance else timely


class ColumnWindows(Operator):
    """Each cell says itself what has been published of it, so cells may move between workers."""

    def __init__(self, cutter: Cutter, timeline: Timeline, shape: str) -> None:
        super().__init__(shape)
        self.cutter = cutter
        self.layout = cutter.layout
        self.timeline = timeline
        self._due: int | None = None
        """The least of the cells' dues. It is not saved, and None until it is worked out."""
        self._has_unpublished: bool | None = None
        """Likewise. It is worked out only while the input is idle."""

    def take(self, batch: Batch, time: Time) -> None:
        self.context.column_state("arrivals", list(self.layout.keys), time).append(batch)

    def work_ahead(self, heard: list[tuple[int, Any]], time: Time) -> bool:
        if not self.cutter.overlaps:
            return False
        report = combined(self.memory.known, [each for _, each in heard])
        state, due = self._with_arrivals(time)
        if not len(state) or due > report.low:
            return False
        reach = self.cutter.reach(self.layout.united(list(state)), report.low)
        if reach < report.low:
            self.advance([], report._replace(low=reach, is_in_order=False), time)
        return reach < report.low

    def _with_arrivals(self, time: Time) -> tuple[ColumnState, int]:
        """The cells, now with those of an epoch, and the least of their dues."""
        state = self.context.column_state("cells", list(self.layout.keys))
        arrivals = list(self.context.column_state("arrivals", list(self.layout.keys), time))
        self.context.discard_state(time)
        if self._due is None:
            self._due = self._least_due(list(state))
        self._due = min(self._due, self._least_due(arrivals))
        for cells in arrivals:
            state.append(cells)
            self._has_unpublished = None
        return state, self._due

    def advance(self, held: list[Batch], report: Report, time: Time) -> None:
        state, due = self._with_arrivals(time)
        if not len(state):
            return
        if due <= report.low:
            windows, kept = self.cutter.close(self.layout.united(list(state)), report)
            self._keep(state, kept)
            for cells in filter(len, windows):
                for batch in self._events(cells):
                    self.send_batch(RESULTS, batch, time)
        elif should_merge(state):
            self._keep(state, [self.cutter.merged(self.layout.united(list(state)))])

    def has_pending_work(self) -> bool:
        if self._has_unpublished is None:
            kept = list(self.context.column_state("cells", list(self.layout.keys)))
            cells = self.layout.united(kept) if kept else ()
            self._has_unpublished = len(cells) > 0 and self.cutter.has_unpublished(cells)
        return self._has_unpublished

    def _keep(self, state: ColumnState, batches: list[Cells]) -> None:
        self._has_unpublished = None
        state.clear()
        for cells in filter(len, batches):
            state.append(cells)
        self._due = self._least_due(list(state))

    def _least_due(self, batches: list[Cells]) -> int:
        return min((int(self.cutter.dues(cells).min()) for cells in batches), default=END)

    def _events(self, windows: Cells) -> Iterator[pa.RecordBatch]:
        starts, ends = integers(windows, "start"), integers(windows, "end")
        keys = {key: windows.column(name) for name, key in self.layout.keys.items()}
        bounds = {"start": self.timeline.column(starts), "end": self.timeline.column(ends)}
        revisions = self._revisions(windows)
        hidden = {f"{KEY}{number}": key for number, key in enumerate(keys.values())}
        if revisions:
            # A session comes after those that it replaces, which lie within it.
            ranks = [ends, -starts, revisions["revision"]]
            hidden |= {f"{RANK}{number}": rank for number, rank in enumerate(ranks)}
        else:
            hidden |= {f"{RANK}start": starts, **ranks_of(windows)}
        hidden[TIMESTAMP] = pa.array(ends - 1)
        hidden[POSITION] = (
            windows.column("at") if "at" in windows.schema.names else hidden[TIMESTAMP]
        )
        for mask, aggregates in self.layout.results(windows):
            batch = pa.record_batch(keys | bounds | aggregates | revisions | hidden)
            yield batch if mask is None else where(batch, mask)

    def _revisions(self, windows: Cells) -> dict[str, pa.Array]:
        if not isinstance(self.cutter, RevisingCutter):
            return {}
        if "revision" in windows.schema.names:
            return {name: windows.column(name) for name in ("revision", "retracted")}
        zeros = np.zeros(len(windows), np.int64)
        return {"revision": pa.array(zeros), "retracted": pa.array(zeros > 0)}

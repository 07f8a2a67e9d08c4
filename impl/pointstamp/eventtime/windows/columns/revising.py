"""Windows on columns, in a stream with an allowance.

A late row stays a cell of its own. While a key has one, its cells are replayed through the reviser
that rows use, which says what to publish. All other keys are left to the kernels.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from pointstamp.eventtime.forms import POSITION, TIMESTAMP
from pointstamp.eventtime.reports import Report
from pointstamp.eventtime.windows.columns.cells import (
    DONE,
    EARLIEST,
    LATEST,
    SEEN,
    Cells,
    by_place,
    flags,
    integers,
    place_of_rows,
    where,
    with_column,
)
from pointstamp.eventtime.windows.columns.cutters import Cutter, GridCutter, Outcome, SessionCutter
from pointstamp.eventtime.windows.columns.ranges import Ranges, changes
from pointstamp.eventtime.windows.revisions import Publication, Reviser, reviser_for
from pointstamp.eventtime.windows.shapes import Gap, Grid
from pointstamp.support.arrays import Integers, Mask


class RevisingCutter(Cutter):
    def __init__(self, timely: GridCutter | SessionCutter, shape: Grid | Gap) -> None:
        super().__init__(timely.layout)
        self.timely = timely
        self.overlaps = timely.overlaps
        self.shape = shape

    def cells(self, batch: pa.RecordBatch) -> Cells:
        is_late = integers(batch, POSITION) > integers(batch, TIMESTAMP)
        timely, late = self.timely.cells(where(batch, ~is_late)), where(batch, is_late)
        if not len(late):
            return timely
        single = self.layout.of_rows(late, **self.timely.times(late), **place_of_rows(late))
        return self.layout.united([timely, single])

    def merged(self, cells: Cells) -> Cells:
        is_late = _is_late(cells)
        timely = self.timely.merged(where(cells, ~is_late))
        return self.layout.united([timely, where(cells, is_late)]) if is_late.any() else timely

    def dues(self, cells: Cells) -> Integers:
        dues, is_late = self.timely.dues(cells), _is_late(cells)
        if not is_late.any():
            return dues
        return np.where(is_late & ~flags(cells, SEEN), integers(cells, POSITION), dues)

    def has_unpublished(self, cells: Cells) -> bool:
        is_waiting = _is_late(cells).any() and (_is_late(cells) & ~flags(cells, SEEN)).any()
        return bool(is_waiting) or self.timely.has_unpublished(cells)

    def reach(self, cells: Cells, low: int) -> int:
        return self.timely.reach(where(cells, ~_is_late(cells)), low)

    def close(self, cells: Cells, report: Report) -> Outcome:
        codes = self.layout.codes(cells)
        has_late = np.isin(codes, codes[_is_late(cells)])
        is_replayed = has_late & np.isin(codes, codes[self.dues(cells) <= report.low])
        windows, kept = self.timely.close(where(cells, ~has_late), report)
        if is_replayed.any():
            revised, still_kept = self._replay(self.merged(where(cells, is_replayed)), report)
            windows, kept = windows + revised, kept + still_kept
        return windows, [*kept, where(cells, has_late & ~is_replayed)]

    def _replay(self, cells: Cells, report: Report) -> Outcome:
        is_late, codes = _is_late(cells), self.layout.codes(cells)
        positions = np.where(is_late, integers(cells, POSITION), integers(cells, EARLIEST))
        # What is not late cannot change a window that has been published, so it need not wait.
        is_taken = np.where(
            is_late, flags(cells, SEEN) | (positions <= report.settled), positions < report.low
        )
        order = by_place(cells, codes, positions)
        order = order[is_taken[order]]
        replay = _Replay(cells, positions)
        is_kept, publications = ~is_taken, list[Publication]()
        for rows in np.split(order, np.flatnonzero(changes(codes[order]))[1:]):
            reviser = reviser_for(self.shape, self.timely.allowance)
            for publication in replay.news(reviser, rows.tolist(), report.low):
                publications.append(publication._replace(members=list(publication.members)))
            for window in reviser.windows.values():
                is_kept[window.members] = True
        kept = with_column(cells, DONE, np.maximum(integers(cells, DONE), report.low))
        kept = where(with_column(kept, SEEN, is_taken & is_late), is_kept)
        return [self._windows(cells, publications)] if publications else [], [kept]

    def _windows(self, cells: Cells, publications: list[Publication]) -> Cells:
        positions, starts, ends, revisions, retracted, members = zip(*publications, strict=True)
        lengths = np.array(list(map(len, members)))
        ranges = Ranges(np.cumsum(lengths) - lengths, np.cumsum(lengths))
        fields = {"start": starts, "end": ends, "revision": revisions, "retracted": retracted}
        columns = {name: pa.array(values) for name, values in (fields | {"at": positions}).items()}
        return self.layout.merged(cells, np.concatenate(members), ranges, **columns)


class _Replay:
    def __init__(self, cells: Cells, positions: Integers) -> None:
        self.positions = positions.tolist()
        self.earliest = integers(cells, EARLIEST).tolist()
        self.latest = integers(cells, LATEST if LATEST in cells.schema.names else EARLIEST).tolist()
        self.done = integers(cells, DONE).tolist()
        self.is_seen = flags(cells, SEEN).tolist()

    def news(self, reviser: Reviser, rows: list[int], low: int) -> Iterator[Publication]:
        """What these cells of one key give, that they did not give in an earlier epoch."""
        for row in rows:
            position = self.positions[row]
            yield from filter(self._is_new, reviser.advance(position))
            for publication in reviser.add(position, self.earliest[row], self.latest[row], row):
                if not self.is_seen[row]:
                    yield publication
        yield from filter(self._is_new, reviser.advance(low))

    def _is_new(self, publication: Publication) -> bool:
        return bool(self.done[publication.members[0]] < publication.end)


def _is_late(cells: Cells) -> Mask:
    if POSITION not in cells.schema.names:
        return np.zeros(len(cells), np.bool_)
    is_late: Mask = cells.column(POSITION).is_valid().to_numpy(zero_copy_only=False)
    return is_late

"""Fetching some rows of a part: by decoding their row groups, or singly from the row copy."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from pointstamp.warp.fdb.columns import Rows, Steps, batch_of, leaves
from pointstamp.warp.fdb.manifest import Manifest, Segment, data_name, row_copy_name
from pointstamp.warp.fdb.row_copy import RowCopy
from pointstamp.warp.fdb.stored_files import DataFile, by_footer
from pointstamp.warp.statistics import Statistics

Wanted: TypeAlias = Mapping[Steps, bool]
"""The columns to read, and whether each may keep its dictionary encoding."""

_ROWS_PER_BATCH = 131_072
_NARROW_COLUMNS = 4
_SPARSE_SHARE = 1 / 4
"""Rows that are less than this of their row groups are taken from the row copy."""


class Fetcher:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder = folder
        self._manifest = manifest
        self._types = {each.name: each.type for each in manifest.schema}

    def fetch(
        self, segment: Segment, part: int, rows: Rows | None, wanted: Wanted, statistics: Statistics
    ) -> Iterator[pa.RecordBatch]:
        """The rows, or with None all of them. A record may have more members than are wanted."""
        count, size = segment.parts[part].rows, segment.row_group_rows
        if not wanted:
            return _without_columns(count if rows is None else len(rows))
        expected = segment.parts[part].row_copy
        if expected and rows is not None and _are_sparse(rows, count, size):
            file = f"{self._folder}/{segment.name}/{row_copy_name(part)}"
            return self._taken(by_footer(file, expected, RowCopy), rows, wanted, statistics)
        runs = _runs(rows, _groups_of(rows, count, size), size, self._rows_at_once(wanted))
        return (
            _chosen(self._decoded(segment, part, run, wanted, statistics), positions)
            for run, positions in runs
        )

    def _rows_at_once(self, wanted: Wanted) -> int:
        """Each batch has a fixed cost, so rows that are known to be small come in longer ones."""
        types = [self._types[steps[0]] for steps in wanted]
        is_narrow = len(types) <= _NARROW_COLUMNS and all(map(pa.types.is_primitive, types))
        return 2 * _ROWS_PER_BATCH if is_narrow else _ROWS_PER_BATCH

    def _taken(
        self, copy: RowCopy, rows: Rows, wanted: Wanted, statistics: Statistics
    ) -> Iterator[pa.RecordBatch]:
        types = {steps[0]: self._types[steps[0]] for steps in wanted}
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            batch = copy.take(rows[start : start + _ROWS_PER_BATCH], types)
            statistics.rows_read += batch.num_rows
            statistics.bytes_read += batch.get_total_buffer_size()
            yield batch

    def _decoded(
        self, segment: Segment, part: int, groups: list[int], wanted: Wanted, statistics: Statistics
    ) -> pa.RecordBatch:
        positions: dict[int, list[int]] = {}
        for column_set, position in sorted(at for steps in wanted for at in self._leaves[steps]):
            positions.setdefault(column_set, []).append(position)
        coded = {at for steps in wanted if wanted[steps] for at in self._leaves[steps]}
        arrays, names = [], []
        for column_set, columns in positions.items():
            file = f"{self._folder}/{segment.name}/{data_name(part, column_set)}"
            data = by_footer(file, segment.parts[part].footers[column_set], DataFile)
            table = data.read(groups, columns, [at for at in columns if (column_set, at) in coded])
            arrays += [_whole(column) for column in table.columns]
            names += table.column_names
            statistics.row_groups += len(groups)
            statistics.bytes_read += table.get_total_buffer_size()
        statistics.rows_read += len(arrays[0])
        return pa.record_batch(arrays, names)

    @cached_property
    def _leaves(self) -> dict[Steps, list[tuple[int, int]]]:
        """Where each is stored: its column set, and its position among that file's columns."""
        found: dict[Steps, list[tuple[int, int]]] = {}
        for column_set, names in enumerate(self._manifest.column_sets.values()):
            record = pa.struct([self._manifest.schema.field(name) for name in names])
            for position, steps in enumerate(leaves(record)):
                found.setdefault(steps, []).append((column_set, position))
        return found


def _without_columns(count: int) -> Iterator[pa.RecordBatch]:
    for start in range(0, count, _ROWS_PER_BATCH):
        yield batch_of([], pa.schema([]), min(count - start, _ROWS_PER_BATCH))


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def _chosen(batch: pa.RecordBatch, positions: pa.Array | None) -> pa.RecordBatch:
    return batch if positions is None else batch.take(positions)


def _are_sparse(rows: Rows, count: int, size: int) -> bool:
    per_group = _SPARSE_SHARE * size
    return len(rows) < per_group or len(rows) < per_group * len(_groups_of(rows, count, size))


def _groups_of(rows: Rows | None, count: int, size: int) -> list[int]:
    starts = range(0, count, size)
    if rows is None:
        return list(range(len(starts)))
    edges = rows.searchsorted(np.array([*starts, count], rows.dtype)).tolist()
    return [group for group in range(len(starts)) if edges[group] < edges[group + 1]]


def _runs(
    rows: Rows | None, groups: list[int], size: int, most_rows: int
) -> Iterator[tuple[list[int], pa.Array | None]]:
    """The row groups to read at once, and where the rows lie among theirs."""
    step = max(most_rows // size, 1)
    for start in range(0, len(groups), step):
        run = groups[start : start + step]
        if rows is None:
            yield run, None
            continue
        edges = np.searchsorted(rows, np.array([*run, run[-1] + 1], np.uint32) * size)
        skipped = (np.array(run) - np.arange(len(run))) * size
        yield run, pa.array(rows[edges[0] : edges[-1]] - np.repeat(skipped, np.diff(edges)))

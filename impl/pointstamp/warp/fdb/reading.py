"""Reading one part: only the row groups that the indices leave, and only the columns in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyroaring import BitMap

from pointstamp.warp.fdb import scanning
from pointstamp.warp.fdb.bins import Bins
from pointstamp.warp.fdb.columns import (
    Steps,
    batch_of,
    by_dotted_name,
    leaves,
    no_such_field,
    reshaped,
)
from pointstamp.warp.fdb.conditions import Condition
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.lookup import Lookup
from pointstamp.warp.fdb.manifest import (
    Manifest,
    Segment,
    data_name,
    extents_name,
    index_name,
)
from pointstamp.warp.fdb.stored_files import load_data_file, load_index

_ROWS_PER_BATCH = 131_072


@dataclass
class Statistics:
    """What was read from the Parquet files."""

    shards: int = 0
    row_groups: int = 0
    rows_read: int = 0
    rows_found: int = 0
    bytes_read: int = 0
    """Once decoded."""
    columns: set[str] = field(default_factory=set)

    def add(self, other: "Statistics") -> None:
        self.shards += other.shards
        self.row_groups += other.row_groups
        self.rows_read += other.rows_read
        self.rows_found += other.rows_found
        self.bytes_read += other.bytes_read
        self.columns |= other.columns


class Reader:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest
        self.fields = Fields(manifest.schema, manifest.indices)
        self._numbers = {(each.field, each.kind): at for at, each in enumerate(manifest.indices)}

    def parts_for(self, segment: Segment, condition: Condition) -> BitMap:
        def find(name: str, kinds: Sequence[str]) -> Bins | None:
            at = self._index_number(name, kinds)
            if at is None:
                return None
            return load_index(self.folder / segment.name / extents_name(at), segment.extents[at])

        lookup = Lookup(len(segment.parts), self.fields, find, are_rows=False)
        return lookup.answer(condition).rows

    def index(self, segment: Segment, part: int, name: str, kinds: Sequence[str]) -> Bins | None:
        at = self._index_number(name, kinds)
        if at is None:
            return None
        file = self.folder / segment.name / index_name(part, at)
        return load_index(file, segment.parts[part].indices[at])

    def read(
        self,
        segment: Segment,
        part: int,
        condition: Condition | None,
        schema: pa.Schema,
        use_indices: bool,
        statistics: Statistics,
    ) -> Iterator[pa.RecordBatch]:
        count, size = segment.parts[part].rows, segment.row_group_rows
        candidates = None
        if condition is not None and use_indices:
            lookup = Lookup(count, self.fields, lambda *key: self.index(segment, part, *key))
            rows, condition = lookup.answer(condition)
            if not rows:
                return
            candidates = rows if len(rows) < count else None
        wanted = self._wanted(schema, condition)
        for groups, chosen in _runs(candidates, count, size):
            length = sum(min(size, count - group * size) for group in groups)
            batch = self._read_groups(segment, part, groups, wanted, length, statistics)
            if chosen is not None:
                batch = batch.take(chosen) if wanted else batch.slice(0, len(chosen))
            mask = None if condition is None else scanning.matches(condition, batch, self.fields)
            found = batch.num_rows if mask is None else int(np.count_nonzero(mask))
            if found:
                arrays = [reshaped(batch.column(each.name), each.type) for each in schema]
                result = batch_of(arrays, schema, found)
                statistics.rows_found += found
                yield result if result.num_rows == found else result.filter(pa.array(mask))

    def _index_number(self, name: str, kinds: Sequence[str]) -> int | None:
        numbers = (self._numbers.get((name, kind)) for kind in kinds)
        return next((number for number in numbers if number is not None), None)

    @cached_property
    def _leaves(self) -> dict[Steps, list[tuple[int, int]]]:
        """Where each is stored: its column set, and its position among that file's columns."""
        found: dict[Steps, list[tuple[int, int]]] = {}
        for column_set, names in enumerate(self.manifest.column_sets.values()):
            record = pa.struct([self.manifest.schema.field(name) for name in names])
            for position, steps in enumerate(leaves(record)):
                found.setdefault(steps, []).append((column_set, position))
        return found

    def _wanted(self, schema: pa.Schema, condition: Condition | None) -> dict[Steps, bool]:
        """The columns to read, and whether each may keep its dictionary encoding."""
        wanted = set(leaves(pa.struct(list(schema))))
        # Even a record without members can be missing, which any of its stored members tells.
        for name, column in by_dotted_name(schema).items():
            if name not in self.fields.stored:
                raise no_such_field(name, list(self.fields.stored))
            if column.type == pa.struct([]):
                wanted.add(next(leaves(self.fields.stored[name].type, column.steps)))
        coded = {(each.name,) for each in schema if pa.types.is_dictionary(each.type)}
        tested = () if condition is None else scanning.columns_of(condition, self.fields)
        return {steps: steps in coded for steps in wanted} | {each.steps: False for each in tested}

    def _read_groups(
        self,
        segment: Segment,
        part: int,
        groups: list[int],
        wanted: dict[Steps, bool],
        length: int,
        statistics: Statistics,
    ) -> pa.RecordBatch:
        positions: dict[int, list[int]] = {}
        for column_set, position in sorted(at for steps in wanted for at in self._leaves[steps]):
            positions.setdefault(column_set, []).append(position)
        coded = {at for steps in wanted if wanted[steps] for at in self._leaves[steps]}
        arrays, names = [], []
        for column_set, columns in positions.items():
            file = self.folder / segment.name / data_name(part, column_set)
            data = load_data_file(file, segment.parts[part].footers[column_set])
            table = data.read(groups, columns, [at for at in columns if (column_set, at) in coded])
            arrays += [_whole(column) for column in table.columns]
            names += table.column_names
            statistics.row_groups += len(groups)
            statistics.bytes_read += table.get_total_buffer_size()
        if not arrays:
            return batch_of([], pa.schema([]), length)
        statistics.rows_read += length
        statistics.columns.update(".".join(steps) for steps in wanted)
        return pa.record_batch(arrays, names)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def _runs(
    candidates: BitMap | None, count: int, size: int
) -> Iterator[tuple[list[int], pa.Array | None]]:
    """The row groups to read at once, and where the candidates lie among their rows."""
    groups = list(range(-(-count // size)))
    if candidates is not None:
        groups = [at for at in groups if candidates.range_cardinality(at * size, (at + 1) * size)]
        rows = np.frombuffer(candidates.to_array(), np.uint32)
    step = max(_ROWS_PER_BATCH // size, 1)
    for start in range(0, len(groups), step):
        run = groups[start : start + step]
        if candidates is None:
            yield run, None
            continue
        edges = np.searchsorted(rows, np.array([*run, run[-1] + 1], np.uint32) * size)
        skipped = (np.array(run) - np.arange(len(run))) * size
        yield run, pa.array(rows[edges[0] : edges[-1]] - np.repeat(skipped, np.diff(edges)))

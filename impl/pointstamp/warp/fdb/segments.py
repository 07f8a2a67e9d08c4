"""Writing the files of a segment."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pointstamp.warp.fdb import indexing
from pointstamp.warp.fdb.bins import Bins
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.manifest import (
    Manifest,
    Part,
    Segment,
    checksum,
    data_name,
    extents_name,
    index_name,
    row_copy_name,
)
from pointstamp.warp.fdb.row_copy import write_row_copy
from pointstamp.warp.fdb.stored_files import footer_bytes


def write_segment(
    folder: Path,
    manifest: Manifest,
    batches: Iterable[tuple[int, pa.RecordBatch]],
    row_group_rows: int,
) -> Segment:
    fields = Fields(manifest.schema, manifest.indices)
    parts = []
    extents: list[list[Bins]] = [[] for _ in manifest.indices]
    for part, (stratum, batch) in enumerate(batches):
        footers = [
            _write_data(folder / data_name(part, at), batch.select(names), row_group_rows)
            for at, names in enumerate(manifest.column_sets.values())
        ]
        indices = []
        for at, index in enumerate(manifest.indices):
            bins = indexing.build(index, batch, fields)
            indices.append(_write_index(folder / index_name(part, at), bins))
            extents[at].append(indexing.extent(bins, part))
        row_copy = None
        if manifest.row_copies and batch.num_rows > row_group_rows:
            row_copy = write_row_copy(folder / row_copy_name(part), batch)
        parts.append(Part(stratum, batch.num_rows, footers, indices, row_copy))
    checksums = [
        _write_index(folder / extents_name(at), _joined(each))
        for at, each in enumerate(extents)
        if each
    ]
    return Segment(folder.name, row_group_rows, parts, checksums)


def _write_data(file: Path, batch: pa.RecordBatch, row_group_rows: int) -> str:
    first_group = batch.slice(0, row_group_rows)
    repetitive = [name for name in batch.schema.names if _is_repetitive(first_group.column(name))]
    # Both make a scan faster: a required column has no levels, and measurements do not compress.
    fields = [each.with_nullable(batch.column(each.name).null_count > 0) for each in batch.schema]
    schema = pa.schema(fields)
    codecs = {each.name: "none" if pa.types.is_floating(each.type) else "snappy" for each in schema}
    is_flat = not any(map(pa.types.is_nested, schema.types))
    pq.write_table(
        pa.table(batch.columns, schema=schema),
        file,
        row_group_size=row_group_rows,
        use_dictionary=repetitive,
        compression=codecs if is_flat else "snappy",
        write_page_checksum=True,
    )
    return checksum(footer_bytes(file))


def _is_repetitive(column: pa.Array) -> bool:
    """Each row group has a dictionary of its own, which pays only if it is short."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return False
    return bool(4 * pc.count_distinct(column).as_py() <= len(column))


def _write_index(file: Path, bins: Bins) -> str:
    data = bins.to_bytes()
    file.write_bytes(data)
    return checksum(data)


def _joined(all_bins: list[Bins]) -> Bins:
    return Bins(
        pa.concat_arrays([bins.lows for bins in all_bins]),
        pa.concat_arrays([bins.highs for bins in all_bins]),
        pa.concat_arrays([bins.bitmaps for bins in all_bins]),
    )

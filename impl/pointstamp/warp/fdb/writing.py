"""Writing a data set, or appending to one."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.fdb import sharding
from pointstamp.warp.fdb.admission import BadPlaces, conformed, stored_schema
from pointstamp.warp.fdb.columns import no_such_field
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.indexing import cluster_keys, has_many_keys
from pointstamp.warp.fdb.manifest import Manifest
from pointstamp.warp.fdb.segments import write_segment
from pointstamp.warp.fdb.spool import Spool
from pointstamp.warp.fdb.transaction import Transaction, transaction
from pointstamp.warp.geo.mercator import Floats

SHARD_ROWS = 1_000_000
ROW_GROUP_ROWS = 16_384
_SHARD_BYTES = 48 * 2**20
_ROWS_AT_ONCE = 65_536


@dataclass(frozen=True)
class Written:
    rows: int
    bad_places: BadPlaces
    doubts: Mapping[str, str] = field(default_factory=dict)
    """Why each column that looked like something else was ingested as text."""


def write(
    path: str | os.PathLike[str],
    rows: pa.Table | pa.RecordBatch | Iterable[pa.RecordBatch],
    indices: Sequence[Index | str] = (),
    *,
    schema: pa.Schema | None = None,
    append: bool = False,
    shard_key: str | None = None,
    column_sets: Mapping[str, Sequence[str]] | None = None,
    bad_places: str = "refuse",
    shard_rows: int = SHARD_ROWS,
    row_group_rows: int = ROW_GROUP_ROWS,
    row_copies: bool | None = None,
) -> Written:
    """Replaces the data set, or appends to it. Readers see all of the write or none of it.

    Rows are clustered by the first index. Those whose coordinates are missing or impossible are
    treated as `bad_places` says: `refuse`, `keep` or `skip`. `row_copies` spends disk to make the
    other indices fast; by default, it is on if there are any.
    """
    if bad_places not in ("refuse", "keep", "skip"):
        raise InputError(f"bad_places is refuse, keep or skip, not {bad_places!r}")
    if min(shard_rows, row_group_rows) < 1:
        raise InputError("a shard and a row group need at least one row")
    declared = [Index.parse(each) if isinstance(each, str) else each for each in indices]
    declared = list(dict.fromkeys(declared))
    batches, schema = _with_schema(rows, schema)
    with _changing(Path(path)) as change:
        if append and change.old is not None:
            manifest = change.old
            _check_same_layout(manifest, declared, shard_key, column_sets)
        else:
            manifest = _new_manifest(schema, declared, shard_key, column_sets or {})
        if row_copies is not None:
            manifest = replace(manifest, row_copies=row_copies)
        return _add(change, manifest, batches, bad_places, shard_rows, row_group_rows)


def compact(folder: str | os.PathLike[str], *, shard_rows: int = SHARD_ROWS) -> None:
    """Writes the rows afresh, as one ingest of them all would. Appends wait until it is done."""
    if shard_rows < 1:
        raise InputError("a shard needs at least one row")
    Database.open(folder)  # A transaction would make the folder, were it not there.
    with _changing(Path(folder)) as change:
        old = Database.open(folder)
        segments = old.manifest.segments
        if segments:
            batches = (each for shard in old.shards() for each in old.read(shard, None, old.schema))
            emptied = replace(old.manifest, strata=[], segments=[])
            _add(change, emptied, batches, "keep", shard_rows, segments[0].row_group_rows)


@contextmanager
def _changing(folder: Path) -> Iterator[Transaction]:
    try:
        with transaction(folder) as change:
            yield change
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write {folder}: {cause}") from None
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"cannot store these rows: {error}") from None


def _add(
    change: Transaction,
    manifest: Manifest,
    batches: Iterable[pa.RecordBatch],
    bad_places: str,
    shard_rows: int,
    row_group_rows: int,
) -> Written:
    """Commits the manifest, with one more segment."""
    bad = BadPlaces()
    spool = Spool(change.segment, manifest.schema)
    spool.fill(_admitted(batches, manifest, bad, bad_places))

    row_bytes = spool.bytes // max(spool.rows, 1) + 1
    shard_rows = min(shard_rows, _SHARD_BYTES // row_bytes + 1)
    strata = manifest.strata or sharding.new_strata(manifest.shard_key, spool.rows, shard_rows)
    manifest = replace(manifest, strata=strata)
    dealer = sharding.Dealer(manifest, spool.rows, shard_rows, spool.some_keys)
    parts = spool.parts(dealer, 2 * _SHARD_BYTES)
    segment = write_segment(change.segment, manifest, parts, row_group_rows)
    added = [segment] if segment.parts else []
    change.commit(replace(manifest, segments=[*manifest.segments, *added]))
    return Written(spool.rows, bad)


def _with_schema(
    rows: pa.Table | pa.RecordBatch | Iterable[pa.RecordBatch], schema: pa.Schema | None
) -> tuple[Iterable[pa.RecordBatch], pa.Schema | None]:
    if isinstance(rows, pa.Table | pa.RecordBatch):
        return pa.table(rows).to_batches(), schema or rows.schema
    batches = iter(rows)
    first = None if schema else next(batches, None)
    return (batches, schema) if first is None else (chain([first], batches), first.schema)


def _new_manifest(
    schema: pa.Schema | None,
    indices: list[Index],
    shard_key: str | None,
    column_sets: Mapping[str, Sequence[str]],
) -> Manifest:
    if schema is None:
        raise InputError("there are no rows, and no schema says what their fields would be")
    schema = stored_schema(schema)
    fields = Fields(schema, indices)
    fields.check_indices(indices)
    if shard_key is not None:
        if shard_key not in schema.names:
            raise no_such_field(shard_key, schema.names)
        if pa.types.is_nested(schema.field(shard_key).type):
            raise InputError(f"the shard key {shard_key!r} must hold one plain value in each row")
    sets = _all_column_sets(schema, column_sets)
    row_copies = len(indices) > 1 or any(has_many_keys(index, fields) for index in indices)
    return Manifest(schema, indices, sets, shard_key, [], [], row_copies)


def _all_column_sets(schema: pa.Schema, given: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    owners: dict[str, str] = {}
    for column_set, names in given.items():
        for name in names:
            if name not in schema.names:
                raise no_such_field(name, schema.names)
            if owners.setdefault(name, column_set) != column_set:
                raise InputError(f"{name!r} is in two column sets: {owners[name]}, {column_set}")
    sets: dict[str, list[str]] = {}
    for name in schema.names:
        sets.setdefault(owners.get(name, "default"), []).append(name)
    return sets


def _check_same_layout(
    old: Manifest,
    indices: list[Index],
    shard_key: str | None,
    column_sets: Mapping[str, Sequence[str]] | None,
) -> None:
    if not set(indices) <= set(old.indices):
        kept = ", ".join(map(str, old.indices)) or "none"
        raise InputError(f"an append cannot add an index; the data set's are: {kept}")
    if shard_key not in (None, old.shard_key):
        raise InputError(f"an append cannot change the shard key, which is {old.shard_key!r}")
    if column_sets and _all_column_sets(old.schema, column_sets) != old.column_sets:
        raise InputError(f"an append cannot change the column sets, which are {old.column_sets}")


def _admitted(
    batches: Iterable[pa.RecordBatch], manifest: Manifest, bad: BadPlaces, treatment: str
) -> Iterator[tuple[pa.RecordBatch, Floats]]:
    """The rows to store, with the keys by which they are clustered."""
    fields = Fields(manifest.schema, manifest.indices)
    sources = [
        fields.place(index.field)
        for index in manifest.indices
        if index.kind in ("location", "area")
    ]
    before = 0
    for whole in batches:
        for start in range(0, whole.num_rows, _ROWS_AT_ONCE):
            batch = conformed(whole.slice(start, _ROWS_AT_ONCE), manifest.schema)
            is_good = bad.note(batch, before, sources)
            before += batch.num_rows
            if bad.count and treatment == "refuse":
                continue
            if is_good.false_count and treatment == "skip":
                batch = batch.filter(is_good)
            if manifest.indices:
                yield batch, cluster_keys(manifest.indices[0], batch, fields)
            else:
                yield batch, np.arange(before - batch.num_rows, before, dtype=np.float64)
    if bad.count and treatment == "refuse":
        raise InputError(
            f"{bad}\nNothing was written. Mend them, or give --bad-places keep or skip"
        )

"""Writing a data set, or appending to one."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from pointstamp import InputError
from pointstamp.warp.fdb import sharding
from pointstamp.warp.fdb.admission import BadPlaces, conformed, stored_schema
from pointstamp.warp.fdb.columns import no_such_field
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.fdb.fields import Fields
from pointstamp.warp.fdb.indexing import cluster_keys
from pointstamp.warp.fdb.manifest import Manifest
from pointstamp.warp.fdb.segments import write_segment
from pointstamp.warp.fdb.spool import Spool
from pointstamp.warp.fdb.transaction import transaction
from pointstamp.warp.geo.mercator import Floats

SHARD_ROWS = 500_000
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
) -> Written:
    """Replaces the data set, or appends to it. Readers see all of the write or none of it.

    Rows are clustered by the first index. Those whose coordinates are missing or impossible are
    treated as `bad_places` says: `refuse`, `keep` or `skip`.
    """
    if bad_places not in ("refuse", "keep", "skip"):
        raise InputError(f"bad_places is refuse, keep or skip, not {bad_places!r}")
    if min(shard_rows, row_group_rows) < 1:
        raise InputError("a shard and a row group need at least one row")
    declared = [Index.parse(each) if isinstance(each, str) else each for each in indices]
    declared = list(dict.fromkeys(declared))
    batches, schema = _with_schema(rows, schema)
    try:
        with transaction(Path(path)) as change:
            if append and change.old is not None:
                manifest = change.old
                _check_same_layout(manifest, declared, shard_key, column_sets)
            else:
                manifest = _new_manifest(schema, declared, shard_key, column_sets or {})
            bad = BadPlaces()
            spool = Spool(change.segment, manifest.schema)
            spool.fill(_admitted(batches, manifest, bad, bad_places))

            row_bytes = spool.bytes // max(spool.rows, 1) + 1
            shard_rows = min(shard_rows, _SHARD_BYTES // row_bytes + 1)
            strata = manifest.strata or sharding.new_strata(shard_key, spool.rows, shard_rows)
            manifest = replace(manifest, strata=strata)
            dealer = sharding.Dealer(manifest, spool.rows, shard_rows, spool.some_keys)
            parts = spool.parts(dealer, 2 * _SHARD_BYTES)
            segment = write_segment(change.segment, manifest, parts, row_group_rows)
            added = [segment] if segment.parts else []
            change.commit(replace(manifest, segments=[*manifest.segments, *added]))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot write {path}: {cause}") from None
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"cannot store these rows: {error}") from None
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
    Fields(schema, indices).check_indices(indices)
    if shard_key is not None:
        if shard_key not in schema.names:
            raise no_such_field(shard_key, schema.names)
        if pa.types.is_nested(schema.field(shard_key).type):
            raise InputError(f"the shard key {shard_key!r} must hold one plain value in each row")
    return Manifest(schema, indices, _all_column_sets(schema, column_sets), shard_key, [], [])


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

"""From a user's file to a data set."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from google.protobuf.descriptor import Descriptor

from pointstamp import File, InputError, read_batches
from pointstamp.warp.fdb import manifest
from pointstamp.warp.fdb.columns import by_dotted_name, no_such_field
from pointstamp.warp.fdb.database import Database
from pointstamp.warp.fdb.declarations import Index
from pointstamp.warp.fdb.sources import geojson
from pointstamp.warp.fdb.sources.messages import Layout, declared_layout, message_source
from pointstamp.warp.fdb.sources.objects import json_lines, object_source
from pointstamp.warp.fdb.sources.source import Source
from pointstamp.warp.fdb.sources.tables import table_source
from pointstamp.warp.fdb.writing import ROW_GROUP_ROWS, SHARD_ROWS, Written, write
from pointstamp.warp.protos.compiling import compile_message
from pointstamp.warp.protos.descriptors import schema_of

FORMATS = ("csv", "tsv", "jsonl", "parquet", "geojson", "geojsonl", "pb")
TYPES = {
    "text": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "time": pa.timestamp("us", "UTC"),
}
_OTHER_ENDINGS = {"ndjson": "jsonl", "json": "geojson", "binpb": "pb"}


def ingest(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    indices: Sequence[Index | str] = (),
    *,
    format: str | None = None,
    types: Mapping[str, str] | None = None,
    proto: str | os.PathLike[str] | None = None,
    message: str | None = None,
    proto_paths: Sequence[Path] = (),
    append: bool = False,
    shard_key: str | None = None,
    column_sets: Mapping[str, Sequence[str]] | None = None,
    bad_places: str = "refuse",
    shard_rows: int = SHARD_ROWS,
    row_group_rows: int = ROW_GROUP_ROWS,
    row_copies: bool | None = None,
) -> Written:
    """As `write`, from a file, which may be a `File` with options."""
    file = file if isinstance(file, File) else File(file)
    format = _format(file, format, has_proto=proto is not None)
    descriptor = None if proto is None else compile_message(Path(proto), message, proto_paths)
    layout = Layout() if descriptor is None else declared_layout(descriptor)
    declared = [Index.parse(each) if isinstance(each, str) else each for each in indices]
    declared += layout.indices
    shard_key = shard_key or layout.shard_key

    chosen = {name: _type(name, word) for name, word in (types or {}).items()}
    if chosen and format in ("parquet", "pb"):
        raise InputError(f"{file} has types of its own, so none can be set")
    known = _expected_types(declared, descriptor, Path(out) if append else None) | chosen
    if format == "jsonl" and not (append or descriptor):
        _check_not_empty(file)
    named = [name for index in declared for name in index.columns or [index.field]]
    source = _source(file, format, descriptor, known, [*named, *filter(None, [shard_key])])
    names = list(by_dotted_name(source.schema))
    for name in chosen.keys() - set(names):
        raise no_such_field(name, names)
    for index in declared:
        if index.kind == "range" and index.field in source.doubts:
            raise InputError(
                f"{index.field!r} would be ordered as text, since {source.doubts[index.field]}. "
                f"Give --type {index.field}=float for numbers, among which NA and the like are "
                f"missing values, or --type {index.field}=text if text is meant"
            )
    written = write(
        out,
        source.batches,
        declared,
        schema=source.schema,
        append=append,
        shard_key=shard_key,
        column_sets=column_sets or layout.column_sets,
        bad_places=bad_places,
        shard_rows=shard_rows,
        row_group_rows=row_group_rows,
        row_copies=row_copies,
    )
    return replace(written, doubts=source.doubts)


def _format(file: File, given: str | None, has_proto: bool) -> str:
    path = Path(file)
    if str(file) == "-" or (path.exists() and not path.is_file() and not path.is_dir()):
        raise InputError(f"cannot ingest {file}: it must be a file, since it is read twice")
    ending = (given or file.format or path.name).lower().removesuffix(".gz").rpartition(".")[2]
    format = _OTHER_ENDINGS.get(ending, ending)
    if format in FORMATS:
        return format
    if has_proto and not given:
        return "pb"
    raise InputError(f"{file} has no known format: give --format, one of {', '.join(FORMATS)}")


def _check_not_empty(file: File) -> None:
    """A failed export must not replace a data set."""
    if not list(islice(json_lines(replace(file, format="jsonl")), 1)):
        raise InputError(f"{file} is empty: it has no record that would show its fields")


def _type(name: str, word: str) -> pa.DataType:
    if word not in TYPES:
        raise InputError(f"the type of {name!r} must be one of {', '.join(TYPES)}, not {word!r}")
    return TYPES[word]


def _expected_types(
    indices: list[Index], descriptor: Descriptor | None, existing: Path | None
) -> dict[str, pa.DataType]:
    """Coordinates are numbers, and so a value that is none is reported with its line."""
    pairs = [each.columns for each in indices if each.kind in ("location", "area")]
    types = {name: pa.float64() for pair in pairs if len(pair) == 2 for name in pair}
    if descriptor is not None:
        types |= {field.name: field.type for field in schema_of(descriptor)}
    if existing and (existing / manifest.NAME).exists():
        types |= {field.name: field.type for field in Database.open(existing).schema}
    return types


def _source(
    file: File,
    format: str,
    descriptor: Descriptor | None,
    types: dict[str, pa.DataType],
    named: list[str],
) -> Source:
    name = str(file)
    if format in ("pb", "geojson") and replace(file, format=None) != File(file.path):
        raise InputError(f"options such as encoding and separator do not apply to {name}")
    if format not in ("csv", "tsv") and file.missing:
        raise InputError(f"the option missing applies only to tables, not to {name}")
    if format == "pb":
        if descriptor is None:
            raise InputError(f"{name} needs the type of its messages: give --proto FILE")
        return message_source(Path(file), descriptor)
    if format == "parquet":
        batches: Iterator[Any] = read_batches(replace(file, format=format))
        first = next(batches, None)
        if first is None:
            raise InputError(f"{name} is empty")
        return Source(first.schema, chain([first], batches))
    if format in ("csv", "tsv"):
        return table_source(replace(file, format=format), types, named)
    lines = replace(file, format="jsonl")
    if format == "jsonl":
        return object_source(name, lambda: json_lines(lines), types)

    def records() -> Iterator[Any]:
        is_one_document = format == "geojson"
        values = geojson.features(Path(file)) if is_one_document else json_lines(lines)
        return geojson.records(name, values)

    return object_source(name, records, types | {geojson.GEOMETRY: pa.binary()})

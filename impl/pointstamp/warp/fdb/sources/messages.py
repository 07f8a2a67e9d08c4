"""Length-delimited Protocol Buffers, and the layout that a message's options declare."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from google.protobuf.descriptor import Descriptor

from pointstamp import InputError
from pointstamp.warp.fdb.columns import element_type
from pointstamp.warp.fdb.declarations import KINDS, Index
from pointstamp.warp.fdb.sources.source import Source, opened
from pointstamp.warp.protos.compiling import options_of
from pointstamp.warp.protos.delimited import read_messages
from pointstamp.warp.protos.descriptors import schema_of


@dataclass
class Layout:
    indices: list[Index] = field(default_factory=list)
    column_sets: dict[str, list[str]] = field(default_factory=dict)
    shard_key: str | None = None


def message_source(path: Path, descriptor: Descriptor) -> Source:
    def batches() -> Iterator[pa.RecordBatch]:
        with opened(path) as stream:
            yield from read_messages(stream, descriptor)

    return Source(schema_of(descriptor), batches())


def declared_layout(descriptor: Descriptor) -> Layout:
    """Places come first among the indices, so that rows are clustered by them."""
    indices = _indices(descriptor, pa.struct(list(schema_of(descriptor))), "")
    layout = Layout(sorted(indices, key=lambda index: index.kind not in ("location", "area")))
    for member in descriptor.fields:
        options = options_of(member)
        if "column_set" in options:
            layout.column_sets.setdefault(options["column_set"], []).append(member.name)
        if options.get("shard_key"):
            if layout.shard_key:
                raise InputError(f"{descriptor.full_name} declares two shard keys")
            layout.shard_key = member.name
    return layout


def _indices(message: Descriptor, record: pa.StructType, prefix: str) -> Iterator[Index]:
    for index in map(Index.parse, options_of(message).get("virtual_field", ())):
        columns = tuple(prefix + column for column in index.columns)
        given = {"radius": index.radius, "width": index.width}
        sizes: dict[str, Any] = {k: prefix + v for k, v in given.items() if isinstance(v, str)}
        yield replace(index, field=_flat(prefix + index.field), columns=columns, **sizes)
    for member in message.fields:
        options, name = options_of(member), prefix + member.name
        if prefix and options.keys() & {"column_set", "shard_key"}:
            raise InputError(f"{name} is nested, so it can have no column_set or shard_key")
        sizes = {key: options[key] for key in ("radius", "width") if key in options}
        if len(sizes) > options.get("index_area", False):
            raise InputError(f"{name}: only index_area has a radius, or else a width")
        for kind in KINDS:
            if kind == "area" and sizes:
                yield Index(_flat(f"{name}.area"), kind, (name,), **sizes)
            elif options.get(f"index_{kind}"):
                yield Index(name, kind)
        inner = element_type(record.field(member.name).type)
        if member.message_type is not None and pa.types.is_struct(inner):
            yield from _indices(member.message_type, inner, f"{name}.")


def _flat(name: str) -> str:
    """A virtual field belongs to the row, and to no record within it."""
    return name.replace(".", "_")

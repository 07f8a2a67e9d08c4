"""Writing a query's rows to a file, which appears only once it is whole."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp import InputError
from pointstamp.warp.processors.batches import Batches, coalesced
from pointstamp.warp.protos.delimited import write_messages
from pointstamp.warp.protos.source_text import proto_text


def write_parquet(path: Path, batches: Batches, schema: pa.Schema) -> int:
    rows = 0
    with replacing(path) as file, pq.ParquetWriter(file, schema) as writer:
        for batch in coalesced(batches):
            writer.write_batch(batch)
            rows += len(batch)
    return rows


def write_records(path: Path, batches: Batches, schema: pa.Schema) -> int:
    """Length-delimited Protocol Buffers, and beside them the `.proto` that describes them."""
    with replacing(path) as file, replacing(path.with_name(f"{path.name}.proto")) as description:
        description.write(proto_text(schema).encode())
        return write_messages(file, batches, schema)


WRITERS: dict[str, Callable[[Path, Batches, pa.Schema], int]] = {
    "parquet": write_parquet,
    "recordio": write_records,
}


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.is_dir():
        raise InputError(f"{path} cannot be written: it is a folder")
    unfinished = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with unfinished.open("xb") as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from None

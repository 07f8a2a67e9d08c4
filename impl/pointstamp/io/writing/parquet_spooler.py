"""Parquet under checkpoints: batches are committed to a spool, and converted when all are there."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp.io.disk import Disk
from pointstamp.io.sink import SinkContext
from pointstamp.io.writing.parquet_sink import Columns, ParquetWriter
from pointstamp.io.writing.spoolers import Spooler, scratch_beside
from pointstamp_spec.vertex import Batch


class ParquetSpooler(Spooler):
    """Its state is the schema that suits every batch so far."""

    is_readable = False

    def __init__(self, name: str) -> None:
        self._name = name
        self._unwritten = io.BytesIO()

    def begin(self, context: SinkContext, state: Any) -> None:
        self._context = context
        self._mark = {b"pointstamp.job": str(context.job).encode()}
        self._writer = self._writer_at(state)

    @property
    def state(self) -> Any:
        schema = self._writer.schema
        return None if schema is None else schema.serialize().to_pybytes()

    def encoder(self) -> Callable[[Batch], Columns | None]:
        return self._writer.encoder()

    def add(self, records: Columns | None) -> None:
        self._writer.add(records, self._unwritten)

    def take(self, is_first: bool, is_last: bool) -> bytes:
        data, self._unwritten = self._unwritten.getvalue(), io.BytesIO()
        return data

    def finish(self, disk: Disk, spool: Path, state: Any) -> Path:
        whole = scratch_beside(spool)
        with spool.open("rb") as batches, whole.open("xb") as file:
            self.convert(batches, file, state)
        disk.sync(whole)
        return whole

    def convert(self, spool: IO[bytes], whole: IO[bytes], state: Any) -> None:
        self._writer_at(state).convert(spool, whole.write, self._mark)

    def has_made(self, whole: Path) -> bool:
        try:
            return bool(self._mark.items() <= (pq.read_metadata(whole).metadata or {}).items())
        except pa.ArrowException:
            return False

    def _writer_at(self, state: bytes | None) -> ParquetWriter:
        schema = None if state is None else pa.ipc.read_schema(pa.py_buffer(state))
        return ParquetWriter(self._name, self._context, schema)

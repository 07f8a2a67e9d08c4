"""A part's second copy, from which single rows can be taken.

Parquet is decoded a row group at a time. That suits a scan, and the first index, whose rows lie
together. The rows that another index picks lie in every row group. Here each value has a place of
its own in a file that is mapped into memory, so taking rows costs in proportion to their number.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from pointstamp.warp.fdb.columns import Rows
from pointstamp.warp.fdb.manifest import checksum
from pointstamp.warp.fdb.packing import Codes, packed, taken
from pointstamp.warp.fdb.stored_files import MappedFile, Span

_MAGIC = b"FDbR"
_ALIGNMENT = 8


def write_row_copy(file: Path, batch: pa.RecordBatch) -> str:
    """Returns the checksum of the footer."""
    entries = {}
    with file.open("wb") as sink:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            data, codes = packed(column)
            span = Span(sink.tell(), len(data), checksum(data))
            entries[name] = {**span._asdict(), "codes": codes and asdict(codes)}
            sink.write(data)
            sink.write(bytes(-len(data) % _ALIGNMENT))
        directory = json.dumps(entries).encode()
        footer = directory + len(directory).to_bytes(4, "little") + _MAGIC
        sink.write(footer)
    return checksum(footer)


class RowCopy:
    def __init__(self, path: Path, footer: bytes) -> None:
        self._file = MappedFile(path)
        self._spans: dict[str, Span] = {}
        self._codes: dict[str, Codes | None] = {}
        for name, entry in json.loads(footer[:-8]).items():
            codes = entry.pop("codes")
            self._spans[name], self._codes[name] = Span(**entry), codes and Codes(**codes)

    def take(self, rows: Rows, types: Mapping[str, pa.DataType]) -> pa.RecordBatch:
        """Those rows of some top-level fields."""
        pieces = self._file.read([self._spans[name] for name in types])
        arrays = [
            taken(data, self._codes[name], kind, rows)
            for (name, kind), data in zip(types.items(), pieces, strict=True)
        ]
        return pa.RecordBatch.from_arrays(arrays, list(types))

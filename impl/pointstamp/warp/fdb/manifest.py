"""The manifest: the one file that says what a data set is. See docs/fdb-format.md."""

import json
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from pointstamp import InputError
from pointstamp.warp.fdb.declarations import Index

NAME = "fdb.json"
VERSION = 1


@dataclass(frozen=True)
class Part:
    """Some rows: a Parquet file for each column set, a file for each index, and a row copy."""

    stratum: int
    rows: int
    footers: list[str]
    """A checksum for each column set."""
    indices: list[str]
    """A checksum for each index."""
    row_copy: str | None
    """The checksum of its row copy, if it has one."""


@dataclass(frozen=True)
class Segment:
    """The folder that one write added. It never changes."""

    name: str
    row_group_rows: int
    parts: list[Part]
    extents: list[str]
    """A checksum for each index."""


@dataclass(frozen=True)
class Manifest:
    schema: pa.Schema
    indices: list[Index]
    column_sets: dict[str, list[str]]
    shard_key: str | None
    strata: list[int]
    """The share of the rows that each gets, as a weight."""
    segments: list[Segment]
    row_copies: bool
    """Whether a write gives one to each part of more than one row group."""

    def to_bytes(self) -> bytes:
        content = {
            "schema": b64encode(self.schema.serialize()).decode(),
            "indices": [asdict(index) for index in self.indices],
            "column_sets": self.column_sets,
            "shard_key": self.shard_key,
            "strata": self.strata,
            "segments": [asdict(segment) for segment in self.segments],
            "row_copies": self.row_copies,
        }
        return json.dumps({"fdb": VERSION, "checksum": _digest(content), **content}).encode()

    @staticmethod
    def from_bytes(data: bytes, folder: Path) -> "Manifest":
        try:
            content = json.loads(data)
            version = content.pop("fdb")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise damaged(folder / NAME, "it is not a manifest") from None
        if version != VERSION:
            raise InputError(
                f"{folder} is in format {version!r} of FDb, and this pointstamp reads format "
                f"{VERSION}: upgrade it"
            )
        if content.pop("checksum", None) != _digest(content):
            raise damaged(folder / NAME, "its checksum is wrong")
        return Manifest(
            pa.ipc.read_schema(pa.py_buffer(b64decode(content["schema"]))),
            [Index(**each | {"columns": tuple(each["columns"])}) for each in content["indices"]],
            content["column_sets"],
            content["shard_key"],
            content["strata"],
            [
                Segment(**each | {"parts": [Part(**part) for part in each["parts"]]})
                for each in content["segments"]
            ],
            content["row_copies"],
        )


def data_name(part: int, column_set: int) -> str:
    return f"{part:05}-{column_set}.parquet"


def index_name(part: int, index: int) -> str:
    return f"{part:05}-{index}.index"


def row_copy_name(part: int) -> str:
    return f"{part:05}.rows"


def extents_name(index: int) -> str:
    return f"extents-{index}.index"


def checksum(data: bytes | memoryview) -> str:
    return xxh3_64_hexdigest(data)


def damaged(file: Path, cause: object) -> InputError:
    return InputError(f"{file} is damaged: {cause}. Restore it, or ingest into a new folder")


def _digest(content: dict[str, Any]) -> str:
    return checksum(json.dumps(content).encode())

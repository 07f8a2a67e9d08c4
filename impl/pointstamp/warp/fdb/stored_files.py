"""Reading indices and Parquet footers: checked once, and then kept for warm queries."""

import os
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp import InputError
from pointstamp.warp.fdb.bins import Bins
from pointstamp.warp.fdb.manifest import checksum, damaged

_Value = TypeVar("_Value")

_CACHE_BYTES = 64 * 2**20
_FOOTER_GROWTH = 8
"""About how much larger a footer is once it is parsed."""


class _Cache:
    """Forgets what was used longest ago. Files never change, so nothing in it gets stale."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._entries: OrderedDict[Path, tuple[Any, int]] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, file: Path, load: Callable[[], tuple[_Value, int]]) -> _Value:
        with self._lock:
            if file not in self._entries:
                self._entries[file] = load()
                self._size += self._entries[file][1]
            self._entries.move_to_end(file)
            value: _Value = self._entries[file][0]
            while self._size > _CACHE_BYTES:
                self._size -= self._entries.popitem(last=False)[1][1]
            return value


_cache = _Cache()
os.register_at_fork(after_in_child=_cache.clear)


def load_index(file: Path, expected: str) -> Bins:
    def load() -> tuple[Bins, int]:
        with explained(file):
            data = _verified(file, file.read_bytes(), expected)
        return Bins.from_bytes(data), len(data)

    return _cache.get(file, load)


class DataFile:
    """A page's checksum is verified when this process first reads it, or the file was touched."""

    def __init__(self, path: Path, footer: pq.FileMetaData) -> None:
        self._path, self._footer = path, footer
        self._modified = 0
        self._sound: dict[int, set[int]] = {}
        """For each column, the row groups that have been verified."""

    def read(self, groups: list[int], columns: list[int], coded: list[int]) -> pa.Table:
        """The columns in `coded` keep their dictionary encoding."""
        with explained(self._path), pa.OSFile(str(self._path)) as source:
            modified = self._path.stat().st_mtime_ns
            if modified != self._modified:
                self._sound, self._modified = {}, modified
            sound = [self._sound.setdefault(column, set()) for column in columns]
            is_new = not all(each.issuperset(groups) for each in sound)
            reader = pq.ParquetReader()
            reader.open(
                source,
                metadata=self._footer,
                read_dictionary=coded,
                page_checksum_verification=is_new,
            )
            table = reader.read_row_groups(groups, columns, use_threads=False)
        if table.num_rows != sum(self._footer.row_group(at).num_rows for at in groups):
            raise damaged(self._path, "it has lost rows")
        for each in sound:
            each.update(groups)
        return table


def load_data_file(file: Path, expected: str) -> DataFile:
    def load() -> tuple[DataFile, int]:
        with explained(file):
            data = _verified(file, footer_bytes(file), expected)
        return DataFile(file, pq.read_metadata(pa.BufferReader(data))), _FOOTER_GROWTH * len(data)

    return _cache.get(file, load)


def footer_bytes(file: Path) -> bytes:
    """The metadata, with the eight bytes that end a Parquet file."""
    with file.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - 8, 0))
        length = int.from_bytes(stream.read(4), "little")
        stream.seek(max(size - 8 - length, 0))
        return stream.read()


@contextmanager
def explained(file: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(
            f"{file} is missing: either the data set has been replaced since it was opened, "
            "and must be opened again, or it is damaged"
        ) from None
    except MemoryError:
        raise
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {file}: {os.strerror(error.errno)}") from None
        raise damaged(file, str(error).strip()) from None


def _verified(file: Path, data: bytes, expected: str) -> bytes:
    if checksum(data) != expected:
        raise damaged(file, "its checksum is wrong")
    return data

"""Reading a segment's files. What has been checked is remembered, for warm queries."""

import mmap
import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from pointstamp import InputError
from pointstamp.warp.fdb.manifest import checksum, damaged

_Value = TypeVar("_Value")

_CACHE_BYTES = 64 * 2**20
_FOOTER_GROWTH = 8
"""About how much larger a footer is once it is parsed."""
_ENTRY_BYTES = 1024


class _Cache:
    """Forgets what was used longest ago. Files never change, so nothing in it gets stale.

    They are named by text, since making a `Path` for each would be much of a warm query's time.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._entries: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, file: str, load: Callable[[], tuple[_Value, int]]) -> _Value:
        with self._lock:
            if file not in self._entries:
                loaded, size = load()
                self._entries[file] = loaded, size + _ENTRY_BYTES
                self._size += size + _ENTRY_BYTES
            self._entries.move_to_end(file)
            value: _Value = self._entries[file][0]
            while self._size > _CACHE_BYTES:
                self._size -= self._entries.popitem(last=False)[1][1]
            return value


_cache = _Cache()
os.register_at_fork(after_in_child=_cache.clear)
cached = _cache.get
"""What `load` gives for a file, beside its size in memory."""


class Span(NamedTuple):
    start: int
    size: int | None
    """None reaches to the file's end."""
    checksum: str


class MappedFile:
    """A span's checksum is verified when this process first reads it, or the file was touched."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._state = 0, 0
        self._sound: set[Span] = set()

    def read(self, spans: Sequence[Span]) -> list[memoryview]:
        """The file stays mapped only while they are in use, so a warm worker does not grow."""
        with explained(self._path):
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                status = os.fstat(descriptor)
                if not status.st_size:
                    raise damaged(self._path, "it is empty")
                whole = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
            finally:
                os.close(descriptor)
        state = status.st_mtime_ns, status.st_size
        if state != self._state:
            self._sound, self._state = set(), state
        pieces = [whole[span.start :][: span.size] for span in spans]
        for span, piece in zip(spans, pieces, strict=True):
            if span not in self._sound:
                _verify(self._path, piece, span.checksum)
                self._sound.add(span)
        return pieces

    def copied(self, span: Span, ranges: Iterable[tuple[int, int]]) -> list[bytes]:
        """Ranges of the file that lie in `span`. For a few, this costs less than to map it."""
        with explained(self._path):
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                status = os.fstat(descriptor)
                if (status.st_mtime_ns, status.st_size) != self._state or span not in self._sound:
                    self.read([span])
                return [os.pread(descriptor, end - start, start) for start, end in ranges]
            finally:
                os.close(descriptor)


class DataFile:
    """A page's checksum is verified when this process first reads it, or the file was touched."""

    def __init__(self, path: Path, footer: bytes) -> None:
        self._path, self._footer = path, pq.read_metadata(pa.BufferReader(footer))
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


def by_footer(file: str, expected: str, opened: Callable[[Path, bytes], _Value]) -> _Value:
    """What `opened` makes of the file and its verified footer."""

    def load() -> tuple[_Value, int]:
        path = Path(file)
        with explained(path):
            footer = footer_bytes(path)
        _verify(path, footer, expected)
        return opened(path, footer), _FOOTER_GROWTH * len(footer)

    return cached(file, load)


def footer_bytes(file: Path) -> bytes:
    """The metadata, with the eight bytes that end a Parquet file or a row copy."""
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


def _verify(file: Path, data: bytes | memoryview, expected: str) -> None:
    if checksum(data) != expected:
        raise damaged(file, "its checksum is wrong")

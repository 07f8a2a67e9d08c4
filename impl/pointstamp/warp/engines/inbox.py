"""The parcels that wait on a worker for a later phase."""

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator

_IN_MEMORY_BYTES = 16 << 20


class Inbox:
    """Once they are many, they wait in a temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._places: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)

    def add(self, phase: int, bucket: int, packed: bytes) -> None:
        self._places[phase, bucket].append((self._file.seek(0, io.SEEK_END), len(packed)))
        self._file.write(packed)

    def buckets(self, phase: int) -> list[int]:
        return sorted(bucket for sender, bucket in self._places if sender == phase)

    def take(self, phase: int, bucket: int) -> Iterator[bytes]:
        for offset, length in self._places.pop((phase, bucket), ()):
            self._file.seek(offset)
            yield self._file.read(length)

    def close(self) -> None:
        self._file.close()

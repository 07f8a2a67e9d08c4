"""Bytes to upload. Any thread may read any of them, as often as a request has to be repeated."""

import os
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import IO, NamedTuple

from pointstamp.io.disk import Bytes


class Content(NamedTuple):
    size: int
    read: Callable[[int, int], bytes]
    """Gives the bytes from one offset up to another."""


def of_chunks(chunks: Sequence[Bytes]) -> Content:
    """The chunks end to end, without a copy of them all.

    >>> of_chunks([b"ab", b"", b"cde", b"f"]).read(1, 4)
    b'bcd'
    """
    starts = [0, *accumulate(map(len, chunks))]

    def read(start: int, stop: int) -> bytes:
        pieces = []
        for index in range(bisect_right(starts, start) - 1, len(chunks)):
            first = starts[index]
            if first >= stop:
                break
            pieces.append(memoryview(chunks[index])[max(0, start - first) : stop - first])
        return b"".join(pieces)

    return Content(starts[-1], read)


def of_file(file: IO[bytes], first: int = 0) -> Content:
    """The bytes from an offset up to the file's position."""
    file.flush()
    return Content(
        file.tell() - first,
        lambda start, stop: os.pread(file.fileno(), stop - start, first + start),
    )

"""An object as a file that can be read and sought in, by ranged gets."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from pointstamp.io.s3.background import in_background
from pointstamp.io.s3.bucket import Bucket, Entry

_SMALLEST_GET = 64 << 10
_LARGEST_GUESS = 4 << 20
_GETS_AHEAD = 6
_WINDOWS_KEPT = 3


class _Window(NamedTuple):
    span: range
    data: Future[bytes]


class RangedReader(io.RawIOBase):
    """A get takes far longer to begin than to run. So it fetches ahead: the spans that its caller
    expects to read, or else, once it is being read in sequence, whatever comes next."""

    def __init__(self, bucket: Bucket, entry: Entry, expected: Iterable[range] = ()) -> None:
        self._bucket = bucket
        self._entry = entry
        self._position = 0
        self._expected: Iterator[range] = iter(expected)
        self._ahead: deque[_Window] = deque()
        self._kept: deque[_Window] = deque(maxlen=_WINDOWS_KEPT)
        self._fetch_ahead()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._entry.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        """As with a regular file, it gives less than is asked for only at the end."""
        room, first = memoryview(buffer).cast("B"), self._position
        stop = min(first + len(room), self._entry.size)
        while self._position < stop:
            span, data = self._window_for(range(self._position, stop))
            piece = memoryview(data.result())[self._position - span.start : stop - span.start]
            room[self._position - first : self._position - first + len(piece)] = piece
            self._position += len(piece)
        return self._position - first

    def _window_for(self, wanted: range) -> _Window:
        for window in reversed(self._kept):
            if wanted.start in window.span:
                return window
        if any(wanted.start in window.span for window in self._ahead):
            while wanted.start not in (window := self._ahead.popleft()).span:
                pass
        else:
            window = self._fetch(self._guess(wanted))
        self._kept.append(window)
        self._fetch_ahead()
        return window

    def _guess(self, wanted: range) -> range:
        """Each get in a sequence is twice the last."""
        before = next((w.span for w in self._kept if w.span.stop == wanted.start), range(0))
        size = max(len(wanted), _SMALLEST_GET, min(2 * len(before), _LARGEST_GUESS))
        if len(before) >= _LARGEST_GUESS and not self._ahead:
            starts = range(wanted.start + size, self._entry.size, _LARGEST_GUESS)
            self._expected = (range(start, start + _LARGEST_GUESS) for start in starts)
        return range(wanted.start, wanted.start + size)

    def _fetch_ahead(self) -> None:
        self._ahead += map(self._fetch, islice(self._expected, _GETS_AHEAD - len(self._ahead)))

    def _fetch(self, span: range) -> _Window:
        span = range(max(0, span.start), min(span.stop, self._entry.size))
        get = partial(self._bucket.get_range, self._entry, span.start, span.stop)
        return _Window(span, in_background(get))

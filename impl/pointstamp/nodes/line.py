"""A link that carries heartbeats both ways, and so tells when the other node is gone.

Ray's own checks take 15 s or more. These travel apart from all data, between threads that run no
operator, so neither a backlog nor a long callback holds them up.
"""

import threading
from collections.abc import Callable
from time import monotonic

from pointstamp.runtime.codec import Header
from pointstamp.runtime.link import Link
from pointstamp.runtime.waiting import Waiter

BEAT_SECONDS = 0.1

BROKEN = ("broken",)
SILENT = ("silent",)
_BEAT = ("beat",)


class Line:
    """Its thread calls `hear` with each message, and at last with `BROKEN` or `SILENT`."""

    def __init__(self, link: Link, timeout: float, hear: Callable[[Header], None]) -> None:
        self._link = link
        self._timeout = timeout
        self._hear = hear
        self._lock = threading.Lock()
        self._waiter = Waiter([link])
        self._is_closing = False
        self._has_ended = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._serve, name="pointstamp-line", daemon=True).start()

    def send(self, message: Header) -> None:
        """Any thread may call this, and it never blocks."""
        with self._lock:
            if not self._has_ended.is_set():
                self._link.send(message)
                if self._link.backlog:
                    self._waiter.wake()

    def close(self, patience: float = 0) -> None:
        """Leave the other end this long to hang up first."""
        self._has_ended.wait(patience)
        self._is_closing = True
        with self._lock:
            self._waiter.wake()

    def _serve(self) -> None:
        ending: Header = BROKEN
        try:
            ending = self._listen()
        finally:
            with self._lock:
                self._has_ended.set()
                self._link.close()
                self._waiter.close()
            if not self._is_closing:
                self._hear(ending)

    def _listen(self) -> Header:
        silence, looked_at, beats_at = 0.0, monotonic(), 0.0
        while not self._is_closing and not self._link.is_closed:
            is_ready = bool(self._waiter.wait(max(0, beats_at - monotonic())))
            now = monotonic()
            # A longer gap means that this process was held up, which says nothing of the other.
            silence += min(now - looked_at, 2 * BEAT_SECONDS)
            looked_at = now
            with self._lock:
                if now >= beats_at:
                    self._link.queue(_BEAT)
                    beats_at = now + BEAT_SECONDS
                if self._link.backlog:
                    self._link.write()
                frames = self._link.read() if is_ready else []
            for message, _ in frames:
                silence = 0
                if message != _BEAT:
                    self._hear(message)
            if silence > self._timeout:
                return SILENT
        return BROKEN

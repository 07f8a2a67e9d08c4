"""The pipes that carry the workers' logs. What is in a pipe outlives the worker that wrote it."""

import os
import selectors
import threading
from collections.abc import Callable
from typing import Any, TypeAlias

import multiprocess

LogPipe: TypeAlias = Any
"""One end of a `multiprocess` pipe, which can be handed to a new process."""

LogWriter = Callable[[bytes], None]
"""Takes one line, which from then on outlives the worker."""

_READ_BYTES = 1 << 16
# Lines gather for this long, so that the supervisor is not woken by each one.
_GATHER_SECONDS = 0.002
_IDLE_SECONDS = 0.05


def writer_to(pipe: LogPipe) -> LogWriter:
    os.set_inheritable(pipe.fileno(), False)

    def write(line: bytes) -> None:
        while line:
            line = line[os.write(pipe.fileno(), line) :]

    return write


class LogPipes:
    """Passes the whole lines of one set of workers to `write`, from a thread of its own."""

    def __init__(self, workers: int, write: Callable[[bytes], None]) -> None:
        pipes = [multiprocess.Pipe(duplex=False) for _ in range(workers)]
        self.for_workers: list[LogPipe] = [writer for _, writer in pipes]
        self._readers: list[LogPipe] = [reader for reader, _ in pipes]
        self._write = write
        self._is_closing = threading.Event()
        self._reading = threading.Lock()
        self._selector = selectors.DefaultSelector()
        for reader in self._readers:
            self._selector.register(reader, selectors.EVENT_READ, bytearray())
        self._thread = threading.Thread(target=self._copy, name="pointstamp-trace", daemon=True)
        self._thread.start()

    def catch_up(self) -> None:
        """Pass on all that has been logged. Call this only while no worker takes a step."""
        while self._copy_some():
            pass

    def close(self) -> None:
        """Call this once the workers are gone. A line that one died in the middle of is dropped."""
        self._is_closing.set()
        self._thread.join()
        self.catch_up()
        self._selector.close()
        for pipe in (*self._readers, *self.for_workers):
            pipe.close()

    def _copy(self) -> None:
        # No pipe is read to its end, which a child of a user's callback could put off for ever.
        while not self._is_closing.wait(_GATHER_SECONDS):
            if self._selector.select(_IDLE_SECONDS):
                self._copy_some()

    def _copy_some(self) -> bool:
        with self._reading:
            ready = self._selector.select(0)
            for pipe, _ in ready:
                self._pass_on(pipe.data, os.read(pipe.fd, _READ_BYTES))
        return bool(ready)

    def _pass_on(self, unfinished: bytearray, received: bytes) -> None:
        whole, line_end, rest = received.rpartition(b"\n")
        if line_end:
            self._write(bytes(unfinished) + whole + line_end)
            unfinished.clear()
        unfinished += rest

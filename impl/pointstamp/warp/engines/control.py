"""Ending a query from outside: by its time limit, or from another thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from pointstamp import InputError, JobError


class QueryCancelledError(JobError):
    """A query was cancelled, or its session was closed."""


class QueryTimeoutError(JobError):
    """A query did not finish within its time limit."""


class Control:
    def __init__(self, timeout: float | None = None) -> None:
        if timeout is not None and not 0 < timeout <= threading.TIMEOUT_MAX:
            raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r}")
        self._timeout = timeout
        self._start = monotonic()
        self._is_cancelled = False
        self._interrupt: Callable[[], None] | None = None
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        return monotonic() - self._start

    @property
    def remaining(self) -> float | None:
        return None if self._timeout is None else max(0, self._timeout - self.elapsed)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self._interrupt:
                self._interrupt()

    def check(self) -> None:
        if self._is_cancelled:
            raise QueryCancelledError("the query was cancelled")
        if self.remaining == 0:
            raise QueryTimeoutError(f"the query did not finish within {self._timeout:g} s")

    @contextmanager
    def interrupted_by(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Around a wait. `interrupt` ends the wait, and is never called after the block."""
        with self._lock:
            self.check()
            self._interrupt = interrupt
        try:
            yield
        finally:
            with self._lock:
                self._interrupt = None

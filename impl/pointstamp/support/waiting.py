"""Waiting in the caller's thread, in a way that Ctrl-C and SIGTERM always break, and do not harm.

Their handlers raise in the main thread, after any call. Inside `threading.Condition`, and so inside
`threading.Event`, that can leave the lock held for ever, or release it under another thread.
"""

import math
import threading
from _thread import RLock
from collections.abc import Callable
from time import monotonic

WAKE_SECONDS = 0.2
"""Python acts on a signal that comes just before a wait, or to another thread, only on waking."""


class SignalSafeCondition(RLock):  # type: ignore[misc]
    """It is the lock itself, so that ``with`` runs no Python code in which a signal could raise."""

    def __init__(self) -> None:
        self._waiters = threading.Condition(self)

    def notify_all(self) -> None:
        self._waiters.notify_all()

    def wait(self, timeout: float | None = None) -> None:
        """The caller holds the lock exactly once. However this ends, it does so again."""
        try:
            self._waiters.wait(timeout)
        except BaseException:
            if not self._is_owned():  # type: ignore[attr-defined]
                self.acquire()
            raise

    def wait_for(self, predicate: Callable[[], object], timeout: float | None = None) -> bool:
        """Whether the predicate came to hold in time."""
        deadline = math.inf if timeout is None else monotonic() + timeout
        while not predicate() and (remaining := deadline - monotonic()) > 0:
            self.wait(min(remaining, WAKE_SECONDS))
        return bool(predicate())


class SignalSafeEvent:
    def __init__(self) -> None:
        self._is_set = False
        self._changed = SignalSafeCondition()

    def is_set(self) -> bool:
        return self._is_set

    def set(self) -> None:
        with self._changed:
            self._is_set = True
            self._changed.notify_all()

    def wait(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(self.is_set, timeout)

"""Waiting for long, in a way that Ctrl-C always breaks."""

import math
from collections.abc import Callable
from time import monotonic

WAKE_SECONDS = 0.2
"""Python acts on a signal that comes just before a wait, or to another thread, only on waking."""


def wait_wakefully(wait: Callable[[float], object], timeout: float | None = None) -> None:
    """`wait` takes a timeout of its own, and says whether what it waits for has come."""
    deadline = math.inf if timeout is None else monotonic() + timeout
    while (remaining := deadline - monotonic()) > WAKE_SECONDS:
        if wait(WAKE_SECONDS):
            return
    wait(max(0, remaining))

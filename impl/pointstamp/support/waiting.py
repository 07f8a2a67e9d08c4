"""Waiting without end, in a way that Ctrl-C always breaks."""

from collections.abc import Callable

WAKE_SECONDS = 0.2
"""Python acts on a signal that comes just before a wait, or to another thread, only on waking."""


def wait_wakefully(wait: Callable[[float], object]) -> None:
    """`wait` takes a timeout, and says whether what it waits for has come."""
    while not wait(WAKE_SECONDS):
        pass

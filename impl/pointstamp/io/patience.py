"""Waiting for a remote store: who is doing so, and who would rather not wait out an outage."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

IS_IMPATIENT = ContextVar("is_impatient", default=False)

WAITS: set[object] = set()
"""This process's requests. Each has a time limit of its own, so to wait for one is not to hang."""


@contextmanager
def impatiently() -> Iterator[None]:
    """Each request in this block is tried once."""
    token = IS_IMPATIENT.set(True)
    try:
        yield
    finally:
        IS_IMPATIENT.reset(token)


@contextmanager
def waiting() -> Iterator[None]:
    WAITS.add(wait := object())
    try:
        yield
    finally:
        WAITS.remove(wait)
